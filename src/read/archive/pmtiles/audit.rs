//! Checks that the header and the directories agree with each other.

use itertools::Itertools;

use super::{FIRST_FETCH, HEADER_SIZE, Header, HeaderCounts, Pmtiles, Walk};
use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::support::text::grouped;
use crate::base::tile::EVERYWHERE;
use crate::read::archive::{Entry, Faults};

/// The JavaScript client follows directories to this depth. The root has depth 1.
const MAX_CLIENT_DEPTH: usize = 4;

/// Adds the faults in the file's structure to `faults`. Returns the first one that makes tiles unreadable.
pub(super) fn check(file: &Pmtiles, faults: &mut Faults) -> Result<Option<Error>> {
    let of_layout = layout_faults(&file.header).into_iter().map(|cause| file.fault(cause));
    for fault in file.missing_sections().chain(of_layout).chain(file.short_sections()?) {
        faults.add(fault);
    }
    let unreadable = check_directories(file, faults)?;
    Ok(file.missing_sections().next().or(unreadable))
}

/// Returns a message if the root directory ends too late for clients, and one for each overlap of two sections.
fn layout_faults(header: &Header) -> Vec<String> {
    let mut causes = Vec::new();
    if header.root.end() > FIRST_FETCH {
        let end = header.root.end();
        let fetched = grouped(FIRST_FETCH);
        causes
            .push(format!("the root directory ends at byte {end}, past the {fetched} bytes that clients fetch first"));
    }
    let sections = header.sections().into_iter().filter(|(_, section)| section.size > 0);
    let mut previous_name = "header";
    let mut previous_end = HEADER_SIZE as u64;
    for (name, section) in sections.sorted_by_key(|(_, section)| section.offset) {
        if section.offset < previous_end {
            causes.push(format!("the {name} and the {previous_name} overlap"));
        }
        previous_name = name;
        previous_end = section.end();
    }
    causes
}

/// Checks every directory entry, and the counts in the header. Returns the first fault that makes tiles unreadable.
fn check_directories(file: &Pmtiles, faults: &mut Faults) -> Result<Option<Error>> {
    let mut unreadable = None;
    let mut counts = HeaderCounts::default();
    let mut next_offset = file.header.tiles.offset;
    let mut out_of_order: Option<Entry> = None;
    let mut walk = Walk::new(file, EVERYWHERE);
    for entry in &mut walk {
        let entry = match entry {
            Err(fault) if fault.kind() == ErrorKind::Refused => {
                unreadable.get_or_insert_with(|| fault.clone());
                faults.add(fault);
                continue;
            }
            other => other?,
        };
        if entry.blob.size == 0 {
            faults.add(file.fault(format!("tile {}: its directory entry has length 0", entry.address())));
        }
        counts.addressed_tiles += entry.tiles();
        counts.tile_entries += 1;
        // In a clustered file, each blob either directly follows the last new blob or repeats an earlier one.
        if entry.blob.at == next_offset {
            counts.distinct_blobs += 1;
            next_offset += u64::from(entry.blob.size);
        } else if entry.blob.at > next_offset {
            out_of_order.get_or_insert(entry);
        }
    }
    if walk.deepest > MAX_CLIENT_DEPTH {
        let depth = walk.deepest;
        let cause =
            format!("the directories are {depth} deep, but the JavaScript client follows only {MAX_CLIENT_DEPTH}");
        faults.add(file.fault(cause));
    }
    // If a directory could not be read completely, the totals are wrong too, and would only repeat that fault.
    if unreadable.is_some() {
        return Ok(unreadable);
    }
    if let Some(entry) = out_of_order {
        if file.header.clustered {
            let cause = "the header says clustered, but this blob does not follow the one before it";
            faults.add(file.fault(format!("tile {}: {cause}", entry.address())));
        }
        // The count above is right only for a clustered file, so the blobs are counted again by their offsets.
        let offsets: Vec<u64> = Walk::new(file, EVERYWHERE).map_ok(|entry| entry.blob.at).try_collect()?;
        counts.distinct_blobs = offsets.into_iter().sorted_unstable().dedup().count() as u64;
    }
    check_counts(file, counts, faults);
    Ok(None)
}

/// Compares the counts in the header with those that were found in the directories.
fn check_counts(file: &Pmtiles, counts: HeaderCounts, faults: &mut Faults) {
    let declared = file.header.counts;
    for (name, declared, found) in [
        ("addressed tiles", declared.addressed_tiles, counts.addressed_tiles),
        ("tile entries", declared.tile_entries, counts.tile_entries),
        ("distinct blobs", declared.distinct_blobs, counts.distinct_blobs),
    ] {
        // A declared count of 0 means that it is unknown.
        if declared != 0 && declared != found {
            let [declared, found] = [declared, found].map(grouped);
            faults.add(file.fault(format!("the header counts {declared} {name}, but the directory has {found}")));
        }
    }
}
