//! `verify`: finds the defects that a baseline cannot, since it may hold them already.

mod container;
pub(crate) mod crossing;
mod examine;
mod findings;
pub(crate) mod lines;
pub(crate) mod polygons;
mod rule;
mod settings;
mod simple;

pub(crate) use findings::{Example, FindingGroup, Status, Verified, share};
use itertools::Itertools;
pub(crate) use rule::{Rule, Severity};
pub(crate) use settings::Settings;

use self::examine::{Examiner, TileReport};
use crate::archive::{Archive, Entry, Reader};
use crate::scan::each_distinct;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::tile::TileFilter;

pub(crate) fn verify(archive: &Archive, settings: &Settings, filter: &TileFilter, pool: &Pool) -> Result<Verified> {
    let mut verified = Verified::new(settings.clone());
    let mut declared = None;
    if archive.single_tile().is_none() {
        verified.add_whole(Rule::Container, container::faults(archive)?);
        declared = verified.add_metadata(archive)?;
    }
    // What the container rule has reported is passed over here, so that the rest is still read.
    let within = filter.runs();
    let entries = || {
        let readable = archive
            .entries_with_faults(&within)?
            .filter(|entry| !entry.as_ref().is_err_and(|error| error.kind() == crate::ErrorKind::Refused));
        let filled = readable.filter_ok(|entry| entry.blob.size > 0 || archive.pmtiles().is_none());
        Ok(filled.map_ok(|entry| filter.within_bounds(entry.ids()).map(move |ids| entry.over(ids))).flatten_ok())
    };
    let new_worker = || (Examiner::new(settings, filter, declared.as_deref()), Reader::new(archive));
    let judge = |(examiner, reader): &mut (Examiner<'_>, Reader<'_>), batch: &[&Entry]| {
        reader.expect(batch.iter().map(|entry| entry.blob));
        batch
            .iter()
            .map(|entry| Ok(examiner.blob(reader.read(entry)?.inflate().map_err(|fault| fault.to_string()))))
            .collect()
    };
    each_distinct(
        pool,
        entries,
        archive.is_clustered(),
        new_worker,
        judge,
        |entry: &Entry, report: &TileReport, _| {
            verified.add_tiles(&entry.ids(), report);
            Ok(())
        },
    )?;
    if verified.tiles == 0 && filter.is_narrowed() {
        return Err(archive.refusal(format!("there is no tile within {filter}")));
    }
    // A slip in a layer's name must not look like a pass.
    if let Some(name) =
        filter.layers.iter().find(|name| !verified.has_layer(name) && verified.total(Severity::Error) == 0)
    {
        return Err(archive.refusal(format!("there is no layer {name:?} in the tiles aimed at")));
    }
    verified.finish(declared, filter);
    Ok(verified)
}

#[cfg(fuzzing)]
pub(crate) fn examine_blob(tile: &[u8]) {
    let settings = Settings {
        line_layers: vec![String::new()],
        area_layers: vec![String::new()],
        geometry_stats: true,
        ..Settings::default()
    };
    Examiner::new(&settings, &TileFilter::default(), None).blob(Ok(tile));
}
