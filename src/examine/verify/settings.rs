//! The settings of `verify`, which come from `verify.toml` and from the flags that override it.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::landmark::Landmark;
use super::rule::Rule;
use super::size_limits::ZoomLimits;
use crate::base::support::error::{Error, Result};
use crate::base::support::toml_file::TomlFile;
use crate::compare::known::{Allowed, Known};
use crate::examine::schema::Schema;
use crate::snapshot::map_style::{MapStyle, SpriteFile, Sprites};

/// Where a setting comes from. That decides whether an unknown layer name in it is ignored, a warning or an error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Default,
    File,
    Flag,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Vec<String>")]
pub(crate) struct LayerList {
    pub names: Vec<String>,
    pub origin: Origin,
}

impl From<Vec<String>> for LayerList {
    fn from(names: Vec<String>) -> Self {
        Self { names, origin: Origin::File }
    }
}

impl LayerList {
    fn by_default(name: &str) -> Self {
        Self { names: vec![name.to_owned()], origin: Origin::Default }
    }

    fn replace_by_flag(&mut self, flag: Option<Vec<String>>) {
        if let Some(names) = flag {
            *self = Self { names, origin: Origin::Flag };
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed == name)
    }
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct VerifySettings {
    pub allow: BTreeSet<Rule>,
    /// The rules that `--allow` silences in one layer each.
    #[serde(skip)]
    pub allowed_in_layers: Vec<Allowed<Rule>>,
    pub deny: BTreeSet<Rule>,
    pub line_layers: LayerList,
    pub area_layers: LayerList,
    pub geometry_stats: bool,
    pub max_tile_bytes: Option<u64>,
    /// At their zooms, these limits replace `max_tile_bytes`.
    pub max_tile_bytes_by_zoom: ZoomLimits,
    pub known: Vec<Known<Rule>>,
    pub landmark: Vec<Landmark>,
    /// The name of a preset, or a path that is relative to the folder of `verify.toml`.
    #[serde(rename = "schema")]
    pub schema_source: Option<Spanned<String>>,
    #[serde(skip)]
    pub schema: Option<Schema>,
    #[serde(skip)]
    pub style: Option<MapStyle>,
    #[serde(skip)]
    pub sprites: Option<Sprites>,
}

impl Default for VerifySettings {
    fn default() -> Self {
        Self {
            allow: BTreeSet::new(),
            allowed_in_layers: Vec::new(),
            deny: BTreeSet::new(),
            line_layers: LayerList::by_default("boundaries"),
            area_layers: LayerList::by_default("ocean"),
            geometry_stats: false,
            max_tile_bytes: None,
            max_tile_bytes_by_zoom: ZoomLimits::default(),
            known: Vec::new(),
            landmark: Vec::new(),
            schema_source: None,
            schema: None,
            style: None,
            sprites: None,
        }
    }
}

/// The settings from flags or from the API, which override those in the file.
#[derive(Default)]
pub(crate) struct Overrides {
    pub allow: Vec<Allowed<Rule>>,
    pub deny: Vec<Rule>,
    pub line_layers: Option<Vec<String>>,
    pub area_layers: Option<Vec<String>>,
    pub geometry_stats: bool,
    pub schema: Option<String>,
}

fn contradiction(rule: &Rule) -> String {
    format!("rule {rule} is both allowed and denied")
}

impl VerifySettings {
    pub const FILE_NAME: &str = "verify.toml";

    /// Reads the file and applies the overrides. With no file, the overrides apply to the defaults.
    pub fn resolve(file: Option<&Path>, overrides: Overrides) -> Result<Self> {
        let (in_layers, everywhere): (Vec<_>, Vec<_>) = overrides.allow.into_iter().partition(|it| it.name.is_some());
        if let Some(allowed) = everywhere.iter().find(|allowed| overrides.deny.contains(&allowed.rule)) {
            return Err(Error::refused(contradiction(&allowed.rule)));
        }
        let file = file.map(TomlFile::read).transpose()?;
        let mut settings = file.as_ref().map(Self::parse).transpose()?.unwrap_or_default();
        settings.schema = match (&overrides.schema, file.as_ref().zip(settings.schema_source.as_ref())) {
            (Some(source), _) => Some(Schema::read(source, Path::new(""))?),
            (None, Some((file, source))) => {
                Some(Schema::read(source.get_ref(), file.folder()).map_err(|cause| file.error(source.span(), cause))?)
            }
            (None, None) => None,
        };
        settings.allow.retain(|rule| !overrides.deny.contains(rule));
        settings.allow.extend(everywhere.iter().map(|allowed| allowed.rule));
        settings.allowed_in_layers = in_layers;
        settings.deny.extend(overrides.deny);
        settings.line_layers.replace_by_flag(overrides.line_layers);
        settings.area_layers.replace_by_flag(overrides.area_layers);
        settings.geometry_stats |= overrides.geometry_stats;
        Ok(settings)
    }

    /// Whether any rule is on that compares a tile with its neighbours, its parent or its children.
    pub(super) fn compares_tiles(&self) -> bool {
        use Rule::*;
        let rules = [Seam, ZoomGap, MissingTile, LineSeam, FeatureJump, AttributeSeam, MissingLayer];
        rules.iter().any(|rule| !self.allow.contains(rule))
    }

    /// Stores the map style, and reads its sprites.
    ///
    /// A style that cannot be read must not stop `verify`, unless the user asked for the style or denied a rule that
    /// needs it. So the style is otherwise left out, and this returns a warning that says so.
    pub fn use_style(
        &mut self,
        style: Result<Option<MapStyle>>,
        is_asked_for: bool,
        sprites: &[SpriteFile],
    ) -> Result<Option<String>> {
        let is_needed =
            is_asked_for || [Rule::StyleUnmet, Rule::MissingIcon].iter().any(|rule| self.deny.contains(rule));
        let style = match style {
            Err(error) if !is_needed => return Ok(Some(format!("the dataset's map style is left out: {error}"))),
            style => style?,
        };
        if let Some(first) = sprites.first()
            && !self.allow.contains(&Rule::MissingIcon)
        {
            let Some(style) = &style else {
                let cause = format!("{}: a sprite is given, but there is no map style", first.path.display());
                return Err(Error::refused(cause).hint("give --map-style FILE, or `map_style` in dataset.toml"));
            };
            self.sprites = Some(Sprites::read(style, sprites)?);
        }
        let is_used = self.sprites.is_some() || !self.allow.contains(&Rule::StyleUnmet);
        self.style = if is_used { style } else { None };
        Ok(None)
    }

    fn parse(file: &TomlFile) -> Result<Self> {
        let settings: Self = file.parse()?;
        if let Some(rule) = settings.allow.intersection(&settings.deny).next() {
            let offset = file.text().find("deny").unwrap_or(0);
            return Err(file.error(offset..offset, contradiction(rule)));
        }
        if let Some(index) = settings.known.iter().position(Known::describes_a_change) {
            let offset = file.text().match_indices("[[known]]").nth(index).map_or(0, |(offset, _)| offset);
            return Err(file.error(offset..offset, "`kind`, `change` and `to` belong in the exceptions of drift.toml"));
        }
        Ok(settings)
    }
}
