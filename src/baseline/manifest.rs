//! `manifest.toml`: the tiles whose pictures are committed.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use toml::Spanned;

use crate::store::ObjectId;
use crate::support::disk;
use crate::support::error::{Error, Result};
use crate::support::toml_file::TomlFile;
use crate::tile::Address;

/// One picture: a tile, and the layers to draw, sorted; all of them if none is named.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PictureSpec {
    pub tile: Address,
    pub layers: Vec<String>,
}

impl PictureSpec {
    pub fn new(tile: Address, layers: Vec<String>) -> Self {
        Self { tile, layers: layers.into_iter().sorted().dedup().collect() }
    }

    /// Distinct for each view, and safe whatever the layers are called.
    pub fn file_name(&self) -> String {
        const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
        const LONGEST: usize = 120;
        let names = self.layers.iter().map(|name| utf8_percent_encode(name, UNSAFE)).join("+");
        match (self.layers.is_empty(), names.get(..LONGEST)) {
            (true, _) => format!("{}.svg", self.tile.stem()),
            (false, None) => format!("{}-{names}.svg", self.tile.stem()),
            (false, Some(start)) => {
                format!("{}-{start}~{:.16}.svg", self.tile.stem(), ObjectId::of(&names).to_string())
            }
        }
    }

    /// Its table in a manifest.
    pub fn to_toml(&self, note: Option<&str>) -> String {
        let Address { z, x, y } = self.tile;
        let layers =
            (!self.layers.is_empty()).then(|| format!("layers = {}\n", toml::Value::from(self.layers.clone())));
        let note = note.map(|note| format!("note = {}\n", toml::Value::from(note)));
        format!("[[tile]]\nz = {z}\nx = {x}\ny = {y}\n{}{}", layers.unwrap_or_default(), note.unwrap_or_default())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TileTable {
    z: Spanned<i64>,
    x: Spanned<i64>,
    y: Spanned<i64>,
    #[serde(default)]
    layers: Vec<String>,
    #[serde(rename = "note")]
    _note: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ManifestFile {
    #[serde(default)]
    tile: Vec<TileTable>,
}

#[derive(Debug, Default)]
pub(crate) struct Manifest(pub BTreeSet<PictureSpec>);

impl Manifest {
    /// An absent file lists nothing.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&TomlFile::read_optional(path)?)
    }

    fn parse(file: &TomlFile) -> Result<Self> {
        let spec = |table: TileTable| {
            let z = *table.z.get_ref();
            let x = *table.x.get_ref();
            let y = *table.y.get_ref();
            let culprit = if Address::new(z, 0, 0).is_err() {
                &table.z
            } else if Address::new(z, x, 0).is_err() {
                &table.x
            } else {
                &table.y
            };
            Ok(PictureSpec::new(
                Address::new(z, x, y).map_err(|cause| file.error(culprit.span(), cause))?,
                table.layers,
            ))
        };
        file.parse::<ManifestFile>()?.tile.into_iter().map(spec).collect::<Result<_>>().map(Self)
    }

    /// Of the pictures that it asks for. Notes, comments and order do not count.
    pub fn hash(&self) -> ObjectId {
        ObjectId::of(self.0.iter().map(|spec| spec.file_name() + "\n").join(""))
    }

    /// Adds a table after the file's last byte. False if the view is listed already.
    pub fn append(path: &Path, spec: &PictureSpec, note: Option<&str>) -> Result<bool> {
        let file = TomlFile::read_optional(path)?;
        if Self::parse(&file)?.0.contains(spec) {
            return Ok(false);
        }
        let gap = if file.text().is_empty() {
            ""
        } else if file.text().ends_with('\n') {
            "\n"
        } else {
            "\n\n"
        };
        let table = format!("{gap}{}", spec.to_toml(note));
        let text =
            file.text().to_owned() + &if file.text().contains("\r\n") { table.replace('\n', "\r\n") } else { table };
        Self::parse(&TomlFile::new(path, &text)).map_err(|_| {
            Error::refused(format!("{}: `tile` is an inline array, which cannot be appended to", path.display()))
                .hint("write its tiles as [[tile]] tables")
        })?;
        disk::write_output(path, text.as_bytes()).map(|()| true)
    }
}
