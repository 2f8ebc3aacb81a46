//! `roots`, the one file whose rename commits a baseline.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::manifest::PictureSpec;
use crate::canon::SCHEME;
use crate::store::{Child, Label, Mode, NodeKind, ObjectId, ObjectName, Trees};
use crate::support::text::{lossy, percent_decoded, percent_encoded, plain_number};
use crate::tile::{Address, Cell, MAX_ZOOM};

const FORMAT: u64 = 1;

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

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Roots {
    /// The hash of the trees that leaves mode makes, whatever the mode.
    pub root: ObjectId,
    pub trees: Trees,
    pub contract: ObjectId,
    pub census: ObjectId,
    pub policy: ObjectId,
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

impl Roots {
    pub fn to_text(&self) -> String {
        let Self { root, trees, contract, census, policy, pictures } = self;
        let mut text = format!("format {FORMAT}\nscheme {SCHEME}\nmode {}\nroot {root}\n", trees.mode);
        if trees.mode != Mode::Leaves {
            text += &format!("broot {}\n", trees.hash());
        }
        text += &format!("{}contract {contract}\ncensus {census}\npolicy {policy}\n", trees.lines());
        for (tile, id) in &pictures.pins {
            text += &format!("pin {tile} {}\n", id.map_or("-".into(), |id| id.to_string()));
        }
        for (spec, id) in &pictures.svgs {
            text += &format!(
                "svg {} {id}{}\n",
                spec.tile,
                spec.layers.iter().map(|name| format!(" layer={}", percent_encoded(name.as_bytes()))).join("")
            );
        }
        text += &format!("style {}\nmanifest {}\nrenderer {}\n", pictures.style, pictures.manifest, pictures.renderer);
        format!("{text}seal {}\n", ObjectId::of(&text))
    }

    /// Accepts only the very bytes that [`Roots::to_text`] would write.
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let text = lossy(bytes);
        let damaged = |cause: &str| Unreadable::Damaged(cause.into());
        let is_newer = |line: &&str| {
            line.strip_prefix("format ").and_then(plain_number::<u64>).is_some_and(|format| format > FORMAT)
        };
        if let Some(line) = text.trim_start_matches('\u{feff}').lines().find(is_newer) {
            return Err(Unreadable::Newer(line.into()));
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
        if let Some(line) =
            body.lines().find(|line| line.strip_prefix("scheme ").is_some_and(|scheme| scheme != SCHEME))
        {
            return Err(Unreadable::Newer(line.into()));
        }
        let none = ObjectId::default();
        let trees = Trees { mode: Mode::Leaves, zooms: Vec::new() };
        let mut roots =
            Self { root: none, trees, contract: none, census: none, policy: none, pictures: Pictures::default() };
        for (index, line) in body.lines().enumerate() {
            roots.take(line).ok_or_else(|| damaged(&format!("line {} is not understood", index + 1)))?;
        }
        let consistent =
            roots.to_text() == text && (roots.trees.mode != Mode::Leaves || roots.root == roots.trees.hash());
        if consistent { Ok(roots) } else { Err(damaged("its lines contradict one another")) }
    }

    fn take(&mut self, line: &str) -> Option<()> {
        let (key, rest) = line.split_once(' ')?;
        match (key, &rest.split(' ').collect::<Vec<&str>>()[..]) {
            ("format" | "scheme" | "broot", _) => {}
            ("mode", _) => self.trees.mode = parse_mode(rest)?,
            ("root", _) => self.root = rest.parse().ok()?,
            ("zoom", [z, tiles, id]) => {
                let z = plain_number(z)
                    .filter(|z| *z <= MAX_ZOOM && self.trees.zooms.last().is_none_or(|last| last.cell.z < *z))?;
                self.trees.zooms.push(Child {
                    level: NodeKind::Rollup,
                    cell: Cell::whole(z),
                    tiles: plain_number(tiles)?,
                    id: id.parse().ok()?,
                });
            }
            ("contract", _) => self.contract = rest.parse().ok()?,
            ("census", _) => self.census = rest.parse().ok()?,
            ("policy", _) => self.policy = rest.parse().ok()?,
            ("pin", [tile, id]) => drop(self.pictures.pins.insert(tile.parse().ok()?, id.parse().ok())),
            ("svg", [tile, id, layers @ ..]) => {
                let layers = layers
                    .iter()
                    .map(|name| Some(lossy(&percent_decoded(name.strip_prefix("layer=")?))))
                    .collect::<Option<Vec<_>>>()?;
                self.pictures.svgs.insert(PictureSpec::new(tile.parse().ok()?, layers), id.parse().ok()?);
            }
            ("style", _) => self.pictures.style = rest.parse().ok()?,
            ("manifest", _) => self.pictures.manifest = rest.parse().ok()?,
            ("renderer", _) => self.pictures.renderer = plain_number(rest)?,
            _ => return None,
        }
        Some(())
    }

    /// The mode of an unreadable file, if all that is left of it agrees on one.
    pub fn salvage_mode(bytes: &[u8]) -> Option<Mode> {
        lossy(bytes).lines().filter_map(|line| line.strip_prefix("mode ")).map(parse_mode).all_equal_value().ok()?
    }

    /// The objects that it names, other than the tops of the trees.
    pub fn loose_objects(&self) -> impl Iterator<Item = ObjectName> {
        let pins = self.pictures.pins.iter().filter_map(|(tile, id)| Some(id.as_ref()?.named(Label::Pin(*tile))));
        let svgs = self.pictures.svgs.iter().map(|(spec, id)| id.named(Label::Svg(spec.tile)));
        [self.contract.named(Label::Contract), self.census.named(Label::Census), self.policy.named(Label::Policy)]
            .into_iter()
            .chain(pins)
            .chain(svgs)
    }
}
