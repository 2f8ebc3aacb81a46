//! The fast path: hashes a geometry from its wire bytes where they already are its canonical stream.
//!
//! It never refuses. Whatever it cannot vouch for, it leaves to the plain path in `shape`.

use super::Hash;
use crate::support::varint;

const HIGH: u64 = 0x8080_8080_8080_8080;
const MOVE: u8 = 9;
const CLOSE: u8 = 15;

/// How many varints the bytes hold, if each is whole, unpadded and at most four bytes long.
#[inline(always)]
fn count_plain_varints(bytes: &[u8]) -> Option<usize> {
    let (mut continued, mut bad, mut carry) = (0, 0, 0_u64);
    let mut survey = |word: u64| {
        let more = word & HIGH;
        let zero = !(((word & !HIGH) + !HIGH) | word) & HIGH;
        let before = |count: u32| more << (8 * count) | carry >> (64 - 8 * count);
        bad |= before(1) & (zero | more & before(2) & before(3));
        continued += more.count_ones() as usize;
        carry = more;
    };
    let (words, rest) = bytes.as_chunks();
    words.iter().for_each(|word| survey(u64::from_le_bytes(*word)));
    // Filled with zeros, so that an unfinished last varint looks padded.
    survey(rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    (bad == 0).then_some(bytes.len() - continued)
}

/// The hash and vertex count of one point, one line or one ring.
#[inline(always)]
pub(super) fn hash_single(bytes: &[u8]) -> Option<(Hash, u64)> {
    if bytes.first() != Some(&MOVE) {
        return None;
    }
    let numbers = count_plain_varints(bytes)? as u64;
    let mut vertices = 1;
    if numbers != 3 {
        let mut at = 1;
        varint::read(bytes, &mut at)?;
        varint::read(bytes, &mut at)?;
        let command = varint::read(bytes, &mut at).filter(|command| command & 7 == 2)?;
        vertices += command >> 3;
        let closed = matches!(bytes, [.., 0..0x80, CLOSE]);
        if numbers != 2 * vertices + 2 && !(closed && numbers == 2 * vertices + 3) {
            return None;
        }
    }
    Some((Hash::of(bytes), vertices))
}
