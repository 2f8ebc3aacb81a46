//! Compares the *frame* of two map styles, which is all that they draw apart from the archive's features: the order of
//! the style layers, the backgrounds, the layers of other sources, and the light and sky.

use itertools::Itertools;

use super::paired;
use crate::base::support::sides::Sides;
use crate::snapshot::canon::Hash;
use crate::snapshot::map_style::{LayerType, MAX_MAP_ZOOM, MapStyle, SCENE_MEMBERS};

/// One difference between the frames of two styles.
#[derive(Debug, PartialEq)]
pub(crate) enum FrameChange {
    /// A background, or a layer of another source, is new, gone or edited.
    Layer {
        id: String,
        is_present: Sides<bool>,
    },
    Moved(MovedLayer),
    /// A member of the style that affects the whole map, such as `light`, changed.
    Scene(&'static str),
    /// A member of the archive's source that decides where its tiles are drawn changed.
    Source(&'static str),
}

/// A style layer that moved in the paint order, or a new background or raster layer that lies over other layers.
#[derive(Debug, PartialEq)]
pub(crate) struct MovedLayer {
    pub id: String,
    /// Whether it is now painted after the layers that it passed. If not, it is painted before them.
    pub is_raised: bool,
    /// The ids of the style layers that it moved past.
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

/// Whether a style layer, of any source, paints over the whole map.
fn covers_whole_map(style: &MapStyle, id: &str) -> bool {
    let mut layers = style.json["layers"].as_array().into_iter().flatten();
    let Some(layer) = layers.find(|layer| layer["id"] == id) else { return false };
    (layer["type"] == "background" || layer["type"] == "raster") && layer["layout"]["visibility"] != "none"
}

/// Whether one style layer can hide another by being painted after it. A fill covers what lies below it, and a line
/// crosses out a label. If two labels collide, MapLibre keeps the one from the later style layer.
fn may_hide(style: &MapStyle, upper: &str, lower: &str) -> bool {
    let painter = |id: &str| style.painters.iter().find(|painter| painter.id == id && !painter.is_hidden);
    let Some(lower) = painter(lower) else { return false };
    let Some(upper) = painter(upper) else { return covers_whole_map(style, upper) };
    let share_a_zoom = (0..=MAX_MAP_ZOOM).any(|zoom| upper.is_active(zoom) && lower.is_active(zoom));
    let can_hide = match upper.layer_type {
        LayerType::Background | LayerType::Fill => true,
        LayerType::Line | LayerType::Symbol => lower.layer_type == LayerType::Symbol,
        LayerType::FillExtrusion | LayerType::Circle | LayerType::Heatmap => false,
    };
    can_hide && share_a_zoom
}

/// Returns the indices of a longest increasing subsequence of the numbers.
fn longest_increasing(numbers: &[usize]) -> Vec<usize> {
    // Entry `i` is a longest increasing subsequence that ends at index `i`.
    let mut ending_at: Vec<Vec<usize>> = Vec::new();
    for (index, number) in numbers.iter().enumerate() {
        let fitting = (0..index).filter(|&earlier| numbers[earlier] < *number).map(|earlier| &ending_at[earlier]);
        let mut sequence = fitting.max_by_key(|sequence| sequence.len()).cloned().unwrap_or_default();
        sequence.push(index);
        ending_at.push(sequence);
    }
    ending_at.into_iter().max_by_key(Vec::len).unwrap_or_default()
}

/// Returns the fewest moves that turn the old order of some style layers into their new order.
fn moved_layers(style: &MapStyle, orders: Sides<&[&str]>) -> Vec<MovedLayer> {
    // The most layers that are still in their old order count as unmoved, and all the others as moved.
    let old_places = orders.new.iter().filter_map(|id| orders.old.iter().position(|old| old == id)).collect_vec();
    let unmoved = longest_increasing(&old_places);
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

/// A style layer that draws something.
struct FrameLayer<'a> {
    id: &'a str,
    /// A hash of how the layer looks. It is `None` for a layer of the archive's own source, whose features are compared
    /// instead.
    look: Option<Hash>,
}

/// Returns the style layers that draw something, in paint order. `draws` says whether a layer of the archive's own
/// source draws anything.
fn layers<'a>(style: &'a MapStyle, draws: impl Fn(&str) -> bool) -> Vec<FrameLayer<'a>> {
    let mut layers = Vec::new();
    for id in style.layer_ids() {
        let text = if let Some(background) = style.backgrounds.iter().find(|background| background.id == id) {
            let zooms = (0..=MAX_MAP_ZOOM).filter(|&zoom| background.is_active(zoom));
            let mut looks =
                zooms.map(|zoom| format!("{zoom}:{}", background.common_look(zoom, &mut style.empty_context())));
            Some(looks.join(" "))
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

/// Returns the style layers that were added, removed or edited, and then those that moved. `style` is the new style.
fn layer_changes(style: &MapStyle, sides: Sides<&[FrameLayer<'_>]>) -> Vec<FrameChange> {
    // Layers are compared by their look where they have one, so a background that only has a new id is unchanged.
    let in_order = sides.map(|side| side.iter().map(|layer| layer.look.ok_or(layer.id)).collect_vec());
    if in_order.are_equal() {
        return Vec::new();
    }
    let mut changes = Vec::new();
    let looks = sides.map(|side| side.iter().map(|layer| (layer.id, layer.look)).collect());
    for (id, looks) in paired(looks.as_ref()).filter(|(_, looks)| !looks.are_equal()) {
        changes.push(FrameChange::Layer { id: (*id).to_owned(), is_present: looks.map(|look| look.is_some()) });
    }

    let is_shared = |id: &&str| looks.old.contains_key(id) && looks.new.contains_key(id);
    let shared = sides.map(|side| side.iter().map(|layer| layer.id).filter(is_shared).collect_vec());
    changes.extend(moved_layers(style, shared.as_ref().map(Vec::as_slice)).into_iter().map(FrameChange::Moved));

    // A new layer that covers the whole map counts as having moved past every layer below it.
    for cover in style.layer_ids().filter(|id| !looks.old.contains_key(id) && covers_whole_map(style, id)) {
        let below = sides.new.iter().map(|layer| layer.id).take_while(|id| *id != cover).collect_vec();
        let laid_over = MovedLayer::new(style, cover, true, &below);
        if !laid_over.rivals.is_empty() {
            changes.push(FrameChange::Moved(laid_over));
        }
    }
    changes
}

impl FrameChange {
    /// Compares two styles. `draws` says on which sides a layer of the archive's own source draws anything.
    pub(super) fn between(styles: Sides<&MapStyle>, draws: impl Fn(&str) -> Sides<bool>) -> Vec<Self> {
        let sides = Sides { old: layers(styles.old, |id| draws(id).old), new: layers(styles.new, |id| draws(id).new) };
        let mut changes = layer_changes(styles.new, sides.as_ref().map(Vec::as_slice));
        let scene = SCENE_MEMBERS.into_iter().filter(|member| !styles.map(|style| style.scene(member)).are_equal());
        changes.extend(scene.map(Self::Scene));
        let placings = styles.map(MapStyle::placing);
        let edited = placings.old.into_iter().zip(placings.new).filter(|(old, new)| old != new);
        changes.extend(edited.map(|((member, _), _)| Self::Source(member)));
        changes
    }
}
