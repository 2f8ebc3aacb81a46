//! The text of each statement. Reports put the statement's layer and zooms in front of it.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;

use super::detail::Spread;
use super::drawn::is_notable;
use super::factor::Factor;
use super::words::{shown_distance, shown_example, shown_label, shown_number};
use super::{Claim, KeyClaim, Statement, percent_change, shown_name, shown_value};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::support::text::{counted, grouped};
use crate::compare::facts::LabelFate;
use crate::snapshot::census::{Amounts, Dimension, DrawnPart};

const MAX_VALUES_LISTED: usize = 4;

/// Lists the first few values, and says how many more there are.
fn listed(values: &BTreeSet<Value<'static>>) -> String {
    let first = values.iter().take(MAX_VALUES_LISTED).map(shown_value).join(", ");
    match values.len().saturating_sub(MAX_VALUES_LISTED) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// Describes each of the minimum, maximum and mean that is different after rounding.
fn changed_figures(spreads: Sides<Spread>) -> Vec<String> {
    let figures = [
        ("minimum", spreads.map(|spread| shown_number(spread.least, 7))),
        ("maximum", spreads.map(|spread| shown_number(spread.greatest, 7))),
        ("mean", spreads.map(|spread| shown_number(spread.mean, 4))),
    ];
    let changed = figures.into_iter().filter(|(_, shown)| !shown.are_equal());
    changed.map(|(name, shown)| format!("{name} {} -> {}", shown.old, shown.new)).collect()
}

/// Returns a rounded percentage. It is 0 only if the part is empty, and 100 only if the part is the whole.
fn percent_of(part: u64, whole: u64) -> u64 {
    let percent = (100.0 * part as f64 / whole.max(1) as f64).round() as u64;
    if part == 0 || part >= whole { percent } else { percent.clamp(1, 99) }
}

/// Describes each notable change of points, length and area. Returns `None` if there is no such change.
fn size_changes(amounts: Sides<Amounts>) -> Option<String> {
    let mut changes = Vec::new();
    for dimension in Dimension::ALL.into_iter().filter(|&dimension| is_notable(dimension, amounts)) {
        let sizes = amounts.map(|amounts| amounts.of(dimension));
        changes.push(match dimension {
            Dimension::Points => format!("{} -> {}", grouped(sizes.old), counted(sizes.new, "point")),
            Dimension::Length => percent_change(sizes, "less", "length"),
            Dimension::Area => percent_change(sizes, "less", "area"),
        });
    }
    (!changes.is_empty()).then(|| changes.join(" and "))
}

/// Says that there is as much as before, in the dimension that the features have.
fn same_size(amounts: Amounts) -> &'static str {
    match Dimension::ALL.into_iter().find(|&dimension| amounts.of(dimension) > 0) {
        Some(Dimension::Points) => "as many points",
        Some(Dimension::Length) => "about the same length",
        Some(Dimension::Area) => "about the same area",
        None => "as much",
    }
}

/// Returns the label of each statement, or `None` unless every statement says that a label has this `fate`.
fn labels_with_fate(statements: &[&Statement], fate: &LabelFate) -> Option<Vec<String>> {
    let mut labels = Vec::new();
    for statement in statements {
        match &statement.claim {
            Claim::Label { name, claim } if claim == fate => labels.push(shown_label(name)),
            _ => return None,
        }
    }
    Some(labels)
}

impl Statement {
    /// Returns the text of statements that share a line. Labels that are all gone, or all new, share one sentence.
    pub(crate) fn joined(statements: &[&Self]) -> String {
        for (fate, word) in [(LabelFate::Gone, "gone"), (LabelFate::New, "new")] {
            if let Some([others @ .., last]) = labels_with_fate(statements, &fate).as_deref()
                && !others.is_empty()
            {
                return format!("the labels {} and {last} are {word}", others.join(", "));
            }
        }
        statements.iter().join("; ")
    }

    /// Describes a change in what a style layer draws, by size where possible. The census cannot tell how many features
    /// changed, and a number of features would also depend on how lines are merged.
    fn write_drawn(&self, f: &mut fmt::Formatter<'_>, part: DrawnPart) -> fmt::Result {
        let verb = if part == DrawnPart::Texts { "draws text on" } else { "draws" };
        let Sides { old, new } = self.figures;
        let amounts = self.detail.amounts.unwrap_or_default();
        let came_or_went = old == 0 || new == 0;
        if old != new && (came_or_went || self.detail.amounts.is_none()) {
            return write!(f, "{verb} {}", self.count_change("feature"));
        }
        match size_changes(amounts) {
            Some(changes) => write!(f, "{verb} {changes}"),
            None => write!(f, "{verb} {} as before, but some shapes or their look changed", same_size(amounts.new)),
        }
    }

    /// Describes a new key by its values or by the range of its numbers, if they are known.
    fn write_new_key(&self, f: &mut fmt::Formatter<'_>, key: &str) -> fmt::Result {
        write!(f, "{key} is new")?;
        match (&self.detail.values, self.detail.numbers) {
            (Some(values), _) if values.len() == 1 => write!(f, ": always {}", listed(values))?,
            (_, Some(Sides { new, .. })) => {
                write!(f, ": from {} to {}", shown_number(new.least, 7), shown_number(new.greatest, 7))?;
            }
            (Some(values), None) if !values.is_empty() => write!(f, ": {}", listed(values))?,
            (_, None) => {}
        }
        let features = self.figures.new;
        let all = if features == self.detail.layer_features.new && features > 1 { "all " } else { "" };
        write!(f, " ({all}{})", counted(features, "feature"))
    }

    /// Describes a measurement that was scaled or rounded.
    fn write_scaled(&self, f: &mut fmt::Formatter<'_>, key: &str, factor: Factor) -> fmt::Result {
        match (factor.divides, factor.written()) {
            (false, 1.0) => write!(f, "{key} is rounded")?,
            (false, written) => write!(f, "{key} × {}", shown_number(written, 7))?,
            (true, written) => write!(f, "{key} ÷ {}", shown_number(written, 7))?,
        }
        write!(f, " in the sample")?;
        // The last figure is the mean, if that changed.
        if let Some(figure) = self.detail.numbers.map(changed_figures).unwrap_or_default().last() {
            write!(f, "; {figure}")?;
        }
        Ok(())
    }

    /// Describes the change in a length or an area, such as `12% less area`.
    fn size_change(&self, noun: &str) -> String {
        percent_change(self.figures, "less", noun)
    }

    /// Describes the change in a count, such as `3 -> 5 tiles`.
    fn count_change(&self, noun: &str) -> String {
        format!("{} -> {} {noun}s", grouped(self.figures.old), grouped(self.figures.new))
    }

    /// The percentage of the old figure that is gone. The new figure must count what is left of the old one.
    fn percent_gone(&self) -> u64 {
        percent_of(self.figures.old - self.figures.new, self.figures.old)
    }

    /// Says how many of a zoom's tiles are lost, such as `3 of 40 tiles`.
    fn lost_tiles(&self) -> String {
        format!("{} of {}", grouped(self.figures.old - self.figures.new), counted(self.figures.old, "tile"))
    }

    fn write_key_claim(&self, f: &mut fmt::Formatter<'_>, key: &str, claim: &KeyClaim) -> fmt::Result {
        let Sides { old, new } = self.figures.map(grouped);
        let features = self.figures.map(|count| counted(count, "feature"));
        let detail = &self.detail;
        let values = detail.values.as_ref().map(listed).unwrap_or_default();
        let figures = detail.numbers.map(changed_figures).unwrap_or_default();
        match claim {
            KeyClaim::Removed => write!(f, "{key} is gone ({})", features.old),
            KeyClaim::Added => self.write_new_key(f, key),
            KeyClaim::Renamed { to } => write!(f, "{key} renamed to {} ({})", shown_name(to), features.new),
            KeyClaim::Unlisted => write!(f, "{key} is gone, or there are too many keys to list it ({})", features.old),
            KeyClaim::Uncounted(values) => {
                write!(f, "{key} had {}, and now has too many to count ({})", counted(*values, "value"), features.new)
            }
            KeyClaim::FewValues(values) => {
                write!(f, "{key} had too many values to count, and now has {values} ({})", features.new)
            }
            KeyClaim::Garbled => write!(f, "{key}: garbled text, encoded as UTF-8 twice, on {old} -> {new} features"),
            KeyClaim::ValuesLost => write!(f, "{key}: about {}% of its distinct values are gone", self.percent_gone()),
            KeyClaim::Reshuffled => {
                let changed = self.figures.old - self.figures.new;
                write!(f, "{key}: its values moved to other features, in {changed} of the {old} that were sampled")
            }
            KeyClaim::Count => {
                let shares = self.figures.zip(detail.layer_features).map(|(part, whole)| percent_of(part, whole));
                write!(f, "{key}: on {old} -> {new} features ({}% -> {}% of the layer)", shares.old, shares.new)
            }
            KeyClaim::Length => write!(f, "{key}: on lines that total {}", self.size_change("length")),
            KeyClaim::Area => write!(f, "{key}: on polygons that total {}", self.size_change("area")),
            KeyClaim::Type(types) => write!(f, "{key}: {} -> {} ({})", types.old, types.new, features.new),
            KeyClaim::TypeCount(name) => write!(f, "{key}: {name} values on {old} -> {new} features"),
            KeyClaim::Numbers if !figures.is_empty() => write!(f, "{key}: {}", figures.join(", ")),
            KeyClaim::Values | KeyClaim::Numbers => write!(f, "{key}: values changed (the key is on {})", features.new),
            KeyClaim::Scaled(factor) => self.write_scaled(f, key, *factor),
            KeyClaim::Merged { into } => write!(f, "{key}: {values} -> {} ({})", shown_value(into), features.new),
            KeyClaim::Split { from } => write!(f, "{key}: {} -> {values} ({})", shown_value(from), features.new),
            KeyClaim::ValueRemoved(value) => write!(f, "{key} = {} is gone ({})", shown_value(value), features.old),
            KeyClaim::ValueAdded(value) => write!(f, "{key} = {} is new ({})", shown_value(value), features.new),
            KeyClaim::ValueCount(value) => write!(f, "{key} = {}: {old} -> {new} features", shown_value(value)),
            KeyClaim::ValueLength(value) => write!(f, "{key} = {}: {}", shown_value(value), self.size_change("length")),
            KeyClaim::ValueArea(value) => write!(f, "{key} = {}: {}", shown_value(value), self.size_change("area")),
            KeyClaim::ClassChanged(value) => write!(f, "{key} = {}: some of its features changed", shown_value(value)),
        }
    }

    fn write_label_claim(&self, f: &mut fmt::Formatter<'_>, label: &str, claim: &LabelFate) -> fmt::Result {
        match claim {
            LabelFate::Gone => write!(f, "the label {label} is gone"),
            LabelFate::Later { z } => write!(f, "the label {label} no longer shows before z{z}"),
            LabelFate::Renamed { to } => write!(f, "the label {label} is now {}", shown_label(to)),
            LabelFate::Moved => match self.detail.moved {
                Some(moved) if self.zooms.len() > 1 => {
                    let distance = shown_distance(moved.metres);
                    write!(f, "the label {label} moved by as much as {distance} (at z{})", moved.z)
                }
                Some(moved) => write!(f, "the label {label} moved {}", shown_distance(moved.metres)),
                None => write!(f, "the label {label} moved"),
            },
            LabelFate::New => write!(f, "the label {label} is new"),
            LabelFate::Translated { key, names } => {
                write!(f, "the label {label}: {} {}", shown_name(key), shown_example(names))
            }
            LabelFate::OtherNames => write!(f, "the label {label} changed in some language"),
        }
    }

    fn write_buffer_copies(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fate = if self.figures.new < self.figures.old { "gone" } else { "new" };
        let change = self.count_change("feature");
        write!(f, "only copies in the tiles' buffers are {fate} ({change}); the count inside the tiles is the same")
    }

    fn write_undrawn(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.figures.old == 0 {
            return write!(f, "the style does not draw {}", counted(self.figures.new, "feature"));
        }
        let Sides { old, new } = self.figures.map(grouped);
        write!(f, "the style does not draw {new} of its features, up from {old}")
    }

    fn write_changed_shapes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let changed = self.figures.old - self.figures.new;
        write!(f, "{changed} of {} sampled features moved or changed their shape", self.figures.old)?;
        if let Some(moved) = self.detail.moved {
            write!(f, ", most by {} or less", shown_distance(moved.metres))?;
        }
        Ok(())
    }

    /// Writes the text of the claim. This is one `match`, so that a new claim does not compile until it has a text.
    fn write_claim(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = self.figures;
        let features = figures.map(|count| counted(count, "feature"));
        match &self.claim {
            Claim::LayerRemoved => write!(f, "the layer is gone ({})", features.old),
            Claim::LayerAdded => write!(f, "the layer is new ({})", features.new),
            Claim::LayerRenamed { to } => write!(f, "the layer is renamed to {} ({})", shown_name(to), features.new),
            Claim::LayerUnlisted => {
                write!(f, "the layer is gone, or there are too many layers to list it ({})", features.old)
            }
            Claim::Features => f.write_str(&self.count_change("feature")),
            Claim::BufferCopies => self.write_buffer_copies(f),
            Claim::GeometryType(name) => f.write_str(&self.count_change(name)),
            Claim::Vertices => f.write_str(&percent_change(figures, "fewer", "vertices")),
            Claim::PointsInside => write!(f, "{} inside their tiles", self.count_change("point")),
            Claim::RepeatedLayers => write!(f, "tiles now repeat a layer's name, and viewers keep only the last"),
            Claim::RepeatedKeys => write!(f, "features now repeat a key, and viewers keep only its last value"),
            Claim::Tiles => write!(f, "in {}", self.count_change("tile")),
            Claim::Length => f.write_str(&self.size_change("length")),
            Claim::Area => f.write_str(&self.size_change("area")),
            Claim::LongSegments => f.write_str(&self.count_change("very long segment")),
            Claim::Geometry if figures.are_equal() => write!(f, "geometry only, as many vertices as before"),
            Claim::Geometry => write!(f, "geometry only, {}", percent_change(figures, "fewer", "vertices")),
            Claim::Ids => write!(f, "only ids changed (the layer has {})", features.new),
            Claim::Direction => write!(f, "lines reversed (the layer has {})", features.new),
            Claim::Content => write!(f, "still {}, but their geometry or ids changed", features.new),
            Claim::PaintOrder => write!(f, "the paint order changed"),
            Claim::PaintOrderUnknown => {
                write!(f, "the paint order may have changed, since a key in `ordered_by` changed")
            }
            Claim::OtherKeys => {
                write!(f, "there are too many keys to list, and some may be gone ({})", self.count_change("attribute"))
            }
            Claim::TilesLost => write!(f, "gone or empty: {}", self.lost_tiles()),
            Claim::Holes => write!(f, "gone or empty, with tiles under or around them: {}", self.lost_tiles()),
            Claim::Extent(extents) => write!(f, "extent {} -> {}", extents.old, extents.new),
            Claim::Version(versions) => write!(f, "version {} -> {}", versions.old, versions.new),
            Claim::Key { key, claim } => self.write_key_claim(f, &shown_name(key), claim),
            Claim::NamesLost => write!(f, "about {}% of the names are gone", self.percent_gone()),
            Claim::Label { name, claim } => self.write_label_claim(f, &shown_label(name), claim),
            Claim::Drawn { part, .. } => self.write_drawn(f, *part),
            Claim::Undrawn => self.write_undrawn(f),
            Claim::ShapesChanged => self.write_changed_shapes(f),
            Claim::Copies => {
                write!(f, "{} of {} sampled features now have an exact copy", figures.old - figures.new, figures.old)
            }
            Claim::FeaturesAppeared => write!(f, "{} where the map had almost nothing", self.count_change("point")),
            Claim::FeaturesStrayed => write!(f, "{} lie far outside the old map", features.new),
            Claim::Pile => write!(f, "{} now lie on one spot", counted(figures.new, "point")),
            Claim::AttributionRemoved(text) => write!(f, "the attribution {} is gone", shown_label(text.as_bytes())),
            Claim::Landmark { cause, .. } => f.write_str(cause),
            Claim::Attributes => write!(f, "attributes changed, but the baseline's statistics cannot tell which key"),
            Claim::EmptyTiles if figures.are_equal() => write!(f, "the tiles with no layer are now different ones"),
            Claim::EmptyTiles => write!(f, "{} with no layer", self.count_change("tile")),
            Claim::LayerOrder => write!(f, "layers changed order, in tiles that repeat a layer's name"),
            Claim::OtherLayers => {
                write!(f, "there are too many layers to list, and some changed ({})", self.count_change("feature"))
            }
        }
    }
}

/// Writes what the statement says about its [`Statement::subject`], without the subject itself.
impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_claim(f)?;
        match &self.detail.examples[..] {
            [] => Ok(()),
            examples => write!(f, "; e.g. {}", examples.iter().map(shown_example).format(", ")),
        }
    }
}
