//! `init` scans every distinct tile of an archive, and writes the first files of a dataset.
//!
//! [`init`] scans the archive, and `measure` reduces each blob to `TileMeasures`. The measures are used in two ways:
//!
//! - `pins` ranks the tiles, and chooses at most one for each way in which a map tends to go wrong. The chosen tiles go
//!   into `manifest.toml`.
//! - The geometry types of each layer decide the project's plain style, and the layer lists of `verify.toml`.
//!   `verify_settings` runs `verify` with its draft, and denies `seam` and `zoom-gap` only if the archive passes them.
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
use crate::examine::verify::VerifySettings;
use crate::gate::baseline::Dataset;
use crate::gate::baseline::manifest::PictureSpec;
use crate::read::archive::{Archive, Entry, PROVENANCE_KEYS, Reader};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::each_blob;

const ORDERED_POLICY: &str = "\
# The order of features decides what is painted on top and which label wins, so a change of order counts as a change.
# If your generator's order varies from run to run, list only the layers whose order is stable.
ordered_layers = [\"*\"]
";

/// For each layer, how many features of each type its distinct blobs have.
type LayerTypes = BTreeMap<String, BTreeMap<GeometryType, u64>>;

#[derive(serde::Serialize)]
pub(crate) struct StartedFile {
    #[serde(serialize_with = "crate::base::support::text::serialize_path")]
    pub path: PathBuf,
    /// Whether the file was written. A file that already existed is kept.
    pub written: bool,
}

/// What [`init`] did.
pub(crate) struct Started {
    pub files: Vec<StartedFile>,
    /// Whether the dataset had a `dataset.toml` already.
    pub existed: bool,
    /// The path of that `dataset.toml`, if it differs from the one that `init` would have written.
    pub differing_config: Option<PathBuf>,
    /// The tiles that were chosen for the manifest.
    pub tiles: Vec<ChosenTile>,
    /// The archive's layers that an existing `style.toml` does not paint.
    pub unstyled_layers: Vec<String>,
    /// What `verify` found with the drafted settings. It is `None` if the dataset already had a `verify.toml`.
    pub settings_trial: Option<SettingsTrial>,
}

/// Writes the files of a dataset that do not exist yet. `config` is the text for `dataset.toml`.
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
    let (layers, candidates) = survey(archive, pool)?;
    if let Some(style) = map_style {
        style.require_any_layer(layers.keys().map(String::as_str), "the archive")?;
    }
    let tiles = candidates.choose();
    let settings_path = dataset.file(VerifySettings::FILE_NAME);
    let lacks_settings = settings_path.symlink_metadata().is_err();
    let draft = if lacks_settings { Some(verify_settings::draft(&layers, archive, pool)?) } else { None };
    // The lock keeps gc from deleting the temporary file of the style as if a killed process had left it.
    let _lock = disk::lock_created(&dataset.project.path("corpus"), pool)?;
    let is_plain = map_style.is_none() && !dataset.has_map_pictures();
    let old_config = dataset.existing_file(Dataset::CONFIG);
    let existed = old_config.is_some();
    let differing_config = old_config.filter(|path| !std::fs::read_to_string(path).is_ok_and(|old| old == config));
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
    // A new policy would make an existing baseline out of date.
    if dataset.existing_file("roots").is_none() && !varies_order(archive)? {
        files.push(create(dataset.file("policy.toml"), ORDERED_POLICY)?);
    }
    let mut unstyled_layers = Vec::new();
    // A style that cannot be read is ignored here, because `bless` will refuse it.
    if is_plain && let Ok(style) = Style::read(&dataset.project.style()) {
        unstyled_layers.extend(layers.into_keys().filter(|name| !style.has_layer(name)));
    }
    Ok(Started {
        files,
        existed,
        differing_config,
        tiles,
        unstyled_layers,
        settings_trial: draft.map(|draft| draft.trial),
    })
}

/// Measures each distinct blob once. Returns the geometry types of each layer, and the best tiles to pin.
fn survey(archive: &Archive, pool: &Pool) -> Result<(LayerTypes, Candidates)> {
    let mut layers = LayerTypes::new();
    let mut candidates = Candidates::default();
    let measure = |measurer: &mut Measurer, reader: &mut Reader<'_>, entry: &Entry| {
        measurer.measure(reader.tile(entry)?).map_err(|fault| archive.tile_refusal(entry, fault))
    };
    let add_run = |entry: &Entry, measures: &TileMeasures, is_fresh: bool| {
        if is_fresh {
            count_types(&mut layers, measures);
            candidates.add(entry.address(), measures);
        }
        Ok(())
    };
    each_blob(pool, archive, EVERYWHERE, Measurer::default, measure, add_run)?;
    Ok((layers, candidates))
}

fn count_types(layers: &mut LayerTypes, measures: &TileMeasures) {
    for (name, counts) in &measures.layers {
        for (&kind, features) in &counts.by_type {
            *layers.entry(name.clone()).or_default().entry(kind).or_default() += features;
        }
    }
}

/// Whether two builds of the same data may have their features in different orders. This is true for a tile server,
/// whose database need not sort its rows. It is also true for tilemaker, and for the generators that write a
/// provenance block.
fn varies_order(archive: &Archive) -> Result<bool> {
    let metadata = archive.metadata()?;
    let has_provenance = PROVENANCE_KEYS.iter().any(|key| metadata.0.get(*key).is_some_and(|block| block.is_object()));
    let mut descriptions = ["generator", "name", "description"].into_iter().filter_map(|key| metadata.text(key));
    let is_of_tilemaker = descriptions.any(|text| text.to_lowercase().contains("tilemaker"));
    Ok(archive.area().is_some() || has_provenance || is_of_tilemaker)
}

/// Refuses `--map-style` if an existing `dataset.toml` does not use that style, since the file is never overwritten.
fn require_applicable(dataset: &Dataset, style: &MapStyle) -> Result<()> {
    let Some(config) = dataset.existing_file(Dataset::CONFIG) else { return Ok(()) };
    if dataset.has_map_pictures() && disk::real_path(&dataset.picture_style_file()) == disk::real_path(&style.path) {
        return Ok(());
    }
    Err(Error::refused(format!("{} already exists, so --map-style cannot be written to it", config.display()))
        .hint("set `map_style` and `pictures = \"map\"` in that file"))
}

/// Returns the text of a plain style, which paints each layer according to its most common geometry type.
fn style(layers: &LayerTypes) -> String {
    let mut main_types = Vec::new();
    for (name, counts) in layers {
        if let Some((kind, _)) = counts.iter().max_by_key(|(_, features)| **features) {
            main_types.push((name.clone(), *kind));
        }
    }
    palette::style_for(&main_types)
}

fn manifest(tiles: &[ChosenTile]) -> String {
    let tables = tiles.iter().map(|it| PictureSpec::new(it.tile, Vec::new()).to_toml(Some(it.note))).join("\n");
    format!("# The tiles whose pictures are committed. Add one with `tilegate pin Z/X/Y`.\n\n{tables}")
}

/// Writes a file, unless something exists at that path. A dangling link counts as existing.
fn create(path: PathBuf, text: &str) -> Result<StartedFile> {
    let is_absent = path.symlink_metadata().is_err();
    Ok(StartedFile { written: is_absent && disk::ensure(&path, text.as_bytes())?, path })
}
