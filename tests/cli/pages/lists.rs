//! What a page lists, and what Markdown does.

use crate::kit::verify::lake_without;
use crate::kit::*;

/// `a.pmtiles` is blessed with this many named towns, and `b.pmtiles` has renamed them all.
fn renamed_towns(count: i32) -> Repo {
    let set = |word: &str| {
        let towns = (0..count).map(|n| points(&[[100 + n * 100, 500]]).with("name", format!("{word} {n}").as_str()));
        Set::of("3/4/2", tile([layer("places", towns)]))
    };
    let repo = Repo::blessed(&set("Old"));
    repo.archive("b", &set("New"));
    repo
}

#[test]
fn a_page_lists_what_the_text_keeps_for_limit_0() {
    let repo = renamed_towns(15);
    repo.run("drift b.pmtiles --html page.html").exits(1).says("and more: 6 label");
    let page = repo.read("page.html");
    assert_eq!(page.matches(">label: places z3: ").count(), 15);
    assert!(!page.contains("--limit 0") && !page.contains("Left out"));

    repo.run("check b.pmtiles --html page.html").exits(1).says("more such changes; --limit 0");
    let page = repo.read("page.html");
    assert!((0..15).all(|n| page.contains(&format!("the label &#34;Old {n}&#34;"))) && !page.contains("--limit 0"));
}

#[test]
fn every_format_says_how_to_accept_many_findings_and_cuts_no_exception_in_two() {
    let repo = renamed_towns(5);
    let findings = repo.json("drift b.pmtiles")["findings"].clone();
    let tables: Vec<&str> = findings.as_array().unwrap().iter().map(|it| it["accept"].as_str().unwrap()).collect();
    assert_eq!(tables.len(), 5);
    let run = repo.run("drift b.pmtiles --format markdown --html page.html").exits(1);
    run.says(&format!("```text\n{}```", tables.concat()));
    assert!(repo.read("page.html").replace("&#34;", "\"").contains(&tables.concat()));
    let cut = format!("```text\n{}# 4 exceptions left out; --limit 0 lists them all\n```", tables[0]);
    repo.run("drift b.pmtiles --format markdown --limit 1").says(&cut);
    repo.run("drift b.pmtiles").says("# 5 exceptions left out").omits("[[known]]");
    assert_eq!(repo.run("drift b.pmtiles --limit 0").out.matches("[[known]]").count(), 5);
}

#[test]
fn verify_draws_every_seam_and_keeps_each_command_with_its_example() {
    let repo = Repo::without_git();
    repo.archive("a", &lake_without(|_, tile| tile == "4/9/9"));
    let report = repo.json("verify a.pmtiles");
    let groups = report["findings"].as_array().unwrap().iter().filter(|group| group["rule"] == "seam");
    assert_eq!(groups.map(|group| group["count"].as_u64().unwrap()).sum::<u64>(), 4);
    repo.run("verify a.pmtiles --format markdown --html page.html")
        .says("are missing here\n  ```text\n  tilegate inspect a.pmtiles 4/9/9\n  ```\n- ")
        .omits("- tilegate inspect");
    let page = repo.read("page.html");
    assert_eq!(page.matches("<figcaption>seam in tile").count(), 4);
    assert!(
        page.contains("are missing here<code>tilegate inspect a.pmtiles 4/9/9</code></li>")
            && !page.contains("Left out")
    );
}
