//! The JSON types that several reports share, and small groups of fields that need no struct of their own.
//!
//! A report's JSON is one object, which [`Report::with`](super::Report::with) fills from several values. Its keys are
//! printed in alphabetical order, so the order of the fields of a type does not matter.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::support::error::{Error, ErrorKind};
use crate::base::tile::Address;
use crate::examine::inspect::{FeatureLooks, StyleFit};
use crate::gate::baseline::FieldChange;
use crate::gate::calibrate::Trial;
use crate::gate::init::{ChosenTile, StartedFile};
use crate::gate::{Impact, OutdatedFile};
use crate::snapshot::store::{ObjectId, ObjectName, RootHash};

/// A few fields of a report's JSON. The name of the variant is not written.
///
/// Paths are text here, because serde refuses a `Path` that is not UTF-8.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum JsonFields<'a> {
    // Any report may have the following fields.
    Outcome {
        status: Value,
        exit_code: u8,
    },
    Run {
        command: Option<&'a str>,
        warnings: Vec<&'a String>,
    },
    Error {
        error: ErrorJson<'a>,
    },
    Dataset {
        dataset: &'a str,
    },
    Archive {
        archive: Cow<'a, str>,
    },

    // The commands that work on a baseline add the following fields.
    Init {
        files: &'a [StartedFile],
        tiles: &'a [ChosenTile],
    },
    Check {
        tiles: u64,
        stale: &'a [OutdatedFile],
        leaves_decoded: u64,
        cache_hits: u64,
        other_hosts: &'a [String],
    },
    Diff {
        old: &'a str,
        new: Option<&'a str>,
        objects_read: u64,
        trailers: Option<Vec<&'a str>>,
    },
    Drift {
        contract: &'a [FieldChange],
    },
    Ci {
        base: &'a str,
        merge_base: &'a str,
        impact: Option<Impact>,
        patch: Option<Cow<'a, str>>,
        commit: Option<&'a str>,
    },
    Upgrade {
        format: u8,
    },
    Pin {
        tile: Address,
        file: String,
        added: bool,
    },
    RenderManifest {
        pictures: u64,
        stale: &'a [OutdatedFile],
    },
    Datasets {
        datasets: Vec<Value>,
    },
    StoreFailure {
        dataset: &'a str,
        error: ErrorJson<'a>,
    },
    StoreCache {
        cache_bytes_freed: u64,
    },
    StoreCat {
        id: ObjectId,
        name: ObjectName,
        kind: &'a str,
        text: &'a str,
    },

    // `inspect` adds the following fields.
    Feature {
        tile: Address,
        layer: &'a str,
        feature: usize,
    },
    Looks {
        features: &'a [FeatureLooks],
    },
    StyleFit {
        map_style: Option<&'a StyleFit>,
    },
    DraftSchema {
        schema: &'a str,
    },

    // The other commands add the following fields.
    Digest {
        policy: &'a str,
        scheme: &'a str,
        root: RootHash,
        tiles: u64,
        zooms: Vec<TreeJson>,
    },
    Picture {
        svg: Option<&'a str>,
        output: Option<Cow<'a, str>>,
    },
    Render {
        tile: Address,
        policy: &'a str,
    },
    ZoomOverlay {
        tile: Address,
        descendants: u64,
    },
    Rings {
        output: Option<Cow<'a, str>>,
        lines: Vec<&'a str>,
    },
    Calibrate {
        archive: &'a str,
        trials: &'a [Trial],
    },
    Review {
        url: &'a str,
    },
    Completions {
        script: &'a str,
    },
}

#[derive(Serialize)]
pub(crate) struct ErrorJson<'a> {
    kind: ErrorKind,
    message: String,
    hints: Vec<String>,
    fields: Vec<&'a Value>,
}

impl<'a> ErrorJson<'a> {
    pub fn new(error: &'a Error) -> Self {
        let fields = error.fields().iter().map(|field| &field.json).collect();
        Self { kind: error.kind(), message: error.to_string(), hints: error.hints(), fields }
    }
}

/// The top of one zoom's tree of hashes.
#[derive(Serialize)]
pub(crate) struct TreeJson {
    pub z: u8,
    pub tiles: u64,
    pub id: ObjectId,
}

/// One zoom's figures, with `z` among their fields.
#[derive(Serialize)]
pub(super) struct AtZoom<T> {
    z: u8,
    #[serde(flatten)]
    figures: T,
}

pub(super) fn by_zoom<T>(zooms: impl IntoIterator<Item = (u8, T)>) -> Vec<AtZoom<T>> {
    zooms.into_iter().map(|(z, figures)| AtZoom { z, figures }).collect()
}

pub(super) fn value(data: impl Serialize) -> Value {
    serde_json::to_value(data).expect("a report holds only plain data")
}

/// Returns the fields of a struct, or of a variant of [`JsonFields`], as a JSON object.
pub(super) fn object(fields: impl Serialize) -> Map<String, Value> {
    let Value::Object(fields) = value(fields) else { panic!("only a value with named fields can join a report") };
    fields
}
