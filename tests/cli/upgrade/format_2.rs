//! Format 2 serves every command, and each of them says what that format cannot tell.

use super::{GOLDEN_2, copy, flags};
use crate::kit::*;

#[test]
fn format_2_serves_drift_and_scopes_and_warns_once() {
    let repo = copy(GOLDEN_2);
    for (command, code) in [
        ("check known.pmtiles", 0),
        ("check known.pmtiles --list-tiles", 0),
        ("drift known.pmtiles", 0),
        ("drift other.pmtiles", 1),
        ("check other.pmtiles --expect '*@3'", 0),
        ("check other.pmtiles --expect '*@2'", 1),
    ] {
        let run = repo.run(&format!("{command} {}", flags("leaves"))).exits(code);
        assert_eq!(run.err.matches("is of format 2, which cannot tell").count(), 1, "{command}");
    }
    repo.run("render-manifest --dataset leaves").exits(0);
    // The pictures are painted again, so only the last two lines, the renderer and the seal, may differ.
    let [painted, released] = [repo, copy(GOLDEN_2)].map(|repo| repo.read("corpus/leaves/roots"));
    assert_eq!(painted.split_once("renderer ").unwrap().0, released.split_once("renderer ").unwrap().0);
}

#[test]
fn drift_names_the_rules_that_format_2_cannot_serve() {
    let repo = copy(GOLDEN_2);
    let drift = format!("drift known.pmtiles {}", flags("leaves"));
    repo.run(&drift)
        .exits(0)
        .says("not checked: z0-3: the lengths and areas of layers")
        .says("not checked: z0-3: the labels");
    repo.run(&format!("upgrade known.pmtiles {}", flags("leaves"))).exits(0);
    repo.run(&drift).exits(0).omits("not checked");
}

#[test]
fn diff_has_a_verdict_across_the_migration() {
    let repo = copy(GOLDEN_2);
    let flags = flags("leaves");
    repo.run(&format!("bless --rotate --if-no-drift known.pmtiles {flags}")).exits(0).says("rotated");
    let across = repo.run("diff HEAD --dataset leaves --format json").exits(0).json();
    assert!(across["explanation"] == json!([]) && across["warnings"] == json!([]), "{across}");
    repo.run(&format!("bless --rotate other.pmtiles {flags}")).exits(0);
    repo.run("diff HEAD --dataset leaves").exits(1).says("the layer is gone").says("HEAD is of format 2");
}
