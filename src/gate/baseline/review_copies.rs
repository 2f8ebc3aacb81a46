//! The copies of objects that lie beside `roots` under readable names, for reviewers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Dataset, Roots};
use crate::base::support::disk;
use crate::base::support::error::Result;
use crate::snapshot::store::{Label, ObjectName};

/// Each review copy's path and the object that it must equal; `None` for an SVG that must not be there.
pub(crate) fn review_copies(dataset: &Dataset, roots: &Roots) -> Result<BTreeMap<PathBuf, Option<ObjectName>>> {
    let folder = dataset.file("tiles");
    let mut copies = BTreeMap::new();
    for name in disk::names_in(&folder)?.into_iter().filter(|name| name.ends_with(".svg")) {
        copies.insert(folder.join(name), None);
    }
    for (spec, id) in &roots.pictures.svgs {
        copies.insert(folder.join(spec.file_name()), Some(id.named(Label::Svg(spec.tile))));
    }
    copies.insert(dataset.file("contract.json"), Some(roots.contract.named(Label::Contract)));
    Ok(copies)
}
