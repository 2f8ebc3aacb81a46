//! Notes where a server's tiles really came from. The TileJSON of a staging server may well name production's tiles, and
//! a staging server may redirect to them.

use std::collections::BTreeSet;

use url::{Origin, Position, Url};
use xxhash_rust::xxh3::Xxh3;

use crate::base::tile::Address;
use crate::read::archive::{Area, Fetched};

/// A parameter whose name holds one of these words says who asks, and not which tile is meant.
const WORDS_OF_CREDENTIALS: [&str; 6] = ["key", "token", "sig", "auth", "expires", "x-amz-"];
/// A server that sends each tile to a host of its own must not fill the memory, or a report.
const MAX_HOSTS: usize = 4;

pub(super) struct TileSources {
    named: Origin,
    other_hosts: BTreeSet<String>,
    urls_hash: u128,
}

impl TileSources {
    pub fn new(named: &Url) -> Self {
        Self { named: named.origin(), other_hosts: BTreeSet::new(), urls_hash: 0 }
    }

    /// `url` answered with the tile. The order of the calls makes no difference to the result.
    pub fn add(&mut self, tile: Address, url: &Url) {
        let host = url.origin().ascii_serialization();
        let mut hash = Xxh3::new();
        hash.update(format!("{tile} {host}{}", &url[Position::BeforePath..Position::AfterPath]).as_bytes());
        for (name, value) in url.query_pairs() {
            let lower_case = name.to_lowercase();
            if !WORDS_OF_CREDENTIALS.iter().any(|word| lower_case.contains(word)) {
                hash.update(format!(" {name}={value}").as_bytes());
            }
        }
        self.urls_hash = self.urls_hash.wrapping_add(hash.digest128());

        if url.origin() != self.named {
            self.other_hosts.insert(host);
            if self.other_hosts.len() > MAX_HOSTS {
                self.other_hosts.pop_last();
            }
        }
    }

    pub fn finish(self, area: Area) -> Fetched {
        Fetched { area, other_hosts: self.other_hosts.into_iter().collect(), urls_hash: self.urls_hash }
    }
}
