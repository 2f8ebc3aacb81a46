//! The ids and file names of objects.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Serialize, Serializer};

use crate::base::tile::{Address, Cell};

/// The BLAKE3 hash of an object's file, which is what `b3sum` prints for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("{}", blake3::Hash::from(*_0))]
pub(crate) struct ObjectId([u8; 32]);

impl ObjectId {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()).into())
    }

    pub fn named(self, label: ObjectKind) -> ObjectName {
        ObjectName { id: self, label }
    }
}

impl FromStr for ObjectId {
    type Err = blake3::HexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        blake3::Hash::from_hex(text).map(|hash| Self(hash.into()))
    }
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A hash that identifies the content of all tiles. It is the BLAKE3 hash of the `zoom` lines in the `roots` file, and
/// is not the id of any object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, derive_more::Display, derive_more::FromStr)]
pub(crate) struct RootHash(ObjectId);

impl RootHash {
    pub(super) fn of(zoom_lines: &str) -> Self {
        Self(ObjectId::of(zoom_lines))
    }
}

impl Serialize for ObjectName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The two kinds of object in a tree. A leaf lists rows of tiles, and a rollup lists other nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum NodeKind {
    Leaf,
    Rollup,
}

/// What an object contains. It is written as the *label* at the end of the file name, because git looks for deltas
/// between files whose names have the same ending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ObjectKind {
    /// A leaf or a rollup, with the cell that it covers.
    Node(NodeKind, Cell),
    /// A single census for all zooms. It is never written, but a store in an older format may contain one.
    Census,
    /// The statistics of the tiles of one zoom.
    #[strum(serialize = "census")]
    ZoomCensus(u8),
    /// What the recorded style draws from the tiles of one zoom.
    Drawn(u8),
    MapStyle,
    Regions,
    Receipts,
    Sizes,
    Contract,
    Policy,
    /// The canonical text of a pinned tile.
    Pin(Address),
    /// The picture of a pinned tile.
    Svg(Address),
}

impl ObjectKind {
    /// Returns the first word of the label in a file name. It is derived from the variant's name, so renaming a variant
    /// would change the stored format.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Node(kind, _) => kind.into(),
            other => other.into(),
        }
    }

    /// Parses a label such as `leaf-z14-7-68-39` or `pin-z7-x68-y39`. It accepts some other spellings too, which
    /// [`ObjectName::parse`] then rejects.
    fn parse(text: &str) -> Option<Self> {
        let (kind, address) = text.split_once('-').unwrap_or((text, ""));
        let numbers: Vec<i64> =
            address.split('-').filter_map(|part| part.trim_start_matches(['z', 'x', 'y']).parse().ok()).collect();
        Some(match (kind, &numbers[..]) {
            (_, &[z, level, x, y]) => {
                let ancestor = Address::new(level, x, y).ok()?;
                Self::Node(kind.parse().ok()?, Cell::under(ancestor, z.try_into().ok()?)?)
            }
            ("pin", &[z, x, y]) => Self::Pin(Address::new(z, x, y).ok()?),
            ("svg", &[z, x, y]) => Self::Svg(Address::new(z, x, y).ok()?),
            ("census", &[z]) => Self::ZoomCensus(z.try_into().ok()?),
            ("census", []) => Self::Census,
            ("drawn", &[z]) => Self::Drawn(z.try_into().ok()?),
            ("mapstyle", []) => Self::MapStyle,
            ("regions", []) => Self::Regions,
            ("receipts", []) => Self::Receipts,
            ("sizes", []) => Self::Sizes,
            ("contract", []) => Self::Contract,
            ("policy", []) => Self::Policy,
            _ => return None,
        })
    }
}

/// The file name of an object, `ID.LABEL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectName {
    pub id: ObjectId,
    pub label: ObjectKind,
}

impl ObjectName {
    /// Parses a file name. It accepts only the exact names that this program would write.
    pub fn parse(text: &str) -> Option<Self> {
        let (id, label) = text.split('.').collect_tuple()?;
        Some(Self { id: id.parse().ok()?, label: ObjectKind::parse(label)? }).filter(|name| name.to_string() == text)
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.id, self.label.kind())?;
        match self.label {
            ObjectKind::Node(_, cell) => {
                let Address { z, x, y } = cell.ancestor();
                write!(f, "-z{}-{z}-{x}-{y}", cell.z)
            }
            ObjectKind::Pin(tile) | ObjectKind::Svg(tile) => write!(f, "-{}", tile.stem()),
            ObjectKind::ZoomCensus(z) | ObjectKind::Drawn(z) => write!(f, "-z{z}"),
            ObjectKind::Census
            | ObjectKind::MapStyle
            | ObjectKind::Regions
            | ObjectKind::Receipts
            | ObjectKind::Sizes
            | ObjectKind::Contract
            | ObjectKind::Policy => Ok(()),
        }
    }
}
