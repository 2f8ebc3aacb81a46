//! The fast path: hashes a geometry from its wire bytes where they already are its canonical stream.
//!
//! It never refuses. Whatever it cannot vouch for, it leaves to the general path in `shape`.
//! Most geometries are a few dozen bytes, so the cost is in mispredicted branches, and this code has few.

use super::Hash;
use super::scheme::SHORT_STREAM;
use crate::base::feature::{GeometryType, Point};
use crate::base::support::varint::{self, unzigzag, zigzag};

const MOVE: u8 = 9;
const CLOSE: u8 = 15;

/// A geometry's bytes, and whatever follows them in the tile, so that they can be read in whole words.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a> {
    pub onward: &'a [u8],
    pub size: usize,
}

/// A stream that the fast path has taken: each of its parts is one MoveTo, perhaps one LineTo, and perhaps a ClosePath.
#[derive(Clone, Copy)]
pub(crate) struct PlainStream<'a>(pub(super) Stream<'a>);

/// Is told of each point, line or ring of a geometry, in absolute coordinates.
pub(crate) trait PathVisitor {
    fn start(&mut self, _at: Point) {}
    fn segment(&mut self, _from: Point, _to: Point) {}
    /// An *open line* is a MoveTo and a LineTo, and no more.
    fn end(&mut self, _first: Point, _last: Point, _is_open_line: bool) {}
}

/// Moves the cursor by the two varints at `*at`.
#[inline(always)]
fn next_point([x, y]: Point, bytes: &[u8], at: &mut usize) -> Point {
    let dx = varint::read(bytes, at).map_or(0, unzigzag);
    let dy = varint::read(bytes, at).map_or(0, unzigzag);
    [x + dx, y + dy]
}

impl PlainStream<'_> {
    #[inline(always)]
    pub fn walk(self, visitor: &mut impl PathVisitor) {
        let bytes = self.0.bytes();
        let mut cursor = [0; 2];
        let mut at = 0;
        while at < bytes.len() {
            // Each part starts with a MoveTo of one point, which is a single byte.
            at += 1;
            cursor = next_point(cursor, bytes, &mut at);
            let first = cursor;
            visitor.start(first);
            let steps = varint::read(bytes, &mut at).map_or(0, |line_to| line_to >> 3);
            for _ in 0..steps {
                let next = next_point(cursor, bytes, &mut at);
                visitor.segment(cursor, next);
                cursor = next;
            }
            let is_closed = bytes.get(at) == Some(&CLOSE);
            at += usize::from(is_closed);
            visitor.end(first, cursor, steps > 0 && !is_closed);
        }
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct HashedGeometry {
    pub hash: Hash,
    pub vertices: u64,
}

/// A bit for each of 32 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct ByteClasses {
    continues_varint: u32,
    is_zero: u32,
}

/// A component whose end has not been met yet.
struct OpenComponent {
    first_point: Point,
    /// Where the bytes after its first point start.
    rest: usize,
}

#[inline(always)]
fn classify(bytes: &[u8; 32]) -> ByteClasses {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the two unaligned loads cover the array exactly.
    unsafe {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_setzero_si128};
        let low = _mm_loadu_si128(bytes.as_ptr().cast());
        let high = _mm_loadu_si128(bytes[16..].as_ptr().cast());
        let low_zero = _mm_cmpeq_epi8(low, _mm_setzero_si128());
        let high_zero = _mm_cmpeq_epi8(high, _mm_setzero_si128());
        ByteClasses {
            continues_varint: _mm_movemask_epi8(low) as u32 | (_mm_movemask_epi8(high) as u32) << 16,
            is_zero: _mm_movemask_epi8(low_zero) as u32 | (_mm_movemask_epi8(high_zero) as u32) << 16,
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    classify_portably(bytes)
}

#[cfg(any(test, not(target_arch = "x86_64")))]
fn classify_portably(bytes: &[u8; 32]) -> ByteClasses {
    const HIGH: u64 = 0x8080_8080_8080_8080;
    let gather = |bits: u64| ((bits & HIGH).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32;
    let mut classes = ByteClasses::default();
    for word in bytes.as_chunks().0.iter().rev().map(|word| u64::from_le_bytes(*word)) {
        classes.continues_varint = classes.continues_varint << 8 | gather(word);
        classes.is_zero = classes.is_zero << 8 | gather(!(((word & !HIGH) + !HIGH) | word));
    }
    classes
}

impl Stream<'_> {
    fn bytes(&self) -> &[u8] {
        &self.onward[..self.size]
    }

    #[inline(always)]
    fn window<const N: usize>(&self, at: usize) -> [u8; N] {
        #[cold]
        fn padded<const N: usize>(onward: &[u8], at: usize) -> [u8; N] {
            let rest = onward.get(at..).unwrap_or_default();
            let mut window = [0; N];
            window[..rest.len()].copy_from_slice(rest);
            window
        }
        let whole = self.onward.get(at..at + N).and_then(<[u8]>::first_chunk);
        whole.copied().unwrap_or_else(|| padded(self.onward, at))
    }

    /// How many varints it holds, if each is whole, unpadded and at most four bytes long.
    /// `first` is the classification of its first window.
    #[inline(always)]
    fn count_plain_varints(&self, first: ByteClasses) -> Option<u64> {
        let mut continued = 0;
        let mut bad = 0;
        let mut carry = 0;
        let mut at = 0;
        let mut classes = first;
        loop {
            let inside = !(u64::MAX << (self.size - at).min(32));
            let more = u64::from(classes.continues_varint) & inside;
            let zero = u64::from(classes.is_zero);
            let history = more << 3 | carry;
            let last = self.size - at <= 32;
            // A varint must not go on into a zero, into a fifth byte, or past the end.
            bad |= history >> 2 & (zero & inside | more & history >> 1 & history | if last { !inside } else { 0 });
            continued += u64::from(more.count_ones());
            carry = more >> 29;
            at += 32;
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

    /// `scratch` is working memory.
    #[inline(always)]
    pub fn hash(&self, kind: GeometryType, scratch: &mut Vec<u8>) -> Option<HashedGeometry> {
        let head = self.window::<SHORT_STREAM>(0);
        let classes = classify(&head);
        let numbers = self.count_plain_varints(classes).filter(|&numbers| head[0] == MOVE && numbers >= 3)?;
        // One point, line or ring is its own canonical stream, whatever its type says.
        let ends = !classes.continues_varint & !1;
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
        Some(HashedGeometry { hash, vertices: if is_point { 1 } else { count + 1 } })
    }

    /// A regular multi-line or polygon. Only a component's first step depends on what came before it.
    #[inline(always)]
    fn hash_parts(&self, kind: GeometryType, scratch: &mut Vec<u8>) -> Option<HashedGeometry> {
        let bytes = self.bytes();
        let min_steps = match kind {
            GeometryType::LINE => 1,
            GeometryType::POLYGON => 2,
            _ => return None,
        };
        let mut at = 0;
        let mut cursor = [0; 2];
        let mut vertices = 0;
        let mut sum = Hash::default();
        let mut outer_sign = 0;
        let mut close = |component: Option<OpenComponent>, end: usize| {
            if let Some(OpenComponent { first_point, rest }) = component {
                scratch.clear();
                for number in [MOVE.into(), zigzag(first_point[0]), zigzag(first_point[1])] {
                    varint::write(number, scratch);
                }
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
            let count =
                varint::read(bytes, &mut at).filter(|command| command & 7 == 2 && command >> 3 >= min_steps)? >> 3;
            if count > (bytes.len() - at) as u64 / 2 {
                return None;
            }
            let mut x = 0_i64;
            let mut y = 0_i64;
            let mut area = 0_i128;
            for _ in 0..count {
                let [dx, dy] = self.pair(&mut at);
                area += i128::from(x) * i128::from(dy) - i128::from(y) * i128::from(dx);
                x += dx;
                y += dy;
            }
            cursor = [start[0] + x, start[1] + y];
            vertices += count + 1;
            let sign = if kind == GeometryType::POLYGON {
                varint::read(bytes, &mut at).filter(|&command| command == u64::from(CLOSE)).map(|_| area.signum())?
            } else {
                1
            };
            if sign == 0 || at > bytes.len() {
                return None;
            }
            if outer_sign != -sign {
                close(component.replace(OpenComponent { first_point: start, rest }), begin);
                outer_sign = sign;
            }
        }
        close(component, at);
        Some(HashedGeometry { hash: sum, vertices })
    }
}

#[cfg(test)]
mod tests {
    use proptest::array::uniform32;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::{ByteClasses, classify, classify_portably};

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn bytes_are_classified_alike_on_every_platform(bytes in uniform32(select(vec![0_u8, 1, 127, 128, 255]))) {
            let bits = |test: fn(u8) -> bool| {
                bytes.iter().rev().fold(0, |bits, &byte| bits << 1 | u32::from(test(byte)))
            };
            let expected = ByteClasses { continues_varint: bits(|byte| byte >= 128), is_zero: bits(|byte| byte == 0) };
            prop_assert_eq!(classify(&bytes), expected);
            prop_assert_eq!(classify_portably(&bytes), expected);
        }
    }
}
