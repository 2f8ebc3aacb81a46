//! Compares `--expect-same-map` and `style-broken` with a plain evaluation of the style on every feature.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use maplibre_expr::Value;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use serde_json::{Value as Json, json};

use super::model::{Case, Feature, KEYS, Map, WORDS, ZOOMS, case};
use super::{candidate, compare_in_style};
use crate::base::support::sides::Sides;
use crate::compare::explain::Claim;
use crate::compare::facts::{DrawnMaps, EvaluatedStyle};
use crate::gate::Comparison;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{Dimension, Extras, PaintPlan};
use crate::snapshot::map_style::{MAX_MAP_ZOOM, MapStyle, Painter};

const DEEPEST: u8 = 2;
const PROPERTIES: [&str; 3] = ["circle-radius", "line-width", "text-field"];

fn style_layer() -> impl Strategy<Value = Json> {
    let filters = vec![
        json!(true),
        json!(["has", "a"]),
        json!(["!=", "b", "a"]),
        json!(["==", "$type", "Point"]),
        json!(["==", ["id"], 1]),
        json!(["has", ["to-string", ["get", "a"]]]),
        json!([">=", ["zoom"], ["number", ["get", "c"], 3]]),
    ];
    let looks = vec![
        json!({"type": "circle"}),
        json!({"type": "circle", "paint": {"circle-radius": ["get", "c"]}}),
        json!({"type": "line", "paint": {"line-width": ["step", ["zoom"], 1, 4, ["case", ["has", "b"], 2, 1]]}}),
        json!({"type": "line", "paint": {"line-width": ["match", ["get", "a"], "a", 0, 1]}}),
        json!({"type": "circle", "paint": {"circle-radius": ["step", ["zoom"], ["case", ["has", "c"], 0, 1], 3, 2]}}),
        json!({"type": "symbol", "layout": {"text-field": "{name}"}}),
        json!({"type": "symbol", "layout": {"text-field": ["get", ["to-string", ["get", "b"]]]}}),
    ];
    (select(&WORDS[..]), select(filters), select(looks), select(vec![0, 0, 2, 5])).prop_map(
        |(source_layer, filter, mut layer, minzoom)| {
            let members = json!({"source": "s", "source-layer": source_layer, "filter": filter, "minzoom": minzoom});
            layer.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
            layer
        },
    )
}

fn parsed(mut layers: Vec<Json>) -> MapStyle {
    layers.iter_mut().enumerate().for_each(|(index, layer)| layer["id"] = json!(index.to_string()));
    let style = json!({"sources": {"s": {"type": "vector"}}, "layers": layers});
    MapStyle::parse(Path::new("style.json"), &style.to_string(), None).unwrap()
}

/// The values of a feature's properties, if the style layer draws it at this zoom.
fn look(style: &MapStyle, painter: &Painter, feature: &Feature, zoom: u8) -> Option<[Value; 3]> {
    let context = feature.context(style).with_zoom(zoom.into());
    let values = PROPERTIES.map(|name| painter.value(name, &context));
    let is_painted =
        painter.is_active(zoom) && painter.selects(&context) && painter.shows(feature.geometry_type(), &context);
    (is_painted && !values.contains(&Value::Number(0.0))).then_some(values)
}

/// Describes each drawn feature by its tile, its geometry and its properties, for each style layer and zoom.
fn plainly_drawn(map: &Map, style: &MapStyle) -> BTreeMap<(String, u8), Vec<String>> {
    let mut drawn: BTreeMap<(String, u8), Vec<String>> = BTreeMap::new();
    for (painter, zoom) in style.painters.iter().cartesian_product(0..=MAX_MAP_ZOOM) {
        for (place, feature) in map.placed_features(&painter.source_layer, zoom.min(DEEPEST)) {
            if let Some(values) = look(style, painter, feature, zoom) {
                let stroke = format!("{place} {:?} {values:?}", painter.layer_type);
                drawn.entry((painter.id.clone(), zoom)).or_default().push(stroke);
            }
        }
    }
    drawn.values_mut().for_each(|features| features.sort());
    drawn
}

fn drawn_features<'a>(map: &'a Map, style: &MapStyle, painter: &Painter, zoom: u8) -> Vec<&'a Feature> {
    let features =
        map.placed_features(&painter.source_layer, zoom.min(DEEPEST)).into_iter().map(|(_, feature)| feature);
    features.filter(|feature| look(style, painter, feature, zoom).is_some()).collect()
}

fn sizes(features: &[&Feature]) -> [u64; 3] {
    std::array::from_fn(|index| features.iter().map(|feature| feature.sizes()[index]).sum())
}

/// Compares the maps as `check` does if `has_tiles` is true, and as `diff` does otherwise.
fn compare(case: &Case, styles: Sides<&MapStyle>, has_tiles: bool) -> Comparison {
    let is_same_style = styles.map(MapStyle::to_record).are_equal();
    let plans = [styles.new, styles.old].map(|style| PaintPlan::new(style, DEEPEST));
    let old = candidate(&case.maps.old, case, Extras { styles: &plans[1..], ..Extras::default() });
    let new = candidate(&case.maps.new, case, Extras { styles: &plans, ..Extras::default() });
    let candidates = Sides { old: &old, new: &new };
    let drawn = candidates.map(|side| side.fresh.drawn[0].clone());
    for (painter, zoom) in styles.new.painters.iter().cartesian_product(0..=MAX_MAP_ZOOM) {
        let features = drawn_features(&case.maps.new, styles.new, painter, zoom);
        let amounts = drawn.new.layers.get(&painter.id, zoom).amounts;
        assert_eq!(
            (amounts.features, Dimension::ALL.map(|it| amounts.of(it))),
            (features.len() as u64, sizes(&features))
        );
    }
    let new_in_old_style = (has_tiles && !is_same_style).then(|| new.fresh.drawn[1].clone());
    let maps = Some(DrawnMaps { styles, drawn, is_same_style, new_in_old_style });
    let style = EvaluatedStyle { today: styles.new, maps };
    compare_in_style(candidates.map(|side| &side.baseline), &[], Some(&style)).unwrap()
}

/// Generates cases under the default policy that have tiles at the highest zoom. In some, the first style layer is
/// edited, and in some of those, the tiles are unchanged.
fn cases(count: usize) -> impl Iterator<Item = (Case, Sides<MapStyle>)> {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let inputs = (case(), vec(style_layer(), 4), proptest::option::weighted(0.5, (style_layer(), any::<bool>())));
    let generated = std::iter::repeat_with(move || inputs.new_tree(&mut runner).unwrap().current());
    let styled = generated.map(|(mut case, old, edit)| {
        case.policy = Policy::default();
        let mut new = old.clone();
        if let Some((layer, keeps_tiles)) = edit {
            new[0] = layer;
            if keeps_tiles {
                case.maps.new = case.maps.old.clone();
            }
        }
        (case, Sides { old, new }.map(parsed))
    });
    let is_deep = |map: &Map| WORDS.iter().any(|layer| map.layers(layer, &[DEEPEST]).count() > 0);
    styled.filter(move |(case, _)| case.maps.as_ref().into_iter().all(is_deep)).take(count)
}

#[test]
fn the_map_is_the_same_exactly_when_a_plain_evaluation_of_every_feature_says_so() {
    let mut same = 0;
    for (case, styles) in cases(200) {
        let is_same = case.maps.as_ref().zip(styles.as_ref()).map(|(map, it)| plainly_drawn(map, it)).are_equal();
        let map = compare(&case, styles.as_ref(), false).map.unwrap();
        assert_eq!(map.is_same(), is_same, "{case:?} {}", styles.new.to_record());
        same += u32::from(is_same);
    }
    assert!((30..170).contains(&same), "{same} of 200 maps are the same");
}

/// What brute force finds out about one style layer at one zoom.
struct Damage {
    /// The style layer is unchanged, and draws at most half as much from the new tiles by some visible measure.
    is_halved: bool,
    /// The tiles are unchanged, and nothing draws a feature that the style layer drew.
    has_orphan: bool,
    /// A finding would be justified: the style layer draws less by some measure, or `has_orphan` is true.
    is_plausible: bool,
}

fn damage(case: &Case, styles: Sides<&MapStyle>, index: usize, zoom: u8) -> Damage {
    let painters = styles.map(|style| &style.painters[index]);
    let sides = case.maps.as_ref().zip(styles).zip(painters);
    let features = sides.map(|((map, style), painter)| drawn_features(map, style, painter, zoom));
    let Sides { old, new } = features.as_ref().map(|features| sizes(features));
    let source_layer = &painters.old.source_layer;
    let is_halved = |(index, dimension): (usize, Dimension)| {
        2 * new[index] <= old[index] && old[index] - new[index] >= dimension.pixel()
    };
    let is_drawn =
        |feature: &Feature| styles.new.layers_of(source_layer).any(|it| look(styles.new, it, feature, zoom).is_some());
    let keeps_tiles = !case.differing_layers().contains(&(source_layer.clone(), zoom.min(DEEPEST)));
    let has_orphan = keeps_tiles && !features.old.iter().all(|feature| is_drawn(feature));
    let is_emptied = !features.old.is_empty() && features.new.is_empty();
    Damage {
        is_halved: painters.map(|painter| painter.definition).are_equal()
            && (is_emptied || Dimension::ALL.into_iter().enumerate().any(is_halved)),
        has_orphan,
        is_plausible: has_orphan
            || (0..3).any(|index| new[index] < old[index])
            || features.new.len() < features.old.len(),
    }
}

/// Whether the style layer names a key that its source layer had, and no longer has at any zoom.
fn reads_a_lost_key(case: &Case, painter: &Painter) -> bool {
    KEYS.into_iter().chain(["name"]).filter(|key| painter.names_key(key)).any(|key| {
        let has_key =
            case.maps.as_ref().map(|map| !map.values(&painter.source_layer, key, &ZOOMS, &case.policy).is_empty());
        has_key.old && !has_key.new
    })
}

#[test]
fn every_broken_style_layer_is_named_and_no_other() {
    let mut seen: BTreeMap<&str, u32> = BTreeMap::new();
    for ((case, styles), has_tiles) in cases(300).zip([true, true, false].into_iter().cycle()) {
        let context = format!("{case:?} {} {}", styles.old.to_record(), styles.new.to_record());
        let breaks = compare(&case, styles.as_ref(), has_tiles).style_breaks;
        for (index, painter) in styles.new.painters.iter().enumerate() {
            let own = breaks.iter().filter(|finding| finding.style_layers.as_ref().unwrap().contains(&painter.id));
            let (of_drawing, of_reading): (Vec<_>, Vec<_>) =
                own.partition(|it| matches!(it.statement.claim, Claim::Drawn { .. }));
            let zooms: BTreeSet<&u8> = of_drawing.iter().flat_map(|finding| &finding.statement.zooms).collect();
            for zoom in 0..=MAX_MAP_ZOOM {
                let damage = damage(&case, styles.as_ref(), index, zoom);
                let must_be_named = damage.is_halved || damage.has_orphan && has_tiles;
                assert!(zooms.contains(&zoom) || !must_be_named, "a false pass of {index} at z{zoom}: {context}");
                assert!(
                    !zooms.contains(&zoom) || damage.is_plausible,
                    "a false alarm of {index} at z{zoom}: {context}"
                );
                *seen.entry("halved").or_default() += u32::from(damage.is_halved && zoom <= DEEPEST);
                *seen.entry("orphaned").or_default() += u32::from(damage.has_orphan && zoom <= DEEPEST);
            }
            let has_layer = case.maps.as_ref().map(|map| map.layers(&painter.source_layer, &ZOOMS).count() > 0);
            if has_layer.new {
                assert_eq!(!of_reading.is_empty(), reads_a_lost_key(&case, painter), "{index}: {context}");
                *seen.entry("lost key").or_default() += of_reading.len() as u32;
            } else if styles.old.painters[index].source_layer == painter.source_layer {
                assert_eq!(!of_drawing.is_empty() || !of_reading.is_empty(), has_layer.old, "{index}: {context}");
            }
        }
    }
    assert!(seen.values().all(|count| *count >= 10), "{seen:?}");
}
