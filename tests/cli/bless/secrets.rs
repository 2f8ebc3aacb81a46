//! What a baseline must not put into git.

use crate::kit::*;

fn holds(repo: &Repo, text: &str) -> bool {
    repo.baseline().values().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
}

fn built(command_line: &str, key: &str) -> Set {
    let attribution = format!(r#"<a href="https://a.test/terms?key={key}">© A</a>"#);
    Set::small().meta("generator_options", json!(command_line)).meta("attribution", json!(attribution))
}

#[test]
fn a_command_line_and_the_queries_of_links_are_neither_stored_nor_printed() {
    let repo = Repo::blessed(&built("tippecanoe --prefilter 'geocode SECRET' /home/SECRET/a.json", "SECRET"));
    assert!(!holds(&repo, "SECRET"));
    assert!(holds(&repo, "https://a.test/terms"));

    repo.archive("a", &built("tippecanoe SECRET2", "SECRET2"));
    repo.run("check a.pmtiles").exits(0).omits("attribution");
    repo.archive("a", &built("tippecanoe SECRET2", "SECRET2").without("3/4/2"));
    for command in ["check a.pmtiles", "check a.pmtiles --format json", "bless --rotate a.pmtiles", "diff HEAD"] {
        repo.run(command).says("build.generator_options").omits("SECRET");
    }
}

#[test]
fn a_first_bless_says_how_to_leave_a_key_out_and_that_way_works() {
    let owners = (0..60).map(|n| {
        let name = format!("SECRET {}", n % 7);
        points(&[[50 * n, 9]]).with("name", name.as_str()).with("owner", name.as_str()).with("kind", "house")
    });
    let repo = Repo::new();
    let label = json!({"id": "names", "type": "symbol", "source": "s", "source-layer": "land",
        "layout": {"text-field": "{name} {owner}"}});
    let style = json!({"version": 8, "sources": {"s": {"type": "vector", "url": "a.json"}}, "layers": [label]});
    repo.write("style.json", style.to_string()).archive("a", &Set::of("3/4/2", land(owners)));
    repo.run("init a.pmtiles --map-style style.json").exits(0);
    repo.run("bless")
        .exits(0)
        .says("contains samples of your data")
        .says("`ignore_attributes` in corpus/a/policy.toml");
    assert!(holds(&repo, "SECRET"));

    repo.write("corpus/a/policy.toml", r#"ignore_attributes = ["name", "owner"]"#);
    repo.run("bless --rotate --gc").exits(0).omits("contains samples");
    assert!(!holds(&repo, "SECRET"));
    assert!(holds(&repo, "house"));
}

#[test]
fn ci_names_a_changed_url_without_its_key() {
    let repo = Repo::blessed(&Set::small());
    let published = "https://a.test/SECRET9f3Kq7LmZ2xW8bT4/a.pmtiles?key=SECRET";
    repo.write("corpus/a/dataset.toml", format!("archive = 'a.pmtiles'\npublished = '{published}'")).commit("publish");
    repo.run("ci --base HEAD~1")
        .says("https://a.test/${TILEGATE_KEY}/a.pmtiles")
        .says("seems to contain a secret")
        .omits("SECRET");
    repo.run("ci --base HEAD~1 --format json").omits("SECRET");
}
