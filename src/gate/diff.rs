//! `diff` compares two baselines, read from folders or from git. It needs no archive and no checkout.

use std::path::Path;

use serde_json::json;

use super::map::{NO_RECORD_WARNING, Records, style_warnings};
use super::trailers::{self, Trailers};
use super::{Comparison, ComparisonContext, ComparisonDetail, Impact, Incomparable, Intent, contract, steps};
use crate::base::support::disk::{Access, Lock};
use crate::base::support::error::{At, Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::remedy::Remedy;
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::support::verdict::Verdict;
use crate::base::tile::{TileFilter, TileGrids};
use crate::compare::drift::DriftRule;
use crate::compare::explain::shown_names;
use crate::compare::facts::EvaluatedStyle;
use crate::compare::known::Allowed;
use crate::gate::baseline::open::roots_path;
use crate::gate::baseline::prefetch::{Reads, prefetch};
use crate::gate::baseline::{Baseline, Project, Revisions};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::store::Source;

/// The arguments of one run of `diff`.
pub(crate) struct Diff<'a> {
    pub project: &'a Project,
    /// The dataset that the user named, if any.
    pub dataset: Option<&'a str>,
    pub detail: ComparisonDetail,
    pub intent: Intent<'a>,
    /// The area that the verdict is for.
    pub area: &'a TileFilter,
    pub pool: &'a Pool,
}

pub(crate) struct DiffResult {
    pub dataset: String,
    pub comparison: Comparison,
    /// Why the hashes cannot be compared. If this is set, the comparison has only counts, and there is no verdict.
    refusal: Option<Error>,
    /// What the commits between the two sides declare. It is set only with `--expect-from-commits`.
    pub trailers: Option<Trailers>,
    /// The number of objects that were read from both sides together.
    pub objects_read: u64,
    /// Where the new side has tiles, if pictures were asked for.
    pub coverage: TileGrids,
    pub warnings: Vec<String>,
}

impl DiffResult {
    pub fn verdict(&self) -> Result<Verdict> {
        match &self.refusal {
            Some(refusal) => Err(refusal.clone()),
            None => Ok(self.comparison.verdict()),
        }
    }
}

/// Two baselines that are open and not compared yet.
pub(super) struct OpenDiff {
    /// The name of the dataset.
    name: String,
    pub baselines: Sides<Baseline>,
    /// Why the two baselines' hashes cannot be compared.
    pub refusal: Option<Error>,
    _lock: Lock,
}

/// A style's file that differs from what the baseline beside it recorded.
struct UnrecordedEdit {
    /// The edited style. It is `None` if the file can no longer be read as a style.
    style: Option<MapStyle>,
    description: String,
}

/// What is known about the map's style on the two sides.
struct DiffStyles {
    records: Records,
    edit: Option<UnrecordedEdit>,
    /// The warning to give if there is a style to check, and one side has no record of it.
    record_warning: Option<String>,
}

impl DiffStyles {
    /// Returns the style to compare with. `given` is the style of the flags or of the dataset. It is used only if the
    /// new side has no record.
    fn evaluated<'a>(&'a self, given: Option<&'a MapStyle>) -> Option<EvaluatedStyle<'a>> {
        let today = match &self.records.0.new {
            None => given,
            Some(_) => self.edit.as_ref().and_then(|edit| edit.style.as_ref()),
        };
        self.records.evaluated(today)
    }

    /// Whether the old side has a record of the style, and the new side has none.
    fn drop_record(&self) -> bool {
        self.records.0.old.is_some() && self.records.0.new.is_none()
    }
}

/// Where one side of the comparison is read from.
struct Location {
    source: Source,
    /// The name of the dataset, if the side was given as a `corpus/<dataset>` folder.
    dataset: Option<String>,
}

/// Finds out whether a side is a `corpus/<dataset>` folder or a git revision. A folder takes priority.
fn locate(project: &Project, side: &str) -> Result<Location> {
    let path = Path::new(side);
    if path.is_dir() {
        let real = path.canonicalize().at(path)?;
        let root = real.parent().filter(|parent| parent.ends_with("corpus")).and_then(Path::parent);
        if let Some((root, name)) = root.zip(real.file_name()) {
            let dataset = Some(name.to_string_lossy().into_owned());
            return Ok(Location { source: Source::Folder(root.to_owned()), dataset });
        }
    }
    match Revisions::new(project).and_then(|revisions| revisions.at(side)) {
        Ok(source) => Ok(Location { source, dataset: None }),
        Err(cause) => {
            let error =
                Error::refused(format!("{side} is neither a corpus/<dataset> folder nor a git revision ({cause})"));
            Err(if path.is_file() { error.hint("to compare two archives, use `tilegate regress`") } else { error })
        }
    }
}

/// Returns the name of a commit's only dataset. It is used when the working tree has no dataset.
fn dataset_in(project: &Project, source: &Source) -> Result<String> {
    let Source::Commit { id, name, .. } = source else { return Err(project.no_baseline()) };
    let mut names = project.git().names_in(id, "corpus")?;
    names.retain(|name| matches!(source.read(&roots_path(name)), Ok(Some(_))));
    match &names[..] {
        [] => Err(project.no_baseline()),
        [only] => Ok(only.clone()),
        several => Err(Error::refused(format!("{name} has several datasets: {}", several.join(", ")))
            .hint("name one with --dataset")),
    }
}

/// Returns the error for two baselines that cannot be compared. It shows the setting that differs, for both sides.
fn refusal(cause: Incomparable, baselines: Sides<&Baseline>) -> Result<Error> {
    let (plural, settings) = match cause {
        Incomparable::Policy => ("policies", baselines.try_map(Baseline::policy)?.map(|policy| json!(policy))),
        Incomparable::Scheme => ("schemes", baselines.map(|side| json!(side.roots.format.scheme()))),
    };
    let message =
        format!("the two baselines were blessed under different {plural}, so their tile hashes cannot be compared");
    Ok(Error::refused(message)
        .hint(format!("old {cause}: {}", settings.old))
        .hint(format!("new {cause}: {}", settings.new))
        .hint("compare the two archives with `tilegate regress`"))
}

impl Diff<'_> {
    /// Compares two sides. Each is a git revision or a `corpus/<dataset>` folder. Without `new`, the new side is the
    /// working tree.
    pub fn run(&self, old: &str, new: Option<&str>) -> Result<DiffResult> {
        self.finish(self.open(old, new)?, old, new)
    }

    /// Opens both baselines, and takes the dataset's read lock.
    pub(super) fn open(&self, old: &str, new: Option<&str>) -> Result<OpenDiff> {
        let locations = Sides {
            old: locate(self.project, old)?,
            new: match new {
                Some(new) => locate(self.project, new)?,
                None => Location { source: self.project.source(), dataset: None },
            },
        };
        let name = self.dataset_name(locations.as_ref())?;
        let dataset = self.project.dataset(&name)?;
        if self.area.is_narrowed() {
            self.intent.require_none_for_area(&dataset)?;
        }
        let lock = dataset.lock(Access::Read, self.pool)?;
        let opened = locations.try_map(|side| Baseline::open(&side.source, side.dataset.as_ref().unwrap_or(&name)))?;
        let baselines = opened.as_ref();
        prefetch(baselines, if self.detail.pictures { Reads::ChangesAndCoverage } else { Reads::Changes });
        let refusal = Incomparable::between(baselines).map(|cause| refusal(cause, baselines)).transpose()?;
        Ok(OpenDiff { name, baselines: opened, refusal, _lock: lock })
    }

    /// Completes the intent from `dataset.toml` and from the commits' trailers, and then compares the baselines.
    pub(super) fn finish(&self, open: OpenDiff, old: &str, new: Option<&str>) -> Result<DiffResult> {
        let stated = self.intent.with_configured_growth_limit(&self.project.dataset(&open.name)?)?;
        if !stated.is_from_commits {
            return Diff { intent: stated, ..*self }.compare(open, old, new, None);
        }
        let commits = Sides { old, new: new.unwrap_or("HEAD") }.try_map(|revision| self.commit(revision))?;
        let declared = trailers::between(self.project, &open.name, &commits.old, &commits.new)?;
        declared.refuse_mistakes()?;
        // If the baseline did not change, there is nothing for the scopes and the allowances to describe.
        let is_rotated = open.baselines.old.roots != open.baselines.new.roots;
        let has_map = open.baselines.as_ref().into_iter().all(|side| side.roots.map.is_some());
        let mut allow = self.intent.allow.to_vec();
        if is_rotated {
            allow.extend(self.allowed_by(&declared, open.baselines.as_ref())?);
        }
        let intent = Intent {
            scopes: if is_rotated { &declared.scopes } else { &[] },
            expects_same_map: declared.same_map && has_map,
            is_from_commits: is_rotated,
            allow: &allow,
            ..stated
        };
        let commits = commits.as_ref().map(String::as_str);
        let mut diffed = Diff { intent, ..*self }.compare(open, old, new, Some(commits))?;
        diffed.warnings.extend(diffed.comparison.idle_trailer_warnings());
        diffed.warnings.extend(declared.examples.clone());
        if declared.same_map && is_rotated && !has_map {
            diffed.warnings.push(trailers::NO_MAP_WARNING.to_owned());
        }
        Ok(DiffResult { trailers: Some(declared), ..diffed })
    }

    /// The id of the commit that a side names.
    fn commit(&self, revision: &str) -> Result<String> {
        self.project.git().resolve(revision).map_err(|cause| {
            Error::refused(format!("--expect-from-commits needs git revisions, and {revision} is not one ({cause})"))
        })
    }

    /// Returns the broken style layers that the trailers accept. An id that this style lacks is skipped, since it may
    /// be meant for another dataset.
    fn allowed_by(&self, declared: &Trailers, baselines: Sides<&Baseline>) -> Result<Vec<Allowed<DriftRule>>> {
        let mut allow = trailers::allowed_among(&[DriftRule::StyleBroken], &declared.allow);
        if allow.iter().any(|allowed| allowed.name.is_some()) {
            let records = Records::read(baselines)?;
            let style = records.evaluated(self.intent.map_style);
            trailers::drop_unknown_style_layers(&mut allow, style.as_ref());
        }
        Ok(allow)
    }

    /// Refuses baselines against which the intent cannot be checked. `new` names the new side.
    fn require_checkable(&self, open: &OpenDiff, new: Option<&str>) -> Result<()> {
        let baselines = open.baselines.as_ref();
        if open.refusal.is_none() {
            if self.intent.sets_conditions() {
                baselines.old.require_reliable_hash(&open.name)?;
            }
            self.intent.require_records(baselines.old, &open.name)?;
        }
        if self.intent.expects_something() {
            contract::between(baselines)?.refuse_hiding_under_expect(&new.unwrap_or("the working tree"))?;
        }
        Ok(())
    }

    /// Compares the baselines. `commits` has the ids of the two sides, if the intent comes from trailers.
    fn compare(
        &self,
        open: OpenDiff,
        old: &str,
        new: Option<&str>,
        commits: Option<Sides<&str>>,
    ) -> Result<DiffResult> {
        self.require_checkable(&open, new)?;
        let OpenDiff { name, baselines, refusal, _lock } = open;
        let baselines = baselines.as_ref();
        let styles = self.read_styles(baselines, new.is_none())?;
        let style = styles.evaluated(self.intent.map_style);
        let context = ComparisonContext {
            dataset: &self.project.dataset(&name)?,
            intent: self.intent,
            style: style.as_ref(),
            pool: self.pool,
        };
        let mut comparison = Comparison::between(baselines, self.detail, context)?;
        if let Some(commits) = commits {
            steps::accept_if_each_is_declared(&mut comparison, baselines, commits, context.dataset, context)?;
        }
        comparison.unrecorded_edit = styles.edit.as_ref().map(|edit| edit.description.clone());
        if self.area.is_narrowed() && refusal.is_none() {
            comparison.narrow_to(self.area, baselines, self.detail.limit)?;
        }
        let formats = baselines.map(|side| side.roots.format);
        let mut warnings = Vec::from_iter(formats.new.upgrade_warning(&name));
        warnings.extend(comparison.unrecorded_edit.clone());
        warnings.extend(comparison.warnings.clone());
        if comparison.content_differs() || styles.drop_record() {
            warnings.extend(styles.record_warning.clone());
        }
        if comparison.impact() != Impact::None {
            if formats.old.number() != formats.new.number() {
                warnings.extend(formats.old.comparison_warning(old));
            }
            if let Some(style) = &style {
                warnings.extend(style_warnings(style.today, &baselines.new.policy()?));
            }
        }
        Ok(DiffResult {
            coverage: comparison.coverage(baselines.new, self.detail)?,
            comparison,
            refusal,
            trailers: None,
            objects_read: baselines.old.store.objects_read() + baselines.new.store.objects_read(),
            warnings,
            dataset: name,
        })
    }

    /// Reads the records of the style. It refuses `--expect-same-map` if they are not enough to check that.
    fn read_styles(&self, baselines: Sides<&Baseline>, is_working_tree: bool) -> Result<DiffStyles> {
        let records = Records::read(baselines)?;
        let edit = self.unrecorded_edit(baselines.new, &records, is_working_tree)?;
        let record_warning = self.record_warning(&records);
        if let Some(warning) = edit.as_ref().map(|edit| &edit.description).or(record_warning.as_ref())
            && self.intent.expects_same_map
        {
            let refusal = Error::refused(warning.clone());
            return Err(refusal.advise("update the baseline with the map's style:", Remedy::Rotate(None)));
        }
        Ok(DiffStyles { records, edit, record_warning })
    }

    /// Returns a warning if there is a style to check, and one side has no record of it.
    fn record_warning(&self, records: &Records) -> Option<String> {
        match records.0.as_ref().map(Option::is_some) {
            Sides { old: true, new: true } => None,
            Sides { old: true, new: false } => Some(
                "not checked: what each style layer draws, since the new side no longer records the map style".into(),
            ),
            Sides { old: false, new } => (new || self.intent.map_style.is_some()).then(|| NO_RECORD_WARNING.to_owned()),
        }
    }

    /// Finds out whether the style's file on the new side differs from the style that this side recorded. Without an
    /// archive, only a recorded style can be evaluated, so such an edit cannot be checked.
    fn unrecorded_edit(
        &self,
        new: &Baseline,
        records: &Records,
        is_working_tree: bool,
    ) -> Result<Option<UnrecordedEdit>> {
        let (Some(today), Some(recorded)) = (self.intent.map_style, &records.0.new) else { return Ok(None) };
        let style = if is_working_tree {
            Some(today.clone())
        } else {
            // The new side is a commit or another folder, so the style is read from the same path there.
            let path = self.project.path_from_root(&today.path);
            let is_in_project = Path::new(&path).is_relative() && !path.starts_with("..");
            let text = if is_in_project { new.store.source.read(path.trim_start_matches("./"))? } else { None };
            let Some(text) = text else { return Ok(None) };
            MapStyle::parse(&today.path, &lossy(&text), Some(&today.source)).ok()
        };
        if style.as_ref().is_some_and(|style| style.to_record() == recorded.style.to_record()) {
            return Ok(None);
        }
        let ids = style.as_ref().map(|style| style.layers_edited_since(&recorded.style)).unwrap_or_default();
        let place = if ids.is_empty() { String::new() } else { format!(", in style layer {}", shown_names(ids)) };
        let description = format!(
            "not checked: {} was edited since the last baseline update{place}; run `check`, which has the tiles",
            today.path.display()
        );
        Ok(Some(UnrecordedEdit { style, description }))
    }

    /// Chooses the dataset. The first of these that exists is taken:
    ///
    /// 1. The dataset that `--dataset` names.
    /// 2. The dataset whose folder is the new side.
    /// 3. The dataset whose folder is the old side, if the project has one of that name.
    /// 4. The project's only dataset.
    /// 5. The old side's only dataset.
    fn dataset_name(&self, locations: Sides<&Location>) -> Result<String> {
        if let Some(name) = self.dataset {
            return Ok(self.project.dataset(name)?.name);
        }
        if let Some(name) = &locations.new.dataset {
            return Ok(name.clone());
        }
        if let Some(name) = &locations.old.dataset
            && self.project.dataset(name)?.corpus().exists()
        {
            return Ok(name.clone());
        }
        if let Some(only) = self.project.select(None, None).if_any()? {
            return Ok(only.name);
        }
        match &locations.old.dataset {
            Some(name) => Ok(name.clone()),
            None => dataset_in(self.project, &locations.old.source),
        }
    }
}
