//! Groups of arguments that several commands share.

mod archive;
mod contract;
mod html;
mod intent;
mod map_style;
pub(super) mod output;
mod place;
mod policy;
mod typed;

pub(super) use archive::{AgainstArgs, ArchiveArgs};
pub(super) use contract::ContractArgs;
pub(super) use html::HtmlArgs;
pub(super) use intent::IntentArgs;
pub(super) use map_style::MapStyleArgs;
pub(super) use place::{AtArgs, FilterArgs};
pub(super) use policy::PolicyArgs;
pub(super) use typed::typed;
