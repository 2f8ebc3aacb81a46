//! What is stored: a project's datasets, and each one's `roots`, contract, manifest and pictures.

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
mod review_copies;
mod revisions;
pub(crate) mod roots;
mod selection;
pub(crate) mod uncommitted;

pub(crate) use config::DatasetConfig;
pub(crate) use contract::{Contract, ContractChanges, Declared, FieldChange};
pub(crate) use dataset::Dataset;
pub(crate) use layout::is_part_of_baseline;
pub(crate) use older::StoredFormat;
pub(crate) use open::{Baseline, RecordedMap};
pub(crate) use project::Project;
pub(crate) use publish::Written;
pub(crate) use review_copies::review_copies;
pub(crate) use revisions::Revisions;
pub(crate) use roots::{MapRecord, Roots};
pub(crate) use selection::Selection;
