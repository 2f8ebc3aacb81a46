//! Records where a server's tiles really came from. The TileJSON of a staging server may point to the production tiles,
//! and a staging server may redirect to them.

#[derive(Default)]
pub(super) struct TileSources {
    /// The host that the user named.
    pub named_host: String,
    /// The other hosts that sent tiles. TileJSON or a redirect led to them.
    pub other_hosts: Vec<String>,
    /// A hash of the URLs that answered with tiles, without their credential parameters. It is 0 if no URL did.
    pub urls_hash: u128,
    /// A hash of the tiles' bytes, and of those URLs without any key or query.
    pub answers_hash: u128,
}

impl TileSources {
    /// Whether the same tiles were fetched twice, which is the case if they came from the same URLs.
    ///
    /// URLs that differ only in a query or a key usually count as different, because one host can serve two versions in
    /// that way. They count as the same if one server led to the host of the other and every tile had the same bytes,
    /// which is what happens with an outdated TileJSON.
    pub fn are_the_same_as(&self, other: &Self) -> bool {
        let is_led_there = self.other_hosts.contains(&other.named_host) || other.other_hosts.contains(&self.named_host);
        self.urls_hash != 0
            && (self.urls_hash == other.urls_hash || (is_led_there && self.answers_hash == other.answers_hash))
    }
}
