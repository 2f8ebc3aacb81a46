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
