//! Finds the files in `corpus/` that no longer agree with `roots`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::support::disk;
use crate::base::support::error::{ErrorKind, Result};
use crate::examine::render::RENDERER;
use crate::gate::baseline::manifest::Manifest;
use crate::gate::baseline::{Dataset, Roots, review_copies};
use crate::snapshot::canon::Policy;
use crate::snapshot::store::ObjectId;

/// The command that mends a stale file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Mend {
    #[serde(rename = "render-manifest")]
    RenderManifest,
    #[serde(rename = "bless --rotate")]
    Rotate,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Stale {
    #[serde(serialize_with = "crate::base::support::text::serialize_path")]
    pub path: PathBuf,
    pub reason: String,
    pub mend: Mend,
}

/// Whether a file that users type still has the `recorded` hash. A slip in it must not hide the verdict on the tiles.
fn typed_file(
    path: PathBuf,
    hash: impl Fn(&Path) -> Result<ObjectId>,
    recorded: ObjectId,
    mend: Mend,
) -> Result<Option<Stale>> {
    let reason = match hash(&path) {
        Ok(found) if found == recorded => return Ok(None),
        Ok(_) => "differs from what the baseline recorded".to_owned(),
        Err(error) if error.kind() == ErrorKind::Refused => format!("cannot be read: {error}"),
        Err(error) => return Err(error),
    };
    Ok(Some(Stale { path, reason, mend }))
}

pub(super) fn find(dataset: &Dataset, roots: &Roots) -> Result<Vec<Stale>> {
    let policy_hash = |path: &Path| Ok(ObjectId::of(Policy::read_optional(path)?.to_text()));
    let style_hash = |_: &Path| Ok(dataset.picture_style()?.hash());
    let manifest_hash = |path: &Path| Ok(Manifest::read(path)?.hash());
    let pictures = &roots.pictures;
    let mut stale = Vec::new();
    stale.extend(typed_file(dataset.file("policy.toml"), policy_hash, roots.policy, Mend::Rotate)?);
    stale.extend(typed_file(dataset.picture_style_file(), style_hash, pictures.style, Mend::RenderManifest)?);
    stale.extend(typed_file(dataset.file("manifest.toml"), manifest_hash, pictures.manifest, Mend::RenderManifest)?);
    let mut add =
        |path: PathBuf, reason: &str| stale.push(Stale { path, reason: reason.into(), mend: Mend::RenderManifest });
    // A baseline of an older format keeps the pictures of its own release until it is upgraded or rotated.
    let is_accepted = pictures.renderer == RENDERER || Some(pictures.renderer) == roots.format.released_renderer();
    if !is_accepted && !pictures.svgs.is_empty() {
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
