//! Chooses an archive: by its path, by dataset, variant and commit, or as `dataset.toml` says.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{TileArgs, typed};
use crate::base::support::disk::names_in;
use crate::base::support::error::{Error, Result};
use crate::base::support::remedy::Remedy;
use crate::base::support::sides::Sides;
use crate::base::support::text::quoted;
use crate::base::tile::Address;
use crate::gate::baseline::{Dataset, DatasetConfig};
use crate::read::archive::{Archive, is_url};
use crate::ui::cli::session::Session;

/// The heading of these flags in the help.
const NAMING: &str = "Other ways to name an archive";
/// The maximum number of file names that the error about a missing archive lists.
const MAX_CANDIDATES: usize = 20;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct ArchiveArgs {
    /// A PMTiles file or URL, an MBTiles file, a z/x/y folder, or a tile server's URL [default: from dataset.toml]
    archive: Option<PathBuf>,
    /// The archive, given as a flag instead of an argument
    #[arg(long, value_name = "PATH", conflicts_with = "variant", hide_short_help = true, help_heading = NAMING)]
    file: Option<PathBuf>,
    /// Read DATASET-VARIANT-COMMIT.pmtiles in the archive folder
    #[arg(long, value_name = "NAME", hide_short_help = true, help_heading = NAMING)]
    variant: Option<String>,
    /// The COMMIT in the file name that --variant reads [default: the short hash of HEAD]
    #[arg(long, value_name = "HASH", requires = "variant", hide_short_help = true, help_heading = NAMING)]
    commit: Option<String>,
    /// The archive folder [default: data/tilegen beside corpus/]
    #[arg(long, value_name = "DIR", hide_short_help = true, help_heading = NAMING)]
    archive_dir: Option<PathBuf>,
}

impl ArchiveArgs {
    /// Returns the archive path that the user gave, for any command.
    pub fn path_in(matches: &clap::ArgMatches) -> Option<PathBuf> {
        typed(matches, "file").chain(typed(matches, "archive")).next().cloned()
    }

    /// Moves the first positional argument to `place` if it is really the tile. clap reads it as the archive, but the
    /// user leaves the archive out when a flag or `dataset.toml` names it.
    pub fn pass_on_tile(&mut self, place: &mut TileArgs) -> Result<()> {
        let (Some(word), None) = (&self.archive, place.tile) else { return Ok(()) };
        let is_named_by_flag = self.file.is_some() || self.variant.is_some();
        let tile = word.to_string_lossy().parse::<Address>();
        if is_named_by_flag || (!word.exists() && tile.is_ok()) {
            self.archive = None;
            place.tile = Some(tile.map_err(Error::refused)?);
        }
        Ok(())
    }

    /// Returns the archive that the arguments name, if they name one.
    pub fn optional(&self, session: &Session) -> Result<Option<PathBuf>> {
        match (&self.archive, &self.file, &self.variant) {
            (Some(path), None, None) | (None, Some(path), None) => Ok(Some(path.clone())),
            (None, None, Some(variant)) => self.of_variant(session, variant, self.commit.as_deref()).map(Some),
            (None, None, None) => Ok(None),
            _ => Err(Error::refused("the archive is given twice: use one of a path, --file and --variant")),
        }
    }

    /// Returns the archive that the arguments name, or the one in `dataset.toml` if they name none.
    pub fn path(&self, session: &Session) -> Result<PathBuf> {
        if let Some(path) = self.optional(session)? {
            return Ok(path);
        }
        let refusal = Error::refused("no archive is given");
        let Some(dataset) = session.selection().if_any()? else {
            return Err(refusal.advise("give its path, or first set up a dataset with", Remedy::Init));
        };
        if let Some(path) = dataset.config()?.archive {
            return Ok(path);
        }
        if let Some(hint) = dataset.unknown_name_hint() {
            return Err(refusal.hint(hint));
        }
        Err(refusal
            .hint("give its path, or --dataset NAME --variant NAME")
            .hint(format!("or put `archive = \"PATH\"` in {}", dataset.file(Dataset::CONFIG).display())))
    }

    /// Finds `DATASET-VARIANT-COMMIT.pmtiles` in the archive folder. If it is missing, the error lists similar names.
    fn of_variant(&self, session: &Session, variant: &str, commit: Option<&str>) -> Result<PathBuf> {
        let Some(dataset) = session.selection().if_any()? else {
            return Err(Error::refused("an archive named by its variant needs --dataset"));
        };
        let dataset = dataset.name;
        let commit = match commit {
            Some(commit) => commit.to_owned(),
            None => head(session)?,
        };
        let folder = self.archive_dir.clone().unwrap_or_else(|| session.project.path("data/tilegen"));
        let name = format!("{dataset}-{variant}-{commit}.pmtiles");
        if name.contains(std::path::is_separator) {
            return Err(Error::refused(format!(
                "{} is not a file name: a variant or a commit cannot contain `/`",
                quoted(name)
            )));
        }
        let path = folder.join(name);
        if path.exists() {
            return Ok(path);
        }
        let mut archives = names_in(&folder)?;
        archives.retain(|name| name.ends_with(".pmtiles"));
        // The archives of this dataset and variant come first, and then the dataset's other archives.
        archives.sort_by_key(|name| (!name.starts_with(&format!("{dataset}-{variant}-")), !name.starts_with(&dataset)));
        let hint = if archives.is_empty() {
            format!("{} contains no archives", folder.display())
        } else {
            format!("candidates: {}", archives.iter().take(MAX_CANDIDATES).join(", "))
        };
        Err(Error::refused(format!("{}: no such archive", path.display())).hint(hint))
    }
}

/// Returns the short hash of HEAD. It warns if tracked files outside the baseline have uncommitted changes.
fn head(session: &Session) -> Result<String> {
    let git = session.project.git();
    let head = git.short_head().map_err(|cause| {
        Error::refused(format!("there is no HEAD to name the archive after ({cause})")).hint("give --commit")
    })?;
    let prefix = git.prefix()?;
    let is_source =
        |path: &String| !["corpus/", "store/"].iter().any(|folder| path.starts_with(&format!("{prefix}{folder}")));
    if let Some(path) = git.modified()?.into_iter().find(is_source) {
        session.warn(format!(
            "tracked files are modified, such as {path}, so the archive of HEAD ({head}) may not include those changes"
        ));
    }
    Ok(head)
}

/// The flags that name the old archive, which has no default.
#[derive(clap::Args)]
pub(in crate::ui::cli) struct AgainstArgs {
    /// The old archive; the word `published` means the published archive in dataset.toml
    #[arg(long, value_name = "OLD", conflicts_with = "against_commit")]
    against: Option<PathBuf>,
    /// The old archive, named by the COMMIT in DATASET-VARIANT-COMMIT.pmtiles
    #[arg(long, value_name = "HASH", hide_short_help = true, help_heading = NAMING)]
    against_commit: Option<String>,
    /// The VARIANT in the old archive's name [default: the value of --variant]
    #[arg(long, value_name = "NAME", requires = "against_commit", hide_short_help = true, help_heading = NAMING)]
    against_variant: Option<String>,
}

impl AgainstArgs {
    /// Opens the old and the new archive, for the commands that require both.
    pub fn open_both(&self, session: &Session, new: &ArchiveArgs) -> Result<Sides<Archive>> {
        let Some(old) = self.optional(session, new)? else {
            return Err(Error::refused("no old archive is given").hint("give --against PATH, or --against-commit HASH"));
        };
        let new = new.path(session)?;
        // The dataset is needed only for a URL, because its settings say which area to fetch from a tile server.
        let dataset = if is_url(&old) || is_url(&new) { session.optional_dataset()? } else { None };
        let crawl = session.project.crawl_for(dataset.as_ref())?;
        Archive::crawl_both(Sides { old: &old, new: &new }, &crawl, &session.pool)
            .map_err(|error| session.project.explain_missing(error, &[&old, &new]))
    }

    /// Returns the old archive that the arguments name, if they name one. `new` supplies the archive folder and the
    /// default variant.
    pub fn optional(&self, session: &Session, new: &ArchiveArgs) -> Result<Option<PathBuf>> {
        if let Some(commit) = &self.against_commit {
            let Some(variant) = self.against_variant.as_ref().or(new.variant.as_ref()) else {
                return Err(Error::refused("--against-commit needs --variant or --against-variant"));
            };
            return new.of_variant(session, variant, Some(commit)).map(Some);
        }
        match &self.against {
            Some(word) if word.as_os_str() == DatasetConfig::PUBLISHED => published(session, word).map(Some),
            other => Ok(other.clone()),
        }
    }
}

/// Returns the `published` archive of `dataset.toml`. If there is none, it returns a file or folder with that name.
fn published(session: &Session, word: &Path) -> Result<PathBuf> {
    // A dataset whose settings cannot be read might have a published archive, so it counts too.
    let has_published = |dataset: &Dataset| !dataset.config().is_ok_and(|config| config.published.is_none());
    let dataset = session.selection().if_it_matters("published copy", has_published)?;
    if let Some(dataset) = &dataset
        && let Some(path) = dataset.config()?.published
    {
        return Ok(path);
    }
    if word.exists() {
        return Ok(word.to_owned());
    }
    let config = match dataset {
        Some(dataset) => dataset.file(Dataset::CONFIG),
        None => Dataset::CONFIG.into(),
    };
    Err(Error::refused("--against published: dataset.toml has no published archive")
        .hint(format!("put `published = \"PATH or URL\"` in {}", config.display())))
}
