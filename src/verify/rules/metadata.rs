//! `metadata`: metadata that is not JSON, or that does not list the layers.

use super::prelude::*;
use crate::support::error::ErrorKind;

#[derive(Default)]
pub(super) struct Metadata;

impl Check for Metadata {
    fn start(&mut self, subject: &Subject<'_>, totals: &mut Totals<'_>) -> Result<()> {
        let archive = subject.archive;
        if archive.single_tile().is_some() {
            return Ok(());
        }
        match archive.metadata().and_then(|found| found.declared_layers().map_err(|cause| archive.refusal(cause))) {
            Err(failure) if failure.kind() != ErrorKind::Refused => return Err(failure),
            Err(fault) => totals.add_to_archive(&Finding::new(Rule::Metadata, fault.to_string())),
            Ok(_) => {}
        }
        Ok(())
    }

    fn has_run(&self, subject: &Subject<'_>, _: &Inventory) -> bool {
        subject.archive.single_tile().is_none()
    }
}
