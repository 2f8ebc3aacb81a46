//! Which files a page replaces.

use crate::kit::*;

#[test]
fn a_refusal_replaces_the_last_runs_page() {
    let repo = Repo::blessed(&Set::small());
    for (flags, cause) in
        [("absent.pmtiles", "no such file"), ("a.pmtiles --set k=v", "set.k"), ("a.pmtiles --wrong", "--wrong")]
    {
        repo.run("check --html page.html a.pmtiles").exits(0);
        assert!(repo.read("page.html").contains("pass: a.pmtiles"));
        repo.run(&format!("check --html page.html {flags}")).exits(2);
        let page = repo.read("page.html");
        assert!(page.contains(cause) && !page.contains("pass: a.pmtiles"), "{flags}");
    }
}

#[test]
fn a_usage_error_replaces_the_last_runs_page_wherever_the_mistake_is() {
    let repo = Repo::blessed(&Set::small());
    for line in [
        "check --wrong a.pmtiles --html page.html",
        "check a.pmtiles --limit many --html=page.html",
        "chekc a.pmtiles --html page.html",
    ] {
        repo.run("check a.pmtiles --html page.html").exits(0);
        repo.run(line).exits(2);
        let page = repo.read("page.html");
        assert!(page.contains("no verdict") && !page.contains("pass: "), "{line}");
    }
    repo.run("check a.pmtiles --html page.html").exits(0);
    repo.run("check --help --html page.html").exits(0);
    repo.run("check --wrong -- --html page.html").exits(2);
    assert!(repo.read("page.html").contains("pass: "));
}

#[test]
fn a_usage_error_replaces_no_file_that_tilegate_did_not_write() {
    let repo = Repo::blessed(&Set::small());
    let own = "<!doctype html><title>My map</title>";
    repo.write("mine.html", own).write("site/index.html", own);
    repo.run("check a.pmtiles --html mine.html --wrong").exits(2);
    repo.run("ci --html site --wrong").exits(2);
    assert_eq!([repo.read("mine.html"), repo.read("site/index.html")], [own; 2]);
    repo.run("check a.pmtiles --html mine.html").exits(0);
    assert!(repo.read("mine.html").contains("pass: "));
}

#[test]
fn no_page_of_ci_keeps_its_verdict_after_a_run_that_has_none() {
    let repo = Repo::generator("");
    repo.branch("loss").change("no-banks", "");
    for flags in ["--base mian --html ../pages", "--wrong --html ../pages"] {
        repo.ci("--html ../pages").exits(1);
        assert!(
            ["index", "change-map"].iter().all(|page| repo.read(&format!("../pages/{page}.html")).contains("bank"))
        );
        assert!(repo.read("../pages/verify-map.html").contains("pass: "));
        repo.ci(flags).exits(2);
        for page in ["index", "change-map", "verify-map"] {
            assert!(repo.read(&format!("../pages/{page}.html")).contains("no verdict"), "{flags}: {page}");
        }
    }
}

#[test]
fn the_index_of_ci_links_to_its_other_pages() {
    let repo = Repo::generator("");
    repo.branch("loss").change("no-banks", "").ci("--html ../pages").exits(1);
    let index = repo.read("../pages/index.html");
    assert!(index.contains(r#"<a href="change-map.html">change-map.html</a>: fail: "#));
    assert!(index.contains(r#"<a href="verify-map.html">verify-map.html</a>: pass: "#));
    assert!(repo.read("../pages/change-map.html").contains("Tilegate-Expect"));
}
