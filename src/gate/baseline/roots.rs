//! Reads and writes `roots`, the file that names every object of a baseline.
//!
//! A new baseline takes effect at the moment that this file is replaced. Its last line is the *seal*, a hash of all the
//! lines above it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::StoredFormat;
use super::manifest::PictureSpec;
use crate::base::support::text::{lossy, percent_decoded, percent_encoded, plain_number};
use crate::base::tile::{Address, Cell, MAX_ZOOM};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::store::{Child, Mode, NodeKind, ObjectId, ObjectKind, ObjectName, RootHash, Trees};

/// What `roots` records of the pinned tiles, and of what their pictures were made from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pictures {
    /// The object of each pinned tile. It is `None` for a tile that the archive lacks.
    pub pins: BTreeMap<Address, Option<ObjectId>>,
    pub svgs: BTreeMap<PictureSpec, ObjectId>,
    /// The hash of the style that the pictures were painted in.
    pub style: ObjectId,
    /// The hash of the manifest's list of pictures.
    pub manifest: ObjectId,
    /// The version of the renderer that painted the pictures.
    pub renderer: u32,
}

/// The objects that record the map's style, and what that style drew.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MapRecord {
    pub style: ObjectId,
    /// The zoom whose tiles are overzoomed to draw the higher zooms.
    pub deepest: u8,
    /// The object that records what was drawn, for each zoom of the tiles.
    pub drawn: BTreeMap<u8, ObjectId>,
}

impl MapRecord {
    /// Whether this is the record of that style.
    pub fn is_of(&self, style: &MapStyle) -> bool {
        self.style == ObjectId::of(style.to_record())
    }
}

/// What a baseline consists of. Where an older format did not record something, its field is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Roots {
    pub format: StoredFormat,
    /// The hash of the `unfolded` trees. It does not depend on the baseline's mode.
    pub root: RootHash,
    /// The top node of each zoom's tree, in the baseline's mode.
    pub trees: Trees,
    /// The top nodes of the trees that mode `leaves` would give. With them, `root` can be computed again after only
    /// some zooms were decoded.
    pub unfolded: Trees,
    pub contract: ObjectId,
    /// The census of each zoom.
    pub census: BTreeMap<u8, ObjectId>,
    /// The objects that together contain the regions.
    pub regions: Vec<ObjectId>,
    pub receipts: Option<ObjectId>,
    pub sizes: Option<ObjectId>,
    /// The record of the map. It is `None` if the baseline was blessed with no map style.
    pub map: Option<MapRecord>,
    pub policy: ObjectId,
    pub pictures: Pictures,
}

/// Why `roots` cannot be parsed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("the baseline has a newer format than this tilegate can read: it says `{0}`")]
    Newer(String),
    #[error("the baseline is conflicted: both sides of a merge updated it")]
    Conflicted,
    #[error("the baseline is damaged: {0}")]
    Damaged(String),
}

fn parse_mode(text: &str) -> Option<Mode> {
    if text == "leaves" {
        return Some(Mode::Leaves);
    }
    plain_number(text.strip_prefix("buckets ")?).filter(|zoom| *zoom <= Mode::MAX_BUCKET_ZOOM).map(Mode::Buckets)
}

/// The values of the lines that start with `key`.
pub(super) fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.trim_start_matches('\u{feff}').lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(' '))
}

/// Adds the top node of a zoom. Returns `None` if a field is invalid, or if the zoom is not higher than the last one.
fn add_top(trees: &mut Trees, z: &str, tiles: &str, id: &str) -> Option<()> {
    let z = plain_number(z).filter(|z| *z <= MAX_ZOOM && trees.zooms.last().is_none_or(|last| last.cell.z < *z))?;
    let top = Child { kind: NodeKind::Rollup, cell: Cell::whole(z), tiles: plain_number(tiles)?, id: id.parse().ok()? };
    trees.zooms.push(top);
    Some(())
}

impl Roots {
    pub fn to_text(&self) -> String {
        let body = self.body();
        format!("{body}seal {}\n", ObjectId::of(&body))
    }

    /// The lines above the seal.
    fn body(&self) -> String {
        let Self { format, root, trees, unfolded, contract, census, regions, receipts, sizes, map, policy, pictures } =
            self;
        let mut text = format!("format {}\nscheme {}\n", format.number(), format.scheme());
        text += &format!("mode {}\nroot {root}\n", trees.mode);
        // `broot` is the hash of the trees as they are stored, with buckets.
        if trees.mode != Mode::Leaves {
            text += &format!("broot {}\n", trees.hash());
        }
        text += &format!("{}contract {contract}\n", trees.lines());
        text.extend(census.iter().map(|(z, id)| format!("census {z} {id}\n")));
        text.extend(regions.iter().map(|id| format!("regions {id}\n")));
        text.extend(receipts.map(|id| format!("receipts {id}\n")));
        text.extend(sizes.map(|id| format!("sizes {id}\n")));
        if let Some(MapRecord { style, deepest, drawn }) = map {
            text += &format!("mapstyle {style} {deepest}\n");
            text.extend(drawn.iter().map(|(z, id)| format!("drawn {z} {id}\n")));
        }
        if trees.mode != Mode::Leaves {
            text.extend(unfolded.zooms.iter().map(|top| format!("unfolded {} {} {}\n", top.cell.z, top.tiles, top.id)));
        }
        text += &format!("policy {policy}\n");
        for (tile, id) in &pictures.pins {
            text += &format!("pin {tile} {}\n", id.map_or("-".into(), |id| id.to_string()));
        }
        for (spec, id) in &pictures.svgs {
            let layers = spec.layers.iter().map(|name| format!(" layer={}", percent_encoded(name.as_bytes()))).join("");
            text += &format!("svg {} {id}{layers}\n", spec.tile);
        }
        text + &format!("style {}\nmanifest {}\nrenderer {}\n", pictures.style, pictures.manifest, pictures.renderer)
    }

    /// Parses the file. It accepts only the exact bytes that a release would write.
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let text = lossy(bytes);
        let damaged = |cause: &str| Unreadable::Damaged(cause.into());
        let newest = u64::from(StoredFormat::NEWEST.number());
        if let Some(format) = values(&text, "format").filter_map(plain_number::<u64>).find(|format| *format > newest) {
            // This test comes first, because a newer format need not pass any of the tests below.
            return Err(Unreadable::Newer(format!("format {format}")));
        }
        if text.lines().any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
            return Err(Unreadable::Conflicted);
        }
        if text.contains('\r') || text.starts_with('\u{feff}') {
            return Err(damaged("it was saved with CRLF line ends or a byte-order mark"));
        }
        let Some((body, seal)) = text.rsplit_once("seal ") else {
            return Err(damaged("it has no seal (its last line, a checksum), so it was cut short"));
        };
        if seal != format!("{}\n", ObjectId::of(body)) {
            return Err(damaged(
                "it does not match its seal (its last line, a checksum), so it was edited or cut short",
            ));
        }
        let (format, lines) = StoredFormat::read(body)?;
        let mut roots = Self { format, ..Self::default() };
        for (index, line) in lines.lines().enumerate() {
            roots.read_line(line).ok_or_else(|| damaged(&format!("line {} is not understood", index + 1)))?;
        }
        if roots.trees.mode == Mode::Leaves {
            roots.unfolded = roots.trees.clone();
        }
        // Writing the lines again and comparing them finds any line that is missing, repeated or out of order.
        if roots.body() == lines && format.has_its_parts(&roots) {
            Ok(roots)
        } else {
            Err(damaged("it has missing, repeated or inconsistent lines"))
        }
    }

    /// Whether every zoom has a census.
    pub fn has_census(&self) -> bool {
        self.trees.zooms.iter().map(|top| &top.cell.z).eq(self.census.keys())
    }

    /// Whether `root` is the hash of the unfolded trees, and those trees have the same zooms as the stored ones.
    pub(super) fn has_its_root(&self) -> bool {
        let zooms = |trees: &Trees| trees.zooms.iter().map(|top| top.cell.z).collect_vec();
        self.root == self.unfolded.hash() && zooms(&self.trees) == zooms(&self.unfolded)
    }

    /// Reads one line into `self`. Returns `None` if the line is not understood.
    fn read_line(&mut self, line: &str) -> Option<()> {
        let (key, rest) = line.split_once(' ')?;
        match (key, &rest.split(' ').collect::<Vec<&str>>()[..]) {
            // These lines follow from the others, and `parse` checks them when it writes the lines again.
            ("format" | "scheme" | "broot", _) => {}
            ("mode", _) => self.trees.mode = parse_mode(rest)?,
            ("root", _) => self.root = rest.parse().ok()?,
            ("zoom", [z, tiles, id]) => add_top(&mut self.trees, z, tiles, id)?,
            ("contract", _) => self.contract = rest.parse().ok()?,
            ("census", [z, id]) => _ = self.census.insert(plain_number(z)?, id.parse().ok()?),
            ("regions", _) => self.regions.push(rest.parse().ok()?),
            ("receipts", _) => self.receipts = Some(rest.parse().ok()?),
            ("sizes", _) => self.sizes = Some(rest.parse().ok()?),
            ("mapstyle", [id, deepest]) => {
                let deepest = plain_number(deepest)?;
                self.map = Some(MapRecord { style: id.parse().ok()?, deepest, drawn: BTreeMap::new() });
            }
            ("drawn", [z, id]) => _ = self.map.as_mut()?.drawn.insert(plain_number(z)?, id.parse().ok()?),
            ("unfolded", [z, tiles, id]) => add_top(&mut self.unfolded, z, tiles, id)?,
            ("policy", _) => self.policy = rest.parse().ok()?,
            ("pin", [tile, id]) => drop(self.pictures.pins.insert(tile.parse().ok()?, id.parse().ok())),
            ("svg", [tile, id, layers @ ..]) => {
                let mut names = Vec::new();
                for word in layers {
                    names.push(lossy(&percent_decoded(word.strip_prefix("layer=")?)));
                }
                self.pictures.svgs.insert(PictureSpec::new(tile.parse().ok()?, names), id.parse().ok()?);
            }
            ("style", _) => self.pictures.style = rest.parse().ok()?,
            ("manifest", _) => self.pictures.manifest = rest.parse().ok()?,
            ("renderer", _) => self.pictures.renderer = plain_number(rest)?,
            _ => return None,
        }
        Some(())
    }

    /// Returns the mode of an unreadable file, if all its `mode` lines agree.
    pub fn salvage_mode(bytes: &[u8]) -> Option<Mode> {
        values(&lossy(bytes), "mode").map(parse_mode).all_equal_value().ok()?
    }

    /// The map styles that a file names, even if it is unreadable.
    pub fn salvage_map_styles(bytes: &[u8]) -> BTreeSet<ObjectId> {
        values(&lossy(bytes), "mapstyle").filter_map(|rest| rest.split(' ').next()?.parse().ok()).collect()
    }

    /// Returns the objects that `roots` names directly, other than the top nodes of the trees.
    pub fn loose_objects(&self) -> impl Iterator<Item = ObjectName> {
        let mut names = vec![self.contract.named(ObjectKind::Contract), self.policy.named(ObjectKind::Policy)];
        names.extend(self.format.totals_object());
        names.extend(self.census.iter().map(|(z, id)| id.named(ObjectKind::ZoomCensus(*z))));
        names.extend(self.regions.iter().map(|id| id.named(ObjectKind::Regions)));
        names.extend(self.receipts.map(|id| id.named(ObjectKind::Receipts)));
        names.extend(self.sizes.map(|id| id.named(ObjectKind::Sizes)));
        if let Some(map) = &self.map {
            names.push(map.style.named(ObjectKind::MapStyle));
            names.extend(map.drawn.iter().map(|(z, id)| id.named(ObjectKind::Drawn(*z))));
        }
        let pins = self.pictures.pins.iter().filter_map(|(tile, id)| Some(id.as_ref()?.named(ObjectKind::Pin(*tile))));
        let svgs = self.pictures.svgs.iter().map(|(spec, id)| id.named(ObjectKind::Svg(spec.tile)));
        names.into_iter().chain(pins).chain(svgs)
    }
}
