//! Text, Markdown and HTML. The page's behaviour is tested in a browser, by `tests/oracle/page.test.js`.

use crate::kit::*;

const HOSTILE: &str = "<img src=x onerror=alert(1)>|[a](b) @all\n```";

#[test]
fn a_mismatch_reads_as_it_should() {
    let repo = Repo::blessed(&Set::small());
    repo.archive("b", &Set::small().put("3/4/2", numbered(1)).without("1/0/0").run("3/7/7", 3, numbered(2)));
    let show = |line: &str| {
        let run = repo.run(line);
        format!("$ tilegate {line}\n{}{}exit {}\n\n", run.out, run.err, run.code)
    };
    insta::assert_snapshot!(
        ["check b.pmtiles", "check b.pmtiles --format markdown", "regress b.pmtiles --against a.pmtiles"]
            .map(show)
            .concat()
    );
}

#[test]
fn names_stay_text_in_markdown_and_html() {
    let repo = Repo::new();
    let named = |value: &str| Set::of("3/4/2", tile([layer(HOSTILE, [points(&[[1, 1]]).with(HOSTILE, value)])]));
    repo.archive("a", &named("plain")).archive("b", &named(HOSTILE)).run("init a.pmtiles").exits(0);
    repo.run("bless a.pmtiles").exits(0);
    repo.commit("bless").run("bless --rotate b.pmtiles").exits(0);
    for line in ["check a.pmtiles", "diff HEAD", "regress b.pmtiles --against a.pmtiles"] {
        repo.run(&format!("{line} --format markdown --html page.html"))
            .exits(1)
            .says("&lt;img")
            .omits("<img")
            .omits("@all")
            .omits("[a](b)")
            .omits(">|");
        let page = repo.read("page.html");
        repo.remove("page.html");
        assert!(!page.contains("<img") && page.contains("class=\"tile\"") && page.contains("at lon,lat "), "{line}");
    }
}

#[test]
fn a_million_differing_tiles_fit_a_comment_and_a_page_that_says_what_it_left_out() {
    let repo = Repo::without_git();
    for (stem, shift) in [("a", 0), ("b", 1)] {
        let heavy = |n: i32| land((0..1500).map(|at| polygon(&[square(at * 2 + shift, n, 40)]).id(at as u64)));
        let mut set = Set::of("10/0/0", vec![]);
        set.runs.extend((0..40).map(|n| (id("10/0/0") + n * 26_000, (25_000, heavy(n as i32)))));
        repo.archive(stem, &set);
    }
    let run = repo
        .run("regress b.pmtiles --against a.pmtiles --html page.html --format markdown --limit 0")
        .exits(1)
        .says("1,000,000");
    let page = repo.read("page.html");
    assert!(
        run.out.len() < 20_000 && (5_000_000..10_000_000).contains(&page.len()) && page.contains("Left out"),
        "{}",
        page.len()
    );
}

/// One tile too large to draw whole. Each of 30 houses, far from the others, has a kind of its own in the new build.
fn crowded(is_new: bool) -> Vec<u8> {
    let house = |n: i32| {
        let house = polygon(&[square(n % 120 * 34, n / 120 * 34, 20)]).id(n as u64);
        if is_new && n % 487 == 0 { house.with(&format!("key{n}"), "new") } else { house }
    };
    land((0..14_400).map(house))
}

#[test]
fn every_group_links_to_a_crop_that_lists_it() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::of("3/4/2", crowded(false))).archive("b", &Set::of("3/4/2", crowded(true)));
    repo.run("regress b.pmtiles --against a.pmtiles --html page.html").exits(1);
    let page = repo.read("page.html");
    let links: Vec<&str> = page.split("<a href=\"#z3-").skip(1).collect();
    assert_eq!(links.len(), 30);
    for link in links {
        let (anchor, rest) = link.split_once('"').unwrap();
        let group = rest.split(['>', '<']).nth(1).unwrap();
        let section = page.split("<details id=\"z3-").find(|it| it.starts_with(&format!("{anchor}\""))).unwrap();
        assert!(section.contains("(crop)") && section.contains(&format!("data-group=\"{group}\"")), "{group}");
    }
    assert!(!page.contains("Left out") && page.len() < 3_000_000, "{}", page.len());
}

#[test]
fn a_change_in_the_worlds_one_tile_has_its_own_degrees() {
    let repo = Repo::without_git();
    for stem in ["a", "b"] {
        repo.archive(stem, &Set::of("0/0/0", land([points(&[[2132, 1493]]).with("name", stem)])));
    }
    repo.run("regress b.pmtiles --against a.pmtiles --html page.html").exits(1);
    let page = repo.read("page.html");
    assert!(page.contains("at lon,lat 7.4,43.8") && !page.contains('°'));
}

#[test]
fn a_changed_pin_is_drawn_once_and_what_is_not_drawn_is_counted() {
    let set = |shift: i32| {
        let mut set = Set::of("6/63/0", numbered(shift as u64));
        set.runs.extend((1..66).map(|n| (id("6/0/0") + n as u64, (1, land([points(&[[n, shift]]).id(1)])))));
        set
    };
    let repo = Repo::without_git();
    repo.archive("a", &set(0)).archive("b", &set(1));
    repo.write("corpus/a/manifest.toml", "[[tile]]\nz = 6\nx = 63\ny = 0\n").run("bless a.pmtiles").exits(0);
    repo.run("check b.pmtiles --against a.pmtiles --html page.html").exits(1);
    let page = repo.read("page.html");
    assert_eq!(page.matches("<b>Tile 6/63/0").count(), 1);
    assert_eq!(page.matches("<b>Tile ").count(), 51);
    assert!(page.contains("the pictures of 15 differing tiles"));
}

#[test]
fn the_page_of_all_datasets_keeps_the_limit_of_one() {
    let set = |shift: i32| {
        let name = "x".repeat(50);
        let houses =
            (0..1500).map(|at| polygon(&[square(at * 2 + shift, 0, 40)]).id(at as u64).with(&name, name.as_str()));
        Set::of("4/0/0", vec![]).run("4/0/0", 16, land(houses))
    };
    let repo = Repo::without_git();
    repo.archive("a", &set(0)).archive("b", &set(1));
    let pins: String = (0..8).map(|n| format!("[[tile]]\nz = 4\nx = {}\ny = {}\n", n % 2, n / 2)).collect();
    for dataset in ["one", "two", "three", "four", "five"] {
        repo.write(&format!("corpus/{dataset}/manifest.toml"), pins.as_str());
        repo.run(&format!("bless a.pmtiles --dataset {dataset}")).exits(0);
        repo.write(&format!("corpus/{dataset}/dataset.toml"), "archive = 'b.pmtiles'");
    }
    repo.run("check --dataset one --html page.html").exits(1);
    assert!(repo.read("page.html").len() > 2_000_000);
    repo.run("check --all --html page.html").exits(1);
    let page = repo.read("page.html");
    assert!((5_000_000..10_000_000).contains(&page.len()), "{}", page.len());
    assert_eq!(page.matches("Left out").count(), 5);
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let repo = Repo::blessed(&Set::small());
    repo.run("check a.pmtiles").omits("\u{1b}");
    repo.shell("CLICOLOR_FORCE=1 $T check --no-cache a.pmtiles").says("\u{1b}[");
    repo.shell("NO_COLOR=1 CLICOLOR_FORCE=1 $T check --no-cache a.pmtiles").omits("\u{1b}");
}

#[test]
fn completions_are_a_script_that_the_shell_accepts() {
    Repo::without_git().shell("source <($T completions bash) && complete -p tilegate").exits(0).says("tilegate");
}

#[test]
fn a_page_or_picture_never_replaces_an_archive_or_a_baseline() {
    let repo = Repo::blessed(&Set::small());
    repo.run("check a.pmtiles --html a.pmtiles").exits(2).says("would replace");
    repo.run("render a.pmtiles 3/4/2 -o corpus/a/roots").exits(2);
}

#[test]
fn no_name_can_command_a_ci_runner_or_leave_its_fence() {
    let named = |value: &str| {
        let layers =
            ["::error::x", " ::error::y", "##[error]z"].map(|name| layer(name, [points(&[[1, 1]]).with(name, value)]));
        Set::of("3/4/2", tile(layers)).meta("attribution", json!("```\n<img>"))
    };
    let repo = Repo::blessed(&named("old"));
    repo.archive("b", &named("new"));
    for line in
        ["check b.pmtiles", "regress b.pmtiles --against a.pmtiles", "inspect b.pmtiles 3/4/2", "verify b.pmtiles"]
    {
        for format in ["text", "markdown"] {
            let run = repo.run(&format!("{line} --format {format}")).says("error").omits("##[");
            assert!(!run.out.lines().chain(run.err.lines()).any(|line| line.trim_start().starts_with("::")), "{line}");
        }
    }
    let contract = repo.files("store").into_keys().find(|name| name.ends_with(".contract")).unwrap();
    let shown = repo.run(&format!("store cat {} --format markdown", &contract[8..20])).exits(0).out;
    assert!(shown.starts_with("````text\n") && shown.ends_with("\n````\n"), "{shown}");
}

const COMMANDING: &str = "##[error]a ##vso[task.complete]b \u{9b}2J \u{202e}c \u{7f}";

/// `a.pmtiles` is blessed with a pin, and `b.pmtiles` differs. Both have the name wherever an archive can have one.
fn named_everywhere(name: &str) -> Repo {
    let set = |x: i32| {
        let shapes = [polygon(&[square(x, 0, 900)]).with(name, name)];
        let layers = json!([{"id": name, "fields": {name: "String"}}]);
        let set = Set::of("3/4/2", tile([layer(name, shapes)])).put("2/2/1", town());
        Set { zooms: [2, 3], ..set }.meta("attribution", json!(name)).meta("vector_layers", layers)
    };
    let repo = Repo::new();
    repo.archive("a", &set(0)).archive("b", &set(5));
    repo.write("corpus/a/manifest.toml", "[[tile]]\nz = 3\nx = 4\ny = 2\n").run("bless a.pmtiles").exits(0);
    repo
}

#[test]
fn no_command_prints_what_a_runner_or_a_terminal_would_obey_in_any_format() {
    let repo = named_everywhere(COMMANDING);
    let objects = repo.files("store/a").into_keys().filter_map(|path| {
        let id = path.rsplit('/').next()?.get(..12)?;
        id.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| format!("store cat {id}"))
    });
    let objects: Vec<String> = objects.collect();
    assert!(objects.len() > 4, "{:?}", repo.files("store").keys());
    let commands = [
        "check b.pmtiles --against a.pmtiles",
        "regress b.pmtiles --against a.pmtiles",
        "verify b.pmtiles",
        "inspect b.pmtiles",
        "inspect b.pmtiles 3/4/2",
        "rings b.pmtiles",
        "render b.pmtiles 3/4/2",
        "zoom-overlay b.pmtiles 2/2/1 --detail-zoom 3",
    ];
    for line in objects.iter().map(String::as_str).chain(commands) {
        for format in ["text", "markdown", "json"] {
            let mut run = repo.run(&format!("{line} --format {format}"));
            assert!(run.code < 2, "{line}: {}", run.err);
            for obeyed in ["##[", "##vso[", "\u{9b}", "\u{202e}", "\u{7f}"] {
                run = run.omits(obeyed);
            }
        }
    }
}

#[test]
fn escaped_json_and_svg_keep_their_values_and_ordinary_names_stand_as_they_are() {
    let repo = named_everywhere(COMMANDING);
    assert_eq!(repo.json("inspect a.pmtiles 3/4/2")["layers"][0]["name"], COMMANDING);
    repo.run("render a.pmtiles 3/4/2 -o tile.svg").exits(0);
    let printed = repo.run("render a.pmtiles 3/4/2").exits(0).says("##&#91;error]").out;
    assert_eq!(printed.replace("&#91;", "["), repo.read("tile.svg"));

    let name = "Straße #1[a] ## [b] 東京";
    let repo = named_everywhere(name);
    for line in ["inspect a.pmtiles 3/4/2 --format json", "rings a.pmtiles", "render a.pmtiles 3/4/2"] {
        repo.run(line).exits(0).says(name);
    }
}

#[test]
fn a_name_that_starts_with_a_number_starts_no_list_in_markdown() {
    for (name, item) in [("1. a", r"- 1\. a"), ("23) a", r"- 23\) a"), ("1.5 a", "- 1.5 a"), ("a 1. b", "- a 1. b")] {
        let repo = Repo::without_git();
        for stem in ["a", "b"] {
            repo.archive(stem, &Set::of("3/4/2", tile([layer(name, [points(&[[1, 1]]).with("k", stem)])])));
        }
        repo.run("regress b.pmtiles --against a.pmtiles --format markdown").exits(1).says(&format!("\n{item}.k: "));
    }
}

#[test]
fn a_pin_that_would_spell_out_gigabytes_is_refused_and_hides_no_verdict() {
    let mut shared = layer("land", [points(&[[1, 1]]).with("k", "x".repeat(50_000).as_str())]);
    shared.features = vec![shared.features[0].clone(); 1300];
    let repo = Repo::new();
    repo.archive("a", &Set::of("3/4/2", town())).archive("b", &Set::of("3/4/2", tile([shared])));
    repo.write("corpus/a/manifest.toml", "[[tile]]\nz = 3\nx = 4\ny = 2\n").run("bless a.pmtiles").exits(0);
    repo.run("check b.pmtiles").exits(1).says("exceed 64.00 MB");
    repo.run("bless --rotate b.pmtiles").exits(2).says("tile 3/4/2").says("exceed 64.00 MB");
}

#[test]
fn inspect_tells_a_number_from_its_string() {
    let repo = Repo::without_git();
    let values = [V::Int(1), V::Int(1), "1".into()];
    repo.archive("a", &Set::of("3/4/2", land(values.map(|value| points(&[[1, 1]]).with("n", value)))));
    repo.run("inspect a.pmtiles 3/4/2").exits(0).says(r#"n: 1 (2), "1" (1)"#);
    assert_eq!(repo.json("inspect a.pmtiles 3/4/2")["layers"][0]["keys"][0]["commonest"], json!([["1", 2], ["1", 1]]));
}

#[test]
fn ten_runs_of_tiles_are_named_unless_a_limit_is_given() {
    let with_changes = |count: u64| {
        let mut set = Set::large();
        set.runs.extend((0..count).map(|n| (id("6/0/0") + 2 * n, (1, numbered(n)))));
        set
    };
    let repo = Repo::blessed(&Set::large());
    repo.archive("ten", &with_changes(10)).archive("many", &with_changes(50));
    assert_eq!(repo.run("check ten.pmtiles").omits("--list-tiles").changes().len(), 10);
    for command in ["check many.pmtiles", "regress many.pmtiles --against a.pmtiles", "bless many.pmtiles"] {
        assert_eq!(repo.run(command).says("40 more lines left out").says("--list-tiles").changes().len(), 10);
        for (limit, lines) in [(3, 3), (40, 40), (0, 50)] {
            assert_eq!(repo.run(&format!("{command} --limit {limit}")).changes().len(), lines, "{command}");
        }
    }
    assert_eq!(repo.json("check many.pmtiles")["changes"].as_array().unwrap().len(), 40);
}

#[test]
fn verify_counts_the_rules_that_were_clear_and_names_only_the_others() {
    let repo = Repo::without_git();
    let run = repo.archive("a", &Set::small()).run("verify a.pmtiles --allow spur");
    run.says("allowed: spur").says("all other rules found nothing (").omits("tessellation");
}
