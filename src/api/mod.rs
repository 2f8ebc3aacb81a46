//! The public API. Its types are its own, so that the insides can change under it.

mod options;
mod results;
mod verify;

use std::path::Path;

pub use options::Options;
pub use results::{Blessed, Change, ChangeKind, Checked, Difference, Digest, Verdict};
pub use verify::{Finding, Verified, verify};

use crate::archive::Archive;
use crate::canon::Policy;
use crate::gate::{Bless, Check, Outcome};
use crate::report::{self, Suggest};
use crate::scan::Scan;
use crate::support::error::Error;

/// Makes an archive the dataset's baseline, as `tilegate bless` does.
///
/// # Errors
/// [`Refused`](crate::ErrorKind::Refused) if there is a baseline already and [`Options::rotate`] is not set.
pub fn bless(archive: impl AsRef<Path>, options: &Options) -> Result<Blessed, Error> {
    let archive = archive.as_ref();
    let name = options.dataset.as_deref();
    let dataset = &options.project()?.choose_or_name(name, archive)?;
    let Options { declared, rotate, .. } = options;
    let detail = options.detail();
    let pool = &options.pool();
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
        pool,
    };
    let blessed = bless.run()?;
    if blessed.outcome == Outcome::Refused {
        return Err(Error::refused(format!("baseline {} exists, and is replaced only by a rotation", dataset.name)));
    }
    let root = blessed.roots.root.to_string();
    let tiles = blessed.roots.trees.tiles();
    Ok(Blessed { root, tiles, changed: blessed.written.roots_changed, warnings: blessed.warnings })
}

/// Checks every tile of an archive against the dataset's baseline, as `tilegate check --no-cache` does.
///
/// # Errors
/// If the baseline is missing or damaged, the archive is invalid, or their contracts differ.
pub fn check(archive: impl AsRef<Path>, options: &Options) -> Result<Checked, Error> {
    let dataset = &options.project()?.choose_existing(options.dataset.as_deref())?;
    let declared = &options.declared;
    let check = Check { dataset, declared, cache: None, detail: options.detail(), pool: &options.pool() };
    let checked = check.run(|| Ok((archive.as_ref().to_owned(), None)))?;
    let report =
        report::gate::check(&dataset.name, &checked, &Suggest::new(options.root.as_deref(), dataset, true, declared));
    let verdict = checked.verdict();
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
    let diffed = crate::gate::diff(
        &options.project()?,
        options.dataset.as_deref(),
        old,
        new,
        options.detail(),
        &options.pool(),
    )?;
    Ok(Difference::new(&diffed.comparison, &report::gate::diff(old, new, &diffed)))
}

/// Hashes an archive's content under the dataset's policy, if there is one, as `tilegate digest` does.
///
/// # Errors
/// If the archive or the policy is invalid.
pub fn digest(archive: impl AsRef<Path>, options: &Options) -> Result<Digest, Error> {
    let file = options.project()?.optional_file(options.dataset.as_deref(), "policy.toml")?;
    let policy = file.as_deref().map(Policy::read).transpose()?.unwrap_or_default();
    let digest = crate::scan::Digest::only(Scan::new(&Archive::open(archive.as_ref())?, &policy, &options.pool()))?;
    Ok(Digest { root: digest.root.to_string(), tiles: digest.trees.tiles() })
}
