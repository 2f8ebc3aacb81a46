//! Each policy key, in both directions, and the policy's place in a baseline.

use crate::kit::*;

/// `policy` flips the verdict on `old` and `new`, and leaves `old` and `other` apart.
fn flips(policy: &str, old: Vec<u8>, new: Vec<u8>, other: Vec<u8>) {
    let repo = Repo::without_git();
    let absorbs = !policy.starts_with("ordered");
    assert_eq!(is_same_tile(&repo, &old, &new), !absorbs);
    if absorbs {
        repo.run("regress new.pmtiles --against old.pmtiles").says(policy);
    }
    repo.write("corpus/d/policy.toml", policy).write("corpus/d/manifest.toml", "[[tile]]\nz = 3\nx = 4\ny = 2\n");
    assert_eq!(is_same_tile(&repo, &old, &other), !absorbs);
    assert_eq!(is_same_tile(&repo, &old, &new), absorbs);
    repo.run("bless old.pmtiles").exits(0);
    let before = repo.baseline();
    repo.run("check new.pmtiles").exits(i32::from(!absorbs));
    repo.run("bless --rotate new.pmtiles").exits(0);
    assert_eq!(repo.baseline() == before, absorbs, "the census and the pictures follow the policy too");
}

fn dot(id: u64) -> Shape {
    points(&[[1, 1]]).id(id)
}

#[test]
fn ordered_layers_gates_feature_order_in_the_named_layers_only() {
    let both = |land: [u64; 2], sea: [u64; 2]| tile([layer("land", land.map(dot)), layer("ocean", sea.map(dot))]);
    flips("ordered_layers = [\"land\"]", both([1, 2], [1, 2]), both([2, 1], [1, 2]), both([1, 2], [2, 1]));
    flips("ordered_layers = [\"*\"]", both([1, 2], [1, 2]), both([1, 2], [2, 1]), both([1, 2], [1, 2]));
}

#[test]
fn ignore_ids_absorbs_ids_in_the_named_layers_only() {
    let both = |land: u64, sea: u64| tile([layer("land", [dot(land)]), layer("ocean", [dot(sea)])]);
    flips("ignore_ids = [\"ocean\"]", both(1, 1), both(1, 2), both(2, 1));
}

#[test]
fn ignore_attributes_absorbs_the_named_keys_only() {
    let built = |at: &str, kind: &str| land([dot(1).with("built_at", at).with("kind", kind)]);
    flips("ignore_attributes = [\"built_at\"]", built("mon", "park"), built("tue", "park"), built("mon", "wood"));
}

#[test]
fn numbers_by_value_absorbs_types_and_rounds_nothing() {
    let pair = |a: V, b: V| land([dot(1).with("a", a).with("b", b)]);
    let big = (1 << 53) + 1;
    flips(
        "numbers_by_value = true",
        pair(V::Int(2), V::Sint(big)),
        pair(V::Float(2.0), V::Uint(big as u64)),
        pair(V::Int(2), V::Double(big as f64)),
    );
}

#[test]
fn any_ring_start_absorbs_starts_closing_vertices_and_hole_order_but_not_winding() {
    let turned = vec![[99, 99], [0, 99], [0, 0], [99, 0], [99, 99]];
    let [old, new] = [[square(0, 0, 99), hole(1, 1, 5), hole(9, 9, 5)], [turned, hole(9, 9, 5), hole(1, 1, 5)]]
        .map(|rings| land([polygon(&rings)]));
    flips("any_ring_start = true", old, new, land([polygon(&[hole(0, 0, 99), square(1, 1, 5), square(9, 9, 5)])]));
}

#[test]
fn check_uses_the_recorded_policy_and_an_edited_file_is_stale() {
    let repo = Repo::blessed(&Set::of("3/4/2", land([dot(1)])));
    repo.write("corpus/a/policy.toml", "# nothing yet\r\n").run("check a.pmtiles").exits(0);
    repo.write("corpus/a/policy.toml", "ignore_ids = ['land']")
        .run("check a.pmtiles")
        .exits(3)
        .says("policy.toml")
        .says("bless --rotate")
        .omits("after you fix");
    repo.write("corpus/a/policy.toml", "ignore_idz = ['land']");
    repo.run("check a.pmtiles").exits(3).says("after you fix corpus/a/policy.toml").omits("bless --rotate");
    repo.run("render-manifest").exits(0).says("fix that file").omits("bless --rotate");
    repo.write("corpus/a/policy.toml", "ignore_ids = ['land']");
    repo.run("render-manifest").says("only `bless --rotate`").says("all up to date").omits("fix that file");
    repo.archive("b", &Set::of("3/4/2", land([dot(2)]))).run("check b.pmtiles").exits(1);
    repo.run("bless --rotate a.pmtiles").exits(0).says("the policy changed");
    repo.run("check b.pmtiles").exits(0);
    repo.run("diff HEAD").exits(2).says("different policies");
}

#[test]
fn digest_says_which_policy_it_used_and_a_slip_is_named_by_line() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small()).run("digest a.pmtiles").says("policy: the default");
    repo.write("p.toml", "\u{feff}any_ring_start = true\r\n")
        .run("digest a.pmtiles --policy p.toml")
        .exits(0)
        .says("policy: p.toml");
    repo.write("p.toml", "\nany_ring_starts = true")
        .run("digest a.pmtiles --policy p.toml")
        .exits(2)
        .says("p.toml, line 2: unknown field");
}

#[test]
fn ordered_by_gates_the_sequence_of_its_keys_and_lets_ties_shuffle() {
    let roads = |ids: [u64; 3]| land(ids.map(|id| dot(id).with("brunnel", if id < 3 { "tunnel" } else { "bridge" })));
    flips("ordered_by = { land = [\"brunnel\", \"layer\"] }", roads([1, 2, 3]), roads([3, 2, 1]), roads([2, 1, 3]));

    let repo = Repo::without_git();
    repo.archive("a", &Set::of("3/4/2", roads([1, 2, 3]))).archive("b", &Set::of("3/4/2", roads([3, 2, 1])));
    repo.write("corpus/a/policy.toml", "ordered_by = { land = ['brunnel'] }").run("bless a.pmtiles").exits(0);
    repo.run("check b.pmtiles --expect land.brunnel").exits(1).says("the paint order changed");
    repo.write("p.toml", "ordered_by = { land = [] }")
        .run("digest a.pmtiles --policy p.toml")
        .exits(2)
        .says("1 to 8 keys");
}

#[test]
fn a_name_that_matches_nothing_is_a_warning_that_names_it() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small());
    let commands =
        ["bless --rotate a.pmtiles", "check a.pmtiles", "digest a.pmtiles", "regress a.pmtiles --against a.pmtiles"];
    repo.write("corpus/a/policy.toml", "ordered_layers = ['lnad']\nordered_by = { land = ['knid'] }");
    for line in commands {
        repo.run(line).exits(0).says("ordered_layers names layer \"lnad\"").says("key \"knid\" of layer \"land\"");
    }
    repo.write(
        "corpus/a/policy.toml",
        "ordered_layers = ['ocean']\nordered_by = { land = ['kind'] }\nignore_ids = ['*']",
    );
    for line in commands {
        repo.run(line).exits(0).omits("the policy's");
    }
}
