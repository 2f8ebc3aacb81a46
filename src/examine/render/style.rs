//! Reads `style.toml`. It lists layers in paint order, with rules that choose a feature's paint by an attribute.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::feature::Value;
use crate::base::support::disk;
use crate::base::support::error::Result;
use crate::base::support::toml_file::TomlFile;
use crate::snapshot::canon::CanonicalFeature;
use crate::snapshot::store::ObjectId;

pub(super) const SHORTBREAD: &str = include_str!("shortbread.toml");

/// Converts a string, number or boolean to text, in the form in which it is compared with attribute values.
fn scalar(value: toml::Value) -> Result<String, String> {
    match value {
        toml::Value::String(text) => Ok(text),
        toml::Value::Integer(number) => Ok(number.to_string()),
        toml::Value::Float(number) => Ok(number.to_string()),
        toml::Value::Boolean(truth) => Ok(truth.to_string()),
        other => Err(format!("expected a string or a number, found a value of type {}", other.type_str())),
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Colour(pub String);

impl TryFrom<String> for Colour {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // A picture must not refer to anything outside itself.
        if text.is_empty() || text.to_lowercase().contains("url(") || text.contains('\\') {
            Err(format!("{text:?} is not a colour"))
        } else {
            Ok(Self(text))
        }
    }
}

/// A list of numbers, written either as one number or as a string such as `"8 4"`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct SizeList(pub Vec<f64>);

impl TryFrom<toml::Value> for SizeList {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = scalar(value)?;
        let amount = |part: &str| part.parse::<f64>().ok().filter(|number| (0.0..=1e6).contains(number));
        let amounts = text
            .split([' ', ','])
            .filter(|part| !part.is_empty() && *part != "none")
            .map(amount)
            .collect::<Option<_>>();
        amounts.map(Self).ok_or_else(|| format!("expected numbers from 0 to 1000000, found {text:?}"))
    }
}

/// One number from 0 to 1,000,000, such as a width or an opacity.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "SizeList")]
pub(crate) struct Size(pub f64);

impl TryFrom<SizeList> for Size {
    type Error = &'static str;

    fn try_from(amounts: SizeList) -> Result<Self, Self::Error> {
        if let [amount] = amounts.0[..] { Ok(Self(amount)) } else { Err("expected one number") }
    }
}

/// The attribute value that a rule matches, as text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
struct RuleValue(String);

impl TryFrom<toml::Value> for RuleValue {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        scalar(value).map(Self)
    }
}

/// Declares the tables that have paint keys. This is a macro because serde cannot both flatten a struct and reject
/// unknown keys.
macro_rules! painted {
    ($($key:ident: $kind:ty),*) => {
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Paint {
            $(pub $key: Option<$kind>,)*
        }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct StyleRule {
            key: String,
            value: RuleValue,
            $(#[serde(skip_serializing_if = "Option::is_none")] $key: Option<$kind>,)*
        }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct LayerStyle {
            pub name: String,
            #[serde(default, rename = "match")]
            rules: Vec<StyleRule>,
            $(#[serde(skip_serializing_if = "Option::is_none")] $key: Option<$kind>,)*
        }

        impl LayerStyle {
            /// Returns the paint of the rule with this index. An index past the last rule gives the layer's own paint.
            pub fn paint(&self, rule: usize) -> Paint {
                let rule = self.rules.get(rule);
                Paint { $($key: rule.and_then(|rule| rule.$key.as_ref()).or(self.$key.as_ref()).cloned(),)* }
            }
        }
    };
}

painted!(
    fill: Colour,
    fill_opacity: Size,
    stroke: Colour,
    stroke_width: Size,
    stroke_dasharray: SizeList,
    stroke_opacity: Size,
    point_radius: Size
);

impl LayerStyle {
    /// Returns the paint of a feature that matches no rule.
    pub fn own_paint(&self) -> Paint {
        self.paint(self.rules.len())
    }

    /// Returns the index of the first rule that a feature matches, or the number of rules if it matches none.
    pub fn rule_for(&self, feature: &CanonicalFeature<'_>) -> usize {
        let meets = |rule: &StyleRule| {
            feature.get(rule.key.as_bytes()).is_some_and(|value| match value {
                Value::String(text) => **text == *rule.value.0.as_bytes(),
                // A number or boolean matches if it is written like the rule's value, as stored or by its value alone.
                other => other.clone().by_value().to_string() == rule.value.0 || other.to_string() == rule.value.0,
            })
        };
        self.rules.iter().position(meets).unwrap_or(self.rules.len())
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Style {
    pub(super) background: Option<Colour>,
    #[serde(default, rename = "layer")]
    pub(super) layers: Vec<LayerStyle>,
    /// Whether the user gave no style.
    #[serde(skip)]
    pub(super) is_built_in: bool,
}

impl Style {
    pub fn built_in() -> Self {
        Self { is_built_in: true, ..toml::from_str(SHORTBREAD).expect("the built-in style is valid") }
    }

    pub fn read(path: &Path) -> Result<Self> {
        TomlFile::read(path)?.parse()
    }

    pub fn read_or_built_in(path: &Path) -> Result<Self> {
        if disk::may_exist(path) { Self::read(path) } else { Ok(Self::built_in()) }
    }

    pub fn has_layer(&self, name: &str) -> bool {
        self.layers.iter().any(|layer| layer.name == name)
    }

    /// Returns the hash of the parsed style, so comments, formatting and line endings do not affect it.
    pub fn hash(&self) -> ObjectId {
        ObjectId::of(serde_json::to_string(self).expect("a style is plain data"))
    }
}
