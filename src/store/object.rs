//! The ids and file names of objects, and a holding place for objects that are not stored yet.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{Read, Seek, SeekFrom, Write};
use std::str::FromStr;
use std::sync::Mutex;

use itertools::Itertools;
use serde::{Serialize, Serializer};
use tempfile::SpooledTempFile;

use super::NodeKind;
use crate::support::disk::in_temp;
use crate::support::error::Result;
use crate::tile::{Address, Cell};

/// The plain BLAKE3 of an object's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId([u8; 32]);

impl ObjectId {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()).into())
    }

    pub fn named(self, label: Label) -> ObjectName {
        ObjectName { id: self, label }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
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

/// What an object is. It ends the file's name, because git looks for deltas among files whose names end alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Label {
    Node(NodeKind, Cell),
    Census,
    Contract,
    Policy,
    Pin(Address),
    Svg(Address),
}

impl Label {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Node(NodeKind::Leaf, _) => "leaf",
            Self::Node(NodeKind::Rollup, _) => "rollup",
            Self::Census => "census",
            Self::Contract => "contract",
            Self::Policy => "policy",
            Self::Pin(_) => "pin",
            Self::Svg(_) => "svg",
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let (kind, place) = text.split_once('-').unwrap_or((text, ""));
        let numbers: Vec<i64> =
            place.split('-').filter_map(|part| part.trim_start_matches(['z', 'x', 'y']).parse().ok()).collect();
        let cell =
            |z: i64, level: i64, x: i64, y: i64| Cell::under(Address::new(level, x, y).ok()?, z.try_into().ok()?);
        Some(match (kind, &numbers[..]) {
            ("leaf", &[z, level, x, y]) => Self::Node(NodeKind::Leaf, cell(z, level, x, y)?),
            ("rollup", &[z, level, x, y]) => Self::Node(NodeKind::Rollup, cell(z, level, x, y)?),
            ("pin", &[z, x, y]) => Self::Pin(Address::new(z, x, y).ok()?),
            ("svg", &[z, x, y]) => Self::Svg(Address::new(z, x, y).ok()?),
            _ => [Self::Census, Self::Contract, Self::Policy].into_iter().find(|label| label.kind() == text)?,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectName {
    pub id: ObjectId,
    pub label: Label,
}

impl ObjectName {
    /// Only a name that this program would write is recognised.
    pub fn parse(text: &str) -> Option<Self> {
        let (id, label) = text.split('.').collect_tuple()?;
        Some(Self { id: id.parse().ok()?, label: Label::parse(label)? }).filter(|name| name.to_string() == text)
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.id, self.label.kind())?;
        match self.label {
            Label::Node(_, cell) => {
                let Address { z, x, y } = cell.ancestor();
                write!(f, "-z{}-{z}-{x}-{y}", cell.z)
            }
            Label::Pin(tile) | Label::Svg(tile) => write!(f, "-{}", tile.stem()),
            Label::Census | Label::Contract | Label::Policy => Ok(()),
        }
    }
}

const MAX_PENDING_IN_MEMORY: usize = 16 << 20;

/// Objects in memory, or past a point in an unnamed temporary file. Dropping it leaves nothing behind.
pub(crate) struct PendingObjects {
    file: Mutex<SpooledTempFile>,
    places: BTreeMap<ObjectName, (u64, usize)>,
}

impl PendingObjects {
    pub fn new() -> Self {
        Self { file: Mutex::new(SpooledTempFile::new(MAX_PENDING_IN_MEMORY)), places: BTreeMap::new() }
    }

    pub fn insert(&mut self, name: ObjectName, text: &[u8]) -> Result<()> {
        let file = self.file.get_mut().expect("no holder of the lock panics");
        let at = in_temp(file.seek(SeekFrom::End(0)))?;
        self.places.insert(name, (at, text.len()));
        in_temp(file.write_all(text))
    }

    pub fn add(&mut self, label: Label, text: &str) -> Result<ObjectId> {
        let id = ObjectId::of(text);
        self.insert(id.named(label), text.as_bytes()).map(|()| id)
    }

    pub fn remove(&mut self, name: &ObjectName) {
        self.places.remove(name);
    }

    pub fn get(&self, name: &ObjectName) -> Result<Option<Vec<u8>>> {
        let Some(&(at, size)) = self.places.get(name) else { return Ok(None) };
        let mut file = self.file.lock().expect("no holder of the lock panics");
        let mut text = vec![0; size];
        in_temp(file.seek(SeekFrom::Start(at)).and_then(|_| file.read_exact(&mut text))).map(|()| Some(text))
    }

    pub fn names(&self) -> impl Iterator<Item = &ObjectName> + Send {
        self.places.keys()
    }
}
