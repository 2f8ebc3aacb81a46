//! `tilegate verify`.

use std::path::Path;

use clap::builder::PossibleValue;

use super::args::{AllowedParser, ArchiveArgs, FilterArgs, HtmlArgs, MapStyleArgs};
use super::session::Session;
use crate::base::support::error::Result;
use crate::compare::known::Allowed;
use crate::examine::verify::{Overrides, Rule, VerifySettings, verify};
use crate::read::archive::is_url;
use crate::snapshot::map_style::SpriteFile;
use crate::ui::report::{self, Report};

/// Find defects in a build itself; needs no baseline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate verify tiles.pmtiles --deny seam,zoom-gap --html findings.html")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// Ignore a rule; LAYER limits this to one layer; repeatable
    #[arg(long, value_name = "RULE[:LAYER]", value_delimiter = ',', value_parser = AllowedParser(Rule::ALL))]
    allow: Vec<Allowed<Rule>>,
    /// Treat a rule's warnings as errors; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',', hide_possible_values = true)]
    deny: Vec<Rule>,
    /// Check layers, keys and values against a schema: a file, or the preset openmaptiles or shortbread
    #[arg(long, value_name = "SCHEMA")]
    schema: Option<String>,
    #[command(flatten)]
    map_style: MapStyleArgs,
    /// The JSON index of the style's sprite, used to find missing icons; ID=FILE says which sprite it is for;
    /// repeatable
    #[arg(long, value_name = "FILE", value_parser = sprite_file)]
    sprite: Vec<SpriteFile>,
    /// Print ring statistics of the area layers for each zoom
    #[arg(long, hide_short_help = true)]
    geometry_stats: bool,
    /// The layers that the line rules run on [default: boundaries]
    #[arg(long, value_name = "A,B", value_delimiter = ',', hide_short_help = true)]
    line_layers: Option<Vec<String>>,
    /// The layers in which a ring that crosses itself is an error [default: ocean]
    #[arg(long, value_name = "A,B", value_delimiter = ',', hide_short_help = true)]
    area_layers: Option<Vec<String>>,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    html: HtmlArgs,
}

/// Parses `FILE` or `ID=FILE`. A path may contain `=`, so the text is split only if no file has that name.
fn sprite_file(text: &str) -> Result<SpriteFile, &'static str> {
    let (id, path) = match text.split_once('=') {
        _ if is_url(text.as_ref()) => (None, text),
        Some((id, path)) if !Path::new(text).exists() => (Some(id.to_owned()), path),
        _ => (None, text),
    };
    if path.is_empty() || is_url(path.as_ref()) {
        return Err("it takes the path of a sprite's JSON file; no URL is fetched");
    }
    Ok(SpriteFile { id, path: path.into() })
}

impl clap::ValueEnum for Rule {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let file = session.optional_file(VerifySettings::FILE_NAME)?;
        let Self { allow, deny, line_layers, area_layers, geometry_stats, schema, .. } = self;
        let overrides = Overrides { allow, deny, line_layers, area_layers, geometry_stats, schema };
        let mut settings = VerifySettings::resolve(file.as_deref(), overrides)?;
        // If the user asked for the style, a failure to read it is always an error.
        let is_asked_for = self.map_style.is_given() || !self.sprite.is_empty();
        let mut sprites = self.sprite;
        if sprites.is_empty()
            && let Ok(Some(dataset)) = self.map_style.dataset(session)
        {
            sprites = dataset.sprites();
        }
        let style_warning = settings.use_style(self.map_style.read(session), is_asked_for, &sprites)?;
        let archive = session.open_with_faults(&self.archive.path(session)?)?;
        let mut filter = self.filter.into_filter()?;
        if archive.area().is_some() {
            // For a tile server, `--bbox` and `--zoom` have already chosen which tiles to fetch. All of those tiles
            // are checked.
            filter.bounds = None;
            filter.zooms.clear();
        }
        let verified = verify(&archive, &settings, &filter, &session.pool)?;
        let report = report::verify::verify(&archive.path, &verified, &filter, session.limit());
        let report = report
            .warn(archive.host_warnings())
            .warn(style_warning)
            .text(file.map(|path| format!("settings: {}", path.display())));
        self.html.attach(report, |report| report::verify::page(report, &archive, &verified))
    }
}
