//! Finds the files in `corpus/` that no longer agree with `roots`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::support::disk;
use crate::base::support::error::{ErrorKind, Result};
use crate::examine::render::RENDERER;
use crate::gate::baseline::manifest::Manifest;
use crate::gate::baseline::{Dataset, Roots, readable_copies};
use crate::snapshot::canon::Policy;
use crate::snapshot::store::ObjectId;

/// The command that brings a file up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Fix {
    #[serde(rename = "render-manifest")]
    RenderManifest,
    #[serde(rename = "bless --rotate")]
    Rotate,
}

/// A file that is out of date.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct OutdatedFile {
    #[serde(serialize_with = "crate::base::support::text::serialize_path")]
    pub path: PathBuf,
    /// The rest of a sentence that starts with the path, such as "was edited".
    pub reason: String,
    #[serde(rename = "mend")]
    pub fix: Fix,
    /// Whether the file cannot be read. The command in `fix` then fails until the user has fixed the file.
    #[serde(skip)]
    pub is_unreadable: bool,
}

/// Reports a file that users edit, unless it still has the `recorded` hash.
///
/// A file that cannot be parsed is reported too. It is not an error, because a typo must not hide the verdict on the
/// tiles.
fn check_settings_file(
    path: PathBuf,
    hash: impl Fn(&Path) -> Result<ObjectId>,
    recorded: ObjectId,
    fix: Fix,
) -> Result<Option<OutdatedFile>> {
    let found = hash(&path);
    let is_unreadable = found.is_err();
    let reason = match found {
        Ok(found) if found == recorded => return Ok(None),
        Ok(_) => "differs from what the baseline recorded".to_owned(),
        Err(error) if error.kind() == ErrorKind::Refused => format!("cannot be read: {error}"),
        Err(error) => return Err(error),
    };
    Ok(Some(OutdatedFile { path, reason, fix, is_unreadable }))
}

fn policy_hash(path: &Path) -> Result<ObjectId> {
    Ok(ObjectId::of(Policy::read_optional(path)?.to_text()))
}

fn manifest_hash(path: &Path) -> Result<ObjectId> {
    Ok(Manifest::read(path)?.hash())
}

/// Compares the policy, the style of the pictures, the manifest and the readable copies with what `roots` records.
pub(super) fn find(dataset: &Dataset, roots: &Roots) -> Result<Vec<OutdatedFile>> {
    let style_hash = |_: &Path| Ok(dataset.picture_style()?.hash());
    let pictures = &roots.pictures;
    let mut stale = Vec::new();
    stale.extend(check_settings_file(dataset.file("policy.toml"), policy_hash, roots.policy, Fix::Rotate)?);
    stale.extend(check_settings_file(dataset.picture_style_file(), style_hash, pictures.style, Fix::RenderManifest)?);
    let manifest = dataset.file("manifest.toml");
    stale.extend(check_settings_file(manifest, manifest_hash, pictures.manifest, Fix::RenderManifest)?);
    stale.extend(check_readable_copies(dataset, roots)?);
    Ok(stale)
}

/// Reports the readable copies that differ from their objects, and pictures from another version of the renderer.
fn check_readable_copies(dataset: &Dataset, roots: &Roots) -> Result<Vec<OutdatedFile>> {
    let pictures = &roots.pictures;
    let mut stale = Vec::new();
    // A baseline of an older format keeps the pictures of its own release until it is upgraded or rotated.
    let is_accepted = pictures.renderer == RENDERER || Some(pictures.renderer) == roots.format.released_renderer();
    if !is_accepted && !pictures.svgs.is_empty() {
        let reason = "was painted by another version of the renderer".to_owned();
        stale.push(OutdatedFile {
            path: dataset.file("tiles"),
            reason,
            fix: Fix::RenderManifest,
            is_unreadable: false,
        });
    }
    for (path, object) in readable_copies(dataset, roots)? {
        let reason = match (object, disk::read_optional(&path)?) {
            (None, _) => "is left over: the baseline has no such picture",
            (_, None) => "is missing",
            (Some(object), Some(bytes)) if ObjectId::of(&bytes) != object.id => "was edited",
            _ => continue,
        };
        stale.push(OutdatedFile { path, reason: reason.to_owned(), fix: Fix::RenderManifest, is_unreadable: false });
    }
    Ok(stale)
}
