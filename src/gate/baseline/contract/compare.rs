//! Finds how two contracts differ, and which differences are *gated*, which means that they stop a comparison.

use std::fmt::{self, Display};

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::requested::{RequestedTiles, TileRuns};
use super::{Contract, Declared};
use crate::base::support::error::{Error, Result};
use crate::base::support::text::shorten;
use crate::base::tile::Address;
use crate::read::archive::{Archive, ThinnedZooms};

/// The top-level members of a contract that are compared. Their changes are listed in this order.
const MEMBERS: [&str; 6] = ["input", "config", "archive", "set", "build", "metadata"];
// These are the dotted paths of the fields that have rules of their own.
const INPUT_NAME: &str = "input.name";
const INPUT_FILES: &str = "input.given";
const ATTRIBUTION: &str = "metadata.attribution";
const BOUNDS: &str = "archive.bounds";
const AREA: &str = "archive.area.";
const MIN_ZOOM: &str = "archive.min_zoom";
const MAX_WARNING_LENGTH: usize = 240;

/// One field of a contract that differs, named by its dotted path.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct FieldChange {
    pub path: String,
    pub old: serde_json::Value,
    pub new: serde_json::Value,
    /// Whether this change stops the comparison of the tiles.
    pub gated: bool,
    /// For a field of `input.given`, the input files whose content the old contract does not have, if they are known.
    #[serde(skip)]
    changed_files: Vec<String>,
}

impl Display for FieldChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.path, self.old, self.new)?;
        let files = self.changed_files.join(", ");
        if files.is_empty() {
            Ok(())
        } else if self.path == INPUT_FILES {
            write!(f, " (new or changed: {files})")
        } else {
            write!(f, " ({files} changed)")
        }
    }
}

impl FieldChange {
    /// Returns a warning if an input file changed. It is for a build in which no tile changed, which suggests that the
    /// user forgot to run the build.
    pub fn forgotten_build_warning(fields: &[Self]) -> Option<String> {
        let field = fields.iter().find(|field| !field.changed_files.is_empty() && field.is_replacement())?;
        Some(format!("{} changed, but no tile changed; did you build the tiles again?", field.changed_files.join(", ")))
    }

    /// Describes the change of a field under `parent`, without repeating that part of its path.
    fn text_under(&self, parent: &str) -> String {
        let Some(name) = self.path.strip_prefix(parent).and_then(|rest| rest.strip_prefix('.')) else {
            return self.to_string();
        };
        match (&self.old, &self.new) {
            (Value::Null, new) => format!("{name} is new ({new})"),
            (_, Value::Null) => format!("{name} is gone"),
            (old, new) => format!("{name}: {old} -> {new}"),
        }
    }

    /// Whether the field describes the input data, and so is expected to change in a build from new data.
    pub fn is_of_input(&self) -> bool {
        self.path == "input" || self.path.starts_with("input.")
    }

    /// Whether one value took the place of another. That is not so if the field was added or removed, or if it is a
    /// list that only gained items or only lost some.
    fn is_replacement(&self) -> bool {
        match (&self.old, &self.new) {
            (Value::Null, _) | (_, Value::Null) => false,
            (Value::Array(old), Value::Array(new)) => {
                !old.iter().all(|input| new.contains(input)) && !new.iter().all(|input| old.contains(input))
            }
            _ => true,
        }
    }
}

/// Whether every change of the field at `path` is gated. The bounds and the minimum zoom are gated only if they hide a
/// tile, and [`Contract::changes_for`] decides that from the tiles.
fn is_always_gated(path: &str) -> bool {
    let member = path.split('.').next().unwrap_or_default();
    !["build", "metadata"].contains(&member) && ![INPUT_NAME, BOUNDS, MIN_ZOOM].contains(&path)
}

/// Adds each difference between two JSON values to `out`. `gated` is false if a field that contains them is not gated.
///
/// Null counts as an empty object. Lists of different lengths are one difference, and are not compared item by item.
fn add_differences(path: &str, old: &Value, new: &Value, gated: bool, out: &mut Vec<FieldChange>) {
    let gated = gated && is_always_gated(path);
    match (old, new) {
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            for key in [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys).sorted().dedup() {
                add_differences(&format!("{path}.{key}"), &old[key], &new[key], gated, out);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                add_differences(&format!("{path}.{index}"), old, new, gated, out);
            }
        }
        // 2 and 2.0 are one number. Two integers are compared exactly, since doubles cannot tell large ones apart.
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64() => {}
        _ if old == new => {}
        _ => out.push(FieldChange {
            path: path.into(),
            old: old.clone(),
            new: new.clone(),
            gated,
            changed_files: Vec::new(),
        }),
    }
}

/// An attribution without its HTML tags, and without the spaces around it.
fn visible_text(html: &str) -> String {
    let mut parts = html.split('<');
    let start = parts.next().unwrap_or_default();
    let after_tags = parts.map(|part| part.split_once('>').map_or(part, |(_, text)| text));
    [start].into_iter().chain(after_tags).join("").trim().to_owned()
}

fn with_advice_to_rotate(change: String) -> String {
    change + "; `bless --rotate` records that"
}

/// How the contract of an archive differs from a recorded one.
#[derive(Clone)]
pub(crate) struct ContractChanges {
    pub fields: Vec<FieldChange>,
    /// A tile of the archive that clients asked for under the recorded contract, and no longer would.
    pub hidden_tile: Option<Address>,
    /// The zooms that the generator has thinned. [`Contract::changes_for`] sets those of the old build, and
    /// `Baseline::contract_changes` adds those of the new one.
    pub thinned: ThinnedZooms,
}

impl ContractChanges {
    pub fn gated(&self) -> Vec<FieldChange> {
        self.fields.iter().filter(|field| field.gated).cloned().collect()
    }

    /// Whether the build read different data. Adding inputs to the list, or only removing some, does not count, because
    /// the data that both builds name is then the same.
    pub fn replaces_an_input(&self) -> bool {
        self.fields.iter().any(|field| field.gated && field.is_of_input() && field.is_replacement())
    }

    /// The recorded attribution, if the build has none that a reader would see.
    pub fn lost_attribution(&self) -> Option<String> {
        let field = self.fields.iter().find(|field| field.path == ATTRIBUTION)?;
        let old = visible_text(field.old.as_str()?);
        let new = visible_text(field.new.as_str().unwrap_or_default());
        (new.is_empty() && !old.is_empty()).then_some(old)
    }

    /// Refuses a contract that hides a tile, since no scope can allow that. `build` names the new side.
    pub fn refuse_hiding_under_expect(&self, build: &dyn Display) -> Result<()> {
        let Some(tile) = self.hidden_tile else { return Ok(()) };
        let cause = format!("its declared bounds or zooms exclude tile {tile}, and no --expect allows that");
        let refusal = Error::refused(format!("{build}: {cause}")).with_fields(self.gated());
        Err(refusal.hint("fix the metadata, or first update the baseline for that change alone"))
    }

    /// Returns warnings about the changes that pass, but that a user should know about. A rotation records the changes,
    /// which ends the warnings.
    pub fn warnings(&self) -> Vec<String> {
        let renamed = self.warning(INPUT_NAME, "the input was renamed").map(with_advice_to_rotate);
        renamed.into_iter().chain(self.metadata_warnings()).collect()
    }

    pub fn metadata_warnings(&self) -> impl Iterator<Item = String> {
        self.metadata_changes().map(with_advice_to_rotate)
    }

    /// A sentence for each part of the metadata that changed.
    pub fn metadata_changes(&self) -> impl Iterator<Item = String> {
        let attribution = self.warning(ATTRIBUTION, "the attribution changed");
        let layers = self.warning("metadata.vector_layers", "the declared vector_layers changed");
        let served = self.warning("metadata.served", "the server declares different zooms or bounds");
        [attribution, layers, served].into_iter().flatten()
    }

    /// Describes the changes under `path` that are not gated. It shows the first one, and counts the others.
    fn warning(&self, path: &str, what: &str) -> Option<String> {
        let mut fields = self.fields.iter().filter(|field| field.path.starts_with(path) && !field.gated);
        let first = shorten(&fields.next()?.text_under(path), MAX_WARNING_LENGTH);
        Some(match fields.count() {
            0 => format!("{what}: {first}"),
            more => format!("{what}: {first}, and {more} more"),
        })
    }
}

impl Contract {
    /// Every field that identifies the build and is not null, as its change from an empty contract.
    pub fn facts(&self) -> Vec<FieldChange> {
        let mut facts = Self::from_json(json!({})).changes_to(self);
        facts.retain(|fact| !fact.path.starts_with("metadata."));
        facts
    }

    /// Returns all the changes, gated or not, as far as they can be known without the tiles.
    fn changes_to(&self, new: &Self) -> Vec<FieldChange> {
        let mut changes = Vec::new();
        for member in MEMBERS {
            add_differences(member, &self.json[member], &new.json[member], true, &mut changes);
        }
        // A file has no area, and may have the same tiles as a server. So the area is not gated if either side is a
        // file. If the areas really differ, the tiles will differ too.
        if [self, new].iter().any(|contract| contract.json["archive"]["area"].is_null()) {
            changes.iter_mut().filter(|change| change.path.starts_with(AREA)).for_each(|change| change.gated = false);
        }
        new.name_changed_files(self, &mut changes);
        changes
    }

    /// Adds the names of the changed input files to `fields`, which are the changes from `old` to this contract. The
    /// files are matched by content, because a new size can move a file to another place in the sorted list.
    pub fn name_changed_files(&self, old: &Self, fields: &mut [FieldChange]) {
        let old_files = old.json["input"]["given"].as_array();
        let mut names = Vec::new();
        for (index, name) in self.input_names.iter().enumerate() {
            if !old_files.is_some_and(|files| files.contains(&self.json["input"]["given"][index])) {
                names.push(name.clone());
            }
        }
        for field in fields.iter_mut().filter(|field| field.path.starts_with(INPUT_FILES)) {
            field.changed_files.clone_from(&names);
        }
    }

    /// The changes to `new`, which is the contract of the build that has `tiles`.
    pub fn changes_for(&self, new: &Self, tiles: &impl TileRuns) -> Result<ContractChanges> {
        let mut fields = self.changes_to(new);
        let old_requested = RequestedTiles::of(self);
        let new_requested = RequestedTiles::of(new);
        let hidden_tile = old_requested.tile_hidden_by(&new_requested, tiles)?;
        if hidden_tile.is_some() {
            // Each of the two fields is gated if its change alone would hide a tile.
            for field in &mut fields {
                let alone = match &*field.path {
                    MIN_ZOOM => RequestedTiles { min_zoom: new_requested.min_zoom, ..old_requested },
                    BOUNDS => RequestedTiles { bounds: new_requested.bounds, ..old_requested },
                    _ => continue,
                };
                field.gated = old_requested.tile_hidden_by(&alone, tiles)?.is_some();
            }
        }
        Ok(ContractChanges { fields, hidden_tile, thinned: self.thinned_zooms() })
    }

    /// Whether a rotation may keep this contract in place of `new`. A new commit hash or container alone is no reason
    /// to change `roots`.
    pub fn can_stand_for(&self, new: &Self, archive: &Archive) -> Result<bool> {
        let changes = self.changes_for(new, archive)?;
        if !changes.gated().is_empty() || !changes.warnings().is_empty() {
            return Ok(false);
        }
        // If the new contract makes clients ask for more tiles, it must be recorded. Otherwise a later build could hide
        // those tiles again, and pass.
        let revealed_tile = RequestedTiles::of(new).tile_hidden_by(&RequestedTiles::of(self), archive)?;
        Ok(revealed_tile.is_none())
    }

    /// Returns warnings about where two builds' provenance differs. There are none if a contract cannot be read.
    pub fn provenance_warnings(old: &Archive, new: &Archive) -> Vec<String> {
        let contract = |archive: &Archive| Self::of(archive, &Declared::default());
        let changes = contract(old).and_then(|old| old.changes_for(&contract(new)?, new));
        let gated = changes.map(|changes| changes.gated()).unwrap_or_default();
        gated.iter().map(|field| format!("the archives' provenance differs: {field}")).collect()
    }
}
