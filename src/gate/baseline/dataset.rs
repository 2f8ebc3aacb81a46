//! A dataset is one tileset in a project. This module has its name, its folders and its files.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Project;
use crate::base::support::disk::{self, Access, Lock};
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::text::quoted;
use crate::compare::drift::Budgets;
use crate::read::archive::{display_name, folder_of_template, is_url};
use crate::snapshot::map_style::{MapStyle, SpriteFile};

const MAX_NAME_LENGTH: usize = 100;

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_' | '.')
}

/// One tileset of a project. This is only a name and a place, so its folders need not exist.
#[derive(Clone, Debug)]
pub(crate) struct Dataset {
    pub project: Project,
    pub name: String,
}

impl Dataset {
    pub const MAP_STYLE: &str = "map-style.json";

    pub(super) fn new(project: &Project, name: &str) -> Result<Self> {
        let dataset = Self { project: project.clone(), name: name.to_owned() };
        dataset.require_valid_name()?;
        Ok(dataset)
    }

    /// Whether a name can be used for a dataset's folders. `style.toml` cannot, because `corpus/style.toml` is the
    /// project's style.
    pub fn is_valid_name(name: &str) -> bool {
        (1..=MAX_NAME_LENGTH).contains(&name.len())
            && !name.starts_with(['.', '-'])
            && name.chars().all(is_name_char)
            && name != "style.toml"
    }

    /// Refuses an invalid name. A dataset that was found on the disk needs this too, since its folder can be renamed.
    pub fn require_valid_name(&self) -> Result<()> {
        let name = &self.name;
        if Self::is_valid_name(name) {
            return Ok(());
        }
        let rule = "use letters, digits, `-`, `_` and `.`, starting with a letter or a digit";
        let refusal = Error::refused(format!("{} is not a valid dataset name: {rule}", quoted(name)));
        let has_folder = |parent| disk::names_in(&self.project.path(parent)).is_ok_and(|names| names.contains(name));
        if has_folder("corpus") || has_folder("store") {
            return Err(refusal.hint("rename its folders in corpus/ and store/, or move them out"));
        }
        Err(refusal)
    }

    /// Returns a hint that lists the project's datasets, if there are some and this is not one of them.
    pub fn unknown_name_hint(&self) -> Option<String> {
        let names = self.project.dataset_names_here().ok()?;
        if names.is_empty() || names.contains(&self.name) {
            return None;
        }
        Some(format!("check the name {}; the datasets are: {}", quoted(&self.name), names.iter().join(", ")))
    }

    /// Derives a dataset's name from the path or URL of its archive.
    ///
    /// The name is a file's name without its extension, or the segment of a URL template that comes before `{z}`.
    pub fn name_from(archive: &Path) -> String {
        let mut name = display_name(&folder_of_template(archive));
        // A variable may stand for a secret, and every ArcGIS service ends in `VectorTileServer`. Neither is a good
        // name.
        if is_url(archive) {
            name =
                name.split('/').filter(|segment| !segment.contains("${") && *segment != "VectorTileServer").join("/");
        }
        let before_placeholders = match name.split_once('{') {
            Some((start, _)) if is_url(archive) => Some(start),
            _ => None,
        };
        let mut path = PathBuf::from(before_placeholders.unwrap_or(&name));
        // A path such as `.` has no name until it is resolved.
        if path.file_stem().is_none() && !is_url(archive) {
            path = disk::real_path(&path);
        }
        // In a template a dot starts no extension: it is part of a host, or of a table such as `public.roads`.
        let stem = if before_placeholders.is_some() { path.file_name() } else { path.file_stem() };
        let stem = stem.unwrap_or_default().to_string_lossy().replace(|c| !is_name_char(c), "-");
        match stem.trim_matches(['.', '-']) {
            "" => "tiles".to_owned(),
            stem => stem[..stem.floor_char_boundary(MAX_NAME_LENGTH)].to_owned(),
        }
    }

    /// Returns the dataset's folder in `corpus/`, which has `roots`, the settings and the readable copies.
    pub fn corpus(&self) -> PathBuf {
        self.project.path("corpus").join(&self.name)
    }

    /// Returns the dataset's folder in `store/`, which has the objects.
    pub fn store(&self) -> PathBuf {
        self.project.path("store").join(&self.name)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.corpus().join(name)
    }

    /// A file's path if it is there. A dangling link counts, so that reading it fails and says why.
    pub fn existing_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.file(name)).filter(|path| path.symlink_metadata().is_ok())
    }

    pub fn lock(&self, access: Access, pool: &Pool) -> Result<Lock> {
        disk::lock(&self.corpus(), access, pool)
    }

    /// Returns the budgets of the dataset's `drift.toml`, or the defaults.
    pub fn budgets(&self) -> Result<Budgets> {
        Budgets::read(&self.file("drift.toml"))
    }

    /// Whether the dataset seems to have a MapLibre style. The style itself is not read.
    pub fn has_map_style(&self) -> bool {
        // A `dataset.toml` that cannot be read counts, since it may name a style. So does one that names a sprite,
        // since a sprite needs a style.
        self.existing_file(Self::MAP_STYLE).is_some()
            || !self.config().is_ok_and(|config| config.map_style.is_none() && config.sprites.is_empty())
    }

    /// Returns the sprites that `dataset.toml` names. An error in that file is ignored here, because
    /// [`Dataset::map_style`] reports it.
    pub fn sprites(&self) -> Vec<SpriteFile> {
        self.config().map(|config| config.sprites).unwrap_or_default()
    }

    /// Reads the MapLibre style. In order of priority, it is `file`, the one that `dataset.toml` names, and the
    /// dataset's `map-style.json`.
    pub fn map_style(&self, file: Option<&Path>, source: Option<&str>) -> Result<Option<MapStyle>> {
        let config = self.config()?;
        let file = file.map(Path::to_owned).or(config.map_style).or_else(|| self.existing_file(Self::MAP_STYLE));
        let source = source.or(config.map_source.as_deref());
        MapStyle::read_optional(file.as_deref(), source)
            .map_err(|error| self.project.explain_missing(error, file.as_slice()))
    }
}

#[cfg(test)]
mod tests {
    use super::Dataset;

    #[test]
    fn a_file_is_named_without_its_extension_and_a_template_after_its_whole_segment() {
        for (archive, name) in [
            ("https://example.com/roads.pmtiles", "roads"),
            ("https://example.com/public.roads/{z}/{x}/{y}.pbf", "public.roads"),
            ("http://127.0.0.1:3000/{z}/{x}/{y}", "127.0.0.1-3000"),
            ("https://example.com/roads/9f3Kq7LmZ2xW8bT4cR6n/{z}/{x}/{y}.pbf", "roads"),
            ("https://example.com/roads/${KEY}.json", "roads"),
            ("https://example.com/services/roads/VectorTileServer", "roads"),
            ("${SERVER}", "tiles"),
            ("export/roads/{z}/{y}/{x}.pbf", "roads"),
        ] {
            assert_eq!(Dataset::name_from(archive.as_ref()), name);
        }
    }
}
