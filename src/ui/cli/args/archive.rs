//! Chooses an archive: by its path, by dataset, variant and commit, or as `dataset.toml` says.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{TileArgs, typed};
use crate::base::support::disk::names_in;
use crate::base::support::error::{Error, Result};
use crate::base::support::sides::Sides;
use crate::base::support::text::quoted;
use crate::base::tile::Address;
use crate::gate::baseline::{Dataset, DatasetConfig};
use crate::read::archive::{Archive, is_url};
use crate::ui::cli::session::Session;

const NAMING: &str = "Other ways to name an archive";
const MAX_CANDIDATES: usize = 20;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct ArchiveArgs {
    /// A PMTiles file or URL, an MBTiles file, a z/x/y folder, or a tile server's URL [default: dataset.toml's]
    archive: Option<PathBuf>,
    /// The archive, as a flag
    #[arg(long, value_name = "PATH", conflicts_with = "variant", hide_short_help = true, help_heading = NAMING)]
    file: Option<PathBuf>,
    /// Read DATASET-VARIANT-COMMIT.pmtiles in the archive folder
    #[arg(long, value_name = "NAME", hide_short_help = true, help_heading = NAMING)]
    variant: Option<String>,
    /// The commit in that name [default: git's short HEAD]
    #[arg(long, value_name = "HASH", requires = "variant", hide_short_help = true, help_heading = NAMING)]
    commit: Option<String>,
    /// The archive folder [default: data/tilegen beside corpus/]
    #[arg(long, value_name = "DIR", hide_short_help = true, help_heading = NAMING)]
    archive_dir: Option<PathBuf>,
}

impl ArchiveArgs {
    /// The path that whichever command was typed was given as its archive.
    pub fn path_in(matches: &clap::ArgMatches) -> Option<PathBuf> {
        typed(matches, "file").chain(typed(matches, "archive")).next().cloned()
    }

    /// When a flag or `dataset.toml` names the archive, the first positional argument is the tile. This moves it there.
    pub fn pass_on_tile(&mut self, place: &mut TileArgs) -> Result<()> {
        let named_by_flag = self.file.is_some() || self.variant.is_some();
        let parse = |word: &Path| word.to_string_lossy().parse::<Address>();
        let is_tile = |word: &mut PathBuf| named_by_flag || (!word.exists() && parse(word).is_ok());
        if let Some(word) = self.archive.take_if(|word| place.tile.is_none() && is_tile(word)) {
            place.tile = Some(parse(&word).map_err(Error::refused)?);
        }
        Ok(())
    }

    /// The archive that the arguments give.
    pub fn optional(&self, session: &Session) -> Result<Option<PathBuf>> {
        match (&self.archive, &self.file, &self.variant) {
            (Some(path), None, None) | (None, Some(path), None) => Ok(Some(path.clone())),
            (None, None, Some(variant)) => self.of_variant(session, variant, self.commit.as_deref()).map(Some),
            (None, None, None) => Ok(None),
            _ => Err(Error::refused("the archive is given twice: use one of a path, --file and --variant")),
        }
    }

    /// The archive that the arguments give, else the one that `dataset.toml` names.
    pub fn path(&self, session: &Session) -> Result<PathBuf> {
        if let Some(path) = self.optional(session)? {
            return Ok(path);
        }
        let mut refusal = Error::refused("no archive is given").hint("give its path, or --dataset NAME --variant NAME");
        if let Some(dataset) = session.selection().if_any()? {
            if let Some(path) = dataset.config()?.archive {
                return Ok(path);
            }
            let config = dataset.file(Dataset::CONFIG);
            refusal = refusal.hint(format!("or put `archive = \"PATH\"` in {}", config.display()));
        }
        Err(refusal)
    }

    fn of_variant(&self, session: &Session, variant: &str, commit: Option<&str>) -> Result<PathBuf> {
        let no_dataset = || Error::refused("an archive named by its variant needs --dataset");
        let dataset = session.selection().if_any()?.ok_or_else(no_dataset)?.name;
        let commit = commit.map_or_else(|| head(session), |commit| Ok(commit.to_owned()))?;
        let folder = self.archive_dir.clone().unwrap_or_else(|| session.project.path("data/tilegen"));
        let name = format!("{dataset}-{variant}-{commit}.pmtiles");
        if name.contains(std::path::is_separator) {
            return Err(Error::refused(format!(
                "{} is not a file name: a variant or a commit cannot hold `/`",
                quoted(name)
            )));
        }
        let path = folder.join(name);
        if path.exists() {
            return Ok(path);
        }
        let mut archives = names_in(&folder)?;
        archives.retain(|name| name.ends_with(".pmtiles"));
        archives.sort_by_key(|name| (!name.starts_with(&format!("{dataset}-{variant}-")), !name.starts_with(&dataset)));
        let hint = if archives.is_empty() {
            format!("{} holds no archives", folder.display())
        } else {
            format!("candidates: {}", archives.iter().take(MAX_CANDIDATES).join(", "))
        };
        Err(Error::refused(format!("{}: no such archive", path.display())).hint(hint))
    }
}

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
            "tracked files are modified, such as {path}, so the archive of HEAD ({head}) may not be a build of them"
        ));
    }
    Ok(head)
}

/// There is never a default for it.
#[derive(clap::Args)]
pub(in crate::ui::cli) struct AgainstArgs {
    /// The old archive, or `published` for the one that dataset.toml names
    #[arg(long, value_name = "OLD", conflicts_with = "against_commit")]
    against: Option<PathBuf>,
    /// The old archive, by the commit in its name
    #[arg(long, value_name = "HASH", hide_short_help = true, help_heading = NAMING)]
    against_commit: Option<String>,
    /// The variant in that name [default: --variant]
    #[arg(long, value_name = "NAME", requires = "against_commit", hide_short_help = true, help_heading = NAMING)]
    against_variant: Option<String>,
}

impl AgainstArgs {
    /// Opens the old archive and the new one, for the commands that cannot do without an old one.
    pub fn open_both(&self, session: &Session, new: &ArchiveArgs) -> Result<Sides<Archive>> {
        let not_given =
            || Error::refused("no old archive is given").hint("give --against PATH, or --against-commit HASH");
        let old = self.optional(session, new)?.ok_or_else(not_given)?;
        let new = new.path(session)?;
        let dataset = if is_url(&old) || is_url(&new) { session.optional_dataset()? } else { None };
        let crawl = session.project.crawl_for(dataset.as_ref())?;
        Archive::crawl_both(Sides { old: &old, new: &new }, &crawl, &session.pool)
    }

    pub fn optional(&self, session: &Session, new: &ArchiveArgs) -> Result<Option<PathBuf>> {
        if let Some(commit) = &self.against_commit {
            let no_variant = || Error::refused("--against-commit needs --variant or --against-variant");
            let variant = self.against_variant.as_ref().or(new.variant.as_ref()).ok_or_else(no_variant)?;
            return new.of_variant(session, variant, Some(commit)).map(Some);
        }
        match &self.against {
            Some(word) if word.as_os_str() == DatasetConfig::PUBLISHED => published(session, word).map(Some),
            other => Ok(other.clone()),
        }
    }
}

/// The copy that `dataset.toml` names, else a file or folder that is really called `published`.
fn published(session: &Session, word: &Path) -> Result<PathBuf> {
    let has_published = |dataset: &Dataset| !dataset.config().is_ok_and(|config| config.published.is_none());
    let dataset = session.selection().if_it_matters("published copy", has_published)?;
    let configured = dataset.as_ref().map(Dataset::config).transpose()?.and_then(|config| config.published);
    configured.or_else(|| word.exists().then(|| word.to_owned())).ok_or_else(|| {
        let config = dataset.map_or_else(|| Dataset::CONFIG.into(), |dataset| dataset.file(Dataset::CONFIG));
        Error::refused("--against published: no published copy is named")
            .hint(format!("put `published = \"PATH or URL\"` in {}", config.display()))
    })
}
