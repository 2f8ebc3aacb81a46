//! A baseline is what a dataset keeps in git about its blessed build. This module finds, opens and writes baselines.
//!
//! A [`Project`] is the folder that contains `corpus/` and `store/`. Each tileset in it is a [`Dataset`], and a
//! [`DatasetSelection`] decides which dataset a command is about. A dataset's settings are in `corpus/`, and its
//! objects are in `store/`.
//!
//! [`Roots`] is the file that names every object of a baseline by its hash: the trees, the census, the policy, the
//! [`Contract`] and the pinned pictures. A [`Baseline`] joins the roots with the place to read those objects from,
//! which is the working tree or a git commit. It parses an object only when that object is asked for. A candidate is a
//! baseline too, whose new objects are still pending.
//!
//! `publish` stores a baseline. It writes the objects before it replaces `roots`, so an interrupted run leaves the old
//! baseline intact. `older` reads the formats of earlier releases into the same types.

mod archives;
mod config;
mod contract;
mod dataset;
pub(crate) mod ignored;
mod layout;
pub(crate) mod manifest;
pub(crate) mod older;
pub(crate) mod open;
pub(crate) mod pictures;
pub(crate) mod prefetch;
mod project;
pub(crate) mod publish;
mod revisions;
pub(crate) mod roots;
mod selection;
pub(crate) mod uncommitted;

pub(crate) use config::{DatasetConfig, Rotate};
pub(crate) use contract::{Contract, ContractChanges, Declared, FieldChange};
pub(crate) use dataset::Dataset;
pub(crate) use layout::is_part_of_baseline;
pub(crate) use older::StoredFormat;
pub(crate) use open::{Baseline, RecordedMap};
pub(crate) use project::Project;
pub(crate) use publish::{Written, readable_copies};
pub(crate) use revisions::Revisions;
pub(crate) use roots::{MapRecord, Roots};
pub(crate) use selection::DatasetSelection;
