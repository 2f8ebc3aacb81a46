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
    /// The id of the style's source that the archive provides [default: the only vector source]
    #[arg(long, value_name = "ID", hide_short_help = true)]
    pub map_source: Option<String>,
}

/// Parses the path of `--map-style`. It refuses a TOML file, because users confuse this flag with `--style`.
pub(in crate::ui::cli) fn map_style_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Err("it takes a MapLibre style, which is JSON; for tilegate's own TOML palette, use `render --style`");
    }
    Ok(path)
}

impl MapStyleArgs {
    pub fn is_given(&self) -> bool {
        self.map_style.is_some() || self.map_source.is_some()
    }

    /// Reads the style for the given dataset, which may be so new that the style is its only file.
    pub fn read_for(&self, dataset: &Dataset) -> Result<Option<MapStyle>> {
        dataset.map_style(self.map_style.as_deref(), self.map_source.as_deref())
    }

    /// Returns the dataset whose settings say how to read the style, if there is one.
    pub fn dataset(&self, session: &Session) -> Result<Option<Dataset>> {
        match self.map_style {
            Some(_) => session.optional_dataset(),
            None => session.selection().if_it_matters("map style", Dataset::has_map_style),
        }
    }

    /// Reads the style. Returns `None` if the user gave no style and the dataset has none.
    pub fn read(&self, session: &Session) -> Result<Option<MapStyle>> {
        let file = self.map_style.as_deref();
        let source = self.map_source.as_deref();
        match self.dataset(session)? {
            Some(dataset) => dataset.map_style(file, source),
            None => MapStyle::read_optional(file, source),
        }
    }
}
