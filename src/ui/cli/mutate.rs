//! `tilegate mutate`.

use std::path::PathBuf;

use clap::builder::PossibleValue;

use super::args::{ArchiveArgs, AtArgs, PolicyArgs};
use super::session::Session;
use crate::base::support::error::{Error, Result};
use crate::base::tile::Address;
use crate::examine::mutate::{Mutation, Op};
use crate::snapshot::canon::Policy;
use crate::ui::report::{self, Report};

/// Copy an archive, adding one defect or a harmless change
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tilegate mutate tiles.pmtiles -o nudged.pmtiles --op nudge-geometry --tile 7/68/39"
)]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// The PMTiles file to write; an existing file is replaced only if mutate wrote it
    #[arg(short, long, value_name = "FILE", value_parser = super::args::output::archive_path)]
    output: PathBuf,
    /// What to change
    #[arg(long, value_enum)]
    op: Op,
    /// The tile to change [default: the first that the op applies to]
    #[arg(long, value_name = "Z/X/Y")]
    tile: Option<Address>,
    #[command(flatten)]
    at: AtArgs,
    /// The random seed that chooses the features for --op weekly-edits [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    policy: PolicyArgs,
}

impl clap::ValueEnum for Op {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()).help(self.help()))
    }
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let op = self.op;
        if self.seed.is_some() && op != Op::WeeklyEdits {
            return Err(Error::refused(format!("{op} is not random, so it takes no --seed")));
        }
        let archive = &session.open(&self.archive.path(session)?)?;
        let tile = self.at.or(self.tile)?;
        // Only `shuffle` depends on the policy, so the other ops do not need to find the dataset.
        let policy = if op == Op::Shuffle { self.policy.read_if_clear(session)?.policy } else { Policy::default() };
        let seed = self.seed.unwrap_or(Mutation::DEFAULT_SEED);
        let mutation = Mutation { archive, op, tile, seed, policy: &policy, pool: &session.pool };
        let Some(planted) = mutation.write(&self.output)? else {
            let subject = tile.map_or("it".into(), |tile| format!("tile {tile}"));
            return Err(archive.refusal(format!("{subject} has nothing that {op} can change")));
        };
        Ok(report::mutate::mutate(&archive.path, &self.output, op, &planted))
    }
}
