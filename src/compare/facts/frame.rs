//! The facts of what a style draws apart from the features: the order of its layers, its backgrounds, the layers of other
//! sources, and its light and sky.

use itertools::Itertools;

use super::paired;
use crate::base::support::sides::Sides;
use crate::snapshot::canon::Hash;
use crate::snapshot::map_style::{LayerType, MAX_MAP_ZOOM, MapStyle, SCENE_MEMBERS};

#[derive(Debug, PartialEq)]
pub(crate) enum FrameChange {
    /// A background, or a layer of another source, is new, gone or edited.
    Layer {
        id: String,
        is_present: Sides<bool>,
    },
    Moved(MovedLayer),
    /// One of the members that affect the whole map, such as `light`.
    Scene(&'static str),
    /// One of the members of the archive's source that decide where its tiles are drawn.
    Source(&'static str),
}

/// A style layer that has another place in the paint order, or a new background or raster that lies over other layers.
#[derive(Debug, PartialEq)]
pub(crate) struct MovedLayer {
    pub id: String,
    /// Whether it is now painted after the layers that it passed. If not, it is painted before them.
    pub is_raised: bool,
    pub passed: Vec<String>,
    /// The passed layers that it may now hide, or that may now hide it.
    pub rivals: Vec<String>,
}

impl MovedLayer {
    fn new(style: &MapStyle, id: &str, is_raised: bool, passed: &[&str]) -> Self {
        let is_rival = |other: &&&str| if is_raised { may_hide(style, id, other) } else { may_hide(style, other, id) };
        let rivals = passed.iter().filter(is_rival).map(ToString::to_string).collect();
        Self { id: id.to_owned(), is_raised, passed: passed.iter().map(ToString::to_string).collect(), rivals }
    }
}

/// Whether a style layer, of any source, paints over all of the map.
fn is_sheet(style: &MapStyle, id: &str) -> bool {
    let mut layers = style.json["layers"].as_array().into_iter().flatten();
    let Some(layer) = layers.find(|layer| layer["id"] == id) else { return false };
    (layer["type"] == "background" || layer["type"] == "raster") && layer["layout"]["visibility"] != "none"
}

/// Whether one style layer can take another off the map by being painted after it. A fill covers what lies below it, a
/// line crosses out a label, and of two labels that collide, MapLibre keeps the one of the later style layer.
fn may_hide(style: &MapStyle, upper: &str, lower: &str) -> bool {
    let painter = |id: &str| style.painters.iter().find(|painter| painter.id == id && !painter.is_hidden);
    let Some(lower) = painter(lower) else { return false };
    let Some(upper) = painter(upper) else { return is_sheet(style, upper) };
    let share_a_zoom = (0..=MAX_MAP_ZOOM).any(|zoom| upper.is_active(zoom) && lower.is_active(zoom));
    let can_hide = match upper.layer_type {
        LayerType::Background | LayerType::Fill => true,
        LayerType::Line | LayerType::Symbol => lower.layer_type == LayerType::Symbol,
        LayerType::FillExtrusion | LayerType::Circle | LayerType::Heatmap => false,
    };
    can_hide && share_a_zoom
}

/// The indices of one of the longest rising sequences among the numbers.
fn longest_rising(numbers: &[usize]) -> Vec<usize> {
    let mut ending_at: Vec<Vec<usize>> = Vec::new();
    for (index, number) in numbers.iter().enumerate() {
        let fitting = (0..index).filter(|&earlier| numbers[earlier] < *number).map(|earlier| &ending_at[earlier]);
        let mut sequence = fitting.max_by_key(|sequence| sequence.len()).cloned().unwrap_or_default();
        sequence.push(index);
        ending_at.push(sequence);
    }
    ending_at.into_iter().max_by_key(Vec::len).unwrap_or_default()
}

/// The fewest moves that turn one order of the same style layers into the other.
fn moved_layers(style: &MapStyle, orders: Sides<&[&str]>) -> Vec<MovedLayer> {
    let old_places = orders.new.iter().filter_map(|id| orders.old.iter().position(|old| old == id)).collect_vec();
    let unmoved = longest_rising(&old_places);
    let mut moved = Vec::new();
    for place in (0..old_places.len()).filter(|place| !unmoved.contains(place)) {
        let now_below = (0..place).filter(|&other| old_places[other] > old_places[place]).collect_vec();
        let now_above = (place..old_places.len()).filter(|&other| old_places[other] < old_places[place]).collect_vec();
        for (is_raised, passed) in [(true, now_below), (false, now_above)] {
            let passed = passed.into_iter().map(|other| orders.new[other]).collect_vec();
            if !passed.is_empty() {
                moved.push(MovedLayer::new(style, orders.new[place], is_raised, &passed));
            }
        }
    }
    moved
}

/// A style layer that draws anything.
struct FrameLayer<'a> {
    id: &'a str,
    /// Stands for how it looks. `None` for a layer of the archive's own source, whose features are compared instead.
    look: Option<Hash>,
}

/// In paint order. `draws` says whether a layer of the archive's own source draws anything.
fn layers<'a>(style: &'a MapStyle, draws: impl Fn(&str) -> bool) -> Vec<FrameLayer<'a>> {
    let mut layers = Vec::new();
    for id in style.layer_ids() {
        let text = if let Some(background) = style.backgrounds.iter().find(|background| background.id == id) {
            let zooms = (0..=MAX_MAP_ZOOM).filter(|&zoom| background.is_active(zoom));
            Some(
                zooms
                    .map(|zoom| format!("{zoom}:{}", background.common_look(zoom, &mut style.empty_context())))
                    .join(" "),
            )
        } else if style.painters.iter().any(|painter| painter.id == id) {
            None
        } else {
            style.comparable_layer(id).map(|layer| layer.to_string())
        };
        if text.is_some() || draws(id) {
            layers.push(FrameLayer { id, look: text.map(|text| Hash::of(text.as_bytes())) });
        }
    }
    layers
}

impl FrameChange {
    /// `draws` says on which sides a layer of the archive's own source draws anything.
    pub(super) fn between(styles: Sides<&MapStyle>, draws: impl Fn(&str) -> Sides<bool>) -> Vec<Self> {
        let sides = Sides { old: layers(styles.old, |id| draws(id).old), new: layers(styles.new, |id| draws(id).new) };
        let mut changes = Vec::new();
        // A background that only has another id is the same.
        let in_order = sides.as_ref().map(|side| side.iter().map(|layer| layer.look.ok_or(layer.id)).collect_vec());
        if !in_order.are_equal() {
            let looks = sides.as_ref().map(|side| side.iter().map(|layer| (layer.id, layer.look)).collect());
            for (id, looks) in paired(looks.as_ref()).filter(|(_, looks)| !looks.are_equal()) {
                changes.push(Self::Layer { id: (*id).to_owned(), is_present: looks.map(|look| look.is_some()) });
            }
            let is_shared = |id: &&str| looks.as_ref().into_iter().all(|side| side.contains_key(id));
            let shared = sides.as_ref().map(|side| side.iter().map(|layer| layer.id).filter(is_shared).collect_vec());
            let mut moved = moved_layers(styles.new, shared.as_ref().map(Vec::as_slice));
            for sheet in styles.new.layer_ids().filter(|id| !looks.old.contains_key(id) && is_sheet(styles.new, id)) {
                let below = sides.new.iter().map(|layer| layer.id).take_while(|id| *id != sheet).collect_vec();
                let laid_over = MovedLayer::new(styles.new, sheet, true, &below);
                if !laid_over.rivals.is_empty() {
                    moved.push(laid_over);
                }
            }
            changes.extend(moved.into_iter().map(Self::Moved));
        }
        let scene = SCENE_MEMBERS.into_iter().filter(|member| !styles.map(|style| style.scene(member)).are_equal());
        changes.extend(scene.map(Self::Scene));
        let placings = styles.map(MapStyle::placing);
        let edited = placings.old.into_iter().zip(placings.new).filter(|(old, new)| old != new);
        changes.extend(edited.map(|((member, _), _)| Self::Source(member)));
        changes
    }
}
