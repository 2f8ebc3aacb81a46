//! The differences of one group, a page at a time, the deepest zoom first.

use serde::Serialize;

use super::index::DifferingRun;
use super::{Review, locked};
use crate::regress::{Describer, Example};
use crate::support::error::Result;
use crate::tile::{Address, zoom_of};

const PAGE_LENGTH: usize = 25;

/// Where a page starts.
#[derive(Clone, Copy, Serialize)]
pub(super) struct PageStart {
    /// Only the runs of the index before this one are left.
    pub before_run: usize,
    /// How many differences of the last of those runs have been listed.
    pub skip: usize,
}

#[derive(Serialize)]
struct ListedExample {
    /// `z/x/y`.
    tile: String,
    /// Its place among the differences of its tile.
    index: usize,
    /// How many tiles in a row have the same content.
    tiles: u64,
    #[serde(flatten)]
    example: Example,
}

#[derive(Serialize)]
pub(super) struct ExamplePage {
    examples: Vec<ListedExample>,
    next: Option<PageStart>,
}

impl Review<'_> {
    /// The runs that can fill a page and start the next, each after its place in the index.
    fn runs_with(&self, group: u32, zoom: Option<u8>, before_run: usize) -> Vec<(usize, DifferingRun)> {
        let index = locked(&self.index);
        let has_group = index.sets_with(group);
        let is_wanted =
            |run: &DifferingRun| has_group[run.group_set] && zoom.is_none_or(|z| z == zoom_of(run.ids.start));
        let runs = index.runs.iter().cloned().enumerate().take(before_run).rev();
        runs.filter(|(_, run)| is_wanted(run)).take(PAGE_LENGTH + 1).collect()
    }

    pub(super) fn examples(&self, group: u32, zoom: Option<u8>, start: PageStart) -> Result<ExamplePage> {
        let mut page = ExamplePage { examples: Vec::new(), next: None };
        let mut skip = start.skip;
        for (place, run) in self.runs_with(group, zoom, start.before_run) {
            let tile = Address::from_id(run.ids.start);
            let tiles = run.ids.end - run.ids.start;
            self.with_diff_of(tile, |diff| {
                let mut describer = Describer::new(diff);
                let all = diff.differences().enumerate();
                let of_group = all.filter(|(_, found)| locked(&self.index).group_id(&found.group) == Some(group));
                for (listed, (index, difference)) in of_group.enumerate().skip(std::mem::take(&mut skip)) {
                    if page.examples.len() == PAGE_LENGTH {
                        page.next = Some(PageStart { before_run: place + 1, skip: listed });
                        break;
                    }
                    let example = describer.describe(&difference);
                    page.examples.push(ListedExample { tile: tile.to_string(), index, tiles, example });
                }
            })?;
            if page.next.is_some() {
                break;
            }
        }
        Ok(page)
    }
}
