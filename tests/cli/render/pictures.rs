//! The renderer, the style, the manifest and staleness.

use itertools::Itertools;

use crate::kit::*;

const STYLE: &str = r#"background = "white"
[[layer]]
name = "ocean"
fill = "blue"
[[layer]]
name = "land"
fill = "grey"
stroke_width = 2
[[layer.match]]
key = "kind"
value = "park"
fill = "green"
[[layer.match]]
key = "kind"
value = "park"
fill = "red"
"#;
const COPY: &str = "corpus/a/tiles/z3-x4-y2.svg";

fn pinned() -> Repo {
    let repo = Repo::new();
    repo.write("corpus/style.toml", STYLE).run("pin 3/4/2 --dataset a").exits(0);
    repo.archive("a", &Set::small()).run("bless a.pmtiles").exits(0).says("\"boundaries\" is not in the style");
    repo.commit("bless");
    repo
}

fn render(tile: Vec<u8>) -> Run {
    Repo::without_git().write("t.mvt", tile).run("render t.mvt").exits(0)
}

#[test]
fn layers_are_painted_in_style_order_by_the_first_match_and_unlisted_ones_last_in_magenta() {
    let svg = pinned().read(COPY);
    let document = roxmltree::Document::parse(&svg).unwrap();
    let colour = |node: roxmltree::Node| node.attribute("stroke").or(node.attribute("fill")).unwrap().to_owned();
    assert_eq!(
        document.descendants().filter(|node| node.has_tag_name("path")).map(colour).collect::<Vec<_>>(),
        ["blue", "green", "grey", "#ff00ff"]
    );
    assert_eq!(document.root_element().attribute("fill-rule"), Some("nonzero"));
}

/// Each layer of a picture, bottom first, with the colour of its first feature.
fn layer_colours(svg: &str) -> Vec<(String, String)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let colour = |layer: roxmltree::Node| {
        let fill = layer.first_element_child()?.attribute("fill")?;
        Some((layer.attribute("data-layer")?.to_owned(), fill.to_owned()))
    };
    document.descendants().filter_map(colour).collect()
}

#[test]
fn with_no_style_other_schemas_get_colours_of_their_own_except_in_pinned_pictures() {
    let names = ["water", "parcels", "buildings", "earth", "zoning"];
    let other = tile(names.map(|name| layer(name, [polygon(&[square(0, 0, 9)])])));
    let drawn = layer_colours(&render(other.clone()).omits("magenta").out);
    let order: Vec<&String> = drawn.iter().map(|(name, _)| name).collect();
    assert_eq!(order, ["earth", "parcels", "zoning", "water", "buildings"]);
    assert!(drawn.iter().map(|(_, colour)| colour).all_unique(), "{drawn:?}");

    let repo = Repo::without_git();
    repo.archive("a", &Set::of("3/4/2", other)).archive("b", &Set::of("3/4/2", town()));
    repo.run("pin 3/4/2 --dataset a").exits(0);
    repo.run("bless a.pmtiles").exits(0).says("magenta");
    assert_eq!(layer_colours(&repo.read(COPY)).iter().filter(|(_, colour)| colour == "#ff00ff").count(), 4);
    for command in ["check b.pmtiles", "regress b.pmtiles --against a.pmtiles"] {
        repo.run(&format!("{command} --html page.html")).exits(1);
        let page = repo.read("page.html");
        assert!(page.contains("9cc9dc") && !page.contains("ff00ff"), "{command}");
    }
}

#[test]
fn one_added_feature_is_one_added_line() {
    let park = |x: i32| polygon(&[square(x, 0, 9)]).with("kind", "park");
    let before = render(land([0, 20, 40].map(park))).out;
    let after = render(land([30, 40, 0, 20].map(park))).out;
    assert_eq!(
        after.lines().filter(|line| !line.contains("M30 0")).collect::<Vec<_>>(),
        before.lines().collect::<Vec<_>>()
    );
    assert_eq!(after.lines().count(), before.lines().count() + 1);
}

#[test]
fn any_extent_keeps_whole_coordinates_and_a_clamp_is_flagged() {
    render(tile([Layer { extent: Some(512), ..layer("land", [line(&[[1, 2], [511, 3]])]) }]))
        .says("scale(8)")
        .says("M1 2L511 3");
    let holes = |count: i32| {
        land([polygon(
            &[square(0, 0, 4000)]
                .into_iter()
                .chain((0..count).map(|n| hole(n * 7, 9, 1 + (n > 0) as i32)))
                .collect::<Vec<_>>(),
        )])
    };
    render(holes(499)).omits("clamped").says("M0 10");
    let clamped = render(holes(500)).omits("M0 10");
    assert!(clamped.out.contains("clamped") && clamped.err.contains("clamped"));
}

#[test]
fn comments_line_ends_and_notes_are_not_staleness() {
    let repo = pinned();
    repo.write(
        "corpus/style.toml",
        format!("\u{feff}# mine\n{}", STYLE.replace("= 2", "= \"2.0\"")).replace('\n', "\r\n"),
    );
    repo.write("corpus/a/manifest.toml", "tile = [{ y = 2, x = 4, z = 3, note = 'why' }] # mine\r\n")
        .run("check a.pmtiles")
        .exits(0);
}

#[test]
fn a_colour_edit_is_mended_with_no_archive_and_root_stays() {
    let repo = pinned();
    repo.write("corpus/style.toml", STYLE.replace("blue", "navy"))
        .run("check a.pmtiles")
        .exits(3)
        .says("style.toml")
        .says("tilegate render-manifest");
    repo.run("render-manifest").exits(0).says("wrote 1 object");
    repo.run("check a.pmtiles").exits(0);
    assert!(repo.read(COPY).contains("navy"));
    repo.run("diff HEAD").exits(0).says("z3-x4-y2.svg changed");
}

#[test]
fn a_missing_edited_or_orphaned_copy_is_stale_and_never_hides_a_mismatch() {
    let repo = pinned();
    let fresh = repo.archive("b", &Set::small().put("0/0/0", town())).baseline();
    for (path, text) in [
        (COPY, None),
        (COPY, Some("<svg/>")),
        ("corpus/a/tiles/z0-x0-y0.svg", Some("")),
        ("corpus/a/contract.json", Some("{}")),
    ] {
        text.map_or_else(|| repo.remove(path), |text| repo.write(path, text))
            .run("check a.pmtiles")
            .exits(3)
            .says(path);
        repo.run("check b.pmtiles").exits(1).says(path).says("changed 0 0 0");
        repo.run("render-manifest").exits(0);
        assert!(repo.baseline() == fresh);
    }
    repo.write("corpus/style.toml", "broken").run("check b.pmtiles").exits(1).says("style.toml, line 1");
}

#[test]
fn a_new_pin_keeps_the_manifests_comments_and_needs_an_archive_that_matches() {
    for mode in ["leaves", "buckets --bucket-zoom 1"] {
        let repo = pinned();
        let manifest = "# mine\n[[tile]] # too\nz = 3\nx = 4\ny = 2";
        repo.write("corpus/a/manifest.toml", manifest).run(&format!("bless --rotate a.pmtiles --mode {mode}")).exits(0);
        repo.run("pin --at -170,80 --zoom 3 --layers ocean,land --note 'a \"fix\"'").exits(0).says("3/0/0");
        repo.run("pin 3/0/0 --layers land,ocean").exits(0).says("already pinned").omits("not saved");
        repo.run("pin 3/0/0 --layers land,ocean --note again").exits(0).says("the note was not saved");
        assert!(repo.read("corpus/a/manifest.toml").starts_with(manifest));
        repo.run("check a.pmtiles").exits(3).says("manifest.toml");
        repo.run("render-manifest").exits(2).says("newly pinned");
        repo.archive("b", &Set::small().run("3/0/0", 16, town()))
            .run("render-manifest b.pmtiles")
            .exits(2)
            .says("does not match the baseline");
        repo.run("render-manifest a.pmtiles").exits(0).says("was updated").omits("all up to date");
        repo.run("check a.pmtiles").exits(0);
        assert!(repo.read("corpus/a/tiles/z3-x0-y0-land+ocean.svg").contains("blue"));
    }
}

#[test]
fn a_slip_in_the_style_or_manifest_is_named_by_line_and_an_absent_tile_only_warns() {
    for (path, text, message) in [
        ("corpus/style.toml", "[[layer]]\nname = 'a'\nfil = 'red'", "style.toml, line 3: unknown field `fil`"),
        ("corpus/style.toml", "[[layer]]\nname = 'a'\nstroke_width = 'wide'", "style.toml, line 3: expected numbers"),
        ("corpus/style.toml", "background = 'url(x)'", "style.toml, line 1"),
        ("corpus/a/manifest.toml", "[[tile]]\nz = 1\nx = 0\ny = 0\nlayer = []", "manifest.toml, line 5: unknown field"),
        (
            "corpus/a/manifest.toml",
            "[[tile]]\nz = 1\nx = 2\ny = 0",
            "manifest.toml, line 3: tile 1/2/0 is outside zoom 1",
        ),
    ] {
        Repo::without_git().archive("a", &Set::small()).write(path, text).run("bless a.pmtiles").exits(2).says(message);
    }
    let repo = pinned();
    repo.run("pin 3/7/7").exits(0);
    repo.run("render-manifest").exits(0).says("3/7/7, which the archive lacks");
    repo.run("check a.pmtiles").exits(0);
}

#[test]
fn hostile_names_give_well_formed_pictures_safe_file_names_and_plain_output() {
    let repo = Repo::without_git();
    let names = ["<a>&\"'", "../../up", "\u{1b}[31m\u{7}\u{ffff}", &"é".repeat(200)];
    repo.archive("a", &Set::of("0/0/0", tile(names.map(|name| layer(name, [points(&[[1, 1]]).with(name, name)])))));
    repo.run("init a.pmtiles").exits(0);
    for name in names {
        repo.run(&format!("pin 0/0/0 --layers {}", shlex::try_quote(name).unwrap())).exits(0).omits("\u{1b}");
    }
    repo.run("bless a.pmtiles").exits(0).omits("magenta");
    repo.run("check a.pmtiles").exits(0);
    repo.run("inspect a.pmtiles 0/0/0").exits(0).omits("\u{7}");
    let copies = repo.files("corpus/a/tiles");
    assert_eq!(copies.len(), 5);
    for (path, svg) in copies {
        assert!(path[15..].bytes().all(|byte| byte.is_ascii_alphanumeric() || b"%-_~.".contains(&byte)), "{path}");
        assert!(
            roxmltree::Document::parse(str::from_utf8(&svg).unwrap())
                .unwrap()
                .descendants()
                .any(|node| node.has_tag_name("path"))
        );
    }
}

#[test]
fn init_overwrites_nothing() {
    let repo = pinned();
    let before = repo.baseline();
    repo.run("init a.pmtiles").exits(0).says("kept corpus/style.toml");
    let after = repo.baseline();
    assert!(before.iter().all(|(path, bytes)| after[path] == *bytes));
}

#[test]
fn the_built_in_style_gives_every_kind_of_land_a_fill_of_its_own() {
    let style: toml::Table = include_str!("../../../src/examine/render/shortbread.toml").parse().unwrap();
    let layers = style["layer"].as_array().unwrap();
    let kinds = layers[1]["match"].as_array().unwrap();
    assert_eq!((layers.len(), layers[1]["name"].as_str(), kinds.len()), (26, Some("land"), 43));
    assert!(kinds.iter().all(|kind| kind["fill"] != style["background"]));
}

#[test]
fn rings_lists_groups_for_each_addressed_tile() {
    let shapes = [
        line(&[[0, 0], [1, 1]]),
        polygon(&[square(0, 0, 9), hole(1, 1, 2), vec![[20, 0], [29, 0], [29, 9]]]),
        polygon(&[vec![[0, 0]; 3], vec![[1, 1]; 3]]),
    ];
    let run = Repo::without_git()
        .archive("a", &Set::of("1/0/0", vec![]).run("1/0/0", 2, land(shapes)))
        .run("rings a.pmtiles")
        .exits(0);
    assert_eq!(run.out, "1/0/0 land 1 5+5|4\n1/0/0 land 2 -\n1/0/1 land 1 5+5|4\n1/0/1 land 2 -\n");
}

#[test]
fn zoom_overlay_places_each_descendant_in_its_square() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small().put("2/2/1", town()));
    repo.run("zoom-overlay a.pmtiles 1/1/0 --detail-zoom 3 --layer land")
        .exits(0)
        .says("<svg x=\"0\" y=\"2048\" width=\"1024\"")
        .says("M1100 1100")
        .omits("M0 0L4096");
    repo.run("zoom-overlay a.pmtiles 2/2/1 --detail-zoom 2").exits(2);
}
