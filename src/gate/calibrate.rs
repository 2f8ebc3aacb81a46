//! Runs every op on an archive in a scratch folder, and records what the real commands make of each.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use itertools::Itertools;
use serde::Serialize;

use super::{Bless, Check, Checked, Detail};
use crate::archive::Archive;
use crate::baseline::{Dataset, Declared, Project};
use crate::canon::Policy;
use crate::mutate::rewrite::{Rewrite, TileEdit};
use crate::mutate::{Mutation, Op, Planted};
use crate::store::Mode;
use crate::support::disk::in_temp;
use crate::support::error::Result;
use crate::support::interrupt;
use crate::support::pool::Pool;
use crate::tile::{Address, TileFilter};
use crate::verify::{Rule, Settings, verify};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reaction {
    Fired,
    Cleared,
    Refused,
    /// The archive has nothing that the op works on.
    Skipped,
}

#[derive(Serialize)]
pub(crate) struct Trial {
    pub op: String,
    /// `check`, or a rule of `verify`.
    pub gate: String,
    pub expected: Reaction,
    pub found: Reaction,
    /// The tiles that the gate named.
    pub tiles: Vec<Address>,
    pub ok: bool,
}

const DETAIL: Detail = Detail { limit: 3, pictures: false };

struct Bench<'a> {
    original: Archive,
    dataset: Dataset,
    copy: PathBuf,
    pool: &'a Pool,
}

fn rule_for(op: Op) -> Option<Rule> {
    match op {
        Op::ReversedWinding => Some(Rule::Winding),
        Op::ClosepathCursor => Some(Rule::MisattachedHole),
        Op::RingCap => Some(Rule::RingCap),
        Op::CrossedRing => Some(Rule::SelfIntersection),
        Op::DuplicateLine => Some(Rule::DuplicateLine),
        _ => None,
    }
}

impl Bench<'_> {
    fn check(&self, archive: &Path) -> Result<Checked> {
        Check { dataset: &self.dataset, declared: &Declared::default(), cache: None, detail: DETAIL, pool: self.pool }
            .run(|| Ok((archive.to_owned(), None)))
    }

    fn try_check(&self, op: String, archive: &Path, planted: Option<Address>) -> Result<Trial> {
        let comparison = self.check(archive)?.comparison;
        let tiles: Vec<Address> = comparison
            .tiles
            .listed
            .iter()
            .flat_map(|change| change.ids.clone().take(3))
            .map(Address::from_id)
            .collect();
        let [expected, found] = [planted.is_some(), comparison.content_differs()]
            .map(|fires| if fires { Reaction::Fired } else { Reaction::Cleared });
        Ok(Trial {
            op,
            gate: "check".into(),
            expected,
            found,
            ok: expected == found && tiles == planted.as_slice(),
            tiles,
        })
    }

    /// The rule must count more in the planted tile than it did there before.
    fn try_rule(&self, op: Op, rule: Rule, planted: &Planted) -> Result<Trial> {
        let settings = Settings { line_layers: Vec::from_iter(planted.layer.clone()).into(), ..Settings::default() };
        let filter = TileFilter { tiles: planted.tile.into_iter().collect(), ..TileFilter::default() };
        let [before, after] =
            [&self.original, &Archive::open(&self.copy)?].map(|archive| verify(archive, &settings, &filter, self.pool));
        let after = after?;
        let ok = after.count(rule) > before?.count(rule);
        let tiles = after
            .examples
            .iter()
            .filter(|example| example.rule == rule)
            .filter_map(|example| example.tile)
            .unique()
            .collect();
        Ok(Trial {
            op: op.to_string(),
            gate: format!("verify {rule}"),
            expected: Reaction::Fired,
            found: if ok { Reaction::Fired } else { Reaction::Cleared },
            tiles,
            ok,
        })
    }

    fn try_contract(&self) -> Result<Trial> {
        let mut metadata = self.original.metadata()?;
        let block = ["elivagar", "provenance"]
            .into_iter()
            .find(|key| metadata.0.get(*key).is_some_and(|block| block["schema"] == 1));
        match block {
            Some(key) => metadata.0[key]["config"] = serde_json::json!({"altered": true}),
            None => drop(metadata.0.insert("planetiler:osm:osmosisreplicationseq".into(), "altered".into())),
        }
        Rewrite { archive: &self.original, edit: TileEdit::Nothing, metadata: Some(metadata), pool: self.pool }
            .write(&self.copy)?;
        let found = match self.check(&self.copy) {
            Err(refusal) if !refusal.fields().is_empty() => Reaction::Refused,
            other => {
                if other?.comparison.content_differs() {
                    Reaction::Fired
                } else {
                    Reaction::Cleared
                }
            }
        };
        Ok(Trial {
            op: "altered contract".into(),
            gate: "check".into(),
            expected: Reaction::Refused,
            found,
            tiles: Vec::new(),
            ok: found == Reaction::Refused,
        })
    }
}

pub(crate) fn calibrate(path: &Path, pool: &Pool) -> Result<Vec<Trial>> {
    let mut original = Archive::open(path)?;
    let scratch = in_temp(tempfile::Builder::new().prefix("tilegate-calibrate-").tempdir())?;
    let _removed_on_interrupt = interrupt::scratch(scratch.path());
    if original.pmtiles().is_none() {
        // Mutations are PMTiles, whose header always declares zooms. The baseline's contract must too.
        let converted = scratch.path().join("original.pmtiles");
        Rewrite { archive: &original, edit: TileEdit::Nothing, metadata: None, pool }.write(&converted)?;
        original = Archive::open(&converted)?;
    }
    let dataset = Project::locate(Some(scratch.path()))?.dataset("calibration")?;
    let declared = &Declared::default();
    let mode = Some(Mode::Leaves);
    Bless {
        dataset: &dataset,
        dataset_named: true,
        archive: &original.path,
        declared,
        rotate: false,
        trial: true,
        mode,
        bucket_zoom_named: false,
        detail: DETAIL,
        pool,
    }
    .run()?;
    let bench = Bench { original, dataset, copy: scratch.path().join("mutated.pmtiles"), pool };
    let mut trials = vec![bench.try_check("unchanged".into(), &bench.original.path, None)?];
    for &op in Op::value_variants() {
        let Some(planted) = Mutation { archive: &bench.original, op, tile: None, policy: &Policy::default(), pool }
            .write(&bench.copy)?
        else {
            // Without a tile to drop, nothing has been shown at all.
            trials.push(Trial {
                op: op.to_string(),
                gate: "check".into(),
                expected: Reaction::Fired,
                found: Reaction::Skipped,
                tiles: Vec::new(),
                ok: op != Op::DropTile,
            });
            continue;
        };
        trials.push(bench.try_check(op.to_string(), &bench.copy, planted.tile)?);
        trials.extend(rule_for(op).map(|rule| bench.try_rule(op, rule, &planted)).transpose()?);
    }
    trials.push(bench.try_contract()?);
    Ok(trials)
}
