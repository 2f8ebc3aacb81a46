//! `verify --format junit`.

use crate::kit::verify::*;
use crate::kit::*;

/// Each test case as `CLASS NAME OUTCOME`, read with another XML parser.
fn cases(run: &Run) -> Vec<String> {
    let document = roxmltree::Document::parse(&run.out).unwrap();
    let describe = |case: roxmltree::Node| {
        let outcome = case.first_element_child().map_or("passed", |child| child.tag_name().name());
        format!("{} {} {outcome}", case.attribute("classname").unwrap(), case.attribute("name").unwrap())
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(describe).collect()
}

#[test]
fn each_landmark_and_each_rule_is_a_test_case_whatever_its_name() {
    let repo = Repo::without_git();
    let settings = "allow = ['spur']\n[[landmark]]\nname = 'Lake'\nlayer = 'ocean'\n\
        [[landmark]]\nname = \"<a b='&'>]]>\\u001b\\n##[error]\"\nlayer = 'ocean'\nabsent = true";
    repo.archive("a", &lake_without(|layer, tile| layer == "ocean" && tile == "4/10/10"))
        .write("corpus/a/verify.toml", settings);
    let run = repo.run("verify a.pmtiles --format junit").exits(1).omits("##[").omits("\u{1b}");
    let cases = cases(&run);
    assert_eq!(cases.len(), 2 + repo.json("verify a.pmtiles")["rules"].as_object().unwrap().len());
    assert_eq!(cases[0], "verify.landmark Lake passed");
    assert_eq!(cases[1], "verify.landmark <a b='&'>]]>\\u{1b}\\n##\\[error] failure");
    for case in ["landmark failure", "winding passed", "seam system-out", "spur skipped", "schema skipped"] {
        assert!(cases.contains(&format!("verify.rule {case}")), "{case} in {cases:?}");
    }
}

#[test]
fn a_run_with_no_verdict_is_an_error_and_each_dataset_is_a_suite() {
    let repo = two_datasets();
    assert_eq!(cases(&repo.run("verify missing.pmtiles --format junit").exits(2)), ["verify.run verify error"]);
    let run = repo.run("verify --all --format junit");
    assert_eq!(run.out.matches("<testsuite ").count(), 2);
    assert!(cases(&run).iter().all(|case| !case.starts_with("verify.rule")), "{run:?}");
    repo.run("check --all --format junit").exits(2).says("only `verify` prints JUnit XML");
}
