//! Reads `dataset.toml`, which has the arguments that every run on a dataset would otherwise repeat.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use itertools::Itertools;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{Dataset, Declared};
use crate::base::support::error::Result;
use crate::base::support::toml_file::TomlFile;
use crate::read::archive::{AbsentStatus, Area, is_url};
use crate::snapshot::map_style::SpriteFile;

/// Which style paints the pinned pictures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PictureKind {
    /// `corpus/style.toml`, or the built-in style.
    #[default]
    Plain,
    /// The dataset's MapLibre style.
    Map,
}

/// Who rotates the baseline when the tiles change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rotate {
    /// The branch that changes the tiles brings the new baseline with it.
    #[default]
    InBranch,
    /// `ci --commit` rotates the baseline on the main branch.
    AfterMerge,
}

/// The settings of `dataset.toml`. The paths are relative to the current folder.
#[derive(Clone, Debug, Default)]
pub(crate) struct DatasetConfig {
    /// The path or URL of the archive, for a command that is not given one.
    pub archive: Option<PathBuf>,
    /// The input files and the settings that go into the contract.
    pub declared: Declared,
    /// The copy that is in production.
    pub published: Option<PathBuf>,
    pub map_style: Option<PathBuf>,
    /// The name of the style's source that stands for the archive.
    pub map_source: Option<String>,
    /// The indexes of the style's sprites.
    pub sprites: Vec<SpriteFile>,
    pub pictures: PictureKind,
    /// The tiles to fetch, if the archive is a tile server.
    pub area: Area,
    /// The HTTP statuses with which the server says that it has no tile at an address.
    pub absent_statuses: Vec<AbsentStatus>,
    /// By how many percent the stored size of a zoom may grow.
    pub max_growth: Option<f64>,
    pub rotate: Rotate,
}

impl DatasetConfig {
    /// The word that `--against` takes for the published copy.
    pub const PUBLISHED: &str = "published";
}

/// The content of `dataset.toml` as it is written. The paths are relative to the project's root.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigFile {
    archive: Option<Spanned<PathBuf>>,
    inputs: Vec<Spanned<PathBuf>>,
    set: BTreeMap<String, Spanned<Value>>,
    published: Option<Spanned<PathBuf>>,
    map_style: Option<Spanned<PathBuf>>,
    map_source: Option<String>,
    sprite: Option<Spanned<Value>>,
    pictures: PictureKind,
    bbox: Option<Spanned<Value>>,
    zoom: Option<Spanned<Value>>,
    absent_status: Option<Spanned<Value>>,
    max_growth: Option<Spanned<f64>>,
    rotate: Rotate,
}

/// Parses `bbox`, which is one box or a list of boxes. A box is a list of numbers, or a string as `--bbox` takes it.
fn parse_boxes<T: FromStr<Err = String>>(file: &TomlFile, value: Option<Spanned<Value>>) -> Result<Vec<T>> {
    let Some(value) = value else { return Ok(Vec::new()) };
    let words = match value.get_ref() {
        Value::Array(members) if members.iter().any(|member| member.is_array() || member.is_str()) => {
            members.iter().map(flag_word).collect()
        }
        one => vec![flag_word(one)],
    };
    parse_words(file, &value, words)
}

/// Parses a setting that is a list, a single value, or a string with commas as a flag takes it.
fn parse_list<T: FromStr<Err = String>>(file: &TomlFile, value: Option<Spanned<Value>>) -> Result<Vec<T>> {
    let Some(value) = value else { return Ok(Vec::new()) };
    let words = match value.get_ref() {
        Value::Array(members) => members.iter().map(flag_word).collect(),
        one => flag_word(one).split(',').map(str::to_owned).collect(),
    };
    parse_words(file, &value, words)
}

/// Parses the words that were taken from `value`. An error points at `value` in the file.
fn parse_words<T: FromStr<Err = String>>(
    file: &TomlFile,
    value: &Spanned<Value>,
    words: Vec<String>,
) -> Result<Vec<T>> {
    words.iter().map(|word| word.trim().parse().map_err(|cause| file.error(value.span(), cause))).collect()
}

/// Writes a TOML value as the user would type it after a flag.
fn flag_word(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(members) => members.iter().join(","),
        other => other.to_string(),
    }
}

/// Returns a key and its value as `--set` would give them. A number keeps its spelling, so `1.10` differs from `1.1`.
fn setting(file: &TomlFile, key: String, value: &Spanned<Value>) -> Result<(String, String)> {
    let text = match value.get_ref() {
        _ if key.is_empty() || key.contains('=') => {
            return Err(file.error(value.span(), "a key of `set` cannot be empty or contain `=`"));
        }
        Value::Array(_) | Value::Table(_) => {
            let cause = format!("`set.{key}` must be a string, a number or a boolean; quote a key that has a dot");
            return Err(file.error(value.span(), cause));
        }
        Value::String(text) => text,
        _ => &file.text()[value.span()],
    };
    Ok((key, text.to_owned()))
}

impl Dataset {
    pub const CONFIG: &str = "dataset.toml";

    /// Reads `dataset.toml`. A missing file gives the defaults.
    pub fn config(&self) -> Result<DatasetConfig> {
        let file = TomlFile::read_optional(&self.file(Self::CONFIG))?;
        let parsed: ConfigFile = file.parse()?;
        let locate = |path| self.locate(&file, path);
        let inputs = parsed.inputs.into_iter().map(locate).try_collect()?;
        let settings = parsed.set.into_iter().map(|(key, value)| setting(&file, key, &value)).try_collect()?;
        if let Some(percent) = &parsed.max_growth
            && !(0.0..f64::INFINITY).contains(percent.get_ref())
        {
            return Err(file.error(percent.span(), "`max_growth` must be a number of 0 or more, such as 2.5"));
        }
        Ok(DatasetConfig {
            max_growth: parsed.max_growth.map(Spanned::into_inner),
            rotate: parsed.rotate,
            archive: parsed.archive.map(locate).transpose()?,
            declared: Declared { inputs, settings },
            published: parsed.published.map(locate).transpose()?,
            map_style: parsed.map_style.map(locate).transpose()?,
            map_source: parsed.map_source,
            sprites: parsed.sprite.map(|value| self.sprite_files(&file, value)).transpose()?.unwrap_or_default(),
            pictures: parsed.pictures,
            area: Area {
                boxes: parse_boxes(&file, parsed.bbox)?,
                zooms: parse_list(&file, parsed.zoom)?,
                ..Area::default()
            },
            absent_statuses: parse_list(&file, parsed.absent_status)?,
        })
    }

    /// Turns a path that starts at the project's root into one that starts at the current folder. A URL is not changed.
    fn locate(&self, file: &TomlFile, path: Spanned<PathBuf>) -> Result<PathBuf> {
        match path.get_ref() {
            empty if empty.as_os_str().is_empty() => Err(file.error(path.span(), "the path is empty")),
            url if is_url(url) => Ok(url.clone()),
            from_root => Ok(self.project.path(from_root)),
        }
    }

    /// Reads `sprite`, which is a path, a list of paths, or a table from the ids of sprites to paths.
    fn sprite_files(&self, file: &TomlFile, value: Spanned<Value>) -> Result<Vec<SpriteFile>> {
        let span = value.span();
        let members: Vec<(Option<String>, Value)> = match value.into_inner() {
            Value::Table(by_id) => by_id.into_iter().map(|(id, path)| (Some(id), path)).collect(),
            Value::Array(paths) => paths.into_iter().map(|path| (None, path)).collect(),
            path => vec![(None, path)],
        };
        let mut files = Vec::new();
        for (id, path) in members {
            let Some(path) = path.as_str().map(Path::new).filter(|path| !path.as_os_str().is_empty() && !is_url(path))
            else {
                return Err(file.error(span, "`sprite` must give the path of a sprite's JSON file; no URL is fetched"));
            };
            files.push(SpriteFile { id, path: self.project.path(path) });
        }
        Ok(files)
    }

    /// Merges the file's `inputs` and `set` with the flags. Any `--input` replaces the whole list of inputs, and each
    /// `--set` replaces only its own key.
    pub fn declared(&self, flags: &Declared) -> Result<Declared> {
        let mut declared = self.config()?.declared;
        if !flags.inputs.is_empty() {
            declared.inputs.clone_from(&flags.inputs);
        }
        declared.settings.retain(|(key, _)| flags.settings.iter().all(|(flag_key, _)| flag_key != key));
        declared.settings.extend(flags.settings.iter().cloned());
        Ok(declared)
    }

    /// Whether the dataset's pictures are painted in the map's style. It is false if `dataset.toml` cannot be read.
    pub fn has_map_pictures(&self) -> bool {
        self.config().is_ok_and(|config| config.pictures == PictureKind::Map)
    }
}
