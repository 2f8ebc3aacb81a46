//! Decides whether a feature that a style layer selects can be seen.
//!
//! Two things decide that. The feature's [`DrawnContent`] is what there is to draw: a shape, a text or an icon. Its
//! [`Ink`] says whether that content is drawn with a non-zero opacity and size, and in a colour that is not
//! transparent.

use maplibre_expr::{EvaluationContext, Value};

use super::property::{Property, default_value};
use super::text::{has_text, is_shown};
use super::{LayerType, Painter};
use crate::base::feature::GeometryType;

/// How much of a selected feature can be seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Visibility {
    /// The feature has zero opacity, width, radius or size, a transparent colour, or no line to be placed along.
    Invisible,
    /// The feature is a label that shows only its fixed text, such as the `m` of `{ele} m`.
    FixedTextOnly,
    /// The feature is a symbol that shows its image, but lacks the text that the style layer asks for.
    Textless,
    /// The feature is drawn as the style layer intends.
    Whole,
}

impl Visibility {
    pub fn is_drawn(self) -> bool {
        matches!(self, Self::Textless | Self::Whole)
    }
}

/// What a style layer has to draw for one feature.
#[derive(Clone, Copy, Default)]
pub(crate) struct DrawnContent {
    /// The visibility that the shape or the text has if it has ink. It is `None` if there is no shape or text.
    main: Option<Visibility>,
    has_icon: bool,
    has_text_field: bool,
    /// Whether the feature is a point, but the style layer places its symbols along lines.
    lacks_line: bool,
}

/// Which parts of a feature are painted with a visible opacity, colour and size.
#[derive(Clone, Copy)]
pub(crate) struct Ink {
    /// Whether the shape or the text has ink.
    main: bool,
    /// Whether the icon has ink.
    icon: bool,
}

impl DrawnContent {
    /// Returns the visibility of this content when it is drawn with `ink`, or `None` if there is nothing to draw.
    pub fn with(self, ink: Ink) -> Option<Visibility> {
        let ink = if self.lacks_line { Ink { main: false, icon: false } } else { ink };
        let main = if ink.main { self.main } else { self.main.map(|_| Visibility::Invisible) };
        match (main, self.has_icon) {
            (Some(Visibility::Whole), _) => main,
            (_, true) if ink.icon && self.has_text_field => Some(Visibility::Textless),
            (_, true) if ink.icon => Some(Visibility::Whole),
            (None, true) => Some(Visibility::Invisible),
            _ => main,
        }
    }
}

/// The alternative ways in which something can be visible. For example, a circle is visible through its fill or through
/// its stroke. Each way lists the properties that must all be above zero, as indices into the layer's properties.
#[derive(Clone, Default)]
struct Ways(Vec<Vec<usize>>);

/// The conditions under which a style layer has [`Ink`].
#[derive(Clone, Default)]
pub(super) struct InkRules {
    main: Ways,
    icon: Ways,
}

/// Returns whether a value lets something be seen: a positive number, a colour that is not transparent, `true`, or an
/// image or text that is not empty.
fn is_above_zero(value: &Value) -> bool {
    match value {
        Value::Number(number) => *number > 0.0,
        Value::Color(colour) => colour.a > 0.0,
        Value::Bool(truth) => *truth,
        other => is_shown(other),
    }
}

impl Ways {
    /// Creates one way for each of the `choices`. A way needs the `common` properties and the properties of its choice.
    /// A choice is dropped if the layer leaves out one of those properties, and its default is not above zero.
    fn new(properties: &[Property], common: &[&str], choices: &[&[&str]]) -> Self {
        let mut ways = Vec::new();
        'choices: for choice in choices {
            let mut way = Vec::new();
            for name in common.iter().chain(*choice) {
                match properties.iter().position(|property| property.name == *name) {
                    // The real value is unknown, so it is assumed to be above zero. For example, an application can
                    // change the state, and so show what the default state hides.
                    Some(index) if !properties[index].inputs.unevaluated.is_empty() => {}
                    Some(index) => way.push(index),
                    None if is_above_zero(&default_value(name)) => {}
                    None => continue 'choices,
                }
            }
            ways.push(way);
        }
        Self(ways)
    }

    /// Whether all the properties of at least one way are above zero. `is_met` says that for the index of a property.
    fn any(&self, mut is_met: impl FnMut(usize) -> bool) -> bool {
        self.0.iter().any(|way| way.iter().copied().all(&mut is_met))
    }
}

impl InkRules {
    pub fn new(layer_type: LayerType, properties: &[Property]) -> Self {
        // Something is visible if all the `common` properties are above zero, and all those of at least one choice.
        let (common, choices): (&[&str], &[&[&str]]) = match layer_type {
            LayerType::Background => (&[], &[&[]]),
            LayerType::Fill => (
                &["fill-opacity", "fill-layer-opacity"],
                &[&["fill-color"], &["fill-pattern"], &["fill-outline-color", "fill-antialias"]],
            ),
            LayerType::FillExtrusion => (&["fill-extrusion-opacity"], &[&[]]),
            LayerType::Line => (
                &["line-opacity", "line-layer-opacity", "line-width"],
                &[&["line-color"], &["line-pattern"], &["line-gradient"]],
            ),
            LayerType::Circle => (
                &[],
                &[
                    &["circle-radius", "circle-opacity", "circle-color"],
                    &["circle-stroke-width", "circle-stroke-opacity", "circle-stroke-color"],
                ],
            ),
            LayerType::Heatmap => {
                (&["heatmap-opacity", "heatmap-radius", "heatmap-weight", "heatmap-intensity"], &[&[]])
            }
            LayerType::Symbol => {
                (&["text-opacity", "text-size"], &[&["text-color"], &["text-halo-width", "text-halo-color"]])
            }
        };
        Self {
            main: Ways::new(properties, common, choices),
            icon: Ways::new(properties, &["icon-opacity", "icon-size"], &[&[]]),
        }
    }

    /// Yields the index of each property that the ink depends on.
    fn indices(&self) -> impl Iterator<Item = usize> {
        self.main.0.iter().chain(&self.icon.0).flatten().copied()
    }
}

/// Returns the visibility that a `text-field` has if it has ink, or `None` if it has neither text nor an image.
fn text_visibility(text_field: &Property, context: &EvaluationContext) -> Option<Visibility> {
    let value = text_field.value(context);
    if has_text(&value) && text_field.has_text_from_data(context) {
        return Some(Visibility::Whole);
    }
    let has_image = matches!(&value, Value::Formatted(sections) if sections.iter().any(|it| it.image.is_some()));
    if has_image {
        Some(Visibility::Textless)
    } else if has_text(&value) {
        Some(Visibility::FixedTextOnly)
    } else {
        None
    }
}

impl Painter {
    /// Returns what the layer has to draw for a feature that its filter selects.
    pub fn content(&self, geometry: GeometryType, context: &EvaluationContext) -> DrawnContent {
        let can_draw = self.layer_type.can_draw(geometry);
        if !can_draw || self.layer_type != LayerType::Symbol {
            return DrawnContent { main: can_draw.then_some(Visibility::Whole), ..DrawnContent::default() };
        }
        let text_field = self.property("text-field");
        DrawnContent {
            main: text_field.and_then(|text_field| text_visibility(text_field, context)),
            has_icon: self.property("icon-image").is_some_and(|icon| is_shown(&icon.value(context))),
            has_text_field: text_field.is_some(),
            lacks_line: geometry == GeometryType::POINT
                && self.property("symbol-placement").is_some_and(|it| it.value(context).to_string() != "point"),
        }
    }

    /// Returns whether [`Painter::content`] can differ from one zoom to the next.
    pub fn content_reads_zoom(&self) -> bool {
        self.properties
            .iter()
            .filter(|property| property.is_content() || property.name == "symbol-placement")
            .any(|property| property.inputs.zoom)
    }

    /// Returns whether the ink can differ from one feature to the next.
    pub fn ink_reads_feature(&self) -> bool {
        self.ink_rules.indices().any(|index| self.properties[index].inputs.has_feature())
    }

    /// Returns the ink that a feature has anywhere between this whole zoom and the next.
    pub fn ink(&self, zoom: u8, context: &mut EvaluationContext) -> Ink {
        self.ink_within(zoom, |property, at| {
            context.zoom = Some(at);
            is_above_zero(&property.value(context))
        })
    }

    /// Returns whether a feature that the filter selects is drawn at this zoom.
    pub fn draws(&self, geometry: GeometryType, zoom: u8, context: &mut EvaluationContext) -> bool {
        let ink = self.ink(zoom, context);
        context.zoom = Some(zoom.into());
        self.content(geometry, context).with(ink).is_some_and(Visibility::is_drawn)
    }

    /// Returns whether the layer would draw anything at this zoom if the tiles had suitable features.
    pub fn wants_features(&self, zoom: u8) -> bool {
        match self.layer_type {
            LayerType::Symbol => self.wants_text(zoom) || self.may_show("icon-image", zoom) && self.best_ink(zoom).icon,
            _ => self.is_active(zoom) && self.best_ink(zoom).main,
        }
    }

    /// Returns whether the layer would draw text at this zoom if the tiles had suitable features.
    pub fn wants_text(&self, zoom: u8) -> bool {
        self.may_show("text-field", zoom) && self.best_ink(zoom).main
    }

    /// Returns whether the layer is drawn at this zoom, and its `text-field` or `icon-image` (`name`) can show
    /// anything.
    fn may_show(&self, name: &str, zoom: u8) -> bool {
        self.is_active(zoom) && self.property(name).is_some_and(|property| property.may_show(zoom))
    }

    /// Returns the ink in the best case, in which every property that depends on the feature is above zero.
    fn best_ink(&self, zoom: u8) -> Ink {
        self.ink_within(zoom, |property, at| {
            property.inputs.has_feature() || is_above_zero(&property.value(&EvaluationContext::new().with_zoom(at)))
        })
    }

    /// Returns the ink anywhere between this whole zoom and the next. `is_met` says whether a property is above zero at
    /// a fractional zoom.
    ///
    /// A curve is monotonic between its stops, so it is enough to try both ends of the range, its middle, and the stops
    /// inside it.
    fn ink_within(&self, zoom: u8, mut is_met: impl FnMut(&Property, f64) -> bool) -> Ink {
        let first = self.map_zooms.start.max(zoom.into());
        let end = self.map_zooms.end.min(f64::from(zoom) + 1.0);
        let stops = self.ink_rules.indices().flat_map(|index| &self.properties[index].inputs.fractional_stops);
        let inner_stops = stops.copied().filter(|stop| (first..end).contains(stop));
        let mut ink = Ink { main: false, icon: false };
        for at in [first, first.midpoint(end), end.next_down()].into_iter().chain(inner_stops) {
            ink.main = ink.main || self.ink_rules.main.any(|index| is_met(&self.properties[index], at));
            ink.icon = ink.icon || self.ink_rules.icon.any(|index| is_met(&self.properties[index], at));
            if ink.main && ink.icon {
                break;
            }
        }
        ink
    }
}
