//! Groups of arguments that several commands share.

mod archive;
mod contract;
mod crawl;
mod html;
mod intent;
mod list;
mod map_style;
pub(super) mod output;
mod place;
mod policy;
mod typed;

pub(super) use archive::{AgainstArgs, ArchiveArgs};
pub(super) use contract::ContractArgs;
pub(super) use crawl::{add_crawl_flags, typed_crawl};
pub(super) use html::HtmlArgs;
pub(super) use intent::{AllowArgs, GrowthArgs, IntentArgs};
pub(super) use list::ListArgs;
pub(super) use map_style::{MapStyleArgs, map_style_path};
pub(super) use place::{AtArgs, FilterArgs, TileArgs};
pub(super) use policy::PolicyArgs;
pub(super) use typed::typed;
