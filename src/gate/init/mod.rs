//! `init` writes the first files of a dataset, from a look at every distinct tile of an archive.
//!
//! [`init`] scans the archive, and `measure` reduces each blob to `TileMeasures`. Those are used in two ways:
//!
//! - `pins` ranks the tiles, and chooses at most one for each way in which a map tends to go wrong. The chosen tiles go
//!   into `manifest.toml`.
//! - The geometry types of each layer decide the project's plain style, and the layer lists of `verify.toml`.
//!   `verify_settings` runs `verify` with its draft, and denies `zoom-gap` only if the archive has no such gap.
//!
//! A new dataset also gets a `policy.toml` that gates the order of features, unless the archive's source is known to
//! vary that order.
//!
//! `config` drafts `dataset.toml`. No plain style is written for a dataset whose pictures use a map style. A file that
//! exists is never overwritten, and [`Started`] says which files were written and which were kept.

mod config;
mod measure;
mod pins;
mod verify_settings;

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;

pub(crate) use self::config::{archive_location, first_config};
use self::measure::{Measurer, TileMeasures};
use self::pins::Candidates;
pub(crate) use self::pins::ChosenTile;
pub(crate) use self::verify_settings::SettingsTrial;
use crate::base::feature::GeometryType;
use crate::base::support::disk;
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::base::tile::EVERYWHERE;
use crate::examine::render::{Style, palette};
use crate::examine::verify::Settings;
use crate::gate::baseline::Dataset;
use crate::gate::baseline::manifest::PictureSpec;
use crate::read::archive::{Archive, Entry, PROVENANCE_KEYS, Reader};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::each_blob;

const ORDERED_POLICY: &str = "\
# The order of features decides what is painted on top, and which label wins, so it counts as content.
# If your generator's order varies from run to run, list only the layers in which it does not.
ordered_layers = [\"*\"]
";

/// For each layer, how many features of each type its distinct blobs have.
type LayerTypes = BTreeMap<String, BTreeMap<GeometryType, u64>>;

#[derive(serde::Serialize)]
pub(crate) struct StartedFile {
    #[serde(serialize_with = "crate::base::support::text::serialize_path")]
    pub path: PathBuf,
    /// False if it was there already, and so was kept.
    pub written: bool,
}

pub(crate) struct Started {
    pub files: Vec<StartedFile>,
    pub tiles: Vec<ChosenTile>,
    /// The archive's layers that a kept style does not paint.
    pub unstyled_layers: Vec<String>,
    /// `None` if the dataset had its settings of `verify` already.
    pub settings_trial: Option<SettingsTrial>,
}

pub(crate) fn init(
    dataset: &Dataset,
    archive: &Archive,
    config: String,
    map_style: Option<&MapStyle>,
    pool: &Pool,
) -> Result<Started> {
    if let Some(style) = map_style {
        require_applicable(dataset, style)?;
    }
    let mut layers = LayerTypes::new();
    let mut candidates = Candidates::default();
    let measure = |measurer: &mut Measurer, reader: &mut Reader<'_>, entry: &Entry| {
        measurer.measure(reader.tile(entry)?).map_err(|fault| archive.tile_refusal(entry, fault))
    };
    let add_run = |entry: &Entry, measures: &TileMeasures, is_fresh: bool| {
        if is_fresh {
            for (name, counts) in &measures.layers {
                for (&kind, features) in &counts.by_type {
                    *layers.entry(name.clone()).or_default().entry(kind).or_default() += features;
                }
            }
            candidates.add(entry.address(), measures);
        }
        Ok(())
    };
    each_blob(pool, archive, EVERYWHERE, Measurer::default, measure, add_run)?;
    if let Some(style) = map_style {
        style.require_any_layer(layers.keys().map(String::as_str), "the archive")?;
    }
    let tiles = candidates.choose();
    let settings_path = dataset.file(Settings::FILE_NAME);
    let lacks_settings = settings_path.symlink_metadata().is_err();
    let draft = lacks_settings.then(|| verify_settings::draft(&layers, archive, pool)).transpose()?;
    // gc must not take the draft of the style for one that a killed process left.
    let _lock = disk::lock_created(&dataset.project.path("corpus"), pool)?;
    let is_plain = map_style.is_none() && !dataset.has_map_pictures();
    let mut files = Vec::new();
    if is_plain {
        files.push(create(dataset.project.style(), &style(&layers))?);
    }
    files.extend([
        create(dataset.file(Dataset::CONFIG), &config)?,
        create(dataset.file("manifest.toml"), &manifest(&tiles))?,
        match &draft {
            Some(draft) => create(settings_path, &draft.text)?,
            None => StartedFile { path: settings_path, written: false },
        },
    ]);
    // Another policy would leave an existing baseline stale.
    if dataset.existing_file("roots").is_none() && !varies_order(archive)? {
        files.push(create(dataset.file("policy.toml"), ORDERED_POLICY)?);
    }
    // A style that cannot be read is for `bless` to refuse.
    let style = Style::read(&dataset.project.style()).ok().filter(|_| is_plain);
    let is_unstyled = |name: &String| style.as_ref().is_some_and(|style| !style.has_layer(name));
    let unstyled_layers = layers.into_keys().filter(is_unstyled).collect();
    Ok(Started { files, tiles, unstyled_layers, settings_trial: draft.map(|draft| draft.trial) })
}

/// Whether two builds of the same data may have their features in different orders. That is so of a tile server, whose
/// database need not sort its rows, of tilemaker, and of the generators that write a provenance block.
fn varies_order(archive: &Archive) -> Result<bool> {
    let metadata = archive.metadata()?;
    let has_provenance = PROVENANCE_KEYS.iter().any(|key| metadata.0.get(*key).is_some_and(|block| block.is_object()));
    let mut descriptions = ["generator", "name", "description"].into_iter().filter_map(|key| metadata.text(key));
    let is_of_tilemaker = descriptions.any(|text| text.to_lowercase().contains("tilemaker"));
    Ok(archive.area().is_some() || has_provenance || is_of_tilemaker)
}

/// A `dataset.toml` is never overwritten, so one that is there must name the style already.
fn require_applicable(dataset: &Dataset, style: &MapStyle) -> Result<()> {
    let Some(config) = dataset.existing_file(Dataset::CONFIG) else { return Ok(()) };
    if dataset.has_map_pictures() && disk::real_path(&dataset.picture_style_file()) == disk::real_path(&style.path) {
        return Ok(());
    }
    Err(Error::refused(format!("{} is there already, so --map-style cannot be written to it", config.display()))
        .hint("set `map_style` and `pictures = \"map\"` in that file"))
}

fn style(layers: &LayerTypes) -> String {
    let with_commonest_type = |(name, counts): (&String, &BTreeMap<GeometryType, u64>)| {
        counts.iter().max_by_key(|(_, features)| **features).map(|(kind, _)| (name.clone(), *kind))
    };
    palette::style_for(&layers.iter().filter_map(with_commonest_type).collect_vec())
}

fn manifest(tiles: &[ChosenTile]) -> String {
    let tables = tiles.iter().map(|it| PictureSpec::new(it.tile, Vec::new()).to_toml(Some(it.note))).join("\n");
    format!("# The tiles whose pictures are committed. Add one with `tilegate pin Z/X/Y`.\n\n{tables}")
}

fn create(path: PathBuf, text: &str) -> Result<StartedFile> {
    let is_absent = path.symlink_metadata().is_err();
    Ok(StartedFile { written: is_absent && disk::ensure(&path, text.as_bytes())?, path })
}
