//! Base-128 varints, as protobuf and PMTiles both use them.

/// Reads the varint at `*at` and moves past it. `None` if it is cut short or exceeds 64 bits.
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

/// The varint that `bytes` start with, and its size. Up to eight bytes take no branch on that size.
#[inline(always)]
pub(crate) fn read_long(bytes: &[u8]) -> Option<(u64, usize)> {
    let word = bytes.first_chunk().map_or(u64::MAX, |word| u64::from_le_bytes(*word));
    let ends = !word & 0x8080_8080_8080_8080;
    if ends == 0 {
        return read_bytewise(bytes);
    }
    let bits = word & (ends ^ (ends - 1));
    let bits = bits & 0x007f_007f_007f_007f | bits >> 1 & 0x3f80_3f80_3f80_3f80;
    let bits = bits & 0x0000_3fff_0000_3fff | bits >> 2 & 0x0fff_c000_0fff_c000;
    Some((bits & 0x0fff_ffff | bits >> 4 & 0x00ff_ffff_f000_0000, ends.trailing_zeros() as usize / 8 + 1))
}

/// Moves past `count` varints, a word at a time. `None` if [`read`] would fail on one.
pub(crate) fn skip(bytes: &[u8], at: &mut usize, mut count: u64) -> Option<()> {
    while count > 0 {
        let word = bytes[*at..].first_chunk().map_or(u64::MAX, |word| u64::from_le_bytes(*word));
        let ends = !word & 0x8080_8080_8080_8080;
        if ends == 0 || count < 8 {
            read(bytes, at)?;
            count -= 1;
        } else {
            *at += 8 - ends.leading_zeros() as usize / 8;
            count -= (ends >> 7).wrapping_mul(0x0101_0101_0101_0101) >> 56;
        }
    }
    Some(())
}

#[inline(never)]
fn read_bytewise(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut number = 0;
    for (index, &byte) in bytes.iter().take(10).enumerate() {
        number |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return (index < 9 || byte < 2).then_some((number, index + 1));
        }
    }
    None
}

/// The two varints that a little-endian word starts with, and their size. Each must be at most four bytes long.
#[inline(always)]
pub(crate) fn split_pair(word: u64) -> ([u64; 2], usize) {
    let first = !word & 0x8080_8080_8080_8080;
    let second = first & first.wrapping_sub(1);
    let one = word & (first ^ first.wrapping_sub(1));
    let both = word & (second ^ second.wrapping_sub(1));
    // With one in each half of a word, the two are squeezed together.
    let bits = one | both.wrapping_shr(first.trailing_zeros() + 1) << 32;
    let bits = bits & 0x007f_007f_007f_007f | bits >> 1 & 0x3f80_3f80_3f80_3f80;
    let bits = bits & 0x0000_3fff_0000_3fff | bits >> 2 & 0x0fff_c000_0fff_c000;
    ([bits & 0xffff_ffff, bits >> 32], second.trailing_zeros() as usize / 8 + 1)
}

#[inline(always)]
pub(crate) fn write(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline(always)]
pub(crate) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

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
