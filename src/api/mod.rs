//! The public API. Its types are its own, so that the insides can change under it.

mod options;
mod results;

use std::path::Path;

pub use options::Options;
pub use results::{Blessed, Change, ChangeKind, Checked, Difference, Digest, Verdict};

use crate::archive::Archive;
use crate::baseline::{self, Bless, Check, Outcome, history};
use crate::canon::Policy;
use crate::report::{self, Exit, Suggest};
use crate::scan::Scan;
use crate::support::error::Error;

/// Makes an archive the dataset's baseline, as `tilegate bless` does.
///
/// # Errors
/// [`Refused`](crate::ErrorKind::Refused) if there is a baseline already and [`Options::rotate`] is not set.
pub fn bless(archive: impl AsRef<Path>, options: &Options) -> Result<Blessed, Error> {
    let (archive, name) = (archive.as_ref(), options.dataset.as_deref());
    let dataset = &options.project()?.choose_or_name(name, archive)?;
    let Options { declared, rotate, .. } = options;
    let (detail, work) = (options.detail(), &options.work());
    let bless = Bless {
        dataset,
        dataset_named: name.is_some(),
        archive,
        declared,
        rotate: *rotate,
        trial: false,
        mode: None,
        bucket_zoom_named: false,
        detail,
        work,
    };
    let blessed = bless.run()?;
    if blessed.outcome == Outcome::Refused {
        return Err(Error::refused(format!("baseline {} exists, and is replaced only by a rotation", dataset.name)));
    }
    let (root, tiles) = (blessed.roots.root.to_string(), blessed.roots.trees.tiles());
    Ok(Blessed { root, tiles, changed: blessed.written.roots_changed, warnings: blessed.warnings })
}

/// Checks every tile of an archive against the dataset's baseline, as `tilegate check --no-cache` does.
///
/// # Errors
/// If the baseline is missing or damaged, the archive is invalid, or their contracts differ.
pub fn check(archive: impl AsRef<Path>, options: &Options) -> Result<Checked, Error> {
    let (dataset, declared) = (&options.project()?.choose_existing(options.dataset.as_deref())?, &options.declared);
    let check = Check { dataset, declared, cache: None, detail: options.detail(), work: &options.work() };
    let checked = check.run(|| Ok((archive.as_ref().to_owned(), None)))?;
    let report = report::baseline::check(
        &dataset.name,
        &checked,
        &Suggest::new(options.root.as_deref(), dataset, true, declared),
    );
    let verdict = match report.exit {
        Exit::Pass => Verdict::Pass,
        Exit::Verdict => Verdict::Mismatch,
        _ => Verdict::Stale,
    };
    let stale = checked.stale.into_iter().map(|stale| stale.path).collect();
    Ok(Checked {
        verdict,
        difference: Difference::new(&checked.comparison, &report),
        stale,
        warnings: checked.warnings,
    })
}

/// Compares two baselines, as `tilegate diff` does.
///
/// Each side is a git revision or the path of a `corpus/<dataset>` folder. No `new` means the working tree.
///
/// # Errors
/// If a side is missing or damaged, or the two were blessed under different policies.
pub fn diff(old: &str, new: Option<&str>, options: &Options) -> Result<Difference, Error> {
    let diffed =
        history::diff(&options.project()?, options.dataset.as_deref(), old, new, options.detail(), &options.work())?;
    Ok(Difference::new(&diffed.comparison, &report::baseline::diff(old, new, &diffed)))
}

/// Hashes an archive's content under the dataset's policy, if there is one, as `tilegate digest` does.
///
/// # Errors
/// If the archive or the policy is invalid.
pub fn digest(archive: impl AsRef<Path>, options: &Options) -> Result<Digest, Error> {
    let file = options.project()?.optional_file(options.dataset.as_deref(), "policy.toml")?;
    let policy = file.as_deref().map(Policy::read).transpose()?.unwrap_or_default();
    let digest = baseline::Digest::only(Scan::new(&Archive::open(archive.as_ref())?, &policy, &options.work()))?;
    Ok(Digest { root: digest.root.to_string(), tiles: digest.trees.tiles() })
}
