//! What a style draws from an archive: for each style layer and zoom of the map, how many features, and which, and how.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;

use crate::base::support::stats::add;
use crate::base::support::text::{lossy, percent_decoded, percent_encoded};
use crate::snapshot::canon::Mark;
use crate::snapshot::map_style::Painter;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DrawnTally {
    pub features: u64,
    /// The symbols among them that show only their icon, though the style layer has a `text-field`.
    pub textless: u64,
    /// Of their geometry, each with its evaluated paint and layout.
    pub fingerprint: Mark,
}

/// What is counted of a style layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DrawnPart {
    Features,
    /// The features that do not lack their text.
    Texts,
}

impl DrawnPart {
    pub const ALL: [Self; 2] = [Self::Features, Self::Texts];

    pub fn is_wanted_by(self, painter: &Painter, zoom: u8) -> bool {
        match self {
            Self::Features => painter.wants_features(zoom),
            Self::Texts => painter.wants_text(zoom),
        }
    }
}

impl DrawnTally {
    pub fn count(self, part: DrawnPart) -> u64 {
        match part {
            DrawnPart::Features => self.features,
            DrawnPart::Texts => self.features.saturating_sub(self.textless),
        }
    }

    fn to_word(self, zoom: u8) -> String {
        match self.textless {
            0 => format!("{zoom}:{}:{}", self.features, self.fingerprint),
            textless => format!("{zoom}:{}:{}:{textless}", self.features, self.fingerprint),
        }
    }

    fn from_word(word: &str) -> Option<(u8, Self)> {
        let mut fields = word.splitn(4, ':');
        let zoom = fields.next()?.parse().ok()?;
        let features = fields.next()?.parse().ok()?;
        let fingerprint = fields.next()?.parse().ok()?;
        let textless = fields.next().map_or(Ok(0), str::parse).ok()?;
        Some((zoom, Self { features, textless, fingerprint }))
    }

    pub(super) fn add(&mut self, other: Self) {
        add(&mut self.features, other.features, 1);
        add(&mut self.textless, other.textless, 1);
        self.fingerprint += other.fingerprint;
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Drawn {
    /// The zoom whose tiles serve every deeper zoom of the map.
    pub deepest: u8,
    /// By the style layer's id, and then by the map's zoom. Where it draws nothing there is no entry.
    pub layers: BTreeMap<String, BTreeMap<u8, DrawnTally>>,
    /// How many features any style layer draws, by their layer and their tiles' zoom. No baseline records it.
    pub used_features: BTreeMap<(String, u8), u64>,
}

impl Drawn {
    pub fn tally(&self, id: &str, zoom: u8) -> DrawnTally {
        self.layers.get(id).and_then(|zooms| zooms.get(&zoom)).copied().unwrap_or_default()
    }

    /// Whether the style layer draws that part at any zoom.
    pub fn has_any(&self, id: &str, part: DrawnPart) -> bool {
        self.layers.get(id).is_some_and(|zooms| zooms.values().any(|tally| tally.count(part) > 0))
    }

    pub(super) fn add(&mut self, id: &str, zoom: u8, tally: DrawnTally) {
        if tally.features > 0 {
            self.layers.entry(id.to_owned()).or_default().entry(zoom).or_default().add(tally);
        }
    }

    /// Adds what `other` draws from the tiles of the `wanted` zooms.
    pub fn add_from(&mut self, other: &Self, is_wanted: impl Fn(u8) -> bool) {
        for (id, zooms) in &other.layers {
            let wanted = zooms.iter().filter(|(zoom, _)| is_wanted(other.deepest.min(**zoom)));
            wanted.for_each(|(zoom, tally)| self.add(id, *zoom, *tally));
        }
    }

    /// The object of each zoom of tiles from which anything is drawn.
    pub fn to_texts(&self) -> BTreeMap<u8, String> {
        let mut texts: BTreeMap<u8, String> = BTreeMap::new();
        for (id, zooms) in &self.layers {
            for (z, served) in &zooms.iter().chunk_by(|(zoom, _)| self.deepest.min(**zoom)) {
                let fields = served.map(|(zoom, tally)| tally.to_word(*zoom));
                let text = texts.entry(z).or_insert_with(|| "drawn\n".to_owned());
                writeln!(text, "name={} {}", percent_encoded(id.as_bytes()), fields.format(" "))
                    .expect("writes to a string succeed");
            }
        }
        texts
    }

    /// Adds one such object.
    pub fn read(&mut self, text: &str) -> Option<()> {
        for line in text.strip_prefix("drawn\n")?.lines() {
            let mut words = line.split(' ');
            let id = lossy(&percent_decoded(words.next()?.strip_prefix("name=")?));
            for word in words {
                let (zoom, tally) = DrawnTally::from_word(word)?;
                self.add(&id, zoom, tally);
            }
        }
        Some(())
    }
}
