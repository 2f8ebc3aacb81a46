//! `--expect-same-map` against a plain evaluation of every feature.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use serde_json::{Value as Json, json};

use super::model::{Case, Map, WORDS, case};
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::compare::explain::drawn_statements;
use crate::compare::facts::{DrawnFacts, DrawnMaps};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{self, Drawn, Extras, PaintPlan};
use crate::snapshot::map_style::{MAX_MAP_ZOOM, MapStyle};
use crate::snapshot::scan::Scan;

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

/// By style layer and zoom: each feature that is drawn, with its tile, its geometry and its properties.
fn plainly_drawn(map: &Map, style: &MapStyle) -> BTreeMap<(String, u8), Vec<String>> {
    let mut drawn: BTreeMap<(String, u8), Vec<String>> = BTreeMap::new();
    for (painter, zoom) in
        style.painters.iter().cartesian_product(0..=MAX_MAP_ZOOM).filter(|(painter, zoom)| painter.is_active(*zoom))
    {
        for (place, feature) in map.placed_features(&painter.source_layer, zoom.min(DEEPEST)) {
            let context = feature.context(style).with_zoom(zoom.into());
            if painter.selects(&context) && painter.shows(feature.geometry_type(), &context) {
                let values = PROPERTIES.map(|name| painter.value(name, &context));
                drawn
                    .entry((painter.id.clone(), zoom))
                    .or_default()
                    .push(format!("{place} {:?} {values:?}", painter.layer_type));
            }
        }
    }
    drawn.values_mut().for_each(|features| features.sort());
    drawn
}

fn counted(map: &Map, style: &MapStyle) -> Drawn {
    let folder = tempfile::tempdir().unwrap();
    map.write_folder(folder.path());
    let archive = Archive::open(folder.path()).unwrap();
    let pool = Pool::new(Some(1.try_into().unwrap()));
    let extras = Extras { styles: &[PaintPlan::new(style, DEEPEST)], ..Extras::default() };
    census::take(Scan::new(&archive, &Policy::default(), &pool), extras, |_| Ok(())).unwrap().drawn.remove(0)
}

/// Returns whether the map is the same.
fn agrees_with_plain_evaluation(case: &Case, styles: Sides<&MapStyle>) -> bool {
    let plain = case.maps.as_ref().zip(styles).map(|(map, style)| plainly_drawn(map, style));
    let drawn = case.maps.as_ref().zip(styles).map(|(map, style)| counted(map, style));
    for ((id, zoom), features) in &plain.new {
        assert_eq!(drawn.new.tally(id, *zoom).features, features.len() as u64);
    }
    let facts = DrawnFacts::between(DrawnMaps { styles, drawn, new_in_old_style: None });
    assert_eq!(
        facts.keeps_frame && drawn_statements(&facts).is_empty(),
        plain.are_equal(),
        "{case:?} {}",
        styles.new.to_record()
    );
    plain.are_equal()
}

#[test]
fn the_map_is_the_same_exactly_when_a_plain_evaluation_of_every_feature_says_so() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let inputs = (case(), vec(style_layer(), 4), proptest::option::weighted(0.3, style_layer()));
    let mut same = 0;
    for _ in 0..200 {
        let (case, old, edited) = inputs.new_tree(&mut runner).unwrap().current();
        let new = edited.map_or(old.clone(), |edited| [&[edited], &old[1..]].concat());
        same += u32::from(agrees_with_plain_evaluation(&case, Sides { old, new }.map(parsed).as_ref()));
    }
    assert!((30..170).contains(&same), "{same} of 200 maps are the same");
}
