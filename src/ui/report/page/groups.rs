//! The list of groups of differences, with the counts and the examples that the filter needs for each zoom.

use std::collections::BTreeMap;

use serde::Serialize;

use super::tile::PageSection;
use super::{Page, shown};
use crate::base::support::text::counted;
use crate::base::tile::ZoomList;
use crate::examine::regress::{Group, GroupDifferences, GroupKey};

/// One row of the list of groups. Its texts are already shortened for the page.
pub(super) struct GroupRow {
    pub key: GroupKey,
    pub layer: String,
    pub change: String,
    pub count: String,
    counts_by_zoom: BTreeMap<u8, u64>,
}

impl GroupRow {
    pub fn new(group: &Group, differences: &GroupDifferences) -> Self {
        let kind = &group.key.kind;
        Self {
            key: group.key.clone(),
            layer: shown(&group.key.layer),
            change: shown(&kind.to_string()),
            count: counted(group.count, kind.unit()),
            counts_by_zoom: differences.zooms.iter().map(|(z, at_zoom)| (*z, at_zoom.count)).collect(),
        }
    }

    pub fn zooms(&self) -> Vec<u8> {
        self.counts_by_zoom.keys().copied().collect()
    }

    pub fn zooms_in_words(&self) -> String {
        ZoomList::of(self.zooms()).labelled()
    }
}

#[derive(Serialize)]
struct AtZoomJson<'a> {
    count: u64,
    /// The anchor of the section that shows the group at this zoom.
    example: Option<&'a str>,
}

impl Page {
    /// Returns the first section that lists a difference of the group.
    pub(super) fn example_of(&self, group: &GroupRow) -> Option<&PageSection> {
        self.sections.iter().find(|section| section.shows(&group.key))
    }

    /// Returns the group's count and example at each of its zooms, as JSON.
    pub(super) fn by_zoom(&self, group: &GroupRow) -> String {
        let mut zooms = BTreeMap::new();
        for (&z, &count) in &group.counts_by_zoom {
            let example = self.sections.iter().find(|section| section.address.z == z && section.shows(&group.key));
            zooms.insert(z, AtZoomJson { count, example: example.map(|section| section.anchor.as_str()) });
        }
        serde_json::json!(zooms).to_string()
    }
}
