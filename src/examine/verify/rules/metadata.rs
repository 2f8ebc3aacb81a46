//! `metadata`: metadata that is not JSON, or whose `vector_layers` is missing, malformed or left inside a `json`
//! string.
//!
//! Why it matters: editors and servers cannot list the layers.
//!
//! A tile server need not list its layers, because it cannot know the layers of a database function. So for a server,
//! a missing `vector_layers` is only a note.

use super::prelude::*;
use crate::base::support::error::{Error, ErrorKind};
use crate::read::archive;

#[derive(Default)]
pub(crate) struct Metadata {
    is_present: bool,
}

/// Whether `vector_layers` is only inside the string `json`, where MBTiles keeps it.
fn has_only_nested_layers(metadata: &archive::Metadata) -> bool {
    if metadata.0.contains_key("vector_layers") {
        return false;
    }
    let Some(text) = metadata.0.get("json").and_then(|json| json.as_str()) else { return false };
    text.parse::<serde_json::Value>().is_ok_and(|json| json.get("vector_layers").is_some())
}

/// Returns what is wrong with `vector_layers`, or `None` if it can be read.
fn layers_fault(archive: &Archive, metadata: &archive::Metadata) -> Option<Error> {
    let cause = metadata.vector_layers().err()?;
    if has_only_nested_layers(metadata) {
        let cause =
            "vector_layers is inside the `json` string, as in MBTiles; PMTiles clients need it at the top level";
        return Some(archive.refusal(cause));
    }
    Some(archive.refusal(cause))
}

impl RuleCheck for Metadata {
    fn start(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let faults = match verification.archive.stored_metadata() {
            Err(failure) if failure.kind() != ErrorKind::Refused => return Err(failure),
            Err(fault) => vec![fault],
            Ok(stored) if stored.is_absent => return Ok(()),
            // The layers may be in the part that could not be parsed, so only that fault is reported.
            Ok(stored) if !stored.faults.is_empty() => stored.faults.clone(),
            Ok(stored) if verification.archive.area().is_some() && !stored.metadata.0.contains_key("vector_layers") => {
                totals.notes.push("the server's TileJSON lists no vector_layers".into());
                Vec::new()
            }
            Ok(stored) => layers_fault(verification.archive, &stored.metadata).into_iter().collect(),
        };
        self.is_present = true;
        for fault in faults {
            totals.add_to_archive(&VerifyFinding::new(Rule::Metadata, fault.to_string()));
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        self.is_present
    }
}
