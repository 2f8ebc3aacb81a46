//! The fast path for hashing a geometry. It hashes the bytes in the tile directly, without decoding them to points.
//!
//! The hash of a geometry is the sum of the hashes of its *components*, which are its points, lines or polygons. Each
//! component is hashed as its *canonical stream*: the commands that draw it alone, written as the shortest possible
//! varints. Most geometries have one component and already are in that form, so it is enough to prove that they are.
//!
//! The fast path never reports an error. If it is not sure about a geometry, it returns `None`, and the general path in
//! `shape` takes over. Most geometries are a few dozen bytes long, so the main cost is mispredicted branches. This code
//! avoids branches by testing 32 bytes at once with bit masks, in which bit `i` describes byte `i`.
//!
//! # A worked example
//!
//! A line from (100, 2) to (103, 2) takes seven bytes. The masks are written here with bit 0 on the left, so that each
//! bit is below its byte. A left shift (`<<`) therefore moves the bits to the right in this table.
//!
//! ```text
//! byte number          0       1    2    3    4       5     6
//! byte, in hex         09      c8   01   04   0a      06    00
//! meaning              MoveTo  x=100     y=2  LineTo  dx=3  dy=0
//!
//! continues_varint     0       1    0    0    0       0     0       step 1
//! is_zero              0       0    0    0    0       0     1
//! previous_continues   0       0    1    0    0       0     0       step 2
//! ends                 0       0    1    1    1       1     1       step 3
//! ends_after_x         0       0    0    1    1       1     1
//! ```
//!
//! 1. `classify` makes two masks. A varint continues in the next byte if the high bit of a byte is set, as in `c8`.
//! 2. `count_plain_varints` checks the varints. Shifting `continues_varint` by one bit marks each byte that continues
//!    the varint of the previous byte. If such a byte is zero, the varint is padded: `c8 00` is a longer way to write
//!    `48`. Here `previous_continues & is_zero` is 0, so there is no padding. Every byte that does not continue ends
//!    one varint, so the stream has 7 - 1 = 6 numbers.
//! 3. `Stream::hash` finds the second command. `ends` marks the last byte of each varint after the MoveTo. Its lowest
//!    bit is the end of x. `ends & (ends - 1)` clears that bit, so the lowest bit is now the end of y, at byte 3. The
//!    second command therefore starts at byte 4.
//! 4. That command is `0a`, or `1 << 3 | 2`, which is a LineTo with a count of 1. A single line with `count` steps has
//!    `2 * count + 4` numbers: two commands, the first point, and two numbers for each step. That gives 6, as counted
//!    in step 2, so nothing follows the line. The seven bytes are its canonical stream, and are hashed as they are.
//!
//! If more numbers follow, the geometry may have several components, and `hash_parts` walks through them.

use super::Hash;
use super::scheme::SHORT_STREAM;
use crate::base::feature::{GeometryType, Point};
use crate::base::support::varint::{self, unzigzag, zigzag};

/// The encoded MoveTo command with a count of 1, which is `1 << 3 | 1`.
const MOVE: u8 = 9;
/// The encoded ClosePath command, which is `1 << 3 | 7`.
const CLOSE: u8 = 15;
/// The id of the LineTo command. The low three bits of a command are its id, and the other bits are its count.
const LINE_TO_ID: u64 = 2;

/// The command stream of a geometry, inside its tile.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a> {
    /// The geometry's bytes, followed by the rest of the tile. The extra bytes make it possible to read whole words
    /// near the end of the geometry.
    pub onward: &'a [u8],
    /// The number of bytes that belong to the geometry.
    pub size: usize,
}

/// A stream that the fast path has validated. Each of its parts is one MoveTo, then an optional LineTo, and then an
/// optional ClosePath.
#[derive(Clone, Copy)]
pub(crate) struct PlainStream<'a>(pub(super) Stream<'a>);

/// Receives each point, line or ring of a geometry, in absolute coordinates.
pub(crate) trait PathVisitor {
    fn start(&mut self, _at: Point) {}
    fn segment(&mut self, _from: Point, _to: Point) {}
    /// `is_open_line` is true if the part is a MoveTo and a LineTo with no ClosePath.
    fn end(&mut self, _first: Point, _last: Point, _is_open_line: bool) {}
}

/// Reads two varints at `*at`, and returns the cursor moved by them.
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

/// Two masks that describe 32 bytes. Bit `i` of each mask describes byte `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct ByteClasses {
    /// The bytes whose high bit is set, which means that their varint continues in the next byte.
    continues_varint: u32,
    /// The bytes that are zero.
    is_zero: u32,
}

/// A component whose end has not been found yet.
struct OpenComponent {
    first_point: Point,
    /// The position in the stream of the first byte after the component's first point.
    rest: usize,
}

impl OpenComponent {
    /// Hashes the canonical stream of the component, which ends at position `end` in `bytes`.
    ///
    /// In the tile, the first point is relative to the end of the previous component, so it is written again in
    /// absolute coordinates. All later steps are relative to points of this component, so their bytes are copied.
    #[inline]
    fn hash(&self, bytes: &[u8], end: usize, scratch: &mut Vec<u8>) -> Hash {
        scratch.clear();
        for number in [MOVE.into(), zigzag(self.first_point[0]), zigzag(self.first_point[1])] {
            varint::write(number, scratch);
        }
        scratch.extend_from_slice(&bytes[self.rest..end]);
        Hash::stream(scratch)
    }
}

/// Computes the two masks for 32 bytes.
///
/// On x86-64, `movemask` collects the high bits of 16 bytes into 16 bits, which directly gives `continues_varint`.
/// `cmpeq` turns each zero byte into `ff` and every other byte into `00`, so `movemask` of that gives `is_zero`.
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

/// Computes the same masks as [`classify`] with ordinary arithmetic, eight bytes at a time.
#[cfg(any(test, not(target_arch = "x86_64")))]
fn classify_portably(bytes: &[u8; 32]) -> ByteClasses {
    const HIGH: u64 = 0x8080_8080_8080_8080;
    // `gather` collects the high bits of eight bytes into one byte. The factor has bits 0, 7, 14, ..., 49 set, so the
    // product is a sum of eight shifted copies. The high bit of byte `i` is bit `8 * i + 7`, and the copy that is
    // shifted by `49 - 7 * i` puts it at bit `56 + i`. No two bits land in the same position, so nothing carries.
    let gather = |bits: u64| ((bits & HIGH).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32;
    let mut classes = ByteClasses::default();
    for word in bytes.as_chunks().0.iter().rev().map(|word| u64::from_le_bytes(*word)) {
        classes.continues_varint = classes.continues_varint << 8 | gather(word);
        // Adding `7f` to the low seven bits of a byte sets its high bit, unless those bits are all zero. The OR adds
        // the byte's own high bit. For example, `00` gives `7f`, `01` gives `81`, and `80` gives `ff`.
        let nonzero = ((word & !HIGH) + !HIGH) | word;
        classes.is_zero = classes.is_zero << 8 | gather(!nonzero);
    }
    classes
}

impl Stream<'_> {
    fn bytes(&self) -> &[u8] {
        &self.onward[..self.size]
    }

    /// Returns the `N` bytes at position `at`. They may reach past the geometry, and are zero past the end of the tile.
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

    /// Returns the number of varints in the stream, or `None` unless all of them are *plain*. A plain varint is
    /// complete, has no padding, and is at most four bytes long.
    ///
    /// The stream is checked in windows of 32 bytes. `first` is the classification of the first window.
    #[inline(always)]
    fn count_plain_varints(&self, first: ByteClasses) -> Option<u64> {
        let mut continuing_bytes = 0;
        let mut bad = 0;
        // These are the `continues` bits of the last three bytes of the previous window.
        let mut carry = 0;
        let mut at = 0;
        let mut classes = first;
        loop {
            let is_last_window = self.size - at <= 32;
            // `inside` marks the bytes that belong to the geometry. The masks have 64 bits, so that there is room for
            // the position just after a full window.
            let inside = !(u64::MAX << (self.size - at).min(32));
            let past_end = if is_last_window { !inside } else { 0 };
            let continues = u64::from(classes.continues_varint) & inside;
            let zero = u64::from(classes.is_zero) & inside;

            // Bit `i` of these three masks is the `continues` bit of byte `i - 3`, `i - 2` and `i - 1`.
            let third_previous_continues = continues << 3 | carry;
            let second_previous_continues = third_previous_continues >> 1;
            let previous_continues = third_previous_continues >> 2;

            // If the previous byte continues its varint, this byte is wrong in three cases:
            // - It is zero, as in `c8 00`. The varint is padded.
            // - It is the fourth byte in a row that continues, as in `80 80 80 80`. The varint has a fifth byte.
            // - It is past the end of the geometry. The varint is cut off.
            let too_long = continues & second_previous_continues & third_previous_continues;
            bad |= previous_continues & (zero | too_long | past_end);

            continuing_bytes += u64::from(continues.count_ones());
            carry = continues >> 29;
            at += 32;
            if is_last_window {
                // Each varint has exactly one byte that does not continue.
                return if bad == 0 { Some(self.size as u64 - continuing_bytes) } else { None };
            }
            classes = classify(&self.window(at));
        }
    }

    /// Reads and zigzag-decodes the two plain varints at `*at`. Together they always fit in one 64-bit word.
    #[inline(always)]
    fn pair(&self, at: &mut usize) -> [i64; 2] {
        let (numbers, size) = varint::split_pair(u64::from_le_bytes(self.window(*at)));
        *at += size;
        [unzigzag(numbers[0]), unzigzag(numbers[1])]
    }

    /// Hashes the geometry, or returns `None` if it needs the general path. `scratch` is working memory.
    #[inline(always)]
    pub fn hash(&self, kind: GeometryType, scratch: &mut Vec<u8>) -> Option<HashedGeometry> {
        let head = self.window::<SHORT_STREAM>(0);
        let classes = classify(&head);
        let numbers = self.count_plain_varints(classes)?;
        if head[0] != MOVE || numbers < 3 {
            return None;
        }

        // Find the second command, which follows the x and y of the first point. `ends` marks the last byte of each
        // varint, except the MoveTo in byte 0. Clearing its lowest bit, the end of x, leaves the end of y as the
        // lowest.
        let ends = !classes.continues_varint & !1;
        let ends_after_x = ends & ends.wrapping_sub(1);
        let command_at = ends_after_x.trailing_zeros() as usize + 1;

        // Decode that command as a varint of one or two bytes. It is longer only if both bytes have their high bit set.
        // A single point has no second command. These values are then meaningless, and `is_point` overrides them.
        let [first, second] = self.window(command_at).map(u64::from);
        let command = if first < 0x80 { first } else { first & 0x7f | second << 7 };
        let count = command >> 3;
        // The conditions below use `&` and `|` in place of `&&` and `||`, to avoid branches.
        let is_line = (command & 7 == LINE_TO_ID) & (first & second < 0x80);

        // `closed` is 1 if the last varint has the value of a ClosePath. The byte before it must end a varint, because
        // otherwise the `0f` is only the last byte of a longer number.
        let closed = u64::from(self.onward[self.size - 1] == CLOSE) & u64::from(self.onward[self.size - 2] < 0x80);
        // One path has `2 * count + 4` numbers, and may have one more if that is a ClosePath. If there are too few
        // numbers, the subtraction wraps around to a huge value, so a single comparison tests both limits.
        let is_one_path = is_line & (numbers.wrapping_sub(2 * count + 4) <= closed);
        let is_point = numbers == 3;

        // A single point, line or ring is its own canonical stream, whatever the feature's geometry type is.
        if !(is_point | is_one_path) {
            return self.hash_parts(kind, scratch);
        }
        let hash = if self.size <= SHORT_STREAM { Hash::short_stream(head, self.size) } else { Hash::of(self.bytes()) };
        Some(HashedGeometry { hash, vertices: if is_point { 1 } else { count + 1 } })
    }

    /// Hashes a line or polygon geometry that has several parts. Returns `None` if the geometry is not regular: if it
    /// breaks the MVT grammar for its type, or has a ring with no area. All of its varints must be plain.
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
        // This is the sign of the first ring's area, which every outer ring shares. It is 0 before the first part.
        let mut outer_sign = 0;
        let mut component: Option<OpenComponent> = None;
        while at < bytes.len() {
            let begin = at;
            if varint::read(bytes, &mut at)? != u64::from(MOVE) {
                return None;
            }
            let step = self.pair(&mut at);
            let start = [cursor[0] + step[0], cursor[1] + step[1]];
            let rest = at;
            let command = varint::read(bytes, &mut at)?;
            let count = command >> 3;
            if command & 7 != LINE_TO_ID || count < min_steps {
                return None;
            }
            // Each step takes at least two bytes.
            if count > (bytes.len() - at) as u64 / 2 {
                return None;
            }
            // `x` and `y` are relative to `start`. The shoelace formula gives twice the signed area of the ring.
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
                if varint::read(bytes, &mut at)? != u64::from(CLOSE) {
                    return None;
                }
                area.signum()
            } else {
                1
            };
            if sign == 0 || at > bytes.len() {
                return None;
            }
            // A ring with the opposite sign is a hole, and belongs to the open component. Any other ring, and every
            // line, starts a new component.
            if outer_sign != -sign {
                if let Some(finished) = component {
                    sum += finished.hash(bytes, begin, scratch);
                }
                component = Some(OpenComponent { first_point: start, rest });
                outer_sign = sign;
            }
        }
        if let Some(last) = component {
            sum += last.hash(bytes, at, scratch);
        }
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
