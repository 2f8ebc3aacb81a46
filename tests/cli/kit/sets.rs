//! Tilesets, written as PMTiles, MBTiles and folders by code that shares nothing with the readers under test.

use std::collections::BTreeMap;
use std::io::Write;

use itertools::Itertools;
use pmtiles::{TileCoord, TileId};

use super::*;

pub fn id(address: &str) -> u64 {
    let (z, x, y) = address.split('/').map(|part| part.parse::<u32>().unwrap()).collect_tuple().unwrap();
    TileId::from(TileCoord::new(z as u8, x, y).unwrap()).value()
}

pub fn coord(id: u64) -> TileCoord {
    TileId::new(id).unwrap().into()
}

pub const PLAIN: u8 = 1;
pub const GZIP: u8 = 2;
pub const BROTLI: u8 = 3;
pub const ZSTD: u8 = 4;
pub const ZLIB: u8 = 5;

pub fn compress(compression: u8, bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let level = flate2::Compression::fast();
    match compression {
        PLAIN => out.write_all(bytes),
        GZIP => flate2::write::GzEncoder::new(&mut out, level).write_all(bytes),
        BROTLI => brotli::CompressorWriter::new(&mut out, 4096, 2, 20).write_all(bytes),
        ZSTD => zstd::stream::copy_encode(bytes, &mut out, 1),
        _ => flate2::write::ZlibEncoder::new(&mut out, level).write_all(bytes),
    }
    .unwrap();
    out
}

/// From entries of id, run, size and offset, which is the order of a directory's columns.
pub fn directory(entries: &[[u64; 4]]) -> Vec<u8> {
    let mut numbers = vec![entries.len() as u64];
    let mut previous_id = 0;
    for &[id, ..] in entries {
        numbers.push(id.wrapping_sub(previous_id));
        previous_id = id;
    }
    numbers.extend(entries.iter().map(|&[_, run, _, _]| run));
    numbers.extend(entries.iter().map(|&[_, _, size, _]| size));
    numbers.extend(entries.iter().map(|&[_, _, _, offset]| offset + 1));
    varints(numbers)
}

/// From the root directory, the metadata, the leaf directories and the tile data, each as stored.
pub fn pmtiles_file(sections: [&[u8]; 4], [internal, tiles]: [u8; 2], zooms: [u8; 2]) -> Vec<u8> {
    let mut header = b"PMTiles\x03".to_vec();
    let mut at = 127;
    for size in sections.map(|section| section.len() as u64) {
        header.extend([at, size].map(u64::to_le_bytes).concat());
        at += size;
    }
    header.extend([0; 24].into_iter().chain([0, internal, tiles, 1]).chain(zooms));
    header.extend([-180, -85, 180, 85].map(|degrees: i32| (degrees * 10_000_000).to_le_bytes()).concat());
    header.resize(127, 0);
    [header, sections.concat()].concat()
}

#[derive(Clone)]
pub struct Set {
    /// Each run by its first id: its length and its uncompressed tile.
    pub runs: BTreeMap<u64, (u64, Vec<u8>)>,
    pub metadata: Json,
    pub compression: u8,
    pub leaf_levels: usize,
    pub zooms: [u8; 2],
}

/// A tile that differs from that of any other number.
pub fn numbered(number: u64) -> Vec<u8> {
    land([points(&[[10, 10]]).with("n", V::Uint(number))])
}

pub fn town() -> Vec<u8> {
    tile([
        layer("ocean", [polygon(&[square(0, 0, 4096), hole(1000, 1000, 2000)])]),
        layer(
            "land",
            [
                polygon(&[square(1100, 1100, 400)]).id(1).with("kind", "park"),
                polygon(&[square(2000, 2000, 300)]).id(2).with("kind", "forest"),
            ],
        ),
        layer("boundaries", [line(&[[0, 500], [900, 700], [4096, 600]]).id(3).with("admin_level", V::Int(2))]),
    ])
}

impl Set {
    pub fn of(address: &str, tile: Vec<u8>) -> Self {
        let layers = ["land", "ocean", "boundaries"].map(|name| json!({"id": name, "fields": {}}));
        let metadata = json!({"vector_layers": layers});
        let zooms = [coord(id(address)).z(); 2];
        Self { runs: [(id(address), (1, tile))].into(), metadata, compression: GZIP, leaf_levels: 0, zooms }
    }

    /// Zooms 0 to 3, with a town at 3/4/2 and a shared run of sea from 3/0/0.
    pub fn small() -> Self {
        let mut set = Self { zooms: [0, 3], ..Self::of("3/4/2", town()) };
        set.runs.extend((0..9).map(|id| (id, (1, numbered(id)))));
        set.run("3/0/0", 16, tile([layer("ocean", [polygon(&[square(0, 0, 4096)])])]))
    }

    /// All 4,096 tiles of zoom 6, distinct: four leaves.
    pub fn large() -> Self {
        let mut set = Self { zooms: [0, 6], compression: PLAIN, leaf_levels: 1, ..Self::small() };
        set.runs.extend((id("6/0/0")..id("7/0/0")).map(|id| (id, (1, numbered(id)))));
        set
    }

    pub fn run(mut self, address: &str, length: u64, tile: Vec<u8>) -> Self {
        self.runs.insert(id(address), (length, tile));
        self
    }

    pub fn put(self, address: &str, tile: Vec<u8>) -> Self {
        self.run(address, 1, tile)
    }

    pub fn without(mut self, address: &str) -> Self {
        self.runs.remove(&id(address)).unwrap();
        self
    }

    pub fn meta(mut self, key: &str, value: Json) -> Self {
        self.metadata[key] = value;
        self
    }

    pub fn pmtiles(&self) -> Vec<u8> {
        let mut data = Vec::new();
        let mut leaves = Vec::new();
        let mut places = BTreeMap::new();
        let pack = |bytes: &[u8]| compress(self.compression, bytes);
        let append = |section: &mut Vec<u8>, bytes: Vec<u8>| {
            section.extend(&bytes);
            [bytes.len() as u64, (section.len() - bytes.len()) as u64]
        };
        let mut entries = Vec::new();
        for (&id, (run, tile)) in &self.runs {
            let [size, offset] = *places.entry(tile).or_insert_with(|| append(&mut data, pack(tile)));
            entries.push([id, *run, size, offset]);
        }
        for _ in 0..self.leaf_levels {
            let pointer = |chunk: &[[u64; 4]]| {
                let [size, offset] = append(&mut leaves, pack(&directory(chunk)));
                [chunk[0][0], 0, size, offset]
            };
            entries = entries.chunks(entries.len().isqrt()).map(pointer).collect();
        }
        pmtiles_file(
            [&pack(&directory(&entries)), &pack(self.metadata.to_string().as_bytes()), &leaves, &data],
            [self.compression; 2],
            self.zooms,
        )
    }

    fn tiles(&self) -> impl Iterator<Item = (TileCoord, Vec<u8>)> {
        self.runs
            .iter()
            .rev()
            .flat_map(|(&id, (run, tile))| (id..id + run).map(|id| (coord(id), compress(self.compression, tile))))
    }

    fn rows(&self) -> [(&str, String); 4] {
        [
            ("format", "pbf".into()),
            ("minzoom", self.zooms[0].to_string()),
            ("maxzoom", self.zooms[1].to_string()),
            ("json", self.metadata.to_string()),
        ]
    }

    /// Fills a plain `tiles` table, then runs `finish` to make any other schema of it.
    pub fn mbtiles(&self, repo: &Repo, name: &str, finish: &str) {
        let file = rusqlite::Connection::open(repo.path(name)).unwrap();
        file.execute_batch("BEGIN; CREATE TABLE metadata (name, value)").unwrap();
        file.execute_batch("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)").unwrap();
        for (at, blob) in self.tiles() {
            let row_from_south = (1 << at.z()) - 1 - at.y();
            file.execute("INSERT INTO tiles VALUES (?, ?, ?, ?)", (at.z(), at.x(), row_from_south, blob)).unwrap();
        }
        for row in self.rows() {
            file.execute("INSERT INTO metadata VALUES (?, ?)", row).unwrap();
        }
        file.execute_batch(&format!("{finish}; COMMIT")).unwrap();
    }

    pub fn folder(&self, repo: &Repo, name: &str, extension: &str) {
        for (at, blob) in self.tiles() {
            repo.write(&format!("{name}/{}/{}/{}.{extension}", at.z(), at.x(), at.y()), blob);
        }
        repo.write(&format!("{name}/metadata.json"), json!(BTreeMap::from(self.rows())).to_string());
    }
}

/// Every tile through zoom 3, as the `pmtiles` crate reads it; `None` if it cannot.
pub fn other_reader(path: &std::path::Path) -> Option<Vec<Option<Vec<u8>>>> {
    let read = async {
        let reader = pmtiles::AsyncPmTilesReader::new_with_path(path).await.ok()?;
        let mut tiles = Vec::new();
        for id in 0..id("4/0/0") {
            tiles.push(reader.get_tile_decompressed(coord(id)).await.ok()?.map(Vec::from));
        }
        Some(tiles)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| runtime.block_on(read))).ok()?
}
