//! Archives as they are met in the field. Those behind real servers are tested in `tests/servers`.

#[cfg(unix)]
mod changing;
mod faults;
#[cfg(feature = "mlt")]
mod mlt;
mod urls;

use crate::kit::*;

/// Copies a file of the shared test data into a repository, under `name`.
fn copy_shared(repo: &Repo, shared: &str, name: &str) {
    let data = std::env::var("TILEGATE_TEST_DATA").expect("TILEGATE_TEST_DATA is set");
    repo.write(name, std::fs::read(std::path::Path::new(&data).join(shared)).unwrap());
}
