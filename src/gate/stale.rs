//! Finds the files in `corpus/` that no longer agree with `roots`.

use std::path::PathBuf;

use serde::Serialize;

use crate::baseline::manifest::Manifest;
use crate::baseline::{Dataset, Roots, review_copies};
use crate::canon::Policy;
use crate::render::{RENDERER, Style};
use crate::store::ObjectId;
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

pub(super) fn find(dataset: &Dataset, roots: &Roots) -> Result<Vec<Stale>> {
    let policy = dataset.file("policy.toml");
    let style = dataset.project.style();
    let manifest = dataset.file("manifest.toml");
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
