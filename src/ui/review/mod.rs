//! The local server of `tilegate review`, which shows two archives as maps in a browser while it compares them.
//!
//! A [`Review`] has everything that the server needs for its answers: the two archives, the map's style, and a
//! [`ChangeIndex`]. One thread runs [`Review::compare`], which adds each run of differing tiles to the index. Meanwhile
//! the [`ReviewServer`] answers requests on the loopback address, so the page works before the comparison has ended.
//!
//! `server` reads a request, and `routes` chooses the answer by its URL:
//!
//! - The page's own files are in `web/`, and are compiled into the program. `maplibre` says where the page gets
//!   MapLibre GL JS, and `style` makes a style if the user gives none.
//! - `tileset` describes each archive to the map, and the tiles themselves are served as uncompressed MVT.
//! - `index` lists the groups of differences, and `shading` makes vector tiles that show where they are.
//! - `rows` lists the differences of one group. `features` gives the features of one difference, or those under a
//!   click. `change_id` names a difference in a URL, and `sight` says where the map must look to show it.
//!
//! The index records only which tiles differ, and in which groups, so that its size stays bounded. `rows` and
//! `features` compare a tile again whenever the page asks about it.

mod change_id;
mod features;
mod index;
mod maplibre;
mod routes;
mod rows;
mod server;
mod shading;
mod sight;
mod style;
mod tileset;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

pub(crate) use maplibre::Maplibre;
pub(crate) use server::ReviewServer;

use self::index::ChangeIndex;
use self::tileset::Tileset;
use crate::base::support::error::Result;
use crate::base::support::pool::locked;
use crate::examine::regress::{Regress, Sides};
use crate::snapshot::map_style::MapStyle;

/// Everything that the server needs to answer requests.
pub(crate) struct Review<'a> {
    /// A random id that distinguishes this process from an earlier one on the same port, whose page may still be open.
    instance: String,
    regress: Regress<'a>,
    tilesets: Sides<Tileset>,
    map_style: Option<MapStyle>,
    maplibre: Maplibre,
    index: Mutex<ChangeIndex>,
    /// The layers that the metadata declares or that a served tile contained. The generated style draws these layers.
    layer_names: Mutex<BTreeSet<String>>,
}

impl<'a> Review<'a> {
    pub fn new(regress: Regress<'a>, map_style: Option<MapStyle>, maplibre: Maplibre) -> Result<Self> {
        let tilesets = regress.archives().try_map(Tileset::of)?;
        let declared = tilesets.as_ref().into_iter().flat_map(|tileset| &tileset.layers);
        let layer_names: BTreeSet<String> = declared.cloned().collect();
        if let Some(style) = &map_style
            && !layer_names.is_empty()
        {
            style.require_any_layer(layer_names.iter().map(String::as_str), "the archives' metadata")?;
        }
        let instance = format!("{:x}", RandomState::new().hash_one(std::process::id()));
        let layer_names = Mutex::new(layer_names);
        Ok(Self { instance, regress, tilesets, map_style, maplibre, index: Mutex::default(), layer_names })
    }

    /// Compares the archives and fills the index, which can be served in the meantime. Returns the number of tiles that
    /// differ.
    pub fn compare(&self) -> Result<u64> {
        let outcome = self.regress.for_each_run(|pair, result| locked(&self.index).add(&pair.ids, &result.groups));
        let mut index = locked(&self.index);
        index.finish(outcome.as_ref().err());
        outcome.map(|()| index.progress.tiles_differing)
    }
}
