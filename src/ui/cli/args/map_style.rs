//! The flags that give the map's own style.

use std::path::PathBuf;

use crate::base::support::error::Result;
use crate::gate::baseline::Dataset;
use crate::snapshot::map_style::MapStyle;
use crate::ui::cli::session::Session;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct MapStyleArgs {
    /// The map's MapLibre style [default: the dataset's map-style.json]
    #[arg(long, value_name = "STYLE.json", value_parser = map_style_path)]
    pub map_style: Option<PathBuf>,
    /// The source in that style that the archive is [default: its only vector source]
    #[arg(long, value_name = "ID", hide_short_help = true)]
    pub map_source: Option<String>,
}

pub(in crate::ui::cli) fn map_style_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        true => Err("it takes a MapLibre style, which is JSON; tilegate's own TOML palette goes to `render --style`"),
        false => Ok(path),
    }
}

impl MapStyleArgs {
    pub fn is_given(&self) -> bool {
        self.map_style.is_some() || self.map_source.is_some()
    }

    /// For a dataset that may have no file yet but its style.
    pub fn read_for(&self, dataset: &Dataset) -> Result<Option<MapStyle>> {
        dataset.map_style(self.map_style.as_deref(), self.map_source.as_deref())
    }

    /// The dataset whose settings say how to read the style, if there is one.
    pub fn dataset(&self, session: &Session) -> Result<Option<Dataset>> {
        match self.map_style {
            Some(_) => session.optional_dataset(),
            None => session.selection().if_it_matters("map style", Dataset::has_map_style),
        }
    }

    /// `None` if no style is given and the dataset has none.
    pub fn read(&self, session: &Session) -> Result<Option<MapStyle>> {
        let file = self.map_style.as_deref();
        let source = self.map_source.as_deref();
        match self.dataset(session)? {
            Some(dataset) => dataset.map_style(file, source),
            None => MapStyle::read_optional(file, source),
        }
    }
}
