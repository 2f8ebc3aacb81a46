//! Format 3 serves every command. It proves nothing that needs the figures of format 4.

use super::{GOLDEN_3, copy, flags};
use crate::kit::*;

/// With `smaller.pmtiles`, which is the town without one tile.
fn town() -> Repo {
    let repo = copy(GOLDEN_3);
    repo.run("mutate town.pmtiles -o smaller.pmtiles --op drop-tile --tile 1/0/0").exits(0);
    repo
}

#[test]
fn format_3_has_an_impact_and_warns_once() {
    let repo = town();
    for (archive, impact) in [("town", "none"), ("smaller", "breaking")] {
        let report = repo.json(&format!("check {archive}.pmtiles {}", flags("town")));
        assert_eq!(report["impact"], impact);
        assert_eq!(report["warnings"].to_string().matches("is of format 3, which cannot tell").count(), 1);
    }
}

#[test]
fn a_class_scope_is_proved_only_after_an_upgrade() {
    let repo = copy(GOLDEN_3);
    let flags = flags("leaves");
    repo.run("mutate known.pmtiles -o fewer.pmtiles --op drop-tile --tile 1/0/0").exits(0);
    let scoped = format!("check fewer.pmtiles {flags} --expect land.n=1:less");
    repo.run(&format!("check fewer.pmtiles {flags}")).exits(1).omits(":less");
    repo.run(&scoped).exits(1).says("format 3");
    repo.run(&format!("upgrade known.pmtiles {flags}")).exits(0);
    repo.run(&scoped).exits(0);
}

#[test]
fn an_upgrade_keeps_the_record_of_the_map_and_diff_sees_no_change() {
    let repo = town();
    let flags = flags("town");
    repo.remove("corpus/town/map-style.json").run(&format!("upgrade town.pmtiles {flags}")).exits(0);
    repo.run(&format!("check smaller.pmtiles {flags} --expect-same-map")).exits(1).says("roads z1");
    repo.git("checkout -q corpus/town/map-style.json").exits(0);
    let across = repo.run("diff HEAD --dataset town --expect-same-map --format json").exits(0).json();
    assert_eq!(across["impact"], "none");
}

#[test]
fn an_upgrade_does_not_accept_an_edit_of_the_style() {
    let repo = town();
    let flags = flags("town");
    let path = "corpus/town/map-style.json";
    let hidden = repo.read(path).replace(r##""#9cf", "#69c""##, r#""transparent", "transparent""#);
    let check = || repo.run(&format!("check town.pmtiles {flags} --expect-same-map")).exits(1);
    repo.write(path, hidden);
    check().says("style-broken:\n  water");
    repo.run(&format!("upgrade town.pmtiles {flags}")).exits(0).says("to format 4");
    check().says("style-broken:\n  water");
}
