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
fn no_name_can_command_a_ci_runner_or_leave_its_fence() {
    let named = |value: &str| {
        let layers =
            ["::error::x", " ::error::y", "##[error]z"].map(|name| layer(name, [points(&[[1, 1]]).with(name, value)]));
        Set::of("3/4/2", tile(layers)).meta("attribution", json!("```\n<img>"))
    };
    let repo = Repo::blessed(&named("old"));
    repo.archive("b", &named("new"));
    for line in
        ["check b.pmtiles", "regress b.pmtiles --against a.pmtiles", "inspect b.pmtiles 3/4/2", "verify b.pmtiles"]
    {
        for format in ["text", "markdown"] {
            let run = repo.run(&format!("{line} --format {format}")).says("error").omits("##[");
            assert!(!run.out.lines().chain(run.err.lines()).any(|line| line.trim_start().starts_with("::")), "{line}");
        }
    }
    let contract = repo.files("store").into_keys().find(|name| name.ends_with(".contract")).unwrap();
    let shown = repo.run(&format!("store cat {} --format markdown", &contract[8..20])).exits(0).out;
    assert!(shown.starts_with("````text\n") && shown.ends_with("\n````\n"), "{shown}");
}

#[test]
fn a_pin_that_would_spell_out_gigabytes_is_refused_and_hides_no_verdict() {
    let mut shared = layer("land", [points(&[[1, 1]]).with("k", "x".repeat(50_000).as_str())]);
    shared.features = vec![shared.features[0].clone(); 1300];
    let repo = Repo::new();
    repo.archive("a", &Set::of("3/4/2", town())).archive("b", &Set::of("3/4/2", tile([shared])));
    repo.write("corpus/a/manifest.toml", "[[tile]]\nz = 3\nx = 4\ny = 2\n").run("bless a.pmtiles").exits(0);
    repo.run("check b.pmtiles").exits(1).says("limit of 64");
    repo.run("bless --rotate b.pmtiles").exits(2).says("tile 3/4/2").says("limit of 64");
}

#[test]
fn inspect_tells_a_number_from_its_string() {
    let repo = Repo::without_git();
    let values = [V::Int(1), V::Int(1), "1".into()];
    repo.archive("a", &Set::of("3/4/2", land(values.map(|value| points(&[[1, 1]]).with("n", value)))));
    repo.run("inspect a.pmtiles 3/4/2").exits(0).says(r#"n: 1 (2), "1" (1)"#);
    assert_eq!(repo.json("inspect a.pmtiles 3/4/2")["layers"][0]["keys"][0]["commonest"], json!([["1", 2], ["1", 1]]));
}
