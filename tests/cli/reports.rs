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
        assert!(!page.contains("<img") && page.contains("class=\"tile\"") && page.contains("°N"), "{line}");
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
    repo.write("old.html", "old").run("check a.pmtiles --html old.html").exits(0);
}
