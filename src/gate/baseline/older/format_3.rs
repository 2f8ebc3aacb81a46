//! Reads the census of format 3, its contract, and its record of what the style draws.

use serde_json::{Value, json};

use crate::gate::baseline::Contract;
use crate::snapshot::census::{Amounts, Drawn, DrawnTally, Figures, ZoomCensus};
use crate::snapshot::map_style::MapStyle;

/// The figures of today's census that format 3 lacks.
const UNRECORDED: &[Figures] =
    &[Figures::AllNames, Figures::Sketches, Figures::Classes, Figures::Headings, Figures::Visible];

/// The positions of the words in a `layer` record that have its length and area including the buffer.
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

/// The position of the layer's name in a `label` record.
const LAYER_OF_LABEL: usize = 5;

/// Returns the records of the sampled labels that belong to one layer. `layer` is the word that names the layer.
///
/// Format 3 has one sample of labels for a whole zoom, which is the last part of its census.
fn label_records(sample: &str, layer: &str) -> Vec<String> {
    let mut records = Vec::new();
    for record in sample.lines() {
        let mut words: Vec<&str> = record.split(' ').collect();
        // A record that is too short to name a layer belongs to the whole sample, so every layer gets it.
        if words.len() <= LAYER_OF_LABEL || names_layer(words.remove(LAYER_OF_LABEL), layer) {
            records.push(words.join(" "));
        }
    }
    records
}

/// Whether a word of a `label` record names `layer`. The record shortens a long name, and ends it with an ellipsis.
fn names_layer(word: &str, layer: &str) -> bool {
    word == layer || word.strip_suffix("%E2%80%A6").is_some_and(|start| layer.starts_with(start))
}

/// Parses a census by rewriting its records in today's form, with each layer's labels after that layer's record.
pub(super) fn parse_census(text: &str) -> Option<ZoomCensus> {
    let text = text.strip_prefix("census 3\n")?;
    let (layers, labels) = text.split_at(text.find("\nlabels ")? + 1);
    let mut records = Vec::new();
    for record in layers.lines() {
        records.push(todays_record(record));
        if let Some(rest) = record.strip_prefix("layer ") {
            records.extend(label_records(labels, rest.split(' ').next()?));
        }
    }
    let zoom = ZoomCensus::from_records(records.iter().map(String::as_str))?;
    Some(ZoomCensus { unrecorded: UNRECORDED, ..zoom })
}

/// Returns the part of a contract that formats 2 and 3 record. They do not record which zooms are thinned.
pub(super) fn recorded_part(contract: &Contract) -> Contract {
    let mut json = contract.json.clone();
    if let Some(metadata) = json.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.remove("thinned");
    }
    Contract { json, input_names: contract.input_names.clone() }
}

/// Converts a stored contract to today's form.
///
/// Format 3 kept secrets that today's contract leaves out. It also did not say where a server's area came from, so a
/// box or zooms that equal the server's own are assumed to have come from the server.
pub(super) fn todays_contract(stored: Contract) -> Contract {
    let mut json = stored.without_secrets().json;
    let area = &json["archive"]["area"];
    let served = &json["metadata"]["served"];
    if area.is_object() && served.is_object() {
        let served_zooms = match (&served["min_zoom"], &area["served_max_zoom"]) {
            (min, max) if min == max => min.to_string(),
            (min, max) => format!("{min}-{max}"),
        };
        let bbox = (area["bbox"] == served["bounds"]).then_some(&area["bbox"]);
        let zoom = (area["zoom"] == served_zooms).then_some(&area["zoom"]);
        json["metadata"]["followed"] = json!({"bbox": bbox, "zoom": zoom});
    }
    Contract::from_json(json)
}

/// Parses `FEATURES:MARK` or `FEATURES:MARK:TEXTLESS`.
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

/// Drops the recorded zooms at which the map is really blank. Format 3 overzoomed the archive's last zoom for every
/// higher zoom, even if the style asked for tiles that the archive does not have.
pub(super) fn finish_drawn(drawn: &mut Drawn, style: &MapStyle) {
    drawn.unrecorded = UNRECORDED;
    let asked = style.deepest_zoom(drawn.deepest);
    if asked > drawn.deepest {
        drawn.layers.0.values_mut().for_each(|zooms| zooms.retain(|zoom, _| *zoom <= drawn.deepest));
        drawn.deepest = asked;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_server(bbox: &str, zoom: &str) -> Contract {
        todays_contract(Contract::from_json(json!({
            "archive": {"area": {"bbox": bbox, "zoom": zoom, "served_max_zoom": 9}},
            "build": {"generator_options": "tippecanoe /home/SECRET"},
            "metadata": {"attribution": "https://a.test/?SECRET", "served": {"bounds": "1,2,3,4", "min_zoom": 2}},
        })))
    }

    #[test]
    fn a_stored_secret_is_not_read() {
        assert!(!of_server("1,2,3,4", "2-9").to_text().contains("SECRET"));
    }

    #[test]
    fn only_the_parts_of_an_area_that_equal_the_servers_own_follow_it() {
        let followed = |bbox, zoom| of_server(bbox, zoom).area().followed.to_json();
        assert_eq!(followed("1,2,3,4", "2-8"), json!({"bbox": "1,2,3,4", "zoom": null}));
        assert_eq!(followed("1,2,3,3", "2-9"), json!({"bbox": null, "zoom": "2-9"}));
    }
}
