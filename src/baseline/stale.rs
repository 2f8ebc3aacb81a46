//! Finds the files in `corpus/` that no longer agree with `roots`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::manifest::Manifest;
use super::{Dataset, Roots};
use crate::canon::Policy;
use crate::render::{RENDERER, Style};
use crate::store::{Label, ObjectId, ObjectName};
use crate::support::disk;
use crate::support::error::{ErrorKind, Result};

/// The command that mends a stale file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Mend {
    #[serde(rename = "render-manifest")]
    RenderManifest,
    #[serde(rename = "bless --rotate")]
    Rotate,
}

#[derive(Clone, Debug)]
pub(crate) struct Stale {
    pub path: PathBuf,
    pub reason: String,
    pub mend: Mend,
}

/// Each review copy's path and the object that it must equal; `None` for an SVG that must not be there.
pub(super) fn review_copies(dataset: &Dataset, roots: &Roots) -> Result<BTreeMap<PathBuf, Option<ObjectName>>> {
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
            .map(|(view, id)| (folder.join(view.file_name()), Some(id.named(Label::Svg(view.tile))))),
    );
    copies.insert(dataset.file("contract.json"), Some(roots.contract.named(Label::Contract)));
    Ok(copies)
}

pub(super) fn find(dataset: &Dataset, roots: &Roots) -> Result<Vec<Stale>> {
    let (policy, style, manifest) =
        (dataset.file("policy.toml"), dataset.project.style(), dataset.file("manifest.toml"));
    let typed = [
        (
            Policy::read_optional(&policy).map(|policy| ObjectId::of(policy.to_text())),
            roots.policy,
            policy,
            Mend::Rotate,
        ),
        (Style::read_or_built_in(&style).map(|style| style.hash()), roots.pictures.style, style, Mend::RenderManifest),
        (
            Manifest::read(&manifest).map(|manifest| manifest.hash()),
            roots.pictures.manifest,
            manifest,
            Mend::RenderManifest,
        ),
    ];
    let mut stale = Vec::new();
    for (found, recorded, path, mend) in typed {
        let reason = match found {
            Ok(found) if found == recorded => continue,
            Ok(_) => "differs from what the baseline recorded".to_owned(),
            // A slip in a typed file must not hide the verdict on the tiles.
            Err(error) if error.kind() == ErrorKind::Refused => format!("cannot be read: {error}"),
            Err(error) => return Err(error),
        };
        stale.push(Stale { path, reason, mend });
    }
    let mut add =
        |path: PathBuf, reason: &str| stale.push(Stale { path, reason: reason.into(), mend: Mend::RenderManifest });
    if roots.pictures.renderer != RENDERER && !roots.pictures.svgs.is_empty() {
        add(dataset.file("tiles"), "was painted by another version of the renderer");
    }
    for (path, object) in review_copies(dataset, roots)? {
        match (object, disk::read_optional(&path)?) {
            (None, _) => add(path, "is orphaned: the baseline has no such picture"),
            (_, None) => add(path, "is missing"),
            (Some(object), Some(bytes)) if ObjectId::of(&bytes) != object.id => add(path, "was edited"),
            _ => {}
        }
    }
    Ok(stale)
}
