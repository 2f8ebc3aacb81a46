//! Entry points for the fuzz targets in `tests/.fuzz`. For any input, each must return and pass its assertions.

use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::tile::{Address, Cell};
use crate::compare::drift::Budgets;
use crate::compare::explain::Scope;
use crate::examine::regress::TileDiff;
use crate::examine::regress::overlay::Overlay;
use crate::examine::render::{Picture, Style};
use crate::examine::verify::{Overrides, VerifySettings};
use crate::gate::baseline::{Contract, Dataset, Project, Roots, older};
use crate::read::archive::Crawl;
use crate::read::archive::pmtiles::directory::Directory;
use crate::read::format::TileFormat;
use crate::snapshot::canon::{CanonicalTile, Hasher, Policy, SCHEME};
use crate::snapshot::census::{Census, Regions, ZoomCensus};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::store::{Child, NodeKind, ObjectId, ObjectName};

/// Reads the input as one PMTiles directory, and then as a whole PMTiles file.
pub fn pmtiles(bytes: &[u8]) {
    let _ = Directory::parse(bytes.to_vec()).map(Iterator::count);
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    std::fs::write(&file, bytes).expect("a scratch file");
    let Ok(archive) = crate::read::archive::Archive::crawl(file.path(), &Crawl::default(), &Pool::new(None)) else {
        return;
    };
    let entries = archive.entries_with_faults(crate::base::tile::EVERYWHERE).into_iter().flatten().flatten();
    entries.fold(0, |done, entry| {
        assert!(done <= entry.first && entry.first < entry.end, "entries are sorted and disjoint");
        entry.end
    });
}

/// Hashes, draws and compares two tiles. The first byte selects the policy, and the second is the first tile's length.
pub fn mvt(bytes: &[u8]) {
    let [flags, cut, ref rest @ ..] = *bytes else { return };
    let ordered_layers = if flags & 4 != 0 { ["*".to_owned()].into() } else { Default::default() };
    let policy = Policy {
        numbers_by_value: flags & 1 != 0,
        any_ring_start: flags & 2 != 0,
        ordered_layers,
        ..Policy::default()
    };
    let (old, new) = rest.split_at(usize::from(cut).min(rest.len()));
    let [old, new] = [old, new].map(|bytes| {
        crate::examine::verify::check_blob(bytes);
        let hash = Hasher::new(&policy).tile(bytes);
        let tile = CanonicalTile::decode(bytes, &policy);
        assert_eq!(hash.is_ok(), tile.is_ok(), "the hasher and the decoder refuse alike");
        hash.ok().zip(tile.ok())
    });
    let Some(((old_hash, old), (new_hash, new))) = old.zip(new) else { return };
    assert_eq!(CanonicalTile::from_text(&new.to_text()).as_ref(), Some(&new), "pinned text loses nothing");
    static STYLE: std::sync::LazyLock<Style> = std::sync::LazyLock::new(Style::built_in);
    Picture::of_layers(&new, &[], &STYLE, Address::default());
    let diff = TileDiff::between(Some(&old), Some(&new), 2, &policy);
    Overlay::of(&diff);
    assert_eq!(
        [old == new, diff.differences().count() == 0],
        [old_hash == new_hash; 2],
        "hash, form and regress agree"
    );
}

/// Parses the input as a roots file. It also tries with a valid seal appended, to reach the code after that check.
pub fn roots(bytes: &[u8]) {
    let sealed = [bytes, format!("seal {}\n", ObjectId::of(bytes)).as_bytes()].concat();
    for bytes in [bytes, &sealed] {
        Roots::salvage_mode(bytes);
        if let Ok(roots) = Roots::parse(bytes)
            && roots.format.scheme() == SCHEME
        {
            assert_eq!(roots.to_text().as_bytes(), bytes, "only the one spelling is accepted");
        }
    }
}

/// Parses the input as every kind of store object, and as an object's name.
pub fn objects(bytes: &[u8]) {
    let [z, tiles, ref rest @ ..] = *bytes else { return };
    let Ok(text) = str::from_utf8(rest) else { return };
    let node = Child { kind: NodeKind::Leaf, cell: Cell::whole(z % 32), tiles: tiles.into(), id: ObjectId::default() };
    let _ = (
        node.parse_leaf(text),
        node.parse_rollup(text),
        older::parse_totals(text),
        ZoomCensus::parse(text),
        Regions::parse(text),
        crate::snapshot::scan::receipts::parse(text),
        Contract::parse(text),
        ObjectName::parse(text),
    );
    CanonicalTile::from_text(text)
        .inspect(|tile| drop(Overlay::of(&TileDiff::between(None, Some(tile), 0, &Policy::default()))));
}

/// Decodes the input as an MLT tile. The result must be MVT that the hasher accepts.
pub fn mlt(bytes: &[u8]) {
    if let Ok(tile) = TileFormat::Mlt.as_mvt(bytes, 1 << 24, &mut Vec::new()) {
        assert!(Hasher::new(&Policy::default()).tile(tile).is_ok(), "a decoded tile can be hashed");
    }
}

/// Parses the input as each thing that users write: a map style, a scope, and every kind of settings file.
pub fn typed(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let _ = Scope::resolve(text, Sides { old: &Census::default(), new: &Census::default() });
    let folder = tempfile::tempdir().expect("a scratch folder");
    let dataset = Project::locate(Some(folder.path())).and_then(|project| project.dataset("d")).expect("a plain name");
    let path = dataset.file(Dataset::CONFIG);
    std::fs::create_dir_all(dataset.corpus()).and_then(|()| std::fs::write(&path, text)).expect("a scratch file");
    let _ = dataset.config();
    let _ = MapStyle::read(&path, None);
    let _ = Budgets::read(&path);
    let _ = Policy::read(&path);
    let _ = VerifySettings::resolve(Some(&path), Overrides::default());
}
