//! Groups of arguments that several commands share.

mod allow;
mod archive;
mod contract;
mod crawl;
mod html;
mod intent;
mod list;
mod map_style;
pub(super) mod output;
pub(super) mod page_files;
mod place;
mod policy;
mod typed;

pub(super) use allow::{AllowArgs, AllowedParser};
pub(super) use archive::{AgainstArgs, ArchiveArgs};
pub(super) use contract::ContractArgs;
pub(super) use crawl::{add_crawl_flags, typed_crawl};
pub(super) use html::HtmlArgs;
pub(super) use intent::{GrowthArgs, IntentArgs};
pub(super) use list::ListArgs;
pub(super) use map_style::{MapStyleArgs, map_style_path};
pub(super) use place::{AreaArgs, AtArgs, FilterArgs, TileArgs};
pub(super) use policy::PolicyArgs;
pub(super) use typed::typed;
