//! Decides which map styles a scan evaluates, and what their result is compared with.
//!
//! A baseline can *record* a style, together with what each of its layers drew. *Today's* style is the one that the
//! user gives now. [`Styles`] has both, for a run that has an archive. [`Records`] is for a comparison of two
//! baselines, where only their records are available.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Intent;
use crate::base::support::error::{Error, Result};
use crate::base::support::sides::Sides;
use crate::base::support::text::quoted;
use crate::compare::explain::shown_names;
use crate::compare::facts::{DrawnMaps, EvaluatedStyle};
use crate::examine::verify::deepest_zoom;
use crate::gate::baseline::{Baseline, RecordedMap};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{Drawn, PaintPlan};
use crate::snapshot::map_style::{MapStyle, Painter, StateKey};

pub(super) const NO_RECORD_WARNING: &str = "not checked: what each style layer draws, since the baseline has no record \
                                            of a map style; `bless --rotate` with the style records it";

/// Today's style, and the baseline's record. If no style is given, the recorded one is used as today's.
#[derive(Default)]
pub(super) struct Styles<'a> {
    today: Option<Cow<'a, MapStyle>>,
    recorded: Option<RecordedMap>,
    /// The archive's maximum zoom.
    deepest: u8,
    /// Why today's style can draw nothing from the archive, if that is so.
    unreadable: Option<String>,
    /// Whether today's style differs from the recorded one. A style that cannot read the archive counts as edited.
    is_edited: bool,
}

impl<'a> Styles<'a> {
    pub fn new(today: Option<Cow<'a, MapStyle>>, old: Option<&Baseline>, archive: &Archive) -> Result<Self> {
        let record = old.and_then(|old| old.roots.map.as_ref());
        let as_recorded = today.as_deref().filter(|today| record.is_some_and(|record| record.is_of(today)));
        // If today's style is the recorded one, it is copied, because parsing a large style again takes longer.
        let recorded = match (old, as_recorded) {
            (Some(old), Some(style)) => old.drawn_by(style)?.map(|drawn| RecordedMap { style: style.clone(), drawn }),
            (Some(old), None) => old.recorded_map()?,
            (None, _) => None,
        };
        let deepest = if today.is_some() || recorded.is_some() { deepest_zoom(archive)? } else { 0 };
        let unreadable = today.as_ref().and_then(|today| today.why_unreadable(archive.tile_format()));
        let is_edited = match (&today, &recorded) {
            (Some(today), Some(old)) => {
                unreadable.is_some() || as_recorded.is_none() && today.to_record() != old.style.to_record()
            }
            _ => false,
        };
        Ok(Self { today, recorded, deepest, unreadable, is_edited })
    }

    /// Whether the styles need no evaluation if the tiles match the baseline. That is so if the intent asks nothing
    /// about the style, and the style was not edited.
    pub fn can_be_skipped(intent: Intent<'_>, old: &Baseline, archive: &Archive) -> bool {
        let is_edited = match (intent.map_style, &old.roots.map) {
            (Some(today), Some(record)) => {
                !record.is_of(today) || today.why_unreadable(archive.tile_format()).is_some()
            }
            _ => false,
        };
        // An allowance that names a layer has to be checked against the style's layers.
        !is_edited && !intent.expects_same_map && intent.allow.iter().all(|allowed| allowed.name.is_none())
    }

    pub fn today(&self) -> Option<&MapStyle> {
        self.today.as_deref()
    }

    /// Refuses a style that can draw nothing from the archive, because a record of a blank map would check nothing.
    pub fn require_readable(&self) -> Result<()> {
        match &self.unreadable {
            Some(cause) => Err(Error::refused(format!("{cause}, so the map would be blank"))),
            None => Ok(()),
        }
    }

    /// Whether the record is out of date even for tiles that have not changed, so that every zoom must be scanned.
    pub fn outdates_record(&self) -> bool {
        self.is_edited
            || self.recorded.as_ref().is_some_and(|old| old.drawn.deepest != old.style.deepest_zoom(self.deepest))
    }

    /// Returns today's style, or the recorded one if no style was given.
    fn current(&self) -> Option<&MapStyle> {
        self.today().or(self.recorded.as_ref().map(|old| &old.style))
    }

    /// Returns the plan for today's style, and then the plan for the recorded style if that is different.
    pub fn plans(&self) -> Vec<PaintPlan<'_>> {
        let mut current = self.current().map(|style| PaintPlan::new(style, self.deepest));
        if self.unreadable.is_some() {
            current = current.map(PaintPlan::blank);
        }
        let old = if self.is_edited { self.recorded.as_ref() } else { None };
        current.into_iter().chain(old.map(|old| PaintPlan::new(&old.style, self.deepest))).collect()
    }

    /// Returns the plans for a run that records nothing. There are none if the baseline has no record to compare with.
    pub fn plans_to_compare(&self) -> Vec<PaintPlan<'_>> {
        if self.recorded.is_some() { self.plans() } else { Vec::new() }
    }

    /// Combines the result of a scan with the record. Returns `None` if there is no style at all.
    ///
    /// `scanned` has what each of [`Styles::plans`] drew. The zooms for which `is_kept` is true were not scanned, and
    /// have not changed.
    pub fn evaluated(&self, scanned: &[Drawn], is_kept: impl Fn(u8) -> bool) -> Option<EvaluatedStyle<'_>> {
        let today = self.current()?;
        let maps = self.recorded.as_ref().map(|old| {
            let mut new = scanned.first().cloned().unwrap_or(Drawn { deepest: old.drawn.deepest, ..Drawn::default() });
            new.copy_from(&old.drawn, is_kept);
            DrawnMaps {
                styles: Sides { old: &old.style, new: today },
                drawn: Sides { old: old.drawn.clone(), new },
                is_same_style: !self.is_edited,
                new_in_old_style: scanned.get(1).cloned(),
            }
        });
        Some(EvaluatedStyle { today, maps })
    }

    /// Like [`Styles::evaluated`], after a scan of the whole archive.
    pub fn evaluated_at_all_zooms(&self, scanned: &[Drawn]) -> Option<EvaluatedStyle<'_>> {
        self.evaluated(scanned, |_| false)
    }

    pub fn no_record_warning(&self) -> Option<String> {
        (self.today.is_some() && self.recorded.is_none()).then(|| NO_RECORD_WARNING.to_owned())
    }

    /// Returns warnings about what cannot be evaluated, and about what keeps MapLibre from drawing the archive.
    pub fn warnings(&self, policy: &Policy) -> Vec<String> {
        let Some(style) = self.current() else { return Vec::new() };
        let mut warnings = style_warnings(style, policy);
        warnings.extend(self.unreadable.iter().map(|cause| format!("{cause}, so the map is blank")));
        if style.deepest_zoom(self.deepest) > self.deepest {
            let Self { deepest, .. } = self;
            warnings.push(format!(
                "the style's source {} asks for tiles beyond zoom {deepest}, where the archive ends, so the map is \
                 blank there; set its `maxzoom` to {deepest}",
                quoted(&style.source)
            ));
        }
        warnings
    }
}

/// Names the style layers that cannot be evaluated in full, and those that MapLibre misreads.
pub(super) fn style_warnings(style: &MapStyle, policy: &Policy) -> Vec<String> {
    let mut ids_by_warning: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for painter in &style.painters {
        for warning in painter_warnings(painter, policy) {
            ids_by_warning.entry(warning).or_default().push(&painter.id);
        }
    }
    ids_by_warning.into_iter().map(|(warning, ids)| format!("{warning}, in style layer {}", shown_names(ids))).collect()
}

/// Returns the warnings about one style layer, without its id.
fn painter_warnings(painter: &Painter, policy: &Policy) -> Vec<String> {
    let inputs = &painter.inputs;
    let mut warnings = Vec::new();
    for key in inputs.keys.keys().filter(|key| policy.ignores_key(key.as_bytes())) {
        warnings.push(format!("not evaluated: {}, which the policy ignores", shown_names([key])));
    }
    let reads_id = inputs.id || painter.state_key == Some(StateKey::Id);
    if reads_id && policy.ignores_ids(painter.source_layer.as_bytes()) {
        warnings.push("not evaluated: the id, which the policy ignores".to_owned());
    }
    for operator in &inputs.unevaluated {
        if inputs.unchecked().any(|unchecked| unchecked == operator) {
            warnings.push(format!("not checked: what depends on `{operator}`, which cannot be evaluated"));
        } else {
            warnings.push(format!("not evaluated: `{operator}`"));
        }
    }
    if let Some(condition) = &painter.misread_condition {
        warnings.push(format!(
            "MapLibre does not read the key of {condition}, since that is legacy syntax inside an expression"
        ));
    }
    warnings
}

/// What two baselines recorded of the map, for a comparison that has no archive.
pub(super) struct Records(pub Sides<Option<RecordedMap>>);

impl Records {
    pub fn read(baselines: Sides<&Baseline>) -> Result<Self> {
        baselines.try_map(Baseline::recorded_map).map(Self)
    }

    /// Returns the style to compare with. `today` is a style that the new side has not recorded. If it is given, it
    /// takes priority over the recorded styles.
    pub fn evaluated<'a>(&'a self, today: Option<&'a MapStyle>) -> Option<EvaluatedStyle<'a>> {
        let records = self.0.as_ref().map(Option::as_ref);
        let today = today.or(records.new.or(records.old).map(|record| &record.style))?;
        let maps = records.both().map(|records| DrawnMaps {
            styles: records.map(|record| &record.style),
            drawn: records.map(|record| record.drawn.clone()),
            is_same_style: records.map(|record| record.style.to_record()).are_equal(),
            new_in_old_style: None,
        });
        Some(EvaluatedStyle { today, maps })
    }
}
