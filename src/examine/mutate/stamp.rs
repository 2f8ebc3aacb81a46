//! Marks the archives that `mutate` writes, so that it can replace those and nothing else.
//!
//! The stamp is at the end of the padding after the root directory, which no PMTiles reader looks at.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::base::support::error::{At, Error, Result};
use crate::read::archive::pmtiles::{FIRST_FETCH, HEADER_SIZE, Header};

const STAMP: &[u8; 15] = b"tilegate mutate";
const OFFSET: u64 = FIRST_FETCH - STAMP.len() as u64;

fn read_at<const N: usize>(mut file: &File, offset: u64) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Writes the stamp. In the rare case that the root directory leaves no room, the archive gets no stamp, so `mutate`
/// will never replace it.
pub(super) fn stamp(mut file: &File) -> io::Result<()> {
    if Header::parse(&read_at::<HEADER_SIZE>(file, 0)?).is_ok_and(|header| header.root.end() <= OFFSET) {
        file.seek(SeekFrom::Start(OFFSET))?;
        file.write_all(STAMP)?;
    }
    Ok(())
}

/// Fails if something exists at `out`, unless it is an empty file or an earlier output of `mutate`.
pub(super) fn guard(out: &Path) -> Result<()> {
    let Ok(found) = out.symlink_metadata() else { return Ok(()) };
    let is_stamped = || Ok(read_at(&File::open(out).at(out)?, OFFSET).is_ok_and(|bytes| bytes == *STAMP));
    if found.is_file() && (found.len() == 0 || is_stamped()?) {
        return Ok(());
    }
    let refusal = Error::refused(format!("{}: `mutate` did not write this, and will not replace it", out.display()));
    Err(refusal.hint("choose another name, or delete it first"))
}
