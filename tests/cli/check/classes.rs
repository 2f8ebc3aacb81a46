//! Scopes for classes of features, and the scopes that a mismatch suggests.

use crate::kit::*;

const CLASSES: [&str; 3] = ["minor", "service", "track"];

/// At zoom 3, `counts` roads of each of `CLASSES`. Zoom 4 always has 40 of each.
fn roads(counts: [i32; 3], edit: impl Fn(&str, i32, Shape) -> Shape) -> Set {
    let road = |class: usize, n: i32| {
        let y = 1000 * class as i32 + 9 * n;
        line(&[[0, y], [900, y]]).with("class", CLASSES[class]).with("surface", "paved")
    };
    let all = |counts: [i32; 3]| (0..3).flat_map(move |class| (0..counts[class]).map(move |n| (class, n)));
    let shallow = tile([layer("roads", all(counts).map(|(class, n)| edit(CLASSES[class], n, road(class, n))))]);
    let deep = tile([layer("roads", all([40; 3]).map(|(class, n)| road(class, n)))]);
    Set { zooms: [3, 4], ..Set::of("3/4/2", shallow) }.put("4/8/4", deep)
}

fn with_counts(counts: [i32; 3]) -> Set {
    roads(counts, |_, _, road| road)
}

fn suggested_scopes(repo: &Repo) -> String {
    let report = repo.run("check b.pmtiles").exits(1).out;
    let command = report.lines().last().unwrap();
    command.split_once("--rotate ").unwrap().1.split_once(" b.pmtiles").unwrap().0.to_owned()
}

#[test]
fn a_class_scope_accepts_its_class_and_no_accident_beside_it() {
    let repo = Repo::blessed(&with_counts([40, 40, 0]));
    let check = |set: &Set| repo.archive("b", set).run("check b.pmtiles --expect roads.class=track:more@3");
    check(&with_counts([40, 40, 30])).exits(0).says("impact: compatible");

    let with_one = |edit: fn(Shape) -> Shape| {
        roads([40, 40, 30], move |class, n, road| if (class, n) == ("minor", 7) { edit(road) } else { road })
    };
    for accident in [
        with_counts([40, 0, 30]),
        with_counts([40, 39, 30]),
        with_counts([41, 40, 30]),
        with_one(|road| with_value(road, "surface", "dirt")),
        with_one(|road| road.id(7)),
        with_one(|road| Shape { geometry: line(&[[900, 63], [0, 63]]).geometry, ..road }),
        with_one(|road| Shape { geometry: line(&[[0, 64], [900, 64]]).geometry, ..road }),
        // This road would seem to be one of the new tracks.
        with_one(|road| with_value(road, "class", "track")),
    ] {
        check(&accident).exits(1).says("not expected:");
    }
}

#[test]
fn more_and_less_hold_a_class_to_a_direction() {
    let repo = Repo::blessed(&with_counts([40, 40, 20]));
    let repaved =
        roads([40, 40, 20], |class, _, road| if class == "track" { with_value(road, "surface", "dirt") } else { road });
    for (set, codes) in
        [(with_counts([40, 40, 21]), [0, 0, 1]), (with_counts([40, 40, 19]), [0, 1, 0]), (repaved, [0, 0, 0])]
    {
        repo.archive("b", &set);
        for (direction, code) in ["", ":more", ":less"].into_iter().zip(codes) {
            repo.run(&format!("check b.pmtiles --expect roads.class=track{direction}")).exits(code);
        }
    }
    repo.run("check b.pmtiles --expect roads.class=track@4").exits(1);
    repo.run("check b.pmtiles --expect roads.class=track --expect roads.class=minor").exits(1).says("did not happen");
    repo.run("check b.pmtiles --expect roads.class=trak").exits(2).says("trak");
}

#[test]
fn the_suggested_scopes_show_the_accident_and_work_as_printed() {
    let repo = Repo::blessed(&with_counts([40, 40, 0]));
    repo.archive("b", &with_counts([40, 0, 30]));
    let scopes = suggested_scopes(&repo);
    assert_eq!(scopes, "--expect 'roads.class=service:less@3' --expect 'roads.class=track:more@3'");
    repo.run(&format!("bless --rotate b.pmtiles {scopes}")).exits(0);
    repo.run(&format!("diff HEAD {scopes}")).exits(0);
    repo.run("diff HEAD --expect roads.class=track:more@3").exits(1).says("service");
}

#[test]
fn more_for_a_layer_accepts_any_change_that_loses_nothing() {
    let repo = Repo::blessed(&with_counts([40, 40, 40]));
    let split = |road: Shape| Shape { geometry: line(&[[0, 5], [450, 5], [900, 5]]).geometry, ..road };
    let with_new_key = |counts| roads(counts, |_, _, road| split(road).with("lit", V::Bool(true)));
    repo.archive("b", &with_new_key([40, 40, 40])).run("check b.pmtiles --expect roads:more").exits(0);
    assert_eq!(suggested_scopes(&repo), "--expect roads:more@3");
    for counts in [[40, 40, 0], [40, 10, 40]] {
        repo.archive("b", &with_new_key(counts)).run("check b.pmtiles --expect roads:more").exits(1).says("losses:");
    }
}

#[test]
fn a_value_that_looks_like_a_number_is_one_unless_it_is_quoted() {
    let built = |numbers: i32, strings: i32| {
        let numbered = (0..numbers).map(|n| points(&[[n, 1]]).with("rank", V::Int(1)));
        Set::of("3/4/2", land(numbered.chain((0..strings).map(|n| points(&[[n, 2]]).with("rank", "1")))))
    };
    let repo = Repo::blessed(&built(5, 5));
    for (set, codes) in [(built(6, 5), [0, 1]), (built(5, 6), [1, 0])] {
        repo.archive("b", &set);
        for (scope, code) in ["land.rank=1", "'land.rank=\"1\"'"].into_iter().zip(codes) {
            repo.run(&format!("check b.pmtiles --expect {scope}")).exits(code);
        }
    }
}
