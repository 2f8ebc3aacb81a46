//! Converts between the paths in a folder of tiles and tile addresses.
//!
//! A folder does not record the order of its path parts. A plain path is read as `z/x/y`, and a template such as
//! `tiles/{z}/{y}/{x}.pbf` gives another order.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::is_url;
use crate::base::tile::Address;

/// The layout of a folder of tiles. The default is `z/x/y`, with rows that count from the north.
#[derive(Clone, Copy, Default)]
pub(super) struct FolderOrder {
    /// Whether the row comes before the column, as in `z/y/x`.
    has_row_first: bool,
    /// Whether row 0 is in the south, as in TMS.
    counts_from_south: bool,
}

/// Whether a path has placeholders, and is not the name of a real file or folder.
pub(crate) fn is_folder_template(path: &Path) -> bool {
    !is_url(path) && path.iter().any(|part| has_placeholder(&part.to_string_lossy())) && !path.exists()
}

fn has_placeholder(text: &str) -> bool {
    ["{z}", "{x}", "{y}", "{-y}"].iter().any(|placeholder| text.contains(placeholder))
}

/// The folder that a template starts with. Any other path stays as it is.
pub(crate) fn folder_of_template(path: &Path) -> PathBuf {
    if !is_folder_template(path) {
        return path.to_owned();
    }
    let folder: PathBuf = path.iter().take_while(|part| !has_placeholder(&part.to_string_lossy())).collect();
    if folder.as_os_str().is_empty() { PathBuf::from(".") } else { folder }
}

impl FolderOrder {
    /// Reads the order from a template. The extension is ignored, because the tiles of a folder may have several.
    pub fn of_template(template: &Path) -> Result<Self, &'static str> {
        let parts = template.iter().map(|part| part.to_string_lossy()).skip_while(|part| !has_placeholder(part));
        let pattern = parts.collect_vec().join("/");
        match pattern.split('.').next().unwrap_or_default() {
            "{z}/{x}/{y}" => Ok(Self { has_row_first: false, counts_from_south: false }),
            "{z}/{x}/{-y}" => Ok(Self { has_row_first: false, counts_from_south: true }),
            "{z}/{y}/{x}" => Ok(Self { has_row_first: true, counts_from_south: false }),
            "{z}/{-y}/{x}" => Ok(Self { has_row_first: true, counts_from_south: true }),
            _ => Err("the template of a folder must end with {z}/{x}/{y}.pbf or {z}/{y}/{x}.pbf, \
                      with {-y} if its rows count from the south"),
        }
    }

    /// The address of the tile in a file. `spelled` is what the file's path gives when it is read as `z/x/y`.
    pub fn address(self, spelled: Address) -> Address {
        self.with_rows_turned(self.with_parts_swapped(spelled))
    }

    /// The path of a tile within the folder, without its extension.
    pub fn file_stem(self, tile: Address) -> String {
        self.with_parts_swapped(self.with_rows_turned(tile)).to_string()
    }

    fn with_parts_swapped(self, tile: Address) -> Address {
        if self.has_row_first { Address { x: tile.y, y: tile.x, ..tile } } else { tile }
    }

    fn with_rows_turned(self, tile: Address) -> Address {
        if self.counts_from_south { Address { y: tile.row_from_south(), ..tile } } else { tile }
    }
}
