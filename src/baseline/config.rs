//! `dataset.toml`: the arguments that every run on a dataset would otherwise repeat.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{Dataset, Declared};
use crate::archive::{display_name, is_url};
use crate::support::error::{Error, Result};
use crate::support::toml_file::TomlFile;

/// Its paths are as seen from the current folder.
#[derive(Clone, Debug, Default)]
pub(crate) struct DatasetConfig {
    pub archive: Option<PathBuf>,
    pub declared: Declared,
    /// The copy that is in production.
    pub published: Option<PathBuf>,
    pub map_style: Option<PathBuf>,
    pub map_source: Option<String>,
}

impl DatasetConfig {
    /// The word that `--against` takes for the published copy.
    pub const PUBLISHED: &str = "published";
}

/// Its paths are from the project's root.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigFile {
    archive: Option<Spanned<PathBuf>>,
    inputs: Vec<Spanned<PathBuf>>,
    set: BTreeMap<String, Spanned<Value>>,
    published: Option<Spanned<PathBuf>>,
    map_style: Option<Spanned<PathBuf>>,
    map_source: Option<String>,
}

/// A setting as `--set` would give it. A number keeps its spelling, so that `1.10` stays apart from `1.1`.
fn setting(file: &TomlFile, key: String, value: &Spanned<Value>) -> Result<(String, String)> {
    let text = match value.get_ref() {
        _ if key.is_empty() || key.contains('=') => {
            return Err(file.error(value.span(), "a key of `set` can neither be empty nor hold `=`"));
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

    /// An absent file says nothing.
    pub fn config(&self) -> Result<DatasetConfig> {
        let file = TomlFile::read_optional(&self.file(Self::CONFIG))?;
        let parsed: ConfigFile = file.parse()?;
        let locate = |path: Spanned<PathBuf>| match path.get_ref() {
            empty if empty.as_os_str().is_empty() => Err(file.error(path.span(), "the path is empty")),
            url if is_url(url) => Ok(url.clone()),
            from_root => Ok(self.project.path(from_root)),
        };
        let inputs = parsed.inputs.into_iter().map(locate).try_collect()?;
        let settings = parsed.set.into_iter().map(|(key, value)| setting(&file, key, &value)).try_collect()?;
        Ok(DatasetConfig {
            archive: parsed.archive.map(locate).transpose()?,
            declared: Declared { inputs, settings },
            published: parsed.published.map(locate).transpose()?,
            map_style: parsed.map_style.map(locate).transpose()?,
            map_source: parsed.map_source,
        })
    }

    /// The file's `inputs` and `set` under the flags. Any `--input` replaces the list; a `--set` replaces its key.
    pub fn declared(&self, flags: &Declared) -> Result<Declared> {
        let mut declared = self.config()?.declared;
        if !flags.inputs.is_empty() {
            declared.inputs.clone_from(&flags.inputs);
        }
        declared.settings.retain(|(key, _)| flags.settings.iter().all(|(flag_key, _)| flag_key != key));
        declared.settings.extend(flags.settings.iter().cloned());
        Ok(declared)
    }

    /// The text of a new `dataset.toml`.
    pub fn first_config(&self, archive: &Path, declared: &Declared) -> Result<String> {
        let from_root = |path: &Path| {
            Value::String(if is_url(path) { display_name(path) } else { self.project.path_from_root(path) })
        };
        let archive = from_root(archive);
        let inputs = Value::Array(declared.inputs.iter().map(|path| from_root(path)).collect());
        let mut set = toml::Table::new();
        for (key, value) in declared.settings.iter().unique() {
            if set.insert(key.clone(), value.as_str().into()).is_some() {
                return Err(Error::refused(format!("--set gives {key:?} two values")));
            }
        }
        let lines = [
            "# What commands use unless a flag says otherwise. Paths start at the folder that holds corpus/.".into(),
            format!("archive = {archive}"),
            format!("inputs = {inputs}"),
            format!("set = {}", Value::Table(set)),
            "# The copy in production, a path or a URL, for `--against published`:".into(),
            format!("# published = \"https://example.com/{}.pmtiles\"\n", self.name),
        ];
        Ok(lines.join("\n"))
    }
}
