//! Collects the [`TileSources`] of a server while its tiles arrive.

use std::collections::BTreeSet;

use itertools::Itertools;
use url::Url;
use xxhash_rust::xxh3::xxh3_128;

use crate::read::archive::Entry;
use crate::read::archive::container::TileSources;
use crate::read::archive::secret::with_keys_hidden;

/// A parameter whose name ends with one of these words identifies the user, and does not select a tile.
const CREDENTIALS: [&str; 7] = ["key", "token", "auth", "sig", "signature", "expires", "policy"];
/// The number of other hosts that are recorded. A server that redirects each tile to a different host must not fill the
/// memory or a report.
const MAX_HOSTS: usize = 4;

pub(super) struct SourceCollector {
    sources: TileSources,
    /// The hosts that TileJSON lists as having the same tiles.
    mirrors: BTreeSet<String>,
}

/// Returns the scheme, host and port of a URL, such as `https://example.org:8080`.
pub(super) fn host_of(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Whether a query parameter, written as `name=value`, is a credential.
fn is_credential(parameter: &str) -> bool {
    let name = parameter.split('=').next().unwrap_or_default().to_lowercase();
    name.starts_with("x-amz-") || CREDENTIALS.iter().any(|word| name.ends_with(word))
}

impl SourceCollector {
    pub fn new(named: &Url, mirrors: BTreeSet<String>) -> Self {
        Self { sources: TileSources { named_host: host_of(named), ..TileSources::default() }, mirrors }
    }

    /// Records that the entry's tile came from `url`. The order of the calls makes no difference to the result.
    pub fn add(&mut self, entry: &Entry, url: &Url) {
        let sources = &mut self.sources;
        let host = host_of(url);
        // All mirrors count as the same host.
        let first_mirror = if self.mirrors.contains(&host) { self.mirrors.first() } else { None };
        let query = url.query().unwrap_or_default().split('&').filter(|it| !is_credential(it)).join("&");
        let address = format!("{} {}{}?{query}", entry.first, first_mirror.unwrap_or(&host), url.path());
        // The hashes of the tiles are added up, because a sum does not depend on the order in which they arrive.
        sources.urls_hash = sources.urls_hash.wrapping_add(xxh3_128(address.as_bytes()));
        let answer = format!("{} {host}{} {:?}", entry.first, with_keys_hidden(url.path()), entry.blob.identity);
        sources.answers_hash = sources.answers_hash.wrapping_add(xxh3_128(answer.as_bytes()));

        if host != sources.named_host && !sources.other_hosts.contains(&host) {
            sources.other_hosts.push(host);
            sources.other_hosts.sort();
            sources.other_hosts.truncate(MAX_HOSTS);
        }
    }

    pub fn finish(self) -> TileSources {
        self.sources
    }
}
