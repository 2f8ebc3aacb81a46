//! What is stored: a project's datasets, and each one's `roots`, contract, manifest and pictures.

mod contract;
mod dataset;
pub(crate) mod manifest;
pub(crate) mod open;
pub(crate) mod pictures;
pub(crate) mod publish;
mod review_copies;
mod revisions;
pub(crate) mod roots;

pub(crate) use contract::{Contract, Declared, FieldChange};
pub(crate) use dataset::{Dataset, Project};
pub(crate) use open::Baseline;
pub(crate) use publish::Written;
pub(crate) use review_copies::review_copies;
pub(crate) use revisions::Revisions;
pub(crate) use roots::Roots;
