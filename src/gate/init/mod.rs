//! `init`: the first files of a dataset, from a look at every distinct tile.

mod measure;
mod pins;
mod verify_settings;

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;

use self::measure::{Measurer, TileMeasures};
use self::pins::Candidates;
pub(crate) use self::pins::ChosenTile;
use crate::archive::{Archive, Entry, Reader};
use crate::baseline::Dataset;
use crate::baseline::manifest::PictureSpec;
use crate::feature::GeometryType;
use crate::render::{Style, palette};
use crate::scan::each_blob;
use crate::support::disk;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::tile::EVERYWHERE;
use crate::verify::Settings;

/// For each layer, how many features of each type its distinct blobs have.
type LayerTypes = BTreeMap<String, BTreeMap<GeometryType, u64>>;

pub(crate) struct StartedFile {
    pub path: PathBuf,
    /// False if it was there already, and so was kept.
    pub written: bool,
}

pub(crate) struct Started {
    pub files: Vec<StartedFile>,
    pub tiles: Vec<ChosenTile>,
    /// The archive's layers that a kept style does not paint.
    pub unstyled_layers: Vec<String>,
}

pub(crate) fn init(dataset: &Dataset, archive: &Archive, config: String, pool: &Pool) -> Result<Started> {
    let mut layers = LayerTypes::new();
    let mut candidates = Candidates::default();
    let measure = |measurer: &mut Measurer, reader: &mut Reader<'_>, entry: &Entry| {
        measurer.measure(reader.tile(entry)?).map_err(|fault| archive.tile_refusal(entry, fault))
    };
    let add_run = |entry: &Entry, measures: &TileMeasures, is_fresh: bool| {
        if is_fresh {
            for count in &measures.type_counts {
                *layers.entry(count.layer.clone()).or_default().entry(count.kind).or_default() += count.features;
            }
            candidates.add(entry.address(), measures);
        }
        Ok(())
    };
    each_blob(pool, archive, EVERYWHERE, Measurer::default, measure, add_run)?;
    let tiles = candidates.choose();
    let files = vec![
        create(dataset.project.style(), &style(&layers))?,
        create(dataset.file(Dataset::CONFIG), &config)?,
        create(dataset.file("manifest.toml"), &manifest(&tiles))?,
        create(dataset.file(Settings::FILE_NAME), &verify_settings::text(&layers))?,
    ];
    // A style that cannot be read is for `bless` to refuse.
    let style = Style::read(&dataset.project.style()).ok();
    let is_unstyled = |name: &String| style.as_ref().is_some_and(|style| !style.has_layer(name));
    Ok(Started { files, tiles, unstyled_layers: layers.into_keys().filter(is_unstyled).collect() })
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
