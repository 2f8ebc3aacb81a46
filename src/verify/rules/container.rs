//! `container`: what an archive says of itself, held against what it has.

use super::prelude::*;
use crate::archive::pmtiles::{FIRST_FETCH, HEADER_SIZE, Pmtiles, Walk};
use crate::archive::{Archive, Faults};
use crate::support::error::ErrorKind;
use crate::support::text::grouped;
use crate::tile::{EVERYWHERE, zoom_of};

#[derive(Default)]
pub(super) struct Container;

impl Check for Container {
    fn start(&mut self, subject: &Subject<'_>, totals: &mut Totals<'_>) -> Result<()> {
        let faults = faults(subject.archive)?;
        let mut not_kept = faults.count - faults.kept.len() as u64;
        for fault in &faults.kept {
            let count = 1 + std::mem::take(&mut not_kept);
            totals.add_to_archive(&Finding { count, ..Finding::new(Rule::Container, fault.to_string()) });
        }
        Ok(())
    }

    fn has_run(&self, subject: &Subject<'_>, _: &Inventory) -> bool {
        subject.archive.single_tile().is_none()
    }
}

fn faults(archive: &Archive) -> Result<Faults> {
    let mut faults = archive.left_out()?.cloned().unwrap_or_default();
    if let Some(file) = archive.pmtiles() {
        file.missing_sections().for_each(|fault| faults.add(fault));
        header(file).into_iter().for_each(|cause| faults.add(archive.refusal(cause)));
        archive.container_warnings()?.into_iter().for_each(|fault| faults.add(fault));
        directory(archive, file, &mut faults)?;
    }
    Ok(faults)
}

fn header(file: &Pmtiles) -> Vec<String> {
    let header = &file.header;
    let mut causes = Vec::new();
    if header.root.end() > FIRST_FETCH {
        causes.push(format!(
            "the root directory ends at byte {}, past the {} that clients fetch first",
            header.root.end(),
            grouped(FIRST_FETCH)
        ));
    }
    let mut sections: Vec<_> = header.sections().into_iter().filter(|(_, section)| section.size > 0).collect();
    sections.sort_by_key(|(_, section)| section.offset);
    let mut previous = ("header", HEADER_SIZE as u64);
    for (name, section) in sections {
        causes.extend((section.offset < previous.1).then(|| format!("the {name} and the {} overlap", previous.0)));
        previous = (name, section.end());
    }
    let [west, south, east, north] = header.bounds.edges();
    if !(-180.0 <= west && west <= east && east <= 180.0 && -90.0 <= south && south <= north && north <= 90.0) {
        causes.push(format!("the header's bounds are impossible: {west},{south},{east},{north}"));
    }
    causes
}

fn directory(archive: &Archive, file: &Pmtiles, faults: &mut Faults) -> Result<()> {
    let header = &file.header;
    let mut whole = true;
    let mut counts = [0; 3];
    let mut zooms = None;
    let mut next_offset = header.tiles.offset;
    let mut out_of_order = None;
    for entry in Walk::new(file, EVERYWHERE) {
        let entry = match entry {
            Err(fault) if fault.kind() == ErrorKind::Refused => {
                whole = false;
                faults.add(fault);
                continue;
            }
            other => other?,
        };
        if entry.blob.size == 0 {
            faults.add(archive.tile_refusal(&entry, "its directory entry has length 0"));
        }
        let is_new = entry.blob.at == next_offset;
        counts = [counts[0] + entry.tiles(), counts[1] + 1, counts[2] + u64::from(is_new)];
        zooms = Some([zooms.map_or(zoom_of(entry.first), |[least, _]: [u8; 2]| least), zoom_of(entry.end - 1)]);
        out_of_order = out_of_order.or(Some(entry).filter(|entry| entry.blob.at > next_offset));
        next_offset += if is_new { entry.blob.size.into() } else { 0 };
    }
    // Totals over a directory that could not all be read would only repeat that fault.
    if !whole {
        return Ok(());
    }
    if let Some(entry) = out_of_order {
        if header.clustered {
            faults.add(
                archive
                    .tile_refusal(&entry, "the header says clustered, but this blob does not follow the one before it"),
            );
        }
        let mut offsets: Vec<u64> = Walk::new(file, EVERYWHERE).flatten().map(|entry| entry.blob.at).collect();
        offsets.sort_unstable();
        counts[2] = offsets.chunk_by(u64::eq).count() as u64;
    }
    let declared_counts = [header.counts.addressed_tiles, header.counts.tile_entries, header.counts.distinct_blobs];
    for ((name, said), found) in
        ["addressed tiles", "tile entries", "distinct blobs"].into_iter().zip(declared_counts).zip(counts)
    {
        if said != 0 && said != found {
            faults.add(archive.refusal(format!(
                "the header counts {} {name}, but the directory has {}",
                grouped(said),
                grouped(found)
            )));
        }
    }
    if let Some([least, most]) = zooms.filter(|found| *found != [header.min_zoom, header.max_zoom]) {
        faults.add(archive.refusal(format!(
            "the header declares zooms {} to {}, but the directory has {least} to {most}",
            header.min_zoom, header.max_zoom
        )));
    }
    Ok(())
}
