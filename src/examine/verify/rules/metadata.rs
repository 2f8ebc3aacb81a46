//! `metadata`: metadata that is not JSON, or whose `vector_layers` is missing, malformed or left inside a `json`
//! string.
//!
//! Why it matters: editors and servers cannot list the layers.
//!
//! A tile server need not list its layers, since it cannot know those of a database function. That is a note.

use super::prelude::*;
use crate::base::support::error::{Error, ErrorKind};
use crate::read::archive;

#[derive(Default)]
pub(crate) struct Metadata {
    is_present: bool,
}

fn layers_fault(archive: &Archive, metadata: &archive::Metadata) -> Option<Error> {
    let cause = metadata.vector_layers().err()?;
    let nested =
        metadata.0.get("json").and_then(|json| json.as_str()).and_then(|text| text.parse::<serde_json::Value>().ok());
    if !metadata.0.contains_key("vector_layers") && nested.is_some_and(|json| json.get("vector_layers").is_some()) {
        let cause = "vector_layers is inside the `json` string, as MBTiles has it; PMTiles clients look only beside it";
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
            // What could not be parsed may be where the layers are.
            Ok(stored) if !stored.faults.is_empty() => stored.faults.clone(),
            Ok(stored) if verification.archive.area().is_some() && !stored.metadata.0.contains_key("vector_layers") => {
                totals.notes.push("the server's TileJSON lists no vector_layers".into());
                Vec::new()
            }
            Ok(stored) => layers_fault(verification.archive, &stored.metadata).into_iter().collect(),
        };
        self.is_present = true;
        for fault in faults {
            totals.add_to_archive(&Finding::new(Rule::Metadata, fault.to_string()));
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        self.is_present
    }
}
