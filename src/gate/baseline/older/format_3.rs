//! Reads the census of format 3, and its record of what the style draws.

use crate::snapshot::census::{Amounts, Drawn, DrawnTally, Figures, ZoomCensus};
use crate::snapshot::map_style::MapStyle;

const UNRECORDED: &[Figures] = &[Figures::Classes, Figures::Headings, Figures::Visible];

/// Where a `layer` record has its length and area with the buffer, counting from its first word.
const BUFFERED_AMOUNTS: std::ops::Range<usize> = 10..12;
/// The position of the word that format 4 added to two records: the sum of a `value`, and the geometry type of a
/// `feature`.
const ADDED_FIELD: usize = 4;

/// Rewrites one record of the census in today's form.
pub(super) fn todays_record(record: &str) -> String {
    let mut words: Vec<&str> = record.split(' ').collect();
    match words[0] {
        "layer" if words.len() >= BUFFERED_AMOUNTS.end => drop(words.drain(BUFFERED_AMOUNTS)),
        "value" | "feature" if words.len() >= ADDED_FIELD => words.insert(ADDED_FIELD, "0"),
        _ => {}
    }
    words.join(" ")
}

pub(super) fn parse_census(text: &str) -> Option<ZoomCensus> {
    let records: Vec<String> = text.strip_prefix("census 3\n")?.lines().map(todays_record).collect();
    let zoom = ZoomCensus::from_records(records.iter().map(String::as_str))?;
    Some(ZoomCensus { unrecorded: UNRECORDED, ..zoom })
}

/// Reads `FEATURES:MARK`, which `:TEXTLESS` may follow.
fn parse_tally(fields: &str) -> Option<DrawnTally> {
    let counted = |field: &str| Some(Amounts { features: field.parse().ok()?, ..Amounts::default() });
    let mut fields = fields.splitn(3, ':');
    Some(DrawnTally {
        amounts: counted(fields.next()?)?,
        fingerprint: fields.next()?.parse().ok()?,
        textless: counted(fields.next().unwrap_or("0"))?,
        ..DrawnTally::default()
    })
}

pub(super) fn read_drawn(drawn: &mut Drawn, text: &str) -> Option<()> {
    text.strip_prefix("drawn\n")?.lines().try_for_each(|line| drawn.layers.read(line, parse_tally))
}

/// Format 3 let the archive's deepest tiles serve every deeper zoom, even if the style asked for deeper tiles.
pub(super) fn finish_drawn(drawn: &mut Drawn, style: &MapStyle) {
    drawn.unrecorded = UNRECORDED;
    let asked = style.deepest_zoom(drawn.deepest);
    if asked > drawn.deepest {
        drawn.layers.0.values_mut().for_each(|zooms| zooms.retain(|zoom, _| *zoom <= drawn.deepest));
        drawn.deepest = asked;
    }
}
