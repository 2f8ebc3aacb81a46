//! Reads and extends `manifest.toml`, which lists the tiles whose pictures are committed.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use toml::Spanned;

use crate::base::support::error::{Error, Result};
use crate::base::support::toml_file::TomlFile;
use crate::base::support::{disk, platform};
use crate::base::tile::Address;
use crate::snapshot::store::ObjectId;

/// Describes one picture by its tile and the sorted names of the layers to draw. An empty list means all layers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PictureSpec {
    pub tile: Address,
    pub layers: Vec<String>,
}

impl PictureSpec {
    pub fn new(tile: Address, layers: Vec<String>) -> Self {
        Self { tile, layers: layers.into_iter().sorted().dedup().collect() }
    }

    /// Returns a file name that is unique to this picture, and safe whatever the layers are called.
    pub fn file_name(&self) -> String {
        const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
        const MAX_NAMES_LENGTH: usize = 120;
        let stem = self.tile.stem();
        if self.layers.is_empty() {
            return format!("{stem}.svg");
        }
        let names = self.layers.iter().map(|name| utf8_percent_encode(name, UNSAFE)).join("+");
        // A long list of layers is cut short, and a hash of the whole list keeps the name unique.
        match names.get(..MAX_NAMES_LENGTH) {
            None => format!("{stem}-{names}.svg"),
            Some(start) => format!("{stem}-{start}~{:.16}.svg", ObjectId::of(&names).to_string()),
        }
    }

    /// Returns the picture's `[[tile]]` table for a manifest.
    pub fn to_toml(&self, note: Option<&str>) -> String {
        let Address { z, x, y } = self.tile;
        let mut table = format!("[[tile]]\nz = {z}\nx = {x}\ny = {y}\n");
        if !self.layers.is_empty() {
            table += &format!("layers = {}\n", toml::Value::from(self.layers.clone()));
        }
        if let Some(note) = note {
            table += &format!("note = {}\n", toml::Value::from(note));
        }
        table
    }
}

/// One `[[tile]]` table of the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TileTable {
    z: Spanned<i64>,
    x: Spanned<i64>,
    y: Spanned<i64>,
    #[serde(default)]
    layers: Vec<String>,
    /// The note is for people. It is accepted, and never used.
    #[serde(rename = "note")]
    _note: Option<String>,
}

impl TileTable {
    fn into_spec(self, file: &TomlFile) -> Result<PictureSpec> {
        let z = *self.z.get_ref();
        let x = *self.x.get_ref();
        let y = *self.y.get_ref();
        // An error about the address points at the first of the three numbers that is out of range.
        let culprit = if Address::new(z, 0, 0).is_err() {
            &self.z
        } else if Address::new(z, x, 0).is_err() {
            &self.x
        } else {
            &self.y
        };
        let tile = Address::new(z, x, y).map_err(|cause| file.error(culprit.span(), cause))?;
        Ok(PictureSpec::new(tile, self.layers))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ManifestFile {
    #[serde(default)]
    tile: Vec<TileTable>,
}

/// The pictures that a manifest lists. The pictures of one tile are next to each other in the set.
#[derive(Debug, Default)]
pub(crate) struct Manifest(pub BTreeSet<PictureSpec>);

impl Manifest {
    /// Reads a manifest. A missing file gives an empty one.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&TomlFile::read_optional(path)?)
    }

    fn parse(file: &TomlFile) -> Result<Self> {
        let tables = file.parse::<ManifestFile>()?.tile;
        let manifest = Self(tables.into_iter().map(|table| table.into_spec(file)).try_collect()?);
        if platform::NAMES_IGNORE_CASE
            && let Some(name) = manifest.name_repeated_in_another_case()
        {
            return Err(file.error(0..0, format!("two pictures would share the file {name} on this system")));
        }
        Ok(manifest)
    }

    fn name_repeated_in_another_case(&self) -> Option<String> {
        self.0.iter().map(|spec| spec.file_name().to_lowercase()).duplicates().next()
    }

    /// Returns a hash of the list of pictures. Notes, comments and order do not change it.
    pub fn hash(&self) -> ObjectId {
        ObjectId::of(self.0.iter().map(|spec| spec.file_name() + "\n").join(""))
    }

    /// Appends a table to the file, and keeps the rest as it is. Returns false if the picture is listed already.
    pub fn append(path: &Path, spec: &PictureSpec, note: Option<&str>) -> Result<bool> {
        let file = TomlFile::read_optional(path)?;
        if Self::parse(&file)?.0.contains(spec) {
            return Ok(false);
        }
        // An empty line separates the new table from the text before it.
        let gap = if file.text().is_empty() {
            ""
        } else if file.text().ends_with('\n') {
            "\n"
        } else {
            "\n\n"
        };
        let mut table = format!("{gap}{}", spec.to_toml(note));
        if file.text().contains("\r\n") {
            table = table.replace('\n', "\r\n");
        }
        let text = file.text().to_owned() + &table;
        let appended = TomlFile::new(path, &text);
        appended.parse::<ManifestFile>().map_err(|_| {
            Error::refused(format!("{}: `tile` is an inline array, which cannot be appended to", path.display()))
                .hint("write its tiles as [[tile]] tables")
        })?;
        Self::parse(&appended)?;
        disk::write_output(path, text.as_bytes())?;
        Ok(true)
    }
}
