//! Reads the indexes of a style's sprites, which name the images that the style can show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{MapStyle, listed, refusal};
use crate::base::support::error::{At, Error, Result};
use crate::base::support::text::quoted;

/// MapLibre puts no prefix before the images of the sprite with this id.
const DEFAULT_ID: &str = "default";

/// The JSON index of one sprite, as the user named it.
#[derive(Clone, Debug)]
pub(crate) struct SpriteFile {
    /// The sprite's id in the style. If it is not given, it is worked out from the style.
    pub id: Option<String>,
    pub path: PathBuf,
}

/// An entry of an index. Its members are read only to tell an index from any other JSON.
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

#[derive(Clone, Default)]
pub(crate) struct Sprites {
    /// The names as the style spells them, with `ID:` before those of any sprite but the default one.
    images: BTreeSet<String>,
    /// The ids of the sprites that were read.
    with_file: BTreeSet<String>,
    /// The ids of the style's other sprites.
    pub without_file: Vec<String>,
}

/// The last part of a path or URL, without a query, an extension or a ratio such as `@2x`.
fn base_name(location: &str) -> &str {
    let path = location.split('?').next().unwrap_or_default();
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    file.split(['@', '.']).next().unwrap_or_default()
}

/// A style that declares no sprite may get one from its application, and that is then the default one.
fn declared_sprites(style: &MapStyle) -> Vec<DeclaredSprite<'_>> {
    let listed = style.json["sprite"].as_array().into_iter().flatten();
    let sprites: Vec<_> =
        listed.filter_map(|it| Some(DeclaredSprite { id: it["id"].as_str()?, url: it["url"].as_str()? })).collect();
    if sprites.is_empty() { vec![DeclaredSprite { id: DEFAULT_ID, url: "" }] } else { sprites }
}

/// The id of the sprite that a file is the index of.
fn id_of<'a>(file: &SpriteFile, declared: &[DeclaredSprite<'a>]) -> Result<&'a str> {
    let path = file.path.to_string_lossy();
    let is_its_sprite = |sprite: &&DeclaredSprite<'_>| match &file.id {
        Some(id) => sprite.id == id,
        None => declared.len() == 1 || [sprite.id, base_name(sprite.url)].contains(&base_name(&path)),
    };
    let ids: BTreeSet<&str> = declared.iter().filter(is_its_sprite).map(|sprite| sprite.id).collect();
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

/// The id of each file's sprite. If every sprite has a file, the files whose names say nothing follow the style's order.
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

fn image_names(path: &Path) -> Result<Vec<String>> {
    let hint = |error: Error| error.hint("a sprite's index is the JSON file beside its PNG, such as sprite.json");
    let text = std::fs::read_to_string(path).at(path).map_err(hint)?;
    match serde_json::from_str::<BTreeMap<String, Image>>(text.trim_start_matches('\u{feff}')) {
        Ok(index) => Ok(index.into_keys().collect()),
        Err(cause) => Err(hint(refusal(path, format!("not the index of a sprite: {cause}")))),
    }
}

impl Sprites {
    /// The default sprite alone, with these images.
    pub fn of(images: impl IntoIterator<Item = String>) -> Self {
        Self { images: images.into_iter().collect(), with_file: [DEFAULT_ID.to_owned()].into(), ..Self::default() }
    }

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

    /// Whether an image is known to be missing. Nothing is known of the images of a sprite that has no file.
    pub fn lacks(&self, image: &str) -> bool {
        let is_declared = |id: &&str| self.with_file.contains(*id) || self.without_file.iter().any(|other| other == id);
        let id = image.split_once(':').map(|(id, _)| id).filter(is_declared).unwrap_or(DEFAULT_ID);
        !self.images.contains(image) && !self.without_file.iter().any(|other| other == id)
    }
}
