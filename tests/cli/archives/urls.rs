//! URLs that are refused before any connection is made.

use crate::kit::*;

#[test]
fn a_url_that_cannot_be_read_is_refused_without_its_secrets() {
    let repo = Repo::without_git();
    for (url, cause) in [
        ("ftp://me:SECRET@127.0.0.1/a.pmtiles?SECRET", "only http://, https:// and s3://"),
        ("http://me:SECRET/SECRET@127.0.0.1/a.pmtiles", "not a valid URL"),
    ] {
        let cause = if cfg!(feature = "remote") { cause } else { "without its `remote` feature" };
        repo.run(&format!("digest {url}")).exits(2).says("://127.0.0.1/a.pmtiles: ").says(cause).omits("SECRET");
    }
}

#[test]
fn a_url_with_a_mistake_at_its_start_is_refused_without_its_secrets() {
    let repo = Repo::without_git();
    for url in ["127.0.0.1:1/SECRET9f3Kq7LmZ2xW8bT4/a.json", "' http://127.0.0.1:1/a.json?key=SECRET'"] {
        repo.run(&format!("digest {url}")).exits(2).says("must start with http://").omits("SECRET");
    }
    repo.run("digest builds/9f3Kq7LmZ2xW8bT4cR6n.pmtiles").exits(2).says("9f3Kq7LmZ2xW8bT4cR6n.pmtiles: no such");
}
