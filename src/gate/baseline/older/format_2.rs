//! Reads the census and the regions of format 2.
//!
//! In format 2, lengths and areas include the tiles' buffers. Today's do not, so the old figures count as not recorded.

use super::format_3::todays_record;
use crate::snapshot::census::{Figures, KeyCensus, Regions, TableRow, ZoomCensus};

/// The figures of today's census that format 2 lacks.
const UNRECORDED: &[Figures] = &[
    Figures::Amounts,
    Figures::Marks,
    Figures::NamesAndPoints,
    Figures::Values,
    Figures::Labels,
    Figures::AllNames,
    Figures::Sketches,
    Figures::Classes,
    Figures::Headings,
];

pub(super) fn parse_census(text: &str) -> Option<ZoomCensus> {
    let mut records: Vec<String> = text.strip_prefix("census\n")?.lines().map(str::to_owned).collect();
    // A `value` record ends after its count, where format 3 has a mark.
    for record in records.iter_mut().filter(|record| record.starts_with("value ")) {
        record.push_str(" 0");
    }
    let records: Vec<String> = records.iter().map(|record| todays_record(record)).collect();
    let mut zoom = ZoomCensus::from_records(records.iter().map(String::as_str))?;
    zoom.unrecorded = UNRECORDED;
    // When a layer had too many keys, format 2 listed those with the shortest names. Today's census leaves out keys
    // such as `name:de` first, so a table that lists such a key is assumed to list every ordinary key. That is not true
    // of format 2, so such keys are moved to the shared row. Otherwise a key that was only left out would seem absent.
    for layer in zoom.layers.rows_mut().filter(|layer| layer.keys.others.is_some()) {
        let other_keys = layer.keys.iter().filter(|(name, _)| !KeyCensus::comes_last(name)).count();
        layer.keys.cut(other_keys);
    }
    Some(zoom)
}

pub(super) fn parse_regions(text: &str) -> Option<Regions> {
    Regions::parse(text).map(|regions| Regions { unrecorded: UNRECORDED, ..regions })
}

#[cfg(test)]
mod tests {
    use super::parse_census;

    #[test]
    fn a_key_that_a_full_table_left_out_is_not_taken_for_absent() {
        let zero = "0".repeat(32);
        let layer = format!("census\nlayer name=poi 2 4096 1 9 0 0 0 9 0 0 {zero} {zero} {zero}\n");
        let key = |name: String| format!("key name={name} {zero} {zero} counted string:9\nvalue string:a 9\n");
        let keys: String = (0..511).map(|n| format!("k{n}")).chain(["name:de".to_owned()]).map(key).collect();
        let would_list = |text: String, name: &str| {
            parse_census(&text).unwrap().layers.get(b"poi").unwrap().keys.would_list(name.as_bytes())
        };
        assert!(!would_list(format!("{layer}{keys}other-keys 9 {zero}\n"), "opening_hours"));
        assert!(would_list(format!("{layer}{keys}other-keys 9 {zero}\n"), "ele"));
        assert!(would_list(format!("{layer}{keys}"), "opening_hours"));
    }
}
