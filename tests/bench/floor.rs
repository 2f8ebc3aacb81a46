//! The floors: touch each distinct blob of a gzip PMTiles archive once, on all cores, and do nothing else.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use libdeflater::Decompressor;

fn gunzip<'a>(decompressor: &mut Decompressor, blob: &[u8], out: &'a mut Vec<u8>) -> &'a [u8] {
    let size = u32::from_le_bytes(*blob.last_chunk().expect("a gzip trailer")) as usize;
    out.resize(out.len().max(size + 512), 0);
    decompressor.gzip_decompress(blob, &mut out[..size + 512]).expect("the benchmark needs a gzip PMTiles archive");
    &out[..size]
}

fn distinct_blobs(file: &[u8]) -> Vec<Range<usize>> {
    let header = |index: usize| u64::from_le_bytes(file[8..].as_chunks().0[index]) as usize;
    let mut directories = Vec::new();
    let mut blobs = Vec::new();
    let mut buffer = Vec::new();
    directories.push(header(0)..header(0) + header(1));
    while let Some(place) = directories.pop() {
        let mut bytes = gunzip(&mut Decompressor::new(), &file[place], &mut buffer);
        let numbers: Vec<usize> =
            std::iter::from_fn(|| prost::encoding::decode_varint(&mut bytes).ok().map(|n| n as usize)).collect();
        let (columns, mut end): (Vec<&[usize]>, _) = (numbers[1..].chunks(numbers[0]).collect(), 0);
        for (run, size, offset) in itertools::izip!(columns[1], columns[2], columns[3]) {
            end = offset.checked_sub(1).unwrap_or(end) + size;
            let (list, base) = if *run == 0 { (&mut directories, header(4)) } else { (&mut blobs, header(6)) };
            list.push(base + end - size..base + end);
        }
    }
    blobs.sort_unstable_by_key(|blob| blob.start);
    blobs.dedup();
    blobs
}

/// Decompresses each blob, or only hashes its stored bytes.
pub fn run(path: &Path, inflate: bool) {
    // SAFETY: nothing writes to a benchmark's input while it runs.
    let file =
        unsafe { memmap2::Mmap::map(&std::fs::File::open(path).expect("the archive opens")) }.expect("a mapping");
    let blobs = distinct_blobs(&file);
    let next = AtomicUsize::new(0);
    let work = || {
        let mut decompressor = Decompressor::new();
        let mut out = Vec::new();
        while let Some(batch) = blobs.chunks(256).nth(next.fetch_add(1, Ordering::Relaxed)) {
            for blob in batch.iter().map(|blob| &file[blob.clone()]) {
                std::hint::black_box(if inflate {
                    gunzip(&mut decompressor, blob, &mut out).len() as u128
                } else {
                    xxhash_rust::xxh3::xxh3_128(blob)
                });
            }
        }
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().map_or(1, usize::from)).for_each(|_| _ = scope.spawn(work))
    });
}
