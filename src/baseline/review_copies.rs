//! The copies of objects that lie beside `roots` under readable names, for reviewers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Dataset, Roots};
use crate::store::{Label, ObjectName};
use crate::support::disk;
use crate::support::error::Result;

/// Each review copy's path and the object that it must equal; `None` for an SVG that must not be there.
pub(crate) fn review_copies(dataset: &Dataset, roots: &Roots) -> Result<BTreeMap<PathBuf, Option<ObjectName>>> {
    let folder = dataset.file("tiles");
    let present = disk::names_in(&folder)?
        .into_iter()
        .filter(|name| name.ends_with(".svg"))
        .map(|name| (folder.join(name), None));
    let mut copies: BTreeMap<PathBuf, Option<ObjectName>> = present.collect();
    copies.extend(
        roots
            .pictures
            .svgs
            .iter()
            .map(|(spec, id)| (folder.join(spec.file_name()), Some(id.named(Label::Svg(spec.tile))))),
    );
    copies.insert(dataset.file("contract.json"), Some(roots.contract.named(Label::Contract)));
    Ok(copies)
}
