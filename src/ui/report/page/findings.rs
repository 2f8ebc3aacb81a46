//! The maps of the findings of `drift`.

use std::cmp::Ordering;

use itertools::Itertools;

use super::Page;
use super::map::{CellMap, MapMark, MarkKind, PointMark};
use crate::base::support::text::lossy;
use crate::compare::drift::BudgetFinding;
use crate::compare::explain::Claim;
use crate::gate::DriftResult;
use crate::ui::report::About;

const MAX_MAPS: usize = 24;

/// Returns the kind of mark that shows whether the finding's number fell, rose or stayed the same.
fn mark_kind(finding: &BudgetFinding) -> MarkKind {
    let figures = finding.statement.figures;
    match figures.new.cmp(&figures.old) {
        Ordering::Less => MarkKind::Removed,
        Ordering::Equal => MarkKind::Changed,
        Ordering::Greater => MarkKind::Added,
    }
}

/// Marks a finding as precisely as possible: at its point, in its cells, or in the region that changed most.
fn mark(map: &mut CellMap, finding: &BudgetFinding) {
    let kind = mark_kind(finding);
    let title = finding.to_string();
    if let Some(at) = finding.statement.detail.at {
        let name = match &finding.statement.claim {
            Claim::Label { name, .. } => lossy(name),
            _ => String::new(),
        };
        map.points.push(PointMark { at, kind, name, title });
    } else if finding.places.is_empty() {
        map.marks.extend(finding.region.map(|region| MapMark::new(region, kind, format!("most of: {title}"))));
    } else {
        // Only the highest zoom is marked, because the larger cells of lower zooms would cover its cells.
        for &cell in finding.places.iter().max_set_by_key(|cell| cell.z) {
            map.marks.push(MapMark::new(cell, kind, title.clone()));
        }
    }
}

impl Page {
    /// Adds a map for the findings of each layer and set of zooms, in the order of the report.
    pub(in crate::ui::report) fn add_finding_maps(&mut self, drifted: &DriftResult) {
        let listed = &drifted.findings.listed;
        let mut by_subject = listed.iter().into_group_map_by(|finding| finding.statement.subject());
        let mut maps = 0;
        for subject in listed.iter().map(|finding| finding.statement.subject()) {
            let Some(findings) = by_subject.remove(&subject) else { continue };
            let about = About::statement(&findings[0].statement);
            let mut map = CellMap::default();
            let mut caption =
                format!("{subject} ({})", findings.iter().map(|finding| finding.rule).unique().join(", "));
            // Some findings come from the totals of a whole zoom and have no exact place. They must be somewhere in
            // the tiles that differ at that zoom, so those tiles are marked.
            if let Some(&z) = about.zooms.last()
                && findings.iter().any(|finding| finding.places.is_empty())
                && drifted.changed_tiles.zooms.contains_key(&z)
            {
                map.mark_changes(&drifted.changed_tiles, z);
                caption += &format!(", with every tile of z{z} that differs in any layer");
            }
            for finding in findings {
                mark(&mut map, finding);
            }
            if map.kinds().is_empty() {
                continue;
            }
            maps += 1;
            if maps <= MAX_MAPS {
                map.covered.clone_from(&drifted.covered);
                self.add_map("Where the findings are", about, &caption, map);
            }
        }
        self.add_place_names(&drifted.places);
        self.leave_out(maps.saturating_sub(MAX_MAPS), "map");
    }
}
