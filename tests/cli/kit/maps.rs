//! Small tilesets that the tests of several commands change in different ways.

use super::*;

/// Roads at zooms 1 and 2, and shops at zoom 2.
pub fn streets(bridge_key: &str, oneway: V, shop: &str) -> Set {
    let crossing = |n: i32| if n % 5 == 0 { "tunnel" } else { "bridge" };
    let road = |n: i32| line(&[[0, n], [900, n]]).with(bridge_key, crossing(n)).with("oneway", oneway.clone());
    let roads = |count: i32| layer("transportation", (0..count).map(road));
    let shops = layer("poi", (0..5).map(|n| points(&[[n, 9]]).with("subclass", if n < 3 { shop } else { "cafe" })));
    Set { zooms: [1, 2], ..Set::of("1/0/0", tile([roads(10)])) }.put("2/0/0", tile([roads(25), shops]))
}

pub fn usual_streets() -> Set {
    streets("brunnel", V::Int(1), "pharmacy")
}

/// 200 points in the layer `poi`, at zooms 3 and 4.
pub fn places(attributes: impl Fn(i32, Shape) -> Shape) -> Set {
    let poi = || tile([layer("poi", (0..200).map(|n| attributes(n, points(&[[20 * n, 70]]).id(n as u64))))]);
    Set { zooms: [3, 4], ..Set::of("3/4/2", poi()) }.put("4/8/4", poi())
}

pub fn towns(edit: impl Fn(i32, Shape) -> Shape) -> Set {
    places(|n, point| {
        edit(n, point.with("name", format!("Évry {n}").as_str()).with("name:ru", format!("Эври {n}").as_str()))
    })
}

pub fn with_value(mut shape: Shape, key: &str, value: &str) -> Shape {
    shape.attributes.retain(|(each, _)| each != key);
    shape.with(key, value)
}
