//! Reads and writes base-128 varints, which both protobuf and PMTiles use.
//!
//! A varint stores a number in groups of 7 bits, with one group in each byte and the lowest group first. The top bit of
//! a byte is the *continuation bit*: it is 1 if another byte follows, and 0 in the last byte. For example, 100,000 is
//! `0x20 + (0x0d << 7) + (0x06 << 14)`, so its varint is the three bytes `a0 8d 06`.
//!
//! A loop over the bytes has a branch for each byte, which the processor often predicts wrongly. So [`read_long`],
//! [`skip`] and [`split_pair`] load eight bytes as one little-endian `u64` (a *word*) and work on all of them at once.
//! [`read_long`] explains the technique step by step, and the other two build on it.

/// The continuation bit of each of the eight bytes in a word.
const CONTINUATION_BITS: u64 = 0x8080_8080_8080_8080;

/// Reads the varint at `*at` and moves `*at` past it. Returns `None` if the varint is truncated or exceeds 64 bits.
#[inline(always)]
pub(crate) fn read(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let first = *bytes.get(*at)?;
    if first < 0x80 {
        *at += 1;
        return Some(first.into());
    }
    let second = *bytes.get(*at + 1)?;
    if second < 0x80 {
        *at += 2;
        return Some(u64::from(first & 0x7f) | u64::from(second) << 7);
    }
    let (number, size) = read_long(&bytes[*at..])?;
    *at += size;
    Some(number)
}

/// Returns the varint at the start of `bytes`, and its size in bytes. It does not branch on sizes of up to eight bytes.
///
/// The table shows each step for the bytes `a0 8d 06 05 ff ff ff 01`, which start with the varint for 100,000. The
/// word is little-endian, so the first byte is on the right.
///
/// ```text
/// word                   01 ff ff ff 05 06 8d a0
/// 1. ends                80 00 00 00 80 80 00 00   The lowest mark is bit 23, so the size is 23 / 8 + 1 = 3.
/// 2. ends - 1            80 00 00 00 80 7f ff ff
///    ends ^ (ends - 1)   00 00 00 00 00 ff ff ff   This mask covers the first varint.
///    bits                00 00 00 00 00 06 8d a0   The groups of 7 bits are 0x06, 0x0d and 0x20.
/// 3. groups of 14 bits   00 00 00 00 00 06 06 a0   0x0d << 7 | 0x20 = 0x06a0
///    groups of 28 bits   00 00 00 00 00 01 86 a0   0x06 << 14 | 0x06a0 = 0x186a0
/// 4. number              00 00 00 00 00 01 86 a0   0x186a0 = 100,000
/// ```
#[inline(always)]
pub(crate) fn read_long(bytes: &[u8]) -> Option<(u64, usize)> {
    // Step 1: mark each byte that ends a varint. There is no mark if the varint is longer than eight bytes, or if fewer
    // than eight bytes are left.
    let word = first_word(bytes);
    let ends = !word & CONTINUATION_BITS;
    if ends == 0 {
        return read_bytewise(bytes);
    }
    let size = ends.trailing_zeros() as usize / 8 + 1;
    // Step 2: clear the bytes after the first varint. Subtracting 1 flips the lowest mark and every bit below it, so
    // the XOR has ones in exactly those positions.
    let bits = word & (ends ^ (ends - 1));
    // Step 3: remove the continuation bits, and close the gaps that they leave within each half of the word.
    let halves = pack_halves(bits);
    // Step 4: each half now has 28 bits. Move the high half down by 4 bits, so that it touches the low half.
    let number = halves & 0x0fff_ffff | halves >> 4 & 0x00ff_ffff_f000_0000;
    Some((number, size))
}

/// Returns the first eight bytes as a little-endian word. If there are fewer, it returns a word of all ones. No varint
/// ends in that word, so the caller falls back to reading single bytes.
#[inline(always)]
fn first_word(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or(u64::MAX, |word| u64::from_le_bytes(*word))
}

/// Joins the four groups of 7 bits in each 32-bit half of a word into one number of 28 bits.
///
/// Each line keeps the lower group of every pair where it is, and shifts the higher group down to touch it. This is
/// one half of the word, where `.` is a continuation bit or a gap:
///
/// ```text
/// input               .ddddddd .ccccccc .bbbbbbb .aaaaaaa
/// groups of 14 bits   ..dddddd dccccccc ..bbbbbb baaaaaaa
/// groups of 28 bits   ....dddd dddccccc ccbbbbbb baaaaaaa
/// ```
#[inline(always)]
fn pack_halves(bits: u64) -> u64 {
    let groups_of_14 = bits & 0x007f_007f_007f_007f | bits >> 1 & 0x3f80_3f80_3f80_3f80;
    groups_of_14 & 0x0000_3fff_0000_3fff | groups_of_14 >> 2 & 0x0fff_c000_0fff_c000
}

/// Moves `*at` past `count` varints, a word at a time. Returns `None` if [`read`] would fail on one of them.
pub(crate) fn skip(bytes: &[u8], at: &mut usize, mut count: u64) -> Option<()> {
    while count > 0 {
        let ends = !first_word(&bytes[*at..]) & CONTINUATION_BITS;
        // Up to eight varints can end in one word, so the last seven are read one by one to avoid going too far.
        if ends == 0 || count < 8 {
            read(bytes, at)?;
            count -= 1;
        } else {
            // The highest mark is the end of the last complete varint in the word.
            *at += 8 - ends.leading_zeros() as usize / 8;
            // This counts the marks. The shift turns each byte into 0 or 1, and the multiplication adds all eight
            // bytes into the highest one.
            count -= (ends >> 7).wrapping_mul(0x0101_0101_0101_0101) >> 56;
        }
    }
    Some(())
}

/// Does the same as [`read_long`], one byte at a time.
#[inline(never)]
fn read_bytewise(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut number = 0;
    for (index, &byte) in bytes.iter().take(10).enumerate() {
        number |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            // Nine bytes carry 63 bits, so the tenth byte may add only one more bit.
            return (index < 9 || byte < 2).then_some((number, index + 1));
        }
    }
    None
}

/// Returns the two varints at the start of a little-endian word, and their total size in bytes. Each varint must be at
/// most four bytes long.
///
/// The table continues the example of [`read_long`], where the varints are 100,000 and 5.
///
/// ```text
/// word              01 ff ff ff 05 06 8d a0
/// ends              80 00 00 00 80 80 00 00
/// later_ends        80 00 00 00 80 00 00 00   The lowest mark is bit 31, so the size is 31 / 8 + 1 = 4.
/// first             00 00 00 00 00 06 8d a0
/// both              00 00 00 00 05 06 8d a0
/// second            00 00 00 00 00 00 00 05
/// halves            00 00 00 05 00 01 86 a0   The low half is 100,000, and the high half is 5.
/// ```
#[inline(always)]
pub(crate) fn split_pair(word: u64) -> ([u64; 2], usize) {
    let ends = !word & CONTINUATION_BITS;
    // `x & (x - 1)` clears the lowest set bit, so the lowest mark that remains is the end of the second varint.
    let later_ends = ends & ends.wrapping_sub(1);
    // These two masks work as in step 2 of `read_long`.
    let first = word & (ends ^ ends.wrapping_sub(1));
    let both = word & (later_ends ^ later_ends.wrapping_sub(1));
    let second = both.wrapping_shr(ends.trailing_zeros() + 1);
    // With one varint in each half of a word, one call decodes both.
    let halves = pack_halves(first | second << 32);
    ([halves & 0xffff_ffff, halves >> 32], later_ends.trailing_zeros() as usize / 8 + 1)
}

#[inline(always)]
pub(crate) fn write(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Maps 0, -1, 1, -2, 2, ... to 0, 1, 2, 3, 4, ..., so that a small negative number has a short varint too.
///
/// `number >> 63` is all ones for a negative number and 0 for any other, so the XOR inverts only negative numbers.
#[inline(always)]
pub(crate) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

/// Reverses [`zigzag`]. The lowest bit is the sign: if it is 1, its negation is all ones and the XOR inverts the rest.
#[inline(always)]
pub(crate) fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn skipping_is_reading_one_by_one(
            bytes in prop::collection::vec(prop::sample::select(vec![0_u8, 1, 127, 128, 200, 255, 255]), 0..80),
            count in 0..30_u64,
        ) {
            let [mut skipped, mut read] = [0; 2];
            let is_whole = (0..count).all(|_| super::read(&bytes, &mut read).is_some());
            prop_assert_eq!(super::skip(&bytes, &mut skipped, count).map(|()| skipped), is_whole.then_some(read));
        }
    }
}
