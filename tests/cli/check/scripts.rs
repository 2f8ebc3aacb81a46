//! Names in every script are printed as they are written, and what cannot be seen is spelled out.

use crate::kit::*;

/// Hindi, Thai, Tamil, Sinhala with a joiner, and Persian with a non-joiner.
const NAMES: [&str; 5] = ["मुंबई", "เชียงใหม่", "சென்னை", "ශ්\u{200d}රී", "کوچه\u{200c}ی"];

fn map(text: &str) -> Set {
    let place = points(&[[100, 100]]).with("name", text).with("class", text);
    Set::of("3/4/2", tile([layer(text, [points(&[[9, 9]])]), layer("places", [place])]))
}

#[test]
fn no_report_escapes_a_vowel_sign_or_a_joiner() {
    for name in NAMES {
        let repo = Repo::blessed(&map(name));
        repo.archive("b", &map("other"));
        let landmark = format!("[[landmark]]\nname = '{name}'\nlayer = 'places'\nwhere = {{ name = '{name}' }}");
        repo.write("corpus/a/verify.toml", landmark);
        for line in [
            "check b.pmtiles",
            "check b.pmtiles --format markdown",
            "check b.pmtiles --format json",
            "drift b.pmtiles",
            "regress b.pmtiles --against a.pmtiles",
            "verify b.pmtiles",
            "inspect a.pmtiles 3/4/2",
            "inspect a.pmtiles 3/4/2 --layer places --feature 0",
        ] {
            repo.run(line).says(name).omits("\\u");
        }
        let suggested = printed_commands(&repo.run("check b.pmtiles")).replace("OLD", "a.pmtiles");
        repo.shell(&suggested.replace("set -e;", "")).says("rotated baseline a");
    }
}

#[test]
fn names_that_look_alike_are_printed_so_that_they_differ() {
    let repo = Repo::blessed(&map("Saint Rémy"));
    for (twin, shown) in [("Saint\u{a0}Rémy", r"Saint\u{a0}Rémy"), ("Saint Re\u{301}my", r"Saint Re\u{301}my")] {
        repo.archive("b", &map(twin)).run("check b.pmtiles").exits(1).says(shown);
    }
}
