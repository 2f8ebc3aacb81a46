//! Reads the indexes of a style's sprites, which name the images that the style can show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{MapStyle, listed, refusal};
use crate::base::support::error::{At, Error, Result};
use crate::base::support::text::quoted;

/// The images of the sprite with this id have no `ID:` prefix in a style.
const DEFAULT_ID: &str = "default";

/// The JSON index file of one sprite, as the user specified it.
#[derive(Clone, Debug)]
pub(crate) struct SpriteFile {
    /// The sprite's id in the style. If it is not given, it is worked out from the style.
    pub id: Option<String>,
    pub path: PathBuf,
}

/// An entry of a sprite index. Its members are parsed only to make sure that the file really is a sprite index.
#[derive(Deserialize)]
#[serde(expecting = "an image with a width and a height")]
struct Image {
    #[serde(rename = "width")]
    _width: f64,
    #[serde(rename = "height")]
    _height: f64,
}

/// A member of the style's `sprite`.
struct DeclaredSprite<'a> {
    id: &'a str,
    url: &'a str,
}

/// The images that a style's sprites provide.
#[derive(Clone, Default)]
pub(crate) struct Sprites {
    /// The image names as the style writes them. They start with `ID:`, except those of the default sprite.
    images: BTreeSet<String>,
    /// The ids of the sprites that were read.
    with_file: BTreeSet<String>,
    /// The ids of the style's sprites for which no file was given.
    pub without_file: Vec<String>,
}

/// Returns the last part of a path or URL, without a query, an extension or a pixel ratio such as `@2x`.
fn base_name(location: &str) -> &str {
    let path = location.split('?').next().unwrap_or_default();
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    file.split(['@', '.']).next().unwrap_or_default()
}

/// Returns the sprites that the style declares. If it has no list of sprites, the result is just the default sprite.
/// This covers a style with no sprite at all, because its application may supply one.
fn declared_sprites(style: &MapStyle) -> Vec<DeclaredSprite<'_>> {
    let listed = style.json["sprite"].as_array().into_iter().flatten();
    let sprites: Vec<_> =
        listed.filter_map(|it| Some(DeclaredSprite { id: it["id"].as_str()?, url: it["url"].as_str()? })).collect();
    if sprites.is_empty() { vec![DeclaredSprite { id: DEFAULT_ID, url: "" }] } else { sprites }
}

/// Whether an index file may belong to a sprite. Without an id, the file belongs to the only sprite, or to a sprite
/// whose id or URL has the same name as the file.
fn may_belong_to(file: &SpriteFile, sprite: &DeclaredSprite<'_>, sprite_count: usize) -> bool {
    let path = file.path.to_string_lossy();
    match &file.id {
        Some(id) => sprite.id == id,
        None => sprite_count == 1 || [sprite.id, base_name(sprite.url)].contains(&base_name(&path)),
    }
}

/// Returns the id of the sprite that an index file belongs to.
fn id_of<'a>(file: &SpriteFile, declared: &[DeclaredSprite<'a>]) -> Result<&'a str> {
    let candidates = declared.iter().filter(|sprite| may_belong_to(file, sprite, declared.len()));
    let ids: BTreeSet<&str> = candidates.map(|sprite| sprite.id).collect();
    if let (1, Some(id)) = (ids.len(), ids.first()) {
        return Ok(id);
    }
    let cause = match &file.id {
        Some(id) => format!("the style has no sprite {}", quoted(id)),
        None => "the file's name does not say which of the style's sprites it is".to_owned(),
    };
    Err(refusal(&file.path, cause)
        .hint(format!("the style has the sprites {}", listed(declared.iter().map(|sprite| sprite.id))))
        .hint("name one with --sprite ID=FILE, or with `sprite = { ID = \"FILE\" }` in dataset.toml"))
}

/// Returns the id of each file's sprite. If there are as many files as sprites, a file whose name does not identify its
/// sprite gets the next unused sprite, in the style's order.
fn ids_of<'a>(files: &[SpriteFile], declared: &[DeclaredSprite<'a>]) -> Result<Vec<&'a str>> {
    let named: Vec<&str> = files.iter().flat_map(|file| id_of(file, declared)).collect();
    let mut others = declared.iter().map(|sprite| sprite.id).filter(|id| !named.contains(id));
    let mut ids = Vec::new();
    for file in files {
        ids.push(match id_of(file, declared) {
            Err(unclear) if file.id.is_none() && files.len() == declared.len() => others.next().ok_or(unclear)?,
            id => id?,
        });
    }
    Ok(ids)
}

/// Reads the names of the images from the index file of one sprite.
fn image_names(path: &Path) -> Result<Vec<String>> {
    let hint = |error: Error| error.hint("a sprite's index is the JSON file beside its PNG, such as sprite.json");
    let text = std::fs::read_to_string(path).at(path).map_err(hint)?;
    match serde_json::from_str::<BTreeMap<String, Image>>(text.trim_start_matches('\u{feff}')) {
        Ok(index) => Ok(index.into_keys().collect()),
        Err(cause) => Err(hint(refusal(path, format!("not a sprite index: {cause}")))),
    }
}

impl Sprites {
    /// Returns a set that has only the default sprite, with these images.
    pub fn of(images: impl IntoIterator<Item = String>) -> Self {
        Self { images: images.into_iter().collect(), with_file: [DEFAULT_ID.to_owned()].into(), ..Self::default() }
    }

    /// Reads the index files, and matches each of them with one of the style's sprites.
    pub fn read(style: &MapStyle, files: &[SpriteFile]) -> Result<Self> {
        let declared = declared_sprites(style);
        let mut sprites = Self::default();
        for (file, id) in files.iter().zip(ids_of(files, &declared)?) {
            if !sprites.with_file.insert(id.to_owned()) {
                return Err(refusal(
                    &file.path,
                    format!("another file is already given for the sprite {}", quoted(id)),
                ));
            }
            let prefix = if id == DEFAULT_ID { String::new() } else { format!("{id}:") };
            sprites.images.extend(image_names(&file.path)?.iter().map(|name| format!("{prefix}{name}")));
        }
        let ids = declared.iter().map(|sprite| sprite.id.to_owned());
        sprites.without_file = ids.filter(|id| !sprites.with_file.contains(id)).collect();
        Ok(sprites)
    }

    pub fn images(&self) -> Vec<String> {
        self.images.iter().cloned().collect()
    }

    /// Returns whether an image is known to be missing. It is false for every image of a sprite that has no file.
    pub fn lacks(&self, image: &str) -> bool {
        // A colon ends the id of a sprite only if the style has such a sprite. If not, it is part of the image's name.
        let sprite = match image.split_once(':') {
            Some((id, _)) if self.with_file.contains(id) || self.lacks_file_for(id) => id,
            _ => DEFAULT_ID,
        };
        !self.images.contains(image) && !self.lacks_file_for(sprite)
    }

    fn lacks_file_for(&self, id: &str) -> bool {
        self.without_file.iter().any(|other| other == id)
    }
}
