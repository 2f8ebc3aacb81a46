//! The trials of the rules of `verify`.

use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use super::scratch::TrialDataset;
use super::trial::{Reaction, Trial};
use crate::base::support::error::Result;
use crate::base::tile::{Address, TileFilter, Zooms};
use crate::examine::mutate::{Op, Planted};
use crate::examine::verify::{Landmark, LonLat, Place, Rule, VerifySettings, verify};
use crate::read::archive::Archive;
use crate::snapshot::map_style::{MapStyle, Sprites};

/// Returns the rule of `verify` that must find the op's defect.
fn rule_for(op: Op) -> Option<Rule> {
    match op {
        Op::ReversedWinding => Some(Rule::Winding),
        Op::ClosepathCursor => Some(Rule::MisattachedHole),
        Op::RingCap => Some(Rule::RingCap),
        Op::CrossedRing => Some(Rule::SelfIntersection),
        Op::DuplicateLine => Some(Rule::DuplicateLine),
        Op::Seam => Some(Rule::Seam),
        Op::ZoomGap => Some(Rule::ZoomGap),
        Op::NoBuffer => Some(Rule::NoBuffer),
        Op::LayerZooms => Some(Rule::LayerZooms),
        Op::RendererLimit => Some(Rule::RendererLimit),
        Op::MixedTypes => Some(Rule::MixedTypes),
        Op::TileSize => Some(Rule::TileSize),
        Op::MissingTile => Some(Rule::MissingTile),
        Op::MissingLayer => Some(Rule::MissingLayer),
        Op::LineSeam => Some(Rule::LineSeam),
        Op::FeatureJump => Some(Rule::FeatureJump),
        Op::AttributeSeam => Some(Rule::AttributeSeam),
        Op::WorldBand => Some(Rule::WorldBand),
        Op::DuplicateFeature => Some(Rule::DuplicateFeature),
        Op::FeatureCap => Some(Rule::FeatureCap),
        Op::GarbledText => Some(Rule::GarbledText),
        Op::StyleUnmet => Some(Rule::StyleUnmet),
        Op::MissingIcon => Some(Rule::MissingIcon),
        Op::Flood => Some(Rule::Landmark),
        _ => None,
    }
}

/// Returns the smallest selection of tiles in which the rule can see both the defect and its twin.
fn filter_for(rule: Rule, tile: Address) -> TileFilter {
    let all = TileFilter::default();
    match rule {
        Rule::NoBuffer | Rule::LayerZooms | Rule::StyleUnmet => all,
        Rule::Seam
        | Rule::ZoomGap
        | Rule::MissingTile
        | Rule::MissingLayer
        | Rule::LineSeam
        | Rule::FeatureJump
        | Rule::AttributeSeam
        | Rule::WorldBand
        | Rule::FeatureCap => TileFilter { zooms: vec![Zooms { min: tile.z, max: tile.z }], ..all },
        _ => TileFilter { tiles: vec![tile], ..all },
    }
}

/// Returns landmarks that require the layer to be absent from 16 points of the tile. After a flood all of them fail,
/// including those at points that the layer did not cover before.
fn dry_landmarks(tile: Address, layer: &str) -> Vec<Landmark> {
    let landmark = |(x, y): (f64, f64)| {
        let (longitude, latitude) = tile.point(x, y).lon_lat();
        Landmark {
            name: "dry land".into(),
            place: Place::At { point: LonLat { longitude, latitude }, within: 0.0 },
            zooms: Some(Zooms { min: tile.z, max: tile.z }),
            absent: true,
            ..Landmark::in_layer(layer)
        }
    };
    let shares = [0.2, 0.4, 0.6, 0.8];
    shares.into_iter().cartesian_product(shares).map(landmark).collect()
}

/// Returns a style with one layer, which takes its text or its icon from the planted key.
fn style_with(property: &str, planted: &Planted) -> Result<MapStyle> {
    let layout = json!({property: ["get", planted.key]});
    let layer =
        json!({"id": "labels", "type": "symbol", "source": "tiles", "source-layer": planted.layer, "layout": layout});
    let style = json!({"version": 8, "sources": {"tiles": {"type": "vector", "url": "tiles.json"}}, "layers": [layer]});
    MapStyle::parse(Path::new("the style of the trial"), &style.to_string(), None)
}

/// Returns the settings with which a rule can see what was planted in `tile`.
fn settings_for(rule: Rule, tile: Address, planted: &Planted) -> Result<VerifySettings> {
    let mut settings = VerifySettings::default();
    match rule {
        Rule::DuplicateLine => settings.line_layers = Vec::from_iter(planted.layer.clone()).into(),
        Rule::Landmark => settings.landmark = dry_landmarks(tile, planted.layer.as_deref().unwrap_or_default()),
        Rule::StyleUnmet => settings.style = Some(style_with("text-field", planted)?),
        Rule::MissingIcon => {
            settings.style = Some(style_with("icon-image", planted)?);
            settings.sprites = Some(Sprites::of(planted.values.clone()));
        }
        _ => {}
    }
    Ok(settings)
}

/// Tests that the op's rule has more findings with the defect than in the original, and no more with the op's twin.
///
/// The copy must contain the defect when this starts. The twin may overwrite it.
pub(super) fn mutated(scratch: &TrialDataset<'_>, op: Op, planted: &Planted) -> Result<Vec<Trial>> {
    let Some((rule, tile)) = rule_for(op).zip(planted.tile) else { return Ok(Vec::new()) };
    let gate = format!("verify {rule}");
    let settings = settings_for(rule, tile, planted)?;
    let count_in_original =
        |filter: &TileFilter| verify(&scratch.original, &settings, filter, scratch.pool).map(|it| it.count(rule));
    let filter = filter_for(rule, tile);
    let before = count_in_original(&filter)?;
    // If the layer covers every point already, a flood cannot make another landmark fail.
    if rule == Rule::Landmark && before == settings.landmark.len() as u64 {
        return Ok(vec![Trial::new(op, gate, Reaction::Fired, Reaction::Skipped)]);
    }
    let own_tile = TileFilter { tiles: vec![tile], ..TileFilter::default() };
    scratch.try_with_twin(op, |name, expected| {
        // Removing a layer from a tile can also remove an old finding in a neighbour, and leave the total as it was.
        // So that defect is counted in its own tile alone.
        let removes_a_layer = matches!(rule, Rule::Seam | Rule::MissingLayer) && expected == Reaction::Fired;
        let (filter, before) =
            if removes_a_layer { (&own_tile, count_in_original(&own_tile)?) } else { (&filter, before) };
        let after = verify(&Archive::open(&scratch.copy)?, &settings, filter, scratch.pool)?;
        let has_fired = after.count(rule) > before;
        let examples = after.examples.iter().filter(|example| has_fired && example.rule == rule);
        let tiles = examples.filter_map(|example| example.tile).unique().collect();
        Ok(Trial { tiles, ..Trial::new(name, &gate, expected, Reaction::fired_if(has_fired)) })
    })
}
