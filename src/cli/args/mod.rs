//! Groups of arguments that several commands share.

mod archive;
mod contract;
mod html;
mod place;

pub(super) use archive::{AgainstArgs, ArchiveArgs};
pub(super) use contract::ContractArgs;
pub(super) use html::HtmlArgs;
pub(super) use place::{AtArgs, FilterArgs};
