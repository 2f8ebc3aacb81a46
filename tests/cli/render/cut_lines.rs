//! A picture does not change when the same lines are only cut into other features or parts.

use serde_json::{Value as Json, json};

use crate::kit::*;

const A: [i32; 2] = [200, 1000];
const B: [i32; 2] = [1400, 1100];
const C: [i32; 2] = [2600, 1000];
const D: [i32; 2] = [3800, 1200];
/// The end of a side road that leaves the main one at `B`.
const SIDE: [i32; 2] = [1500, 3000];
/// This lies exactly between `A` and `B`.
const MIDDLE: [i32; 2] = [800, 1050];

fn road(parts: &[&[[i32; 2]]]) -> Shape {
    let parts: Vec<Vec<[i32; 2]>> = parts.iter().map(|part| part.to_vec()).collect();
    shape(2, &parts).with("name", "A Street With A Long Name")
}

fn whole() -> Vec<Shape> {
    vec![road(&[&[A, B, C, D]]), road(&[&[B, SIDE]])]
}

/// The same roads as [`whole`], which run the same way.
fn other_cuts() -> [Vec<Shape>; 4] {
    [
        vec![road(&[&[A, B, C, D], &[B, SIDE]])],
        vec![road(&[&[C, D]]), road(&[&[B, SIDE]]), road(&[&[A, B]]), road(&[&[B, C]])],
        vec![road(&[&[A, B, SIDE]]), road(&[&[B, C], &[C, D]])],
        vec![road(&[&[A, MIDDLE]]), road(&[&[MIDDLE, B, C, D]]), road(&[&[B, SIDE]])],
    ]
}

fn reversed() -> Vec<Shape> {
    vec![road(&[&[D, C]]), road(&[&[C, B, A]]), road(&[&[SIDE, B]])]
}

/// A repository whose pictures are plain, or else painted with this one style layer.
fn painted_with(style_layer: Option<Json>, policy: &str) -> Repo {
    let repo = Repo::without_git();
    repo.write("corpus/a/policy.toml", policy);
    if let Some(mut layer) = style_layer {
        layer["id"] = "roads".into();
        layer["source"] = "s".into();
        layer["source-layer"] = "land".into();
        let style = json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": [layer]});
        repo.write("style.json", style.to_string());
        repo.write("corpus/a/dataset.toml", "map_style = \"style.json\"\npictures = \"map\"");
    }
    repo
}

fn picture(repo: &Repo, shapes: Vec<Shape>) -> String {
    repo.archive("a", &Set::of("3/4/2", land(shapes))).run("render a.pmtiles 3/4/2 --dataset a").exits(0).out
}

#[test]
fn solid_lines_and_their_labels_do_not_show_how_the_lines_were_cut_but_do_show_a_real_change() {
    let casing = json!({"type": "line", "paint": {"line-gap-width": 3}});
    let names = json!({"type": "symbol", "layout": {"symbol-placement": "line", "text-field": "{name}"}});
    for policy in ["", "ordered_layers = [\"*\"]"] {
        for style_layer in [None, Some(casing.clone()), Some(names.clone())] {
            let repo = painted_with(style_layer, policy);
            let expected = picture(&repo, whole());
            for shapes in other_cuts().into_iter().chain([reversed()]) {
                assert_eq!(picture(&repo, shapes), expected);
            }
            let with_gap = vec![road(&[&[A, B], &[C, D], &[B, SIDE]])];
            let moved = vec![road(&[&[A, B, [2600, 1100], D], &[B, SIDE]])];
            assert_ne!(picture(&repo, with_gap), expected);
            assert_ne!(picture(&repo, moved), expected);
        }
    }
}

#[test]
fn a_closed_line_is_the_same_wherever_it_starts() {
    let repo = painted_with(Some(json!({"type": "line"})), "");
    let expected = picture(&repo, vec![road(&[&[A, B, SIDE, A]])]);
    assert_eq!(picture(&repo, vec![road(&[&[MIDDLE, A, SIDE]]), road(&[&[MIDDLE, B, SIDE]])]), expected);
    assert_ne!(picture(&repo, vec![road(&[&[A, B, SIDE]])]), expected);
}

#[test]
fn a_line_with_an_offset_may_be_cut_but_not_reversed() {
    let repo = painted_with(Some(json!({"type": "line", "paint": {"line-offset": 5}})), "");
    let expected = picture(&repo, whole());
    for shapes in other_cuts() {
        assert_eq!(picture(&repo, shapes), expected);
    }
    assert_ne!(picture(&repo, reversed()), expected);
}

#[test]
fn a_cut_shows_where_it_moves_dashes_or_a_label_at_the_centre_of_each_line() {
    let dashes = json!({"type": "line", "paint": {"line-dasharray": [4, 2]}});
    let centred = json!({"type": "symbol", "layout": {"symbol-placement": "line-center", "text-field": "x"}});
    let [as_parts, as_pieces, ..] = other_cuts();
    for style_layer in [dashes.clone(), centred] {
        let repo = painted_with(Some(style_layer), "");
        assert_ne!(picture(&repo, as_pieces.clone()), picture(&repo, whole()));
    }
    let repo = painted_with(Some(dashes), "");
    assert_eq!(picture(&repo, as_parts), picture(&repo, whole()));
}

#[test]
fn a_plain_picture_keeps_apart_lines_whose_attributes_differ() {
    let svg = picture(&painted_with(None, ""), vec![road(&[&[A, B]]), road(&[&[B, C]]).with("oneway", "yes")]);
    assert!(svg.contains("d=\"M200 1000L1400 1100\"><title>name=A Street With A Long Name<"), "{svg}");
    assert!(svg.contains("d=\"M1400 1100L2600 1000\""), "{svg}");
}

#[test]
fn a_rotation_that_only_cuts_lines_differently_leaves_the_pinned_picture_alone() {
    let repo = painted_with(None, "");
    repo.archive("a", &Set::of("3/4/2", land(whole()))).run("pin 3/4/2 --dataset a").exits(0);
    repo.run("bless a.pmtiles").exits(0);
    let pictures = repo.files("corpus/a/tiles");
    assert_eq!(pictures.len(), 1);
    repo.archive("a", &Set::of("3/4/2", land(reversed()))).run("check a.pmtiles").exits(1).omits(".svg");
    repo.run("bless --rotate a.pmtiles").exits(0);
    assert_eq!(repo.files("corpus/a/tiles"), pictures);
}
