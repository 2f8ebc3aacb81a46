//! Chooses an archive: by its path, or by dataset, variant and commit.

use std::path::PathBuf;

use itertools::Itertools;

use crate::cli::session::Session;
use crate::support::disk::names_in;
use crate::support::error::{Error, Result};
use crate::tile::Address;

const MAX_CANDIDATES: usize = 20;

#[derive(clap::Args)]
pub(in crate::cli) struct ArchiveArgs {
    /// A PMTiles or MBTiles file, or a z/x/y folder
    archive: Option<PathBuf>,
    /// The archive, as a flag
    #[arg(long, value_name = "PATH", conflicts_with = "variant")]
    file: Option<PathBuf>,
    /// Read DATASET-VARIANT-COMMIT.pmtiles in the archive folder
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// The commit in that name [default: git's short HEAD]
    #[arg(long, value_name = "HASH", requires = "variant")]
    commit: Option<String>,
    /// The archive folder [default: data/tilegen beside corpus/]
    #[arg(long, value_name = "DIR")]
    archive_dir: Option<PathBuf>,
}

impl ArchiveArgs {
    /// When a flag names the archive, the first positional argument is the tile.
    pub fn take_tile(&mut self, tile: Option<Address>) -> Result<Option<Address>> {
        let named_by_flag = self.file.is_some() || self.variant.is_some();
        let first = self.archive.take_if(|_| named_by_flag && tile.is_none());
        first.map_or(Ok(tile), |text| text.to_string_lossy().parse().map(Some).map_err(Error::refused))
    }

    pub fn optional(&self, session: &Session) -> Result<Option<PathBuf>> {
        match (&self.archive, &self.file, &self.variant) {
            (Some(path), None, None) | (None, Some(path), None) => Ok(Some(path.clone())),
            (None, None, Some(variant)) => self.named(session, variant, self.commit.as_deref()).map(Some),
            (None, None, None) => Ok(None),
            _ => Err(Error::refused("the archive is given twice: use one of a path, --file and --variant")),
        }
    }

    pub fn path(&self, session: &Session) -> Result<PathBuf> {
        self.optional(session)?.ok_or_else(|| {
            Error::refused("no archive is given").hint("give its path, or --dataset NAME --variant NAME")
        })
    }

    fn named(&self, session: &Session, variant: &str, commit: Option<&str>) -> Result<PathBuf> {
        let dataset = session
            .project
            .choose(session.named())?
            .ok_or_else(|| Error::refused("an archive named by its variant needs --dataset"))?
            .name;
        let commit = commit.map_or_else(|| head(session), |commit| Ok(commit.to_owned()))?;
        let folder = self.archive_dir.clone().unwrap_or_else(|| session.project.path("data/tilegen"));
        let name = format!("{dataset}-{variant}-{commit}.pmtiles");
        if name.contains('/') {
            return Err(Error::refused(format!("{name:?} is not a file name: a variant or a commit cannot hold `/`")));
        }
        if folder.join(&name).exists() {
            return Ok(folder.join(name));
        }
        let archives = names_in(&folder)?.into_iter().filter(|name| name.ends_with(".pmtiles"));
        let closest = archives
            .sorted_by_key(|name| (!name.starts_with(&format!("{dataset}-{variant}-")), !name.starts_with(&dataset)));
        let candidates = Some(closest.take(MAX_CANDIDATES).join(", ")).filter(|names| !names.is_empty());
        let hint = candidates
            .map_or_else(|| format!("{} holds no archives", folder.display()), |names| format!("candidates: {names}"));
        Err(Error::refused(format!("{}: no such archive", folder.join(name).display())).hint(hint))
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
pub(in crate::cli) struct AgainstArgs {
    /// The old archive
    #[arg(long, value_name = "OLD", conflicts_with = "against_commit")]
    against: Option<PathBuf>,
    /// The old archive, by the commit in its name
    #[arg(long, value_name = "HASH")]
    against_commit: Option<String>,
    /// The variant in that name [default: --variant]
    #[arg(long, value_name = "NAME", requires = "against_commit")]
    against_variant: Option<String>,
}

impl AgainstArgs {
    pub fn optional(&self, session: &Session, new: &ArchiveArgs) -> Result<Option<PathBuf>> {
        let Some(commit) = &self.against_commit else { return Ok(self.against.clone()) };
        let variant = self.against_variant.as_ref().or(new.variant.as_ref());
        new.named(
            session,
            variant.ok_or_else(|| Error::refused("--against-commit needs --variant or --against-variant"))?,
            Some(commit),
        )
        .map(Some)
    }
}
