//! The public Rust interface, for programs that gate their tiles from their own tests. `lib.rs` exports it.
//!
//! There is one function for each of seven commands: [`bless`], [`check`], [`ci()`], [`diff`], [`digest`], [`drift()`]
//! and [`verify()`]. Each takes [`Options`], whose settings are the command's flags. It finds the project and the
//! dataset, runs the same operation of `gate` or `examine` as the command does, and copies the result into a public
//! type such as [`Checked`] or [`Drifted`].
//!
//! The results are types of this module, so the types inside the crate can change without breaking a caller. They are
//! all `#[non_exhaustive]`, so they can gain fields. A result that has a verdict also keeps the text of the command's
//! report, and displays as that text, which suits the message of an assertion.
//!
//! A mismatch or a finding is a verdict, and is returned as `Ok`. An [`Error`] means that there is no verdict, or that
//! [`bless`] refused to write. These functions print nothing, and do not use the cache of tile hashes.

/// Implements `Display` for a result by writing the text in one of its fields.
macro_rules! display_as {
    ($result:ty, $($field:ident).+) => {
        impl std::fmt::Display for $result {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.$($field).+)
            }
        }
    };
}

mod ci;
mod drift;
mod options;
mod results;
mod verify;

use std::path::Path;

pub use ci::{DatasetDecision, Decision, ci};
pub use drift::{DriftFinding, Drifted, drift};
pub use options::Options;
pub use results::{Blessed, Change, ChangeKind, Checked, Difference, Digest, Example, Impact, Statement, Verdict};
pub use verify::{Finding, Verified, verify};

use crate::base::support::error::Error;
use crate::base::tile::TileFilter;
use crate::gate::{self, Bless, BlessOutcome, BlessPurpose, Check, Diff};
use crate::snapshot::canon::Policy;
use crate::snapshot::map_style::MapStyle;
use crate::ui::report;

/// Records an archive as the dataset's baseline, as `tilegate bless` does.
///
/// # Errors
/// [`Refused`](crate::ErrorKind::Refused) if there is a baseline already and [`Options::rotate`] is not set, or if the
/// change is not the one that [`Options::expect`] describes.
pub fn bless(archive: impl AsRef<Path>, options: &Options) -> Result<Blessed, Error> {
    let archive = archive.as_ref();
    let name = options.dataset.as_deref();
    let dataset = &options.project()?.choose_or_name(name, archive)?;
    // A rotation may also change the contract (the build's inputs and settings) only if the caller names the dataset.
    let purpose = match (options.rotate, name) {
        (false, _) => BlessPurpose::Start,
        (true, None) => BlessPurpose::Rotate,
        (true, Some(_)) => BlessPurpose::RotateWithContract,
    };
    let pool = options.pool();
    let map_style = if options.drops_map_style { None } else { options.read_map_style(dataset)? };
    let intent = options.intent(map_style.as_ref());
    let bless = Bless {
        declared: &options.declared,
        detail: options.detail(),
        intent,
        drops_map_style: options.drops_map_style,
        ..Bless::new(dataset, purpose, &pool)
    };
    let blessed = bless.run(archive)?;
    if blessed.outcome == BlessOutcome::NeedsRotation {
        return Err(Error::refused(format!(
            "baseline {} already exists; to replace it, set `Options::rotate`",
            dataset.name
        )));
    }
    let replaced = blessed.replaced.first().map(|replaced| &replaced.comparison);
    if let Err(refusal) = blessed.verdict() {
        return Err(Error::refused(format!("{refusal}: {}", replaced.map(results::obstacles).unwrap_or_default())));
    }
    Ok(Blessed {
        root: blessed.roots.root.to_string(),
        tiles: blessed.roots.trees.tiles(),
        changed: blessed.written.roots_changed,
        explanation: replaced.map(Statement::all_of).unwrap_or_default(),
        warnings: blessed.warnings,
    })
}

/// Checks every tile of an archive against the dataset's baseline, as `tilegate check --no-cache` does.
///
/// # Errors
/// Fails if the baseline is missing or damaged, if the archive is invalid, or if their contracts (the build's inputs
/// and settings) differ.
pub fn check(archive: impl AsRef<Path>, options: &Options) -> Result<Checked, Error> {
    let archive = archive.as_ref();
    let dataset = &options.project()?.select(options.dataset.as_deref(), Some(archive)).required()?;
    let pool = options.pool();
    let map_style = options.read_map_style(dataset)?;
    let intent = options.intent(map_style.as_ref()).with_configured_growth_limit(dataset)?;
    let check = Check { declared: &options.declared, detail: options.detail(), intent, ..Check::new(dataset, &pool) };
    let checked = check.run(|| Ok((archive.to_owned(), None)))?;
    let report = options.text_of(report::gate::check(&dataset.name, &checked, &options.suggest(dataset)));
    Ok(Checked {
        verdict: checked.verdict(),
        difference: Difference::new(&checked.comparison, report),
        stale: checked.stale.into_iter().map(|stale| stale.path).collect(),
        warnings: checked.warnings,
    })
}

/// Compares two baselines, as `tilegate diff` does.
///
/// Each side is a git revision or the path of a `corpus/<dataset>` folder. If `new` is `None`, the new side is the
/// working tree.
///
/// # Errors
/// Fails if a side is missing or damaged, or if the two sides were blessed with different policies or hash schemes.
pub fn diff(old: &str, new: Option<&str>, options: &Options) -> Result<Difference, Error> {
    let project = &options.project()?;
    let dataset = options.dataset.as_deref();
    let map_style = match project.select(dataset, None).if_clear()? {
        Some(dataset) => options.read_map_style(&dataset)?,
        None => MapStyle::read_optional(options.map_style.as_deref(), options.map_source.as_deref())?,
    };
    let intent = options.intent(map_style.as_ref());
    let pool = &options.pool();
    let diffed =
        Diff { project, dataset, detail: options.detail(), intent, area: TileFilter::ALL, pool }.run(old, new)?;
    // Two baselines that cannot be compared are an error here. The verdict itself is copied into the `Difference`.
    diffed.verdict()?;
    let report = report::gate::diff(old, new, &diffed, &options.suggest(&project.dataset(&diffed.dataset)?));
    Ok(Difference::new(&diffed.comparison, options.text_of(report)))
}

/// Hashes an archive's content, as `tilegate digest` does. It uses the dataset's policy if there is one.
///
/// # Errors
/// Fails if the archive or the policy is invalid.
pub fn digest(archive: impl AsRef<Path>, options: &Options) -> Result<Digest, Error> {
    let archive = archive.as_ref();
    let project = options.project()?;
    let selection = project.select(options.dataset.as_deref(), Some(archive));
    let policy = match selection.optional_file("policy.toml")? {
        Some(path) => Policy::read(&path)?,
        None => Policy::default(),
    };
    let archive = project.open_with_faults(archive, || selection.if_clear(), &options.pool())?.whole()?;
    let digested = gate::digest(&archive, &policy, &options.pool())?;
    Ok(Digest { root: digested.trees.hash().to_string(), tiles: digested.trees.tiles() })
}
