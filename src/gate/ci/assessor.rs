//! Runs the gates of `ci` on one dataset, and prepares the build's side of the comparison with the base.

use std::path::PathBuf;

use itertools::Itertools;

use super::assess::catch_baseline_error;
use super::build::Build;
use super::change::BranchChange;
use super::declared::Declarations;
use super::settings::BaseSettings;
use super::{Assessment, Base, Ci, NewBaseline, Stage, style_urls};
use crate::base::support::error::{Error, Result};
use crate::base::support::sides::Sides;
use crate::base::support::text::quoted;
use crate::compare::drift::DriftRule;
use crate::compare::facts::EvaluatedStyle;
use crate::compare::known::Allowed;
use crate::gate::baseline::prefetch::{Reads, prefetch};
use crate::gate::baseline::{Baseline, ContractChanges, Dataset, FieldChange, Rotate, StoredFormat};
use crate::gate::check::unmatched_policy_names;
use crate::gate::map::Records;
use crate::gate::trailers::{self, Allowance};
use crate::gate::{Impact, Incomparable, contract};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::Regions;
use crate::snapshot::map_style::MapStyle;

/// One dataset, as the base and the branch have it.
pub(super) struct Assessor<'a> {
    pub ci: &'a Ci<'a>,
    pub dataset: &'a Dataset,
    pub base: &'a Base,
    /// The base's baseline. It is `None` if the base has no baseline that can be compared with.
    pub old: Option<&'a Baseline>,
    /// The branch's baseline. It is `None` if that baseline is missing, damaged or of format 1.
    pub own: Option<&'a Baseline>,
    pub base_settings: &'a BaseSettings,
    pub declarations: &'a Declarations,
}

/// The build's side of a comparison with the base.
#[derive(Clone, Copy)]
struct NewSide<'a> {
    baseline: &'a Baseline,
    /// The archive. It is `None` if only the two baselines are compared.
    archive: Option<&'a Archive>,
    contract: &'a ContractChanges,
    style: Option<&'a EvaluatedStyle<'a>>,
    /// The build's regions at the zoom of the base's, if a scan measured them for `drift`.
    regions: Option<&'a Regions>,
}

impl Assessor<'_> {
    /// Checks a dataset that has no archive in this run, by comparing the branch's baseline with the base's.
    pub fn assess_baselines(&self, assessment: &mut Assessment) -> Result<()> {
        let Some(baselines) = (Sides { old: self.old, new: self.own }).both() else { return Ok(()) };
        self.record_weakened_gates(assessment, &baselines.new.policy()?, baselines.new.roots.map.is_some())?;
        if Incomparable::between(baselines).is_some() {
            // The hashes cannot be compared. A changed policy has been recorded above as a reason for no verdict.
            return Ok(());
        }
        prefetch(baselines, Reads::Changes);
        let records = Records::read(baselines)?;
        let style = records.evaluated(None);
        let contract = &contract::between(baselines)?;
        let new = NewSide { baseline: baselines.new, archive: None, contract, style: style.as_ref(), regions: None };
        self.assess_change(assessment, baselines.old, new)
    }

    /// Checks a dataset's archive. It compares the archive with the branch's baseline and with the base's, prepares the
    /// new baseline if one is wanted, and runs `verify`.
    pub fn assess_build(&self, assessment: &mut Assessment) -> Result<()> {
        let Self { ci, dataset, .. } = *self;
        let config = dataset.config()?;
        let Some(path) = ci.archive.or(config.archive.as_deref()) else {
            let hint = dataset.unknown_name_hint().unwrap_or_else(|| {
                format!("give its path, or put `archive = \"PATH\"` in {}", dataset.file(Dataset::CONFIG).display())
            });
            return Err(Error::refused(format!("no archive is given for dataset {}", dataset.name)).hint(hint));
        };
        let archive = dataset.open_archive(path, ci.pool)?;
        assessment.warnings.extend(archive.warnings());
        let named_style = dataset.map_style(ci.map_style, ci.map_source)?;
        if self.base_settings.names_style && named_style.is_none() {
            let cause =
                format!("dataset {} no longer names a map style, so edits of the style are not checked", dataset.name);
            assessment.no_verdict.push(Error::refused(cause));
        }
        let build = self.build(&archive, named_style.as_ref())?;
        if let Some(own) = self.own {
            assessment.outdated = build.outdates(own, self.needs_style_record())?;
            assessment.warnings.extend(own.roots.format.upgrade_warning(&dataset.name));
            assessment.warnings.extend(unmatched_policy_names(own, &own.policy()?)?);
        }
        let mut scanned = None;
        if let Some(old) = self.old {
            match catch_baseline_error(self.compare_build(assessment, &build, old))? {
                Ok(baseline) => scanned = baseline,
                Err(error) => assessment.no_verdict.push(error),
            }
        }
        assessment.rotate = self.who_rotates(assessment, config.rotate);
        if self.wants_new_baseline(assessment) {
            match build.rotation(scanned, self.own, ci.max_growth.or(config.max_growth)) {
                Ok(baseline) => assessment.new_baseline = Some(baseline),
                Err(cause) if ci.new_baseline == NewBaseline::Commit => return Err(cause),
                Err(cause) => assessment.warnings.push(format!("the patch cannot include this baseline: {cause}")),
            }
        }
        if ci.gates.verify {
            self.verify(assessment, &archive, named_style)?;
        }
        assessment.archive = Some(archive);
        Ok(())
    }

    /// Describes the build. Its mode comes from the branch's baseline, or else from the base's. So does its style,
    /// unless the dataset names one.
    fn build<'a>(&'a self, archive: &'a Archive, named_style: Option<&MapStyle>) -> Result<Build<'a>> {
        let contract = self.dataset.contract_of(archive, self.ci.declared)?;
        let existing = self.own.or(self.old);
        let style = match (named_style, existing) {
            (None, Some(baseline)) => baseline.recorded_map()?.map(|record| record.style),
            _ => named_style.cloned(),
        };
        let mode = existing.map(|baseline| baseline.roots.trees.mode);
        Ok(Build { dataset: self.dataset, archive, contract, style, mode, pool: self.ci.pool })
    }

    /// Whether a baseline with no record of the style is out of date. If the base names a style and has no record of
    /// it either, that is not the branch's fault, and only `--commit` adds the record.
    fn needs_style_record(&self) -> bool {
        let lacked_record = self.old.is_some_and(|old| old.roots.map.is_none()) && self.base_settings.names_style;
        !lacked_record || self.ci.new_baseline == NewBaseline::Commit
    }

    /// Decides who has to update the baseline. Returns `None` if the gates do not require an update.
    fn who_rotates(&self, assessment: &Assessment, setting: Rotate) -> Option<Rotate> {
        // `ci --commit` never commits a change that it cannot check, so such a change must bring its own baseline.
        let cannot_wait = assessment.change.is_none() || !assessment.no_verdict.is_empty();
        match setting {
            _ if assessment.is_rotated => Some(Rotate::InBranch),
            Rotate::AfterMerge if cannot_wait && self.ci.new_baseline != NewBaseline::Commit => Some(Rotate::InBranch),
            Rotate::AfterMerge => Some(Rotate::AfterMerge),
            Rotate::InBranch if self.ci.gates.check => Some(Rotate::InBranch),
            Rotate::InBranch => None,
        }
    }

    fn wants_new_baseline(&self, assessment: &Assessment) -> bool {
        // A baseline that cannot be read may be of a newer format, which must never be overwritten.
        let can_replace = self.own.is_some() || self.dataset.existing_file("roots").is_none();
        let is_wanted = match self.ci.new_baseline {
            NewBaseline::Discard => false,
            NewBaseline::WritePatch(_) => assessment.outdated.is_some() && !assessment.rotates_later(),
            NewBaseline::Commit => assessment.rotates_later(),
        };
        is_wanted && can_replace
    }

    /// Records each way in which the branch weakens the gates for all later branches.
    fn record_weakened_gates(&self, assessment: &mut Assessment, policy: &Policy, has_style: bool) -> Result<()> {
        let Some(old) = self.old else { return Ok(()) };
        let name = &self.dataset.name;
        if old.policy()? != *policy {
            let cause = format!(
                "the policy of dataset {name} changed, so old and new baselines cannot be compared; see the edit of {}",
                self.dataset.file("policy.toml").display()
            );
            assessment.no_verdict.push(Error::refused(cause));
        }
        if old.roots.map.is_some() && !has_style {
            let cause = format!("baseline {name} no longer records a map style, so later branches cannot check it");
            assessment.no_verdict.push(Error::refused(cause));
        }
        Ok(())
    }

    /// Compares the build with the base. Returns the baseline of the build, if the tiles had to be decoded for it.
    fn compare_build(
        &self,
        assessment: &mut Assessment,
        build: &Build<'_>,
        old: &Baseline,
    ) -> Result<Option<Baseline>> {
        let policy = Policy::read_optional(&self.dataset.file("policy.toml"))?;
        self.record_weakened_gates(assessment, &policy, build.style.is_some())?;
        let old_policy = old.policy()?;
        let contract = old.contract_changes(&build.contract, build.archive)?;
        let styles = build.styles(Some(old))?;
        let uses_drift = self.ci.gates.drift || contract.replaces_an_input();
        let region_zoom = if uses_drift { Some(old.regions()?.z) } else { None };
        // If the branch's baseline is that of the build, it saves a scan. But an edited style always needs the scan,
        // because only both styles on the same tiles show which features are no longer drawn.
        let stand_in = match self.own {
            Some(own) if !styles.outdates_record() && can_stand_for_build(own, old, assessment, region_zoom)? => {
                Some(own)
            }
            _ => None,
        };
        let mut scanned = None;
        let (baseline, drawn, regions) = match stand_in {
            Some(own) => {
                prefetch(Sides { old, new: own }, Reads::Changes);
                let drawn = match styles.today() {
                    Some(style) => own.drawn_by(style)?,
                    None => None,
                };
                (own, Vec::from_iter(drawn), None)
            }
            None => {
                // The scan uses the base's policy, so that the hashes can be compared even if the branch edits the
                // policy.
                let candidate = scanned.insert(build.scan(&old_policy, &styles, region_zoom)?);
                let drawn = std::mem::take(&mut candidate.fresh.drawn);
                (&candidate.baseline, drawn, candidate.fresh.compared_regions.as_ref())
            }
        };
        let style = styles.evaluated_at_all_zooms(&drawn);
        let new =
            NewSide { baseline, archive: Some(build.archive), contract: &contract, style: style.as_ref(), regions };
        self.assess_change(assessment, old, new)?;
        assessment.warnings.extend(styles.no_record_warning());
        if assessment.change.as_ref().is_some_and(|change| change.comparison.impact() != Impact::None) {
            assessment.warnings.extend(styles.warnings(&old_policy));
        }
        Ok(scanned.map(|candidate| candidate.baseline))
    }

    /// Applies the rules to the change from `old` to `new`, and stores the result in the assessment.
    fn assess_change(&self, assessment: &mut Assessment, old: &Baseline, new: NewSide<'_>) -> Result<()> {
        if let Some(tile) = new.contract.hidden_tile {
            let cause =
                format!("the declared bounds or zooms now exclude tile {tile}, so clients no longer ask for it");
            assessment.no_verdict.push(Error::refused(cause).with_fields(new.contract.gated()));
        }
        let baselines = Sides { old, new: new.baseline };
        let allow = self.allowed_in_comparison(baselines, new.style, &mut assessment.warnings)?;
        let hazards = match (&self.base_settings.style, new.style) {
            (Some(old), Some(style)) if new.archive.is_some() && self.dataset.has_map_style() => {
                style_urls::hazards(old, style.today)
            }
            _ => Vec::new(),
        };
        let change = BranchChange {
            ci: self.ci,
            dataset: self.dataset,
            baselines,
            archive: new.archive,
            contract: new.contract,
            style: new.style,
            regions: new.regions,
            declarations: self.declarations,
            inherits_inputs: new.contract.replaces_an_input() && self.inherits_inputs()?,
            hazards: &hazards,
            head: &self.base.head,
            allow: &allow,
        };
        let judged = change.apply_rules(self.dataset)?;
        // A branch can make itself pass by loosening a setting. So the report also says what the base's settings find.
        if !assessment.settings_changed.is_empty() {
            let under_base = change.apply_rules(&self.base_settings.dataset).map(|judged| judged.failures());
            assessment.add_base_findings(under_base, &judged.failures());
        }
        assessment.warnings.extend(judged.warnings.clone());
        assessment.warnings.extend(new.contract.metadata_changes());
        if judged.comparison.content_differs() {
            assessment.warnings.extend(old.roots.format.comparison_warning(&self.base.name));
            if self.declarations.trailers.same_map && judged.comparison.map.is_none() {
                assessment.warnings.push(trailers::NO_MAP_WARNING.to_owned());
            }
        } else {
            assessment.warnings.extend(FieldChange::forgotten_build_warning(&new.contract.fields));
        }
        assessment.change = Some(judged);
        Ok(())
    }

    /// Whether git proves that the branch has not changed the input files, in a dataset that rotates after the merge.
    /// Any new data then came from the main branch, whose baseline may not be updated yet.
    fn inherits_inputs(&self) -> Result<bool> {
        let project = &self.dataset.project;
        let inputs = self.dataset.declared(self.ci.declared)?.inputs;
        let is_unchanged =
            |path: &PathBuf| project.git().is_unchanged_since(&self.base.commit, &project.path_from_root(path));
        let keeps_list = self.base_settings.changes.iter().all(|change| change.setting != "inputs");
        let is_proposed = self.base.stage == Stage::Proposed && self.base_settings.rotates_after_merge;
        Ok(is_proposed && keeps_list && !inputs.is_empty() && inputs.iter().all(is_unchanged))
    }

    /// Returns what the `--allow` flags and the `Tilegate-Allow` trailers allow, without repeats.
    pub fn allowances(&self) -> Vec<Allowance> {
        self.ci.allow.iter().chain(&self.declarations.trailers.allow).unique().cloned().collect()
    }

    /// Returns the rules of `drift` that are silenced. A name that matches nothing is an error in a flag. In a trailer
    /// it is only a warning, since it may be meant for another dataset.
    fn allowed_in_comparison(
        &self,
        baselines: Sides<&Baseline>,
        style: Option<&EvaluatedStyle<'_>>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Allowed<DriftRule>>> {
        let given = trailers::allowed_among(DriftRule::ALL, self.ci.allow);
        let mut allow = Vec::new();
        for allowed in trailers::allowed_among(DriftRule::ALL, &self.allowances()) {
            let is_known = match &allowed.name {
                None => true,
                Some(id) if allowed.rule == DriftRule::StyleBroken => style.is_some_and(|style| style.has_id(id)),
                Some(layer) => has_layer(baselines.new, layer)? || has_layer(baselines.old, layer)?,
            };
            let cause = format!("matches nothing in dataset {} or its style", self.dataset.name);
            if is_known {
                allow.push(allowed);
            } else if given.contains(&allowed) {
                return Err(Error::refused(format!("--allow {} {cause}", quoted(allowed))));
            } else {
                warnings.push(format!("the trailer {} allows nothing: it {cause}", quoted(allowed)));
            }
        }
        Ok(allow)
    }
}

/// Whether the branch's baseline has everything that a comparison of the build with `old` needs.
fn can_stand_for_build(
    own: &Baseline,
    old: &Baseline,
    assessment: &Assessment,
    region_zoom: Option<u8>,
) -> Result<bool> {
    let has_every_figure = own.roots.format == StoredFormat::NEWEST || own.roots.root == old.roots.root;
    let has_map = own.roots.map.is_some() || old.roots.map.is_none();
    let is_comparable = own.roots.policy == old.roots.policy;
    let has_regions = region_zoom.is_none() || region_zoom == Some(own.regions()?.z);
    Ok(assessment.outdated.is_none() && has_every_figure && has_map && is_comparable && has_regions)
}

fn has_layer(baseline: &Baseline, layer: &str) -> Result<bool> {
    Ok(baseline.full_census()?.layer_names().contains(layer))
}
