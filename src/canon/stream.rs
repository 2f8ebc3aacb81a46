//! The fast path: hashes a geometry from its wire bytes where they already are its canonical stream.
//!
//! It never refuses. Whatever it cannot vouch for, it leaves to the plain path in `shape`.
//! Most geometries are a few dozen bytes, so the cost is in mispredicted branches, and this code has few.

use super::Hash;
use super::hash::SHORT_STREAM;
use crate::feature::{GeometryType, Point};
use crate::support::varint::{self, unzigzag, zigzag};

const MOVE: u8 = 9;
const CLOSE: u8 = 15;

/// A geometry's bytes, and whatever follows them in the tile, so that they can be read in whole words.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a> {
    pub onward: &'a [u8],
    pub size: usize,
}

/// A bit for each byte that continues a varint, and one for each that is zero.
#[inline(always)]
fn classify(bytes: &[u8; 32]) -> [u32; 2] {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the two unaligned loads cover the array exactly.
    unsafe {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_setzero_si128};
        let low = _mm_loadu_si128(bytes.as_ptr().cast());
        let high = _mm_loadu_si128(bytes[16..].as_ptr().cast());
        let low_zero = _mm_cmpeq_epi8(low, _mm_setzero_si128());
        let high_zero = _mm_cmpeq_epi8(high, _mm_setzero_si128());
        [
            _mm_movemask_epi8(low) as u32 | (_mm_movemask_epi8(high) as u32) << 16,
            _mm_movemask_epi8(low_zero) as u32 | (_mm_movemask_epi8(high_zero) as u32) << 16,
        ]
    }
    #[cfg(not(target_arch = "x86_64"))]
    classify_portably(bytes)
}

#[cfg(any(test, not(target_arch = "x86_64")))]
fn classify_portably(bytes: &[u8; 32]) -> [u32; 2] {
    const HIGH: u64 = 0x8080_8080_8080_8080;
    let gather = |bits: u64| ((bits & HIGH).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32;
    bytes.as_chunks().0.iter().rev().map(|word| u64::from_le_bytes(*word)).fold([0; 2], |[more, zero], word| {
        [more << 8 | gather(word), zero << 8 | gather(!(((word & !HIGH) + !HIGH) | word))]
    })
}

impl Stream<'_> {
    fn bytes(&self) -> &[u8] {
        &self.onward[..self.size]
    }

    #[inline(always)]
    fn window<const N: usize>(&self, at: usize) -> [u8; N] {
        #[cold]
        fn padded<const N: usize>(rest: &[u8]) -> [u8; N] {
            let mut window = [0; N];
            window[..rest.len()].copy_from_slice(rest);
            window
        }
        let rest = self.onward.get(at..).unwrap_or_default();
        rest.first_chunk().copied().unwrap_or_else(|| padded(rest))
    }

    /// How many varints it holds, if each is whole, unpadded and at most four bytes long.
    /// `first` is the classification of its first window.
    #[inline(always)]
    fn count_plain_varints(&self, first: [u32; 2]) -> Option<u64> {
        let mut continued = 0;
        let mut bad = 0;
        let mut carry = 0;
        let mut at = 0;
        let mut classes = first;
        loop {
            let inside = !(u64::MAX << (self.size - at).min(32));
            let more = u64::from(classes[0]) & inside;
            let zero = u64::from(classes[1]);
            let history = more << 3 | carry;
            let last = self.size - at <= 32;
            // A varint must not go on into a zero, into a fifth byte, or past the end.
            bad |= history >> 2 & (zero & inside | more & history >> 1 & history | if last { !inside } else { 0 });
            continued = continued + u64::from(more.count_ones());
            carry = more >> 29;
            at = at + 32;
            if last {
                return (bad == 0).then(|| self.size as u64 - continued);
            }
            classes = classify(&self.window(at));
        }
    }

    /// The two plain varints at `*at`, which always fit in one word.
    #[inline(always)]
    fn pair(&self, at: &mut usize) -> [i64; 2] {
        let (numbers, size) = varint::split_pair(u64::from_le_bytes(self.window(*at)));
        *at += size;
        [unzigzag(numbers[0]), unzigzag(numbers[1])]
    }

    /// The hash and the vertex count. `scratch` is working memory.
    #[inline(always)]
    pub fn hash(&self, kind: GeometryType, scratch: &mut Vec<u8>) -> Option<(Hash, u64)> {
        let head = self.window::<SHORT_STREAM>(0);
        let classes = classify(&head);
        let numbers = self.count_plain_varints(classes).filter(|&numbers| head[0] == MOVE && numbers >= 3)?;
        // One point, line or ring is its own canonical stream, whatever its type says.
        let ends = !classes[0] & !1;
        let [first, second] = self.window((ends & ends.wrapping_sub(1)).trailing_zeros() as usize + 1).map(u64::from);
        let command = if first < 0x80 { first } else { first & 0x7f | second << 7 };
        let count = command >> 3;
        let is_line = (command & 7 == 2) & (first & second < 0x80);
        let closed = u64::from(self.onward[self.size - 1] == CLOSE) & u64::from(self.onward[self.size - 2] < 0x80);
        let is_point = numbers == 3;
        if !(is_point | is_line & (numbers.wrapping_sub(2 * count + 4) <= closed)) {
            return self.hash_parts(kind, scratch);
        }
        let hash = if self.size <= SHORT_STREAM { Hash::short_stream(head, self.size) } else { Hash::of(self.bytes()) };
        Some((hash, if is_point { 1 } else { count + 1 }))
    }

    /// A regular multi-line or polygon. Only a component's first step depends on what came before it.
    #[inline(always)]
    fn hash_parts(&self, kind: GeometryType, scratch: &mut Vec<u8>) -> Option<(Hash, u64)> {
        let bytes = self.bytes();
        let least =
            [(GeometryType::LINE, 1), (GeometryType::POLYGON, 2)].into_iter().find(|(known, _)| *known == kind)?.1;
        let mut at = 0;
        let mut cursor = [0; 2];
        let mut vertices = 0;
        let mut sum = Hash::default();
        let mut outer_sign = 0;
        let mut close = |component: Option<(Point, usize)>, end: usize| {
            if let Some((start, rest)) = component {
                scratch.clear();
                [MOVE.into(), zigzag(start[0]), zigzag(start[1])]
                    .into_iter()
                    .for_each(|number| varint::write(number, scratch));
                scratch.extend_from_slice(&bytes[rest..end]);
                sum += Hash::stream(scratch);
            }
        };
        let mut component = None;
        while at < bytes.len() {
            let begin = at;
            varint::read(bytes, &mut at).filter(|&command| command == u64::from(MOVE))?;
            let step = self.pair(&mut at);
            let start = [cursor[0] + step[0], cursor[1] + step[1]];
            let rest = at;
            let count = varint::read(bytes, &mut at).filter(|command| command & 7 == 2 && command >> 3 >= least)? >> 3;
            if count > (bytes.len() - at) as u64 / 2 {
                return None;
            }
            let [mut x, mut y] = [0_i64; 2];
            let mut area = 0_i128;
            for _ in 0..count {
                let [dx, dy] = self.pair(&mut at);
                area += i128::from(x) * i128::from(dy) - i128::from(y) * i128::from(dx);
                x = x + dx;
                y = y + dy;
            }
            cursor = [start[0] + x, start[1] + y];
            vertices = vertices + count + 1;
            let sign = if kind == GeometryType::POLYGON {
                varint::read(bytes, &mut at).filter(|&command| command == u64::from(CLOSE)).map(|_| area.signum())?
            } else {
                1
            };
            if sign == 0 || at > bytes.len() {
                return None;
            }
            if outer_sign != -sign {
                close(component.replace((start, rest)), begin);
                outer_sign = sign;
            }
        }
        close(component, at);
        Some((sum, vertices))
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn bytes_are_classified_alike_on_every_platform(bytes in proptest::array::uniform32(proptest::sample::select(vec![0_u8, 1, 127, 128, 255]))) {
        let bits = |test: fn(u8) -> bool| bytes.iter().rev().fold(0, |bits, &byte| bits << 1 | u32::from(test(byte)));
        let expected = [bits(|byte| byte >= 128), bits(|byte| byte == 0)];
        proptest::prop_assert_eq!([classify(&bytes), classify_portably(&bytes)], [expected; 2]);
    }
}
