//! Parses and prints a `Scope`, which is the part of a map in which `--expect` allows a change.

use std::fmt;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::base::feature::Value;
use crate::base::support::error::{Error, Result};
use crate::base::support::sides::Sides;
use crate::base::support::text::{completes_letter, lossy, quoted};
use crate::base::tile::Zooms;
use crate::snapshot::canon::EVERY_LAYER;
use crate::snapshot::census::{Amounts, Census, KeyCensus, Name};

/// The endings of a scope that select a part of a layer.
const SUFFIXES: [(&str, LayerPart); 4] = [
    (":geometry", LayerPart::Geometry),
    (":direction", LayerPart::Direction),
    (":ids", LayerPart::Ids),
    (":more", LayerPart::More),
];
/// The endings of a class scope.
const TRENDS: [(&str, Trend); 3] = [(":more", Trend::More), (":less", Trend::Less), ("", Trend::Any)];
/// A hint lists at most this many names.
const MAX_NAMES_LISTED: usize = 20;

/// The part of a layer that a scope allows to change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LayerPart {
    Whole,
    Geometry,
    Direction,
    Ids,
    Key(Name),
    /// Any change that has no loss.
    More,
    /// Any change to the features that had or now have this value.
    Class {
        key: Name,
        value: Value<'static>,
        trend: Trend,
    },
}

/// The direction in which the amount of a class may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trend {
    Any,
    More,
    Less,
}

impl Trend {
    /// Whether a class may change from its old amounts to its new ones.
    pub fn allows(self, amounts: Sides<Amounts>) -> bool {
        match self {
            Self::Any => true,
            Self::More => !Amounts::fell(amounts),
            Self::Less => !Amounts::fell(amounts.swapped()),
        }
    }

    /// Returns the narrowest trend that allows this change. It is `Any` if the amount stayed the same, or if it rose in
    /// one dimension and fell in another.
    pub fn of(amounts: Sides<Amounts>) -> Self {
        match [Self::More, Self::Less].map(|trend| trend.allows(amounts)) {
            [true, false] => Self::More,
            [false, true] => Self::Less,
            _ => Self::Any,
        }
    }
}

/// One argument of `--expect`: a part of a layer that may change, at some zooms.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    /// The layer that may change. `None` means every layer.
    pub(super) layer: Option<Name>,
    pub(super) part: LayerPart,
    /// The zooms that may change. `None` means every zoom.
    pub(super) zooms: Option<Zooms>,
}

/// Parses the whole text as a name. The name is either bare or a JSON string in double quotes.
fn name(text: &str) -> Option<Name> {
    if text.starts_with('"') {
        serde_json::from_str::<String>(text).ok().map(|name| name.as_bytes().into())
    } else {
        (!text.is_empty()).then(|| text.as_bytes().into())
    }
}

/// Parses the whole text as a value. A bare word is a boolean or a number if possible, and a string otherwise.
fn value(text: &str) -> Option<Value<'static>> {
    let number = match serde_json::from_str(text) {
        Ok(Json::Bool(truth)) => return Some(Value::Bool(truth)),
        Ok(Json::Number(number)) => number,
        _ => return name(text).map(|string| Value::String(string.to_vec().into())),
    };
    let whole = number.as_i64().map(Value::Int).or(number.as_u64().map(Value::Uint));
    whole.or(number.as_f64().map(|real| Value::Double(real.to_bits()).by_value()))
}

/// Returns every way to read the text that follows a layer's name and its dot.
fn key_parts(text: &str) -> Vec<LayerPart> {
    let mut parts = Vec::from_iter(name(text).map(LayerPart::Key));
    for (suffix, trend) in TRENDS {
        let Some(class) = text.strip_suffix(suffix) else { continue };
        for (at, _) in class.match_indices('=') {
            let names = name(&class[..at]).zip(value(&class[at + 1..]));
            parts.extend(names.map(|(key, value)| LayerPart::Class { key, value, trend }));
        }
    }
    parts
}

/// Returns every way to split a text without zooms into a layer's name and a part.
fn layers_and_parts(text: &str) -> Vec<(&str, LayerPart)> {
    let mut splits = Vec::new();
    for (at, _) in text.match_indices('.') {
        for part in key_parts(&text[at + 1..]) {
            splits.push((&text[..at], part));
        }
    }
    for (suffix, part) in SUFFIXES {
        if let Some(layer) = text.strip_suffix(suffix) {
            splits.push((layer, part));
        }
    }
    splits.push((text, LayerPart::Whole));
    splits
}

/// Returns every way to read the text as a scope. Names may contain `.`, `=`, `:` and `@`, so only a census can tell
/// which reading is meant.
fn readings(text: &str) -> Vec<Scope> {
    let with_zooms = text.rsplit_once('@').and_then(|(rest, zooms)| Some((rest, Some(zooms.parse::<Zooms>().ok()?))));
    let mut scopes = Vec::new();
    for (text, zooms) in with_zooms.into_iter().chain([(text, None)]) {
        for (layer, part) in layers_and_parts(text) {
            if layer == EVERY_LAYER {
                scopes.push(Scope { layer: None, part, zooms });
            } else if let Some(layer) = name(layer) {
                scopes.push(Scope { layer: Some(layer), part, zooms });
            }
        }
    }
    scopes
}

impl Scope {
    /// Parses a scope. It refuses a scope whose layer, key or value is on neither side, because a typo would otherwise
    /// look like a finding.
    pub fn resolve(text: &str, censuses: Sides<&Census>) -> Result<Self> {
        let matching = readings(text).into_iter().filter(|scope| scope.names_something_in(censuses));
        match matching.at_most_one() {
            Ok(Some(scope)) => Ok(scope),
            Ok(None) => Err(no_match(text, censuses)),
            Err(mut several) => Err(Error::refused(format!("--expect {} can be read in several ways", quoted(text)))
                .hint(format!("put the names in double quotes: {}", several.join(" or ")))),
        }
    }

    /// Whether either census has the scope's layer, key and value, at any zoom.
    fn names_something_in(&self, censuses: Sides<&Census>) -> bool {
        let layers = censuses.into_iter().flat_map(Census::layers);
        let mut named = layers.filter(|(name, _)| self.takes_layer(Some(name)));
        match &self.part {
            LayerPart::Key(key) => named.any(|(_, layer)| layer.keys.get(key).is_some()),
            LayerPart::Class { key, value, .. } => {
                named.filter_map(|(_, layer)| layer.keys.get(key)?.by_value()).any(|values| values.contains_key(value))
            }
            LayerPart::Whole | LayerPart::Geometry | LayerPart::Direction | LayerPart::Ids | LayerPart::More => {
                self.layer.is_none() || named.next().is_some()
            }
        }
    }

    /// Whether the scope covers this layer. Only a scope for every layer covers a change outside the listed layers.
    fn takes_layer(&self, layer: Option<&[u8]>) -> bool {
        self.layer.is_none() || self.layer.as_deref() == layer
    }

    /// Whether the scope covers this layer at this zoom. The scope's part is not considered.
    pub(super) fn reaches(&self, layer: Option<&[u8]>, z: u8) -> bool {
        self.takes_layer(layer) && self.zooms.is_none_or(|zooms| zooms.contains(z))
    }
}

/// Lists the first few distinct names, in sorted order.
fn listed(names: Vec<String>) -> String {
    names.into_iter().sorted().dedup().take(MAX_NAMES_LISTED).join(", ")
}

/// Returns a hint that lists the names which the censuses do have, in the layer or the key that the text seems to mean.
fn known_names(text: &str, censuses: Sides<&Census>) -> String {
    let mut layers = Vec::new();
    let mut keys = Vec::new();
    let mut meant_keys: Vec<&KeyCensus> = Vec::new();
    for (layer_name, layer) in censuses.into_iter().flat_map(Census::layers) {
        layers.push(lossy(layer_name));
        let Some(rest) = text.strip_prefix(&format!("{}.", lossy(layer_name))) else { continue };
        for (key_name, key) in layer.keys.iter() {
            keys.push(lossy(key_name));
            if rest.starts_with(&format!("{}=", lossy(key_name))) {
                meant_keys.push(key);
            }
        }
    }
    let counted = meant_keys.iter().filter_map(|key| key.by_value()).flat_map(|values| values.into_keys());
    let values: Vec<String> = counted.map(|value| spelled_value(&value)).collect();
    if !values.is_empty() {
        format!("that key's values include: {}", listed(values))
    } else if !meant_keys.is_empty() {
        "the baseline's statistics do not count that key's values, so use the key or its layer as the scope".to_owned()
    } else if !keys.is_empty() {
        format!("that layer's keys include: {}", listed(keys))
    } else {
        format!("the layers include: {}", listed(layers))
    }
}

fn no_match(text: &str, censuses: Sides<&Census>) -> Error {
    Error::refused(format!(
        "--expect {} names a layer, a key or a value that was not found in either build",
        quoted(text)
    ))
    .hint(known_names(text, censuses))
    .hint(
        "a scope is LAYER, LAYER.KEY, LAYER.KEY=VALUE[:more|:less], LAYER:more, LAYER:geometry, LAYER:direction or \
             LAYER:ids, optionally followed by @ZOOM or @MIN-MAX",
    )
}

/// Writes a name as a scope needs it: bare if that is unambiguous, and in quotes otherwise. `allowed` has the
/// characters that a bare name may contain besides letters and digits.
fn spelled(name: &[u8], allowed: &str) -> String {
    let name = lossy(name);
    let is_plain = name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || allowed.contains(c));
    if is_plain {
        return name;
    }
    // All other characters are escaped, so that the name has no special meaning in a shell or in any report.
    let mut escaped = String::new();
    for c in name.chars() {
        if c.is_alphanumeric() || " _-:.".contains(c) || completes_letter(&escaped, c) {
            escaped.push(c);
        } else {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    format!("\"{escaped}\"")
}

/// Writes a value as a scope needs it. A string is put in quotes if it would be read as a number or a boolean.
fn spelled_value(wanted: &Value<'_>) -> String {
    let Value::String(text) = wanted else { return wanted.to_string() };
    let bare = spelled(text, "_-");
    if matches!(value(&bare), Some(Value::String(_))) { bare } else { format!("\"{bare}\"") }
}

/// Whether a scope can name this value. Bytes that are not UTF-8 cannot be typed, and neither can NaN.
pub(super) fn can_name_value(wanted: &Value<'static>) -> bool {
    value(&spelled_value(wanted)).as_ref() == Some(wanted)
}

/// Writes the form that `--expect` takes.
impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.layer.as_ref().map_or(EVERY_LAYER.to_owned(), |layer| spelled(layer, "_-")))?;
        match &self.part {
            LayerPart::Key(key) => write!(f, ".{}", spelled(key, "_-:"))?,
            LayerPart::Class { key, value, trend } => {
                let suffix = TRENDS.iter().find(|(_, own)| own == trend).map_or("", |(suffix, _)| suffix);
                write!(f, ".{}={}{suffix}", spelled(key, "_-:"), spelled_value(value))?;
            }
            other => {
                // A scope for the whole layer has no suffix.
                if let Some((suffix, _)) = SUFFIXES.iter().find(|(_, part)| part == other) {
                    f.write_str(suffix)?;
                }
            }
        }
        if let Some(zooms) = self.zooms {
            write!(f, "@{zooms}")?;
        }
        Ok(())
    }
}
