//! `tilegate pin`.

use super::args::TileArgs;
use super::session::Session;
use crate::base::support::disk::Access;
use crate::base::support::error::{Error, Result};
use crate::base::support::remedy::Remedy;
use crate::gate::baseline::manifest::{Manifest, PictureSpec};
use crate::ui::report::{JsonFields, Report};

/// Pin a tile, so that its picture is kept with the baseline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate pin 7/68/39 --layers ocean --note 'the strait closed up'")]
pub(super) struct Args {
    #[command(flatten)]
    place: TileArgs,
    /// Draw only these layers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    layers: Vec<String>,
    /// A note on why the tile is pinned
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let spec = PictureSpec::new(self.place.required(None)?, self.layers);
        let Some(dataset) = session.selection().if_any()? else {
            let refusal = Error::refused("there is no dataset to pin a tile in");
            return Err(refusal.advise("give --dataset, or first run", Remedy::Init));
        };
        let _lock = dataset.lock(Access::Write, &session.pool)?;
        let path = dataset.file("manifest.toml");
        let added = Manifest::append(&path, &spec, self.note.as_deref())?;
        let outcome = if added { "pinned" } else { "already pinned:" };
        // The picture is drawn by `render-manifest` if there is a baseline already, and otherwise by the first `bless`.
        let command = if dataset.file("roots").exists() { "render-manifest" } else { "bless" };
        let is_note_dropped = !added && self.note.is_some();
        Ok(Report::done()
            .warn(is_note_dropped.then(|| format!("the note was not saved; to add it, edit {}", path.display())))
            .headline(format!("{outcome} tile {} in {}", spec.tile, path.display()))
            .next(added.then(|| session.suggest(&dataset).on_own_archive(command)))
            .with_dataset(&dataset.name)
            .with(JsonFields::Pin { tile: spec.tile, file: spec.file_name(), added }))
    }
}
