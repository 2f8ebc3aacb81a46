//! Which styles a scan evaluates, and what the result is held against.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::compare::drift::StyleFacts;
use crate::compare::explain::shown_name;
use crate::compare::facts::{DrawnFacts, DrawnMaps};
use crate::examine::verify::deepest_zoom;
use crate::gate::baseline::{Baseline, RecordedMap};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{Drawn, PaintPlan};
use crate::snapshot::map_style::{MapStyle, Painter};

const MAX_LAYERS_NAMED: usize = 3;

/// Today's style, and the baseline's record. With no style given, the recorded one is today's too.
#[derive(Default)]
pub(super) struct Styles<'a> {
    today: Option<&'a MapStyle>,
    recorded: Option<RecordedMap>,
    /// The archive's.
    deepest: u8,
    is_edited: bool,
}

impl<'a> Styles<'a> {
    pub fn new(today: Option<&'a MapStyle>, old: Option<&Baseline>, archive: &Archive) -> Result<Self> {
        let recorded = old.map(Baseline::recorded_map).transpose()?.flatten();
        let deepest = if today.is_some() || recorded.is_some() { deepest_zoom(archive)? } else { 0 };
        let is_edited =
            today.zip(recorded.as_ref()).is_some_and(|(today, old)| today.to_record() != old.style.to_record());
        Ok(Self { today, recorded, deepest, is_edited })
    }

    pub fn has_record(&self) -> bool {
        self.recorded.is_some()
    }

    /// Whether the record says nothing of what is drawn today, even from tiles that have not changed.
    pub fn outdates_record(&self) -> bool {
        self.is_edited
            || self.recorded.as_ref().is_some_and(|old| old.drawn.deepest != old.style.deepest_zoom(self.deepest))
    }

    fn current(&self) -> Option<&MapStyle> {
        self.today.or(self.recorded.as_ref().map(|old| &old.style))
    }

    /// Today's style, and then the recorded one if that is another.
    pub fn plans(&self) -> Vec<PaintPlan<'_>> {
        let old = self.recorded.as_ref().map(|old| &old.style).filter(|_| self.is_edited);
        self.current().into_iter().chain(old).map(|style| PaintPlan::new(style, self.deepest)).collect()
    }

    /// For a run that records nothing: with no record to hold them against, no style needs evaluating.
    pub fn plans_to_compare(&self) -> Vec<PaintPlan<'_>> {
        if self.has_record() { self.plans() } else { Vec::new() }
    }

    /// `scanned` has what each of [`Styles::plans`] drew. The zooms that `is_kept` names were not scanned, and have not
    /// changed. `None` if the baseline has no record.
    pub fn compare(&self, scanned: &[Drawn], is_kept: impl Fn(u8) -> bool) -> Option<DrawnFacts> {
        let old = self.recorded.as_ref()?;
        let mut new = scanned.first().cloned().unwrap_or(Drawn { deepest: old.drawn.deepest, ..Drawn::default() });
        new.add_from(&old.drawn, is_kept);
        Some(DrawnFacts::between(DrawnMaps {
            styles: Sides { old: &old.style, new: self.current()? },
            drawn: Sides { old: old.drawn.clone(), new },
            new_in_old_style: scanned.get(1).cloned(),
        }))
    }

    /// Like [`Styles::compare`], after a scan of the whole archive.
    pub fn compare_all_zooms(&self, scanned: &[Drawn]) -> Option<DrawnFacts> {
        self.compare(scanned, |_| false)
    }

    /// `drawn` is from [`Styles::compare`].
    pub fn facts<'s>(&'s self, drawn: Option<&'s DrawnFacts>) -> Option<StyleFacts<'s>> {
        self.current().map(|style| StyleFacts { style, drawn })
    }

    pub fn guess_warning(&self) -> Option<String> {
        (self.today.is_some() && !self.has_record()).then(|| GUESS_WARNING.to_owned())
    }

    /// Names what the style reads and the evaluation cannot see.
    pub fn warnings(&self, policy: &Policy) -> Vec<String> {
        let mut readers: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for painter in self.current().into_iter().flat_map(|style| &style.painters) {
            for input in unseen_inputs(painter, policy) {
                readers.entry(input).or_default().push(shown_name(painter.id.as_bytes()));
            }
        }
        let mut warnings = Vec::new();
        for (input, ids) in readers {
            let mut names = ids.iter().take(MAX_LAYERS_NAMED).join(", ");
            if ids.len() > MAX_LAYERS_NAMED {
                names += &format!(" and {} more", ids.len() - MAX_LAYERS_NAMED);
            }
            warnings.push(format!("not evaluated: {input}, in style layer {names}"));
        }
        warnings
    }
}

/// Describes each input of a style layer that the policy hides, or that does not come from tiles.
fn unseen_inputs(painter: &Painter, policy: &Policy) -> Vec<String> {
    let inputs = &painter.inputs;
    let ignored_keys = inputs.keys.keys().map(String::as_bytes).filter(|key| policy.ignores_key(key));
    let mut unseen = ignored_keys.map(|key| format!("{}, which the policy ignores", shown_name(key))).collect_vec();
    if inputs.id && policy.ignores_ids(painter.source_layer.as_bytes()) {
        unseen.push("the id, which the policy ignores".to_owned());
    }
    unseen.extend(inputs.unevaluated.iter().map(|operator| format!("`{operator}`")));
    unseen
}

/// From two baselines' records alone. `None` unless both have one.
pub(super) fn compare_records(baselines: Sides<&Baseline>) -> Result<Option<(DrawnFacts, MapStyle)>> {
    let Some(records) = baselines.try_map(Baseline::recorded_map)?.both() else { return Ok(None) };
    let styles = records.as_ref().map(|record| &record.style);
    let drawn = records.as_ref().map(|record| record.drawn.clone());
    let facts = DrawnFacts::between(DrawnMaps { styles, drawn, new_in_old_style: None });
    Ok(Some((facts, records.new.style)))
}

pub(super) const GUESS_WARNING: &str = "the baseline has no record of a map style, so what the style draws is a guess; a rotation with the style records it";
