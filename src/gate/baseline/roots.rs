//! `roots`, the one file whose rename commits a baseline.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::manifest::PictureSpec;
use crate::base::support::text::{lossy, percent_decoded, percent_encoded, plain_number};
use crate::base::tile::{Address, Cell, MAX_ZOOM};
use crate::snapshot::canon::Scheme;
use crate::snapshot::census::Coverage;
use crate::snapshot::store::{Child, Label, Mode, NodeKind, ObjectId, ObjectName, RootHash, Trees};

/// What `roots` records of the pinned tiles, and of what their pictures were made from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pictures {
    /// `None` for a tile that the archive lacks.
    pub pins: BTreeMap<Address, Option<ObjectId>>,
    pub svgs: BTreeMap<PictureSpec, ObjectId>,
    pub style: ObjectId,
    pub manifest: ObjectId,
    pub renderer: u32,
}

impl Summaries {
    /// What the lengths and areas of its regions count.
    pub fn coverage(&self) -> Coverage {
        if self.format == 2 { Coverage::WithBuffer } else { Coverage::InsideTile }
    }
}

/// What formats 2 and 3 keep beside the trees.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Summaries {
    pub format: u8,
    /// The tops of the trees that leaves mode makes, so that `root` can be found again with only some zooms decoded.
    pub unfolded: Trees,
    /// By zoom.
    pub census: BTreeMap<u8, ObjectId>,
    /// One object in format 2, and else its four quarters.
    pub regions: Vec<ObjectId>,
    pub receipts: ObjectId,
    /// `None` in format 2.
    pub sizes: Option<ObjectId>,
    /// `None` if it was blessed with no map style.
    pub map: Option<MapRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MapRecord {
    pub style: ObjectId,
    /// The zoom whose tiles serve the deeper ones.
    pub deepest: u8,
    /// By the zoom of the tiles.
    pub drawn: BTreeMap<u8, ObjectId>,
}

/// What only one format of `roots` has.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum FormatParts {
    One { census: ObjectId },
    Later(Summaries),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Roots {
    /// The hash of the trees that leaves mode makes, whatever the mode.
    pub root: RootHash,
    pub trees: Trees,
    pub contract: ObjectId,
    pub policy: ObjectId,
    pub format: FormatParts,
    pub pictures: Pictures,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("the baseline is of a newer format than this tilegate reads: it says `{0}`")]
    Newer(String),
    #[error("the baseline is conflicted: both sides of a merge rotated it")]
    Conflicted,
    #[error("the baseline is damaged: {0}")]
    Damaged(String),
}

fn parse_mode(text: &str) -> Option<Mode> {
    let buckets = || {
        plain_number(text.strip_prefix("buckets ")?).filter(|zoom| *zoom <= Mode::MAX_BUCKET_ZOOM).map(Mode::Buckets)
    };
    if text == "leaves" { Some(Mode::Leaves) } else { buckets() }
}

fn scheme_named(name: &str) -> Option<Scheme> {
    Scheme::ALL.into_iter().find(|scheme| scheme.name() == name)
}

/// The values of the lines that start with `key`.
fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.trim_start_matches('\u{feff}').lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(' '))
}

/// Adds the top of a deeper zoom than any so far.
fn add_top(trees: &mut Trees, z: &str, tiles: &str, id: &str) -> Option<()> {
    let z = plain_number(z).filter(|z| *z <= MAX_ZOOM && trees.zooms.last().is_none_or(|last| last.cell.z < *z))?;
    let top = Child { kind: NodeKind::Rollup, cell: Cell::whole(z), tiles: plain_number(tiles)?, id: id.parse().ok()? };
    trees.zooms.push(top);
    Some(())
}

impl Roots {
    pub const NEWEST_FORMAT: u8 = 3;

    pub fn format_number(&self) -> u8 {
        self.summaries().map_or(1, |parts| parts.format)
    }

    pub fn scheme(&self) -> Scheme {
        match self.format {
            FormatParts::One { .. } => Scheme::One,
            FormatParts::Later(_) => Scheme::Two,
        }
    }

    pub fn summaries(&self) -> Option<&Summaries> {
        if let FormatParts::Later(parts) = &self.format { Some(parts) } else { None }
    }

    pub fn to_text(&self) -> String {
        let Self { root, trees, contract, policy, format, pictures } = self;
        let scheme = self.scheme();
        let mut text =
            format!("format {}\nscheme {}\nmode {}\nroot {root}\n", self.format_number(), scheme.name(), trees.mode);
        if trees.mode != Mode::Leaves {
            text += &format!("broot {}\n", trees.hash());
        }
        text += &format!("{}contract {contract}\n", trees.lines());
        match format {
            FormatParts::One { census } => text += &format!("census {census}\n"),
            FormatParts::Later(Summaries { unfolded, census, regions, receipts, sizes, map, .. }) => {
                text.extend(census.iter().map(|(z, id)| format!("census {z} {id}\n")));
                text.extend(regions.iter().map(|id| format!("regions {id}\n")));
                text += &format!("receipts {receipts}\n");
                text.extend(sizes.map(|id| format!("sizes {id}\n")));
                if let Some(MapRecord { style, deepest, drawn }) = map {
                    text += &format!("mapstyle {style} {deepest}\n");
                    text.extend(drawn.iter().map(|(z, id)| format!("drawn {z} {id}\n")));
                }
                let tops = unfolded.zooms.iter().filter(|_| trees.mode != Mode::Leaves);
                text.extend(tops.map(|top| format!("unfolded {} {} {}\n", top.cell.z, top.tiles, top.id)));
            }
        }
        text += &format!("policy {policy}\n");
        for (tile, id) in &pictures.pins {
            text += &format!("pin {tile} {}\n", id.map_or("-".into(), |id| id.to_string()));
        }
        for (spec, id) in &pictures.svgs {
            let layers = spec.layers.iter().map(|name| format!(" layer={}", percent_encoded(name.as_bytes()))).join("");
            text += &format!("svg {} {id}{layers}\n", spec.tile);
        }
        text += &format!("style {}\nmanifest {}\nrenderer {}\n", pictures.style, pictures.manifest, pictures.renderer);
        format!("{text}seal {}\n", ObjectId::of(&text))
    }

    /// Accepts only the very bytes that [`Roots::to_text`] would write.
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let text = lossy(bytes);
        let damaged = |cause: &str| Unreadable::Damaged(cause.into());
        let newest = u64::from(Self::NEWEST_FORMAT);
        if let Some(format) = values(&text, "format").filter_map(plain_number::<u64>).find(|format| *format > newest) {
            return Err(Unreadable::Newer(format!("format {format}")));
        }
        if text.lines().any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
            return Err(Unreadable::Conflicted);
        }
        if text.contains('\r') || text.starts_with('\u{feff}') {
            return Err(damaged("it was saved with CRLF line ends or a byte-order mark"));
        }
        let (body, seal) = text.rsplit_once("seal ").ok_or_else(|| damaged("it has no seal, so it was cut short"))?;
        if seal != format!("{}\n", ObjectId::of(body)) {
            return Err(damaged("it does not match its seal, so it was edited or cut short"));
        }
        let name = values(body, "scheme").next().ok_or_else(|| damaged("it names no scheme"))?;
        let mut roots = Self::blank(scheme_named(name).ok_or_else(|| Unreadable::Newer(format!("scheme {name}")))?);
        for (index, line) in body.lines().enumerate() {
            roots.read_line(line).ok_or_else(|| damaged(&format!("line {} is not understood", index + 1)))?;
        }
        if let FormatParts::Later(parts) = &mut roots.format
            && roots.trees.mode == Mode::Leaves
        {
            parts.unfolded = roots.trees.clone();
        }
        if roots.to_text() == text && roots.is_consistent() {
            Ok(roots)
        } else {
            Err(damaged("its lines contradict one another"))
        }
    }

    fn is_consistent(&self) -> bool {
        let zooms = || self.trees.zooms.iter().map(|top| top.cell.z);
        match &self.format {
            FormatParts::One { .. } => self.trees.mode != Mode::Leaves || self.root == self.trees.hash(),
            FormatParts::Later(parts) => {
                self.root == parts.unfolded.hash()
                    && matches!((parts.format, parts.regions.len(), parts.sizes), (2, 1, None) | (3, 4, Some(_)))
                    && zooms().eq(parts.census.keys().copied())
                    && zooms().eq(parts.unfolded.zooms.iter().map(|top| top.cell.z))
            }
        }
    }

    fn blank(scheme: Scheme) -> Self {
        let none = ObjectId::default();
        let trees = Trees { mode: Mode::Leaves, zooms: Vec::new() };
        let format = match scheme {
            Scheme::One => FormatParts::One { census: none },
            Scheme::Two => FormatParts::Later(Summaries {
                unfolded: trees.clone(),
                census: BTreeMap::new(),
                format: Self::NEWEST_FORMAT,
                regions: Vec::new(),
                receipts: none,
                sizes: None,
                map: None,
            }),
        };
        Self { root: RootHash::default(), trees, contract: none, policy: none, format, pictures: Pictures::default() }
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        let (key, rest) = line.split_once(' ')?;
        match (key, &rest.split(' ').collect::<Vec<&str>>()[..], &mut self.format) {
            ("format", _, FormatParts::Later(parts)) => parts.format = plain_number(rest)?,
            ("format" | "scheme" | "broot", ..) => {}
            ("mode", ..) => self.trees.mode = parse_mode(rest)?,
            ("root", ..) => self.root = rest.parse().ok()?,
            ("zoom", [z, tiles, id], _) => add_top(&mut self.trees, z, tiles, id)?,
            ("contract", ..) => self.contract = rest.parse().ok()?,
            ("census", _, FormatParts::One { census }) => *census = rest.parse().ok()?,
            ("census", [z, id], FormatParts::Later(parts)) => {
                _ = parts.census.insert(plain_number(z)?, id.parse().ok()?)
            }
            ("regions", _, FormatParts::Later(parts)) => parts.regions.push(rest.parse().ok()?),
            ("receipts", _, FormatParts::Later(parts)) => parts.receipts = rest.parse().ok()?,
            ("sizes", _, FormatParts::Later(parts)) => parts.sizes = Some(rest.parse().ok()?),
            ("mapstyle", [id, deepest], FormatParts::Later(parts)) => {
                parts.map = Some(MapRecord {
                    style: id.parse().ok()?,
                    deepest: plain_number(deepest)?,
                    drawn: BTreeMap::new(),
                });
            }
            ("drawn", [z, id], FormatParts::Later(parts)) => {
                _ = parts.map.as_mut()?.drawn.insert(plain_number(z)?, id.parse().ok()?)
            }
            ("unfolded", [z, tiles, id], FormatParts::Later(parts)) => add_top(&mut parts.unfolded, z, tiles, id)?,
            ("policy", ..) => self.policy = rest.parse().ok()?,
            ("pin", [tile, id], _) => drop(self.pictures.pins.insert(tile.parse().ok()?, id.parse().ok())),
            ("svg", [tile, id, layers @ ..], _) => {
                let name = |word: &&str| Some(lossy(&percent_decoded(word.strip_prefix("layer=")?)));
                let layers = layers.iter().map(name).collect::<Option<Vec<String>>>()?;
                self.pictures.svgs.insert(PictureSpec::new(tile.parse().ok()?, layers), id.parse().ok()?);
            }
            ("style", ..) => self.pictures.style = rest.parse().ok()?,
            ("manifest", ..) => self.pictures.manifest = rest.parse().ok()?,
            ("renderer", ..) => self.pictures.renderer = plain_number(rest)?,
            _ => return None,
        }
        Some(())
    }

    /// The mode of an unreadable file, if all that is left of it agrees on one.
    pub fn salvage_mode(bytes: &[u8]) -> Option<Mode> {
        values(&lossy(bytes), "mode").map(parse_mode).all_equal_value().ok()?
    }

    /// The newest scheme that is left in an unreadable file, so that a merge never undoes an upgrade.
    pub fn salvage_scheme(bytes: &[u8]) -> Option<Scheme> {
        values(&lossy(bytes), "scheme").filter_map(scheme_named).max_by_key(|scheme| scheme.number())
    }

    /// The objects that it names, other than the tops of the trees.
    pub fn loose_objects(&self) -> impl Iterator<Item = ObjectName> {
        let mut names = vec![self.contract.named(Label::Contract), self.policy.named(Label::Policy)];
        match &self.format {
            FormatParts::One { census } => names.push(census.named(Label::Census)),
            FormatParts::Later(parts) => {
                names.extend(parts.census.iter().map(|(z, id)| id.named(Label::ZoomCensus(*z))));
                names.extend(parts.regions.iter().map(|id| id.named(Label::Regions)));
                if let Some(map) = &parts.map {
                    names.push(map.style.named(Label::MapStyle));
                    names.extend(map.drawn.iter().map(|(z, id)| id.named(Label::Drawn(*z))));
                }
                names.push(parts.receipts.named(Label::Receipts));
                names.extend(parts.sizes.map(|id| id.named(Label::Sizes)));
            }
        }
        let pins = self.pictures.pins.iter().filter_map(|(tile, id)| Some(id.as_ref()?.named(Label::Pin(*tile))));
        let svgs = self.pictures.svgs.iter().map(|(spec, id)| id.named(Label::Svg(spec.tile)));
        names.into_iter().chain(pins).chain(svgs)
    }

    /// What every command says, once, of a baseline in an older format.
    pub fn format_warning(&self, dataset: &str) -> Option<String> {
        let format = self.format_number();
        let flaw = match format {
            1 => "whose hash can collide when a key and its value trade places",
            2 => "which cannot tell what became of values, names, labels, ids or the direction of lines",
            _ => return None,
        };
        Some(format!(
            "baseline {dataset} is of format {format}, {flaw}; `tilegate upgrade --dataset {dataset} ARCHIVE` mends that"
        ))
    }
}
