//! A scope: the part of a map in which `--expect` allows a change.

use std::fmt;

use itertools::Itertools;

use crate::base::support::error::{Error, Result};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::Zooms;
use crate::snapshot::canon::EVERY_LAYER;
use crate::snapshot::census::{Census, Name};

const SUFFIXES: [(&str, Part); 3] =
    [(":geometry", Part::Geometry), (":direction", Part::Direction), (":ids", Part::Ids)];
const MAX_NAMES_LISTED: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Whole,
    Geometry,
    Direction,
    Ids,
    Key(Name),
}

#[derive(Clone, Debug)]
pub(crate) struct Scope {
    /// `None` is every layer.
    pub(super) layer: Option<Name>,
    pub(super) part: Part,
    /// `None` is every zoom.
    pub(super) zooms: Option<Zooms>,
}

/// The whole text as a name, which is in JSON's quotes or bare.
fn name(text: &str) -> Option<Name> {
    if text.starts_with('"') {
        serde_json::from_str::<String>(text).ok().map(|name| name.as_bytes().into())
    } else {
        (!text.is_empty()).then(|| text.as_bytes().into())
    }
}

/// Every way to read the text. Names may hold `.`, `:` and `@`, so only a census can tell which is meant.
fn readings(text: &str) -> Vec<Scope> {
    let with_zooms = text.rsplit_once('@').and_then(|(rest, zooms)| Some((rest, Some(zooms.parse::<Zooms>().ok()?))));
    let mut scopes = Vec::new();
    for (text, zooms) in with_zooms.into_iter().chain([(text, None)]) {
        let keys = text.match_indices('.').filter_map(|(at, _)| Some((&text[..at], Part::Key(name(&text[at + 1..])?))));
        let suffixed = SUFFIXES.into_iter().filter_map(|(suffix, part)| Some((text.strip_suffix(suffix)?, part)));
        for (layer, part) in keys.chain(suffixed).chain([(text, Part::Whole)]) {
            let layer = if layer == EVERY_LAYER { Some(None) } else { name(layer).map(Some) };
            scopes.extend(layer.map(|layer| Scope { layer, part, zooms }));
        }
    }
    scopes
}

impl Scope {
    /// Refuses a scope whose layer or key is on neither side: a slip in it would otherwise read as a finding.
    pub fn resolve(text: &str, censuses: Sides<&Census>) -> Result<Self> {
        let matching = readings(text).into_iter().filter(|scope| scope.names_something_in(censuses));
        match matching.at_most_one() {
            Ok(Some(scope)) => Ok(scope),
            Ok(None) => Err(no_match(text, censuses)),
            Err(mut several) => Err(Error::refused(format!("--expect {text:?} can be read in several ways"))
                .hint(format!("put the names in double quotes: {}", several.join(" or ")))),
        }
    }

    fn names_something_in(&self, censuses: Sides<&Census>) -> bool {
        let layers = censuses.into_iter().flat_map(Census::layers);
        let mut named = layers.filter(|(name, _)| self.takes_layer(Some(name)));
        match &self.part {
            Part::Key(key) => named.any(|(_, layer)| layer.keys.get(key).is_some()),
            Part::Whole | Part::Geometry | Part::Direction | Part::Ids => {
                self.layer.is_none() || named.next().is_some()
            }
        }
    }

    fn takes_layer(&self, layer: Option<&[u8]>) -> bool {
        self.layer.is_none() || self.layer.as_deref() == layer
    }

    pub(super) fn reaches(&self, layer: Option<&[u8]>, z: u8) -> bool {
        self.takes_layer(layer) && self.zooms.is_none_or(|zooms| zooms.contains(z))
    }
}

fn no_match(text: &str, censuses: Sides<&Census>) -> Error {
    let layers = || censuses.into_iter().flat_map(Census::layers);
    let listed = |names: Vec<&[u8]>| names.into_iter().sorted().dedup().take(MAX_NAMES_LISTED).map(lossy).join(", ");
    let is_meant = |name: &[u8]| text.as_bytes().strip_prefix(name).is_some_and(|rest| rest.starts_with(b"."));
    let meant = layers().filter(|(name, _)| is_meant(name));
    let keys: Vec<&[u8]> = meant.flat_map(|(_, layer)| layer.keys.iter()).map(|(key, _)| key).collect();
    let known = match keys.is_empty() {
        true => format!("the layers include: {}", listed(layers().map(|(name, _)| name).collect())),
        false => format!("that layer's keys include: {}", listed(keys)),
    };
    Error::refused(format!("--expect {text:?} names a layer or a key that neither side's census has"))
        .hint(known)
        .hint("a scope is LAYER, LAYER.KEY, LAYER:geometry, LAYER:direction or LAYER:ids, with @ZOOM or @MIN-MAX after it if wanted")
}

/// Bare, if it can then be read in no other way. `allowed` is what it may hold besides letters and digits.
fn spelled(name: &[u8], allowed: &str) -> String {
    let name = lossy(name);
    let is_plain = name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || allowed.contains(c));
    // With all else escaped, the name is inert in a shell and in any report.
    let escaped = |c: char| match c.is_alphanumeric() || " _-:.".contains(c) {
        true => c.to_string(),
        false => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    if is_plain { name } else { format!("\"{}\"", name.chars().map(escaped).format("")) }
}

/// As `--expect` takes it.
impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.layer.as_ref().map_or(EVERY_LAYER.to_owned(), |layer| spelled(layer, "_-")))?;
        match &self.part {
            Part::Key(key) => write!(f, ".{}", spelled(key, "_-:"))?,
            other => {
                SUFFIXES.iter().filter(|(_, part)| part == other).try_for_each(|(suffix, _)| f.write_str(suffix))?
            }
        }
        self.zooms.map_or(Ok(()), |zooms| write!(f, "@{zooms}"))
    }
}
