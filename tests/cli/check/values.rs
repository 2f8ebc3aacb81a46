//! What the census says that values, names and labels became, from the baseline alone.

use crate::kit::*;

fn said(old: &Set, new: &Set) -> Vec<String> {
    explanation_lines(&Repo::blessed(old).archive("b", new).run("check b.pmtiles").exits(1))
}

#[track_caller]
fn assert_one_line(lines: Vec<String>, start: &str) {
    assert!(lines.len() == 1 && lines[0].starts_with(start), "{lines:#?}");
}

#[test]
fn an_honest_change_of_numbers_reads_otherwise_than_its_accidental_twin() {
    let heights =
        |change: fn(f64) -> V| places(move |n, point| point.with("height", change(f64::from(n) * 1.25 + 3.1)));
    let usual = heights(V::Double);
    for (change, words) in [
        ((|height| V::Int(height.round() as i64)) as fn(f64) -> V, "height is rounded in the sample"),
        (|height| V::Double(height * 10.0), "height × 10 in the sample; mean 127.5 -> 1,275; e.g. "),
        (|height| V::Double(height / 1000.0), "height ÷ 1,000 in the sample"),
        (|height| V::Double((height * 10.2).round() / 10.0), "height × 1.02 in the sample"),
        (|height| V::Float((height * 10.7639) as f32), "height × 10.76 in the sample"),
        (|height| V::Double(if height < 4.0 { -9999.0 } else { height }), "height: minimum 3.1 -> -9,999, mean"),
        (|height| V::Double(height + 7.0), "height: minimum 3.1 -> 10.1, maximum 251.85 -> 258.85"),
    ] {
        assert_one_line(said(&usual, &heights(change)), words);
    }
    let whole = |typed: fn(i64) -> V| places(move |n, point| point.with("height", typed(n.into())));
    assert_one_line(said(&whole(V::Int), &whole(V::Sint)), "height: int -> sint");
}

#[test]
fn values_that_merge_or_split_say_what_they_became_in_a_few_lines() {
    let classes = |rename: &dyn Fn(i32) -> String| places(|n, point| point.with("class", rename(n % 40).as_str()));
    let usual = classes(&|n| format!("c{n}"));
    let merged = classes(&|n| if n < 2 { "amenity".into() } else { format!("c{n}") });
    assert_eq!(said(&usual, &merged), ["class: c0, c1 -> amenity (20 features)"]);
    assert_eq!(said(&merged, &usual), ["class: amenity -> c0, c1 (20 features)"]);

    let repo = Repo::blessed(&usual);
    repo.archive("b", &classes(&|n| format!("C{n}")));
    let lines = explanation_lines(&repo.run("check b.pmtiles").says("31 more such changes"));
    assert!(lines.len() == 4 && lines[0].starts_with("class: c0 -> C0 (10 features); "), "{lines:#?}");
    repo.run("check b.pmtiles --limit 0").says("c39 -> C39").omits("more such");
    let statements = repo.json("check b.pmtiles")["explanation"].as_array().unwrap().clone();
    assert_eq!(statements.iter().filter(|statement| statement["kind"] == "value-removed").count(), 40);

    // As many are lost and gained, but on other features.
    let flags = |word: &'static str, from: i32| {
        places(move |n, point| if (from..from + 50).contains(&n) { point.with("class", word) } else { point })
    };
    assert!(said(&flags("a", 0), &flags("b", 50)).iter().all(|line| !line.contains("a -> b")));
}

#[test]
fn a_new_key_says_what_it_holds() {
    let bare = places(|_, point| point);
    let flagged = |every: i32| places(move |n, point| point.with("expressway", V::Bool(n % every == 0)));
    assert_eq!(said(&bare, &flagged(1)), ["expressway is new: always true (all 400 features)"]);
    assert_eq!(said(&bare, &flagged(9)), ["expressway is new: false, true (all 400 features)"]);
    let measured = places(|n, point| if n < 100 { point.with("ele", V::Int(n.into())) } else { point });
    assert_eq!(said(&bare, &measured), ["ele is new: from 0 to 99 (200 features)"]);
}

#[test]
fn names_and_labels_say_which_and_what_became_of_them() {
    let usual = towns(|_, town| town);
    let repo = Repo::blessed(&usual);
    let checked =
        repo.archive("b", &towns(|n, town| with_value(town, "name", &format!("vry {n}")))).run("check b.pmtiles");
    let stripped = explanation_lines(&checked);
    assert!(
        stripped.len() <= 4 && stripped[0].contains("e.g. \"Évry ") && stripped[0].contains(" -> \"vry "),
        "{stripped:#?}"
    );
    assert_one_line(lines_under("losses", &checked), "about ");
    checked.says("% of the names are gone");
    let one =
        |edit: fn(Shape) -> Shape| said(&usual, &towns(|n, town| if n == 7 { edit(town) } else { town })).join("\n");
    assert!(
        one(|town| with_value(town, "name", "Vandalville")).contains("the label \"Évry 7\" is now \"Vandalville\"")
    );
    assert!(one(|town| with_value(town, "name:ru", "В")).contains("the label \"Évry 7\": name:ru \"Эври 7\" -> \"В\""));
    assert!(one(|town| Shape { attributes: Vec::new(), ..town }).contains("the label \"Évry 7\" is gone"));
    // The same step is 25 km at zoom 4, and twice that at zoom 3.
    let moved = one(|town| Shape { geometry: points(&[[140, 170]]).geometry, ..town });
    assert!(moved.contains("\"Évry 7\" moved by as much as 49 km (at z3)"), "{moved}");
    assert!(!one(|town| town.with("name:de", "Neu")).contains("label"));
}

#[test]
fn ids_and_the_direction_of_lines_have_statements_and_scopes_of_their_own() {
    let roads = |first_id: u64, bend: i32, reversed: i32| {
        let road = |n: i32| {
            let mut path = vec![[0, n], [50, n + bend], [99, n]];
            path[..if n < reversed { 3 } else { 0 }].reverse();
            line(&path).id(first_id + n as u64).with("oneway", V::Int(1))
        };
        Set::of("3/4/2", tile([layer("roads", (0..300).map(road))]))
    };
    let repo = Repo::blessed(&roads(0, 5, 0));
    let scopes = ["roads:ids", "roads:direction", "roads:geometry", "roads:geometry --expect roads:direction"];
    for (changed, words, accepting) in [
        (roads(1, 5, 0), "only ids changed", &scopes[0..1]),
        (roads(0, 5, 1), "lines reversed", &scopes[1..2]),
        (roads(0, 6, 0), "geometry only", &scopes[2..]),
        (roads(0, 6, 1), "lines reversed", &scopes[3..]),
        (roads(1, 6, 0), "geometry or ids", &[]),
    ] {
        repo.archive("b", &changed).run("check b.pmtiles").says(words);
        for scope in scopes {
            repo.run(&format!("check b.pmtiles --expect {scope}")).exits(i32::from(!accepting.contains(&scope)));
        }
    }
}

#[test]
fn a_category_that_loses_length_is_named_and_the_buffer_does_not_count() {
    let roads = |primary: i32, minor: i32| {
        let road = |n: i32| {
            line(&[[0, n], [if n < 9 { primary } else { minor }, n]])
                .with("class", if n < 9 { "primary" } else { "minor" })
        };
        Set::of("3/4/2", tile([layer("roads", (0..99).map(road))]))
    };
    assert!(said(&roads(3000, 4100), &roads(2000, 4100)).contains(&"class = primary: 33% less length".to_owned()));
    assert_eq!(said(&roads(3000, 4100), &roads(3000, 6000)), ["geometry only, as many vertices as before"]);
}

#[test]
fn long_values_are_cut_and_languages_crowd_out_no_other_key() {
    let secret = "x".repeat(60) + "secret";
    let repo = Repo::blessed(&places(|n, point| {
        point.with("name", secret.as_str()).with("note", format!("{secret}{n}").as_str())
    }));
    assert!(repo.files("store").values().all(|object| !String::from_utf8_lossy(object).contains("secret")));

    let crowded = |key: &'static str| {
        places(move |n, point| {
            (0..3).fold(point.with(key, "1"), |point, turn| point.with(&format!("name:{}", 3 * n + turn), "a"))
        })
    };
    let checked = Repo::blessed(&crowded("population")).archive("b", &crowded("popularity")).run("check b.pmtiles");
    assert!(lines_under("losses", &checked).join("\n").contains("population is gone"));
}

#[test]
fn the_library_gives_examples() {
    let priced = |unit: i64| places(move |n, point| point.with("price", V::Int(i64::from(n + 1) * unit)));
    let repo = Repo::blessed(&priced(1000));
    let checked =
        tilegate::check(repo.archive("b", &priced(1)).path("b.pmtiles"), &tilegate::Options::new().root(repo.path("")));
    let example = checked.unwrap().difference.explanation[0].examples[0].clone();
    assert_eq!(example.old, example.new.map(|price| price + "000"));
    assert_eq!(repo.json("check b.pmtiles")["explanation"][0]["factor"], 0.001);
}
