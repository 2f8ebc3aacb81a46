//! Records what a map style draws from an archive. For each style layer and each zoom of the map, it records how much
//! is drawn, and a fingerprint of which features are drawn and how they look.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Amounts, Figures, ShownNames};
use crate::base::support::stats::add;
use crate::base::support::text::{lossy, percent_decoded, percent_encoded};
use crate::snapshot::canon::Mark;
use crate::snapshot::map_style::Painter;

const HEADER: &str = "drawn 4\n";

/// What one style layer draws at one zoom of the map.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DrawnTally {
    /// The amounts of the features that are drawn.
    pub amounts: Amounts,
    /// The amounts of the drawn symbols that show only their icon, although the style layer has a `text-field`.
    pub textless: Amounts,
    /// A mark of the geometry of every visible feature, each combined with its evaluated paint and layout.
    pub fingerprint: Mark,
    /// A mark of the order in which the visible features are painted. It is zero unless the layer is ordered.
    pub order: Mark,
    /// The number of further selected features that are invisible, or whose label shows only its fixed text.
    pub invisible: u64,
    /// A mark of the invisible features, computed in the same way as `fingerprint`.
    pub invisible_fingerprint: Mark,
}

/// The part of a style layer's features that is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DrawnPart {
    /// All features that are drawn.
    Features,
    /// The drawn features, except the symbols whose text is missing.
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

fn amounts_field(amounts: Amounts) -> String {
    [amounts.features].into_iter().chain(amounts.stored_sizes()).join(",")
}

fn parse_amounts(field: &str) -> Option<Amounts> {
    let mut figures = field.split(',');
    Amounts::parse(figures.next()?.parse().ok()?, figures)
}

impl DrawnTally {
    pub fn of(self, part: DrawnPart) -> Amounts {
        match part {
            DrawnPart::Features => self.amounts,
            DrawnPart::Texts => self.amounts.beyond(self.textless),
        }
    }

    /// Returns the tally of all selected features, visible or not. This can be compared with a record that lacks
    /// [`Figures::Visible`].
    pub fn ignoring_visibility(self) -> Self {
        let counted = |features: u64| Amounts { features, ..Amounts::default() };
        let mut fingerprint = self.fingerprint;
        fingerprint += self.invisible_fingerprint;
        let amounts = counted(self.amounts.features.saturating_add(self.invisible));
        Self { amounts, textless: counted(self.textless.features), fingerprint, ..Self::default() }
    }

    /// Returns the tally that the same features would have in tiles that are `levels` zooms higher.
    pub fn zoomed_in(self, levels: u8) -> Self {
        Self { amounts: self.amounts.zoomed_in(levels), textless: self.textless.zoomed_in(levels), ..self }
    }

    fn to_fields(self) -> String {
        let mut fields = format!("{}:{}", amounts_field(self.amounts), self.fingerprint);
        if self.textless.features > 0 {
            fields += &format!(":textless={}", amounts_field(self.textless));
        }
        if self.order != Mark::default() {
            fields += &format!(":order={}", self.order);
        }
        if self.invisible > 0 {
            fields += &format!(":invisible={},{}", self.invisible, self.invisible_fingerprint);
        }
        fields
    }

    fn parse(fields: &str) -> Option<Self> {
        let mut fields = fields.split(':');
        let amounts = parse_amounts(fields.next()?)?;
        let mut tally = Self { amounts, fingerprint: fields.next()?.parse().ok()?, ..Self::default() };
        for field in fields {
            match field.split_once('=')? {
                ("textless", amounts) => tally.textless = parse_amounts(amounts)?,
                ("order", mark) => tally.order = mark.parse().ok()?,
                ("invisible", figures) => {
                    let (count, mark) = figures.split_once(',')?;
                    tally.invisible = count.parse().ok()?;
                    tally.invisible_fingerprint = mark.parse().ok()?;
                }
                _ => return None,
            }
        }
        Some(tally)
    }

    pub(super) fn add(&mut self, other: Self) {
        self.amounts.add(other.amounts, 1);
        self.textless.add(other.textless, 1);
        self.fingerprint += other.fingerprint;
        self.order += other.order;
        add(&mut self.invisible, other.invisible, 1);
        self.invisible_fingerprint += other.invisible_fingerprint;
    }
}

/// Figures by name, and then by the zoom of the map. A name or zoom with nothing to count has no entry.
#[derive(Clone, Debug, Default)]
pub(crate) struct ByMapZoom<T>(pub BTreeMap<String, BTreeMap<u8, T>>);

impl<T: Copy + Default> ByMapZoom<T> {
    pub fn get(&self, name: &str, zoom: u8) -> T {
        self.0.get(name).and_then(|zooms| zooms.get(&zoom)).copied().unwrap_or_default()
    }

    pub fn zooms(&self, name: &str) -> impl Iterator<Item = u8> {
        self.0.get(name).into_iter().flat_map(BTreeMap::keys).copied()
    }

    pub fn entry(&mut self, name: &str, zoom: u8) -> &mut T {
        self.0.entry(name.to_owned()).or_default().entry(zoom).or_default()
    }

    fn copy_from(&mut self, other: &Self, is_wanted: impl Fn(u8) -> bool) {
        for (name, zooms) in &other.0 {
            for (&zoom, &figures) in zooms.iter().filter(|(zoom, _)| is_wanted(**zoom)) {
                *self.entry(name, zoom) = figures;
            }
        }
    }

    /// Appends a line that starts with `record` for each name. `texts` has one text for each zoom of the tiles, and the
    /// figures of a map zoom go into the text of the tiles that serve it.
    fn write(&self, record: &str, fields: fn(T) -> String, deepest: u8, texts: &mut BTreeMap<u8, String>) {
        for (name, zooms) in &self.0 {
            for (z, served) in &zooms.iter().chunk_by(|(zoom, _)| deepest.min(**zoom)) {
                let words = served.map(|(zoom, figures)| format!("{zoom}:{}", fields(*figures))).join(" ");
                let text = texts.entry(z).or_insert_with(|| HEADER.to_owned());
                *text += &format!("{record} name={} {words}\n", percent_encoded(name.as_bytes()));
            }
        }
    }

    /// Parses a line that [`ByMapZoom::write`] wrote, without its first word.
    pub fn read(&mut self, line: &str, parse: fn(&str) -> Option<T>) -> Option<()> {
        let mut words = line.split(' ');
        let name = lossy(&percent_decoded(words.next()?.strip_prefix("name=")?));
        for word in words {
            let (zoom, fields) = word.split_once(':')?;
            *self.entry(&name, zoom.parse().ok()?) = parse(fields)?;
        }
        Some(())
    }
}

/// Everything that one map style draws from one archive.
#[derive(Clone, Debug, Default)]
pub(crate) struct Drawn {
    /// The highest zoom of the tiles. These tiles also serve every higher zoom of the map.
    pub deepest: u8,
    /// What each style layer draws, by the style layer's id.
    pub layers: ByMapZoom<DrawnTally>,
    /// How much of each layer of the tiles is shown by any style layer. The rest of the layer is in the tiles but is
    /// not drawn. A style layer that is hidden, or whose filter cannot be evaluated, counts as showing nothing.
    pub shown: ByMapZoom<Amounts>,
    /// The names and labels of the layers in which the style shows unusual keys as text.
    pub names: ShownNames,
    /// What each style layer shows that the previous style of the same scan does not show at all. This is not stored in
    /// a baseline.
    pub orphaned: ByMapZoom<Amounts>,
    /// The number of features that any style layer draws, by their layer and the zoom of their tiles. This is not
    /// stored in a baseline.
    pub used_features: BTreeMap<(String, u8), u64>,
    /// The groups of figures that were not recorded. This is empty for a record that has just been counted.
    pub unrecorded: &'static [Figures],
}

impl Drawn {
    /// Returns whether the style layer with this id draws that part at any zoom.
    pub fn has_any(&self, id: &str, part: DrawnPart) -> bool {
        self.layers.zooms(id).any(|zoom| self.layers.get(id, zoom).of(part).features > 0)
    }

    /// Copies what `other` draws from the tiles of the zooms that `is_wanted` accepts.
    pub fn copy_from(&mut self, other: &Self, is_wanted: impl Fn(u8) -> bool) {
        let is_served = |zoom: u8| is_wanted(other.deepest.min(zoom));
        self.layers.copy_from(&other.layers, is_served);
        self.shown.copy_from(&other.shown, is_served);
        self.names.copy_from(&other.names, is_served);
    }

    /// Returns the text of a store object for each zoom of the tiles from which anything is drawn.
    pub fn to_texts(&self) -> BTreeMap<u8, String> {
        let mut texts = BTreeMap::new();
        self.layers.write("layer", DrawnTally::to_fields, self.deepest, &mut texts);
        self.shown.write("shown", amounts_field, self.deepest, &mut texts);
        for (z, lines) in self.names.to_lines() {
            *texts.entry(z).or_insert_with(|| HEADER.to_owned()) += &lines;
        }
        texts
    }

    /// Parses one of the texts that [`Drawn::to_texts`] returns, and adds its content.
    pub fn read(&mut self, text: &str) -> Option<()> {
        let mut lines = text.strip_prefix(HEADER)?.lines();
        for line in lines.take_while_ref(|line| !line.starts_with("texts ")) {
            match line.split_once(' ')? {
                ("layer", rest) => self.layers.read(rest, DrawnTally::parse)?,
                ("shown", rest) => self.shown.read(rest, parse_amounts)?,
                _ => return None,
            }
        }
        self.names.read(lines)
    }
}
