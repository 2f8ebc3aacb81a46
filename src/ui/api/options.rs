//! The options that the public functions take.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::compare::drift::DriftRule;
use crate::compare::known::Allowed;
use crate::gate::baseline::{Dataset, Declared, Project};
use crate::gate::{ComparisonDetail, Intent};
use crate::snapshot::map_style::MapStyle;
use crate::ui::report::{Limits, Report, Suggest};

/// The settings of a call. Each is the command-line flag of the same name, with the same default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) root: Option<PathBuf>,
    pub(super) dataset: Option<String>,
    pub(super) declared: Declared,
    pub(super) rotate: bool,
    scopes: Vec<String>,
    expects_same_map: bool,
    pub(super) allow: Vec<Allowed<DriftRule>>,
    pub(super) drops_map_style: bool,
    pub(super) map_style: Option<PathBuf>,
    pub(super) map_source: Option<String>,
    pub(super) branch: BranchOptions,
    limit: Option<usize>,
    threads: Option<NonZeroUsize>,
}

/// The settings that only [`ci`](crate::ci) reads.
#[derive(Clone, Debug, Default)]
pub(super) struct BranchOptions {
    pub base: Option<String>,
    pub gates: Option<String>,
    pub requires_expect: bool,
    pub accepts_no_verdict: bool,
    pub patch: Option<PathBuf>,
    pub commits: bool,
}

impl Options {
    /// Returns the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the folder that contains `corpus/` and `store/`.
    pub fn root(self, folder: impl Into<PathBuf>) -> Self {
        Self { root: Some(folder.into()), ..self }
    }

    /// Chooses the dataset by its name.
    pub fn dataset(self, name: impl Into<String>) -> Self {
        Self { dataset: Some(name.into()), ..self }
    }

    /// Adds a file that the build read. Its size and hash are recorded in the baseline and compared.
    pub fn input(mut self, file: impl Into<PathBuf>) -> Self {
        self.declared.inputs.push(file.into());
        self
    }

    /// Adds a setting of the build. It is recorded in the baseline and compared.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.declared.settings.push((key.into(), value.into()));
        self
    }

    /// Lets [`bless`](crate::bless) replace a baseline.
    pub fn rotate(self, rotate: bool) -> Self {
        Self { rotate, ..self }
    }

    /// Allows changes in a scope such as `streets.surface@12-14`. The call fails if nothing changed in that scope.
    pub fn expect(mut self, scope: impl Into<String>) -> Self {
        self.scopes.push(scope.into());
        self
    }

    /// Allows any change if every layer of the map's style draws the same as before, as `--expect-same-map` does.
    pub fn expect_same_map(self) -> Self {
        Self { expects_same_map: true, ..self }
    }

    /// Lets a style layer stop drawing, as `--allow style-broken` does.
    pub fn allow_style_broken(mut self) -> Self {
        self.allow.push(Allowed::everywhere(DriftRule::StyleBroken));
        self
    }

    /// Accepts that one style layer is broken, as `--allow style-broken:ID` does.
    pub fn allow_broken_style_layer(mut self, id: impl Into<String>) -> Self {
        self.allow.push(Allowed { rule: DriftRule::StyleBroken, name: Some(id.into()) });
        self
    }

    /// Makes [`bless`](crate::bless) record no map style, and remove the one that the baseline has.
    pub fn no_map_style(self) -> Self {
        Self { drops_map_style: true, ..self }
    }

    /// Sets the map's MapLibre style.
    pub fn map_style(self, file: impl Into<PathBuf>) -> Self {
        Self { map_style: Some(file.into()), ..self }
    }

    /// Sets the id of the style's source that the archive provides.
    pub fn map_source(self, id: impl Into<String>) -> Self {
        Self { map_source: Some(id.into()), ..self }
    }

    /// Sets the branch to merge into. [`ci`](crate::ci) compares the build with the merge base of this revision.
    pub fn base(mut self, revision: impl Into<String>) -> Self {
        self.branch.base = Some(revision.into());
        self
    }

    /// Sets the gates that [`ci`](crate::ci) runs, such as `verify,drift`.
    pub fn gates(mut self, names: impl Into<String>) -> Self {
        self.branch.gates = Some(names.into());
        self
    }

    /// Makes [`ci`](crate::ci) fail a branch that changes tiles and has no `Tilegate-Expect` trailer.
    pub fn require_expect(mut self) -> Self {
        self.branch.requires_expect = true;
        self
    }

    /// Makes [`ci`](crate::ci) accept a change that it cannot check, such as a new policy.
    pub fn accept_no_verdict(mut self) -> Self {
        self.branch.accepts_no_verdict = true;
        self
    }

    /// Makes [`ci`](crate::ci) write a patch that updates each baseline that does not match the build.
    pub fn patch(mut self, file: impl Into<PathBuf>) -> Self {
        self.branch.patch = Some(file.into());
        self
    }

    /// Makes [`ci`](crate::ci) update and commit the baseline on the main branch, if all merged changes pass.
    pub fn commit(mut self) -> Self {
        self.branch.commits = true;
        self
    }

    /// Lists at most this many changes. A limit of 0 lists all of them.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Sets the number of threads.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    pub(super) fn project(&self) -> Result<Project> {
        Project::locate(self.root.as_deref())
    }

    pub(super) fn detail(&self) -> ComparisonDetail {
        ComparisonDetail { limit: self.limits().lists, pictures: false }
    }

    pub(super) fn limits(&self) -> Limits {
        Limits::new(self.limit)
    }

    pub(super) fn read_map_style(&self, dataset: &Dataset) -> Result<Option<MapStyle>> {
        dataset.map_style(self.map_style.as_deref(), self.map_source.as_deref())
    }

    pub(super) fn intent<'a>(&'a self, map_style: Option<&'a MapStyle>) -> Intent<'a> {
        Intent {
            scopes: &self.scopes,
            map_style,
            expects_same_map: self.expects_same_map,
            allow: &self.allow,
            ..Intent::default()
        }
    }

    pub(super) fn suggest(&self, dataset: &Dataset) -> Suggest {
        Suggest::new(self.root.as_deref(), dataset, true, &self.declared)
    }

    /// Returns the text that the command would print, without colour.
    pub(super) fn text_of(&self, report: Report) -> String {
        report.limited(self.limits()).to_plain_text()
    }

    pub(super) fn pool(&self) -> Pool {
        Pool::new(self.threads)
    }
}
