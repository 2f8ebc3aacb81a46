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
    let number = |bits: u64| bits & 0x7f | bits >> 1 & 0x3f80 | bits >> 2 & 0x1f_c000 | bits >> 3 & 0xfe0_0000;
    let one = word & (first ^ first.wrapping_sub(1));
    let both = word & (second ^ second.wrapping_sub(1));
    ([number(one), number(both.wrapping_shr(first.trailing_zeros() + 1))], second.trailing_zeros() as usize / 8 + 1)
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
