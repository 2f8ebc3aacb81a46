//! A folder of `z/x/y.pbf` or `z/x/y.mvt` files, with an optional `metadata.json`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::index::{Index, IndexBuilder};
use super::{Blob, Entry, Limit, Metadata};
use crate::support::error::{At, Error, Result};
use crate::support::text::plain_number;
use crate::tile::Address;

const EXTENSIONS: [&str; 2] = ["pbf", "mvt"];
/// A blob's `at` is its tile id; its extension is found again by trying the spellings that the index met.
pub(super) type Spellings = Vec<String>;

/// Reads at most one byte more than `limit` allows, so that the caller can refuse it.
pub(super) fn read_limited(path: &Path, limit: Limit, out: &mut Vec<u8>) -> Result<()> {
    out.clear();
    File::open(path).and_then(|file| file.take(limit.bytes as u64 + 1).read_to_end(out)).map(drop).at(path)
}

pub(super) fn has_tile_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The address that a path's last three parts spell.
pub(super) fn address_in(path: &Path) -> Result<Address, String> {
    let stem = path.with_extension("");
    match stem.iter().rev().take(3).map(|part| plain_number::<i64>(part.to_str()?)).collect_tuple() {
        Some((Some(y), Some(x), Some(z))) => Address::new(z, x, y),
        _ => Err("is not named z/x/y.pbf or z/x/y.mvt".into()),
    }
}

pub(super) struct Folder {
    pub path: PathBuf,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Self { path: path.to_owned() };
        if folder.files().next().is_none() {
            return Err(Error::refused(format!(
                "{}: not a tile archive: the folder has no z/x/y.pbf or z/x/y.mvt files",
                path.display()
            )));
        }
        Ok(folder)
    }

    /// Everything under the numbered folders but hidden files. What is no tile there is an error, never skipped.
    fn files(&self) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
        let wanted = |entry: &DirEntry| {
            let name = entry.file_name().as_encoded_bytes();
            !name.starts_with(b".")
                && (entry.depth() > 1 || (entry.file_type().is_dir() && name.iter().all(u8::is_ascii_digit)))
        };
        let walk = WalkDir::new(&self.path).min_depth(1).follow_links(true).into_iter().filter_entry(wanted);
        walk.filter_ok(|entry| !entry.file_type().is_dir())
    }

    pub fn metadata(&self) -> Result<Metadata> {
        let path = self.path.join("metadata.json");
        let mut bytes = Vec::new();
        if !path.exists() {
            return Ok(Metadata::default());
        }
        read_limited(&path, Limit::METADATA, &mut bytes)?;
        Metadata::from_rows(&path, Metadata::parse(&path, &bytes)?.0)
    }

    fn tile(file: &DirEntry, bytes: &mut Vec<u8>) -> Result<Entry> {
        let fault = |cause: String| Error::refused(format!("{}: {cause}", file.path().display()));
        if !has_tile_extension(file.path()) || file.depth() != 3 || !file.file_type().is_file() {
            return Err(fault("is not a z/x/y.pbf or z/x/y.mvt file; only MVT vector tiles are supported".into()));
        }
        let id = address_in(file.path()).map_err(fault)?.id();
        read_limited(file.path(), Limit::TILE, bytes)?;
        Ok(Entry { first: id, end: id + 1, blob: Blob::of(bytes, id).map_err(fault)? })
    }

    pub fn index(&self) -> Result<(Index, Spellings)> {
        let mut builder = IndexBuilder::default();
        let mut spellings = Spellings::new();
        let mut bytes = Vec::new();
        for file in self.files() {
            let file = file.map_err(|cause| {
                let path = cause.path().unwrap_or(&self.path).to_owned();
                Error::io(
                    &path,
                    cause.into_io_error().unwrap_or_else(|| std::io::Error::other("symbolic links form a loop")),
                )
            });
            builder.add(file.and_then(|file| {
                let entry = Self::tile(&file, &mut bytes)?;
                let spelling = file.path().extension().unwrap_or_default().to_string_lossy();
                if !spellings.iter().any(|known| *known == spelling) {
                    spellings.push(spelling.into_owned());
                }
                Ok(entry)
            }))?;
        }
        let repeated = |tile: Address| {
            Error::refused(format!("{}: tile {tile} is repeated under two extensions", self.path.display()))
        };
        Ok((builder.finish(repeated)?, spellings))
    }

    pub fn fetch(&self, spellings: &Spellings, blob: &Blob, out: &mut Vec<u8>) -> Result<()> {
        let tile = Address::from_id(blob.at);
        for path in
            spellings.iter().map(|spelling| self.path.join(format!("{tile}.{spelling}"))).filter(|path| path.exists())
        {
            read_limited(&path, Limit::TILE, out)?;
            if Blob::of(out, blob.at).is_ok_and(|found| found.identity == blob.identity) {
                return Ok(());
            }
        }
        Err(Error::refused(format!("{}: tile {tile} changed while it was being read", self.path.display())))
    }
}
