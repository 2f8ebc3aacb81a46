use std::collections::BTreeMap;

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;

use super::node::MAX_LINES;
use super::{Builder, LeafRow, Mode, NodeKind, ObjectKind, PendingObjects, Source, Store, TreeSide, Trees};
use crate::base::tile::{Cell, EVERYWHERE, Ids, first_id, zoom_ids, zoom_of};
use crate::snapshot::canon::{Hash, TileHash};
use crate::testing::seeded;

type Tiles = BTreeMap<u64, u8>;

fn build(mode: Mode, rows: impl Iterator<Item = LeafRow>) -> (Trees, PendingObjects) {
    let mut pending = PendingObjects::new();
    let mut builder = Builder::new(mode, |name, text: &[u8]| pending.insert(name, text));
    rows.for_each(|row| builder.push(row).unwrap());
    (builder.finish().unwrap(), pending)
}

fn hash(content: u8) -> TileHash {
    TileHash(Hash::of(&[content]))
}

fn one_by_one(tiles: &Tiles) -> impl Iterator<Item = LeafRow> {
    tiles.iter().map(|(&id, &content)| LeafRow::run(id..id + 1, hash(content)))
}

/// Returns the cells of the leaves by their definition, which is to split cells from the top until they are small
/// enough.
fn split(tiles: &Tiles, cell: Cell) -> Vec<Cell> {
    let inside = || tiles.range(cell.ids());
    match inside().count() - inside().tuple_windows().filter(|(a, b)| a.0 + 1 == *b.0 && a.1 == b.1).count() {
        0 => Vec::new(),
        1..=MAX_LINES => vec![cell],
        _ => cell.quarters().into_iter().flat_map(|quarter| split(tiles, quarter)).collect(),
    }
}

/// Generates an old map that starts at zoom 5, and a new map with a few edits. The old map has about as many runs as
/// fit in one leaf, or several times more.
fn two_maps() -> impl Strategy<Value = [Tiles; 2]> {
    let runs = prop_oneof![vec((1..4_u64, 0..5_u8), 1400..2300), vec((1..9_u64, 0..5_u8), 3000..6000)];
    (runs, vec((first_id(5)..first_id(7) + 900, 1..600_u64, 0..5_u8), 0..4)).prop_map(|(runs, edits)| {
        let contents = runs.into_iter().flat_map(|(length, content)| std::iter::repeat_n(content, length as usize));
        let mut old: Tiles = (first_id(5) + 700..).zip(contents).collect();
        let mut new = old.clone();
        edits
            .into_iter()
            .for_each(|(first, length, content)| new.extend((first..first + length).map(|id| (id, content))));
        [&mut old, &mut new].into_iter().for_each(|tiles| tiles.retain(|_, content| *content > 0));
        [old, new]
    })
}

fn modes() -> impl Strategy<Value = Mode> {
    prop_oneof![3 => Just(Mode::Leaves), 1 => (3..7_u8).prop_map(Mode::Buckets)]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn tree_diff_equals_comparing_every_tile(maps in two_maps(), old_mode in modes(), new_mode in modes()) {
        let built = [build(old_mode, one_by_one(&maps[0])), build(new_mode, one_by_one(&maps[1]))];
        let store = Store::new(Source::Folder("absent".into()), "d");
        let [old, new] = built.each_ref().map(|(trees, pending)| TreeSide { trees, pending, store: &store });
        let mut found: Vec<Ids> = Vec::new();
        old.changes_to(new, EVERYWHERE, |change| {
            if change.bucket.is_some() {
                return found.push(change.ids);
            }
            for id in change.ids {
                let contents = maps.each_ref().map(|tiles| tiles.get(&id).copied().map(hash));
                assert_eq!([change.old, change.new], contents);
                found.push(id..id + 1);
            }
        }).unwrap();
        let level = old_mode.coarser(new_mode).bucket_zoom().unwrap_or(31);
        let differing = maps[0].keys().merge(maps[1].keys()).filter(|id| maps[0].get(id) != maps[1].get(id));
        prop_assert_eq!(found, differing.map(|&id| Cell::containing(id, level).ids()).dedup().collect_vec());
    }

    #[test]
    fn trees_are_those_of_splitting_from_the_top_however_the_runs_are_cut([tiles, _] in two_maps(), mode in modes()) {
        let joins = |a: &LeafRow, b: &LeafRow| {
            a.ids.end == b.ids.start && a.content == b.content && zoom_of(a.ids.start) == zoom_of(b.ids.start)
        };
        let mut joined: Vec<LeafRow> = Vec::new();
        for row in one_by_one(&tiles) {
            match joined.last_mut() {
                Some(last) if joins(last, &row) => last.ids.end = row.ids.end,
                _ => joined.push(row),
            }
        }
        prop_assert_eq!(build(mode, joined.into_iter()).0, build(mode, one_by_one(&tiles)).0);
        let (_, pending) = build(Mode::Leaves, one_by_one(&tiles));
        let leaves = pending.names().filter_map(|name| match name.label {
            ObjectKind::Node(NodeKind::Leaf, cell) => Some(cell),
            _ => None,
        });
        let from_the_top = (5..9).flat_map(|z| split(&tiles, Cell::whole(z)));
        prop_assert_eq!(leaves.sorted().collect_vec(), from_the_top.sorted().collect_vec());
    }
}

#[test]
fn over_1024_leaves_take_a_second_level_of_rollups_and_one_change_one_path() {
    let ids = zoom_ids(11).start..zoom_ids(11).start + 1100 * 1024;
    let rows = |odd_one: u64| {
        ids.clone().map(move |id| LeafRow::run(id..id + 1, hash(if id == odd_one { 7 } else { (id % 2) as u8 })))
    };
    let old = build(Mode::Leaves, rows(0));
    let new = build(Mode::Leaves, rows(ids.start + 5000));
    let (_, old_objects) = &old;
    let (_, new_objects) = &new;
    let fresh = new_objects.names().filter(|name| old_objects.get(name).unwrap().is_none());
    let fresh = fresh.map(|name| name.label.kind()).sorted().collect_vec();
    assert_eq!(fresh, ["leaf", "rollup", "rollup"]);
    let store = Store::new(Source::Folder("absent".into()), "d");
    let mut changes = Vec::new();
    let [old, new] = [&old, &new].map(|(trees, pending)| TreeSide { trees, pending, store: &store });
    old.changes_to(new, EVERYWHERE, |change| changes.push((change.ids.start, change.ids.end))).unwrap();
    assert_eq!(changes, [(ids.start + 5000, ids.start + 5001)]);
}
