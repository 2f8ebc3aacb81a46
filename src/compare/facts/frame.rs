//! The facts of what a style draws apart from the features: the order of its layers, its backgrounds, the layers of other
//! sources, and its light and sky.

use itertools::Itertools;

use super::paired;
use crate::base::support::sides::Sides;
use crate::snapshot::canon::Hash;
use crate::snapshot::map_style::{MAX_MAP_ZOOM, MapStyle, SCENE_MEMBERS};

#[derive(Debug, PartialEq)]
pub(crate) enum FrameChange {
    /// A background, or a layer of another source, is new, gone or edited.
    Layer { id: String, is_present: Sides<bool> },
    /// These two style layers traded places. The first is now below the second.
    Order([String; 2]),
    /// One of the members that affect the whole map, such as `light`.
    Scene(&'static str),
    /// One of the members of the archive's source that decide where its tiles are drawn.
    Source(&'static str),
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
            let first_swap = shared.new.into_iter().zip(shared.old).find(|(new, old)| new != old);
            changes.extend(first_swap.map(|(new, old)| Self::Order([new.to_owned(), old.to_owned()])));
        }
        let scene = SCENE_MEMBERS.into_iter().filter(|member| !styles.map(|style| style.scene(member)).are_equal());
        changes.extend(scene.map(Self::Scene));
        let placings = styles.map(MapStyle::placing);
        let edited = placings.old.into_iter().zip(placings.new).filter(|(old, new)| old != new);
        changes.extend(edited.map(|((member, _), _)| Self::Source(member)));
        changes
    }
}
