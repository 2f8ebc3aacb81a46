//! Reads a run of zigzag varints at once, so that no number waits for the length of the one before it.

use super::varint::{self, unzigzag};

/// Its buffer lasts from one run to the next.
#[derive(Default)]
pub(crate) struct Unpacker {
    numbers: Vec<i32>,
}

impl Unpacker {
    /// The numbers in the first `size` bytes of `onward`, whose varints must be whole and at most four bytes long.
    /// It is quickest if more bytes follow them.
    #[inline(always)]
    pub fn unpack(&mut self, onward: &[u8], size: usize) -> &[i32] {
        #[cfg(target_arch = "x86_64")]
        if avx2::is_supported()
            // SAFETY: the processor has just been found to have what it needs.
            && let Some(count) = unsafe { avx2::unpack(onward, size, &mut self.numbers) }
        {
            return &self.numbers[..count];
        }
        self.unpack_portably(&onward[..size])
    }

    fn unpack_portably(&mut self, bytes: &[u8]) -> &[i32] {
        let mut at = 0;
        let numbers = std::iter::from_fn(|| varint::read(bytes, &mut at));
        self.numbers.clear();
        self.numbers.extend(numbers.map(|number| unzigzag(number) as i32));
        &self.numbers
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    const LANES: usize = 8;
    const WINDOW: usize = 32;

    /// For each set of lanes, a bit each, their indices in order.
    static CHOSEN_LANES: [[u8; LANES]; 256] = {
        let mut table = [[0; LANES]; 256];
        let mut set = 0;
        while set < table.len() {
            let mut rest = set;
            let mut place = 0;
            while rest != 0 {
                table[set][place] = rest.trailing_zeros() as u8;
                rest &= rest - 1;
                place += 1;
            }
            set += 1;
        }
        table
    };

    #[inline(always)]
    pub(super) fn is_supported() -> bool {
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("popcnt")
    }

    /// The first eight bytes, each in a lane.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn spread(bytes: &[u8]) -> __m256i {
        let word = i64::from_le_bytes(*bytes.first_chunk().expect("there are eight"));
        _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(word))
    }

    /// In each lane, the number that would start at that byte if it were one or two bytes long.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn number_at_each_byte(bytes: &[u8]) -> __m256i {
        let low_bits = _mm256_set1_epi32(0x7f);
        let first = spread(bytes);
        let second = _mm256_and_si256(spread(&bytes[1..]), _mm256_cmpgt_epi32(first, low_bits));
        let zigzagged = _mm256_or_si256(_mm256_and_si256(first, low_bits), _mm256_slli_epi32::<7>(second));
        let sign = _mm256_srai_epi32::<31>(_mm256_slli_epi32::<31>(zigzagged));
        _mm256_xor_si256(_mm256_srli_epi32::<1>(zigzagged), sign)
    }

    /// Returns how many numbers it wrote. `None` if a varint is longer than two bytes, or too few bytes follow.
    #[inline]
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    pub(super) fn unpack(onward: &[u8], size: usize, numbers: &mut Vec<i32>) -> Option<usize> {
        if numbers.len() < size + WINDOW {
            numbers.resize(size + WINDOW, 0);
        }
        let mut count = 0;
        let mut carry = 0;
        let mut at = 0;
        while at < size {
            let window: &[u8; WINDOW + 1] = onward.get(at..)?.first_chunk()?;
            let inside = !(u64::MAX << (size - at).min(WINDOW)) as u32;
            // SAFETY: the window is longer than the 32 bytes that are loaded, which need no alignment.
            let continues = _mm256_movemask_epi8(unsafe { _mm256_loadu_si256(window.as_ptr().cast()) }) as u32;
            let is_continuation = continues << 1 | carry;
            if continues & is_continuation & inside != 0 {
                return None;
            }
            let room: &mut [i32; WINDOW] = numbers[count..].first_chunk_mut()?;
            let mut filled = 0;
            for (part, starts) in (!is_continuation & inside).to_le_bytes().into_iter().enumerate() {
                let all = number_at_each_byte(&window[part * LANES..]);
                let chosen = _mm256_permutevar8x32_epi32(all, spread(&CHOSEN_LANES[usize::from(starts)]));
                // SAFETY: the slice is as long as the vector, and need not be aligned.
                unsafe { _mm256_storeu_si256(room[filled..][..LANES].as_mut_ptr().cast(), chosen) };
                filled += starts.count_ones() as usize;
            }
            count += filled;
            carry = continues >> (WINDOW - 1);
            at += WINDOW;
        }
        Some(count)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::Unpacker;
    use crate::base::support::varint::{write, zigzag};

    proptest! {
        #![proptest_config(crate::testing::seeded(1000))]

        #[test]
        fn every_way_of_unpacking_gives_the_numbers_that_were_packed(
            numbers in vec(prop_oneof![40 => -64..64, 40 => -8192..8192, 1 => -(1 << 27)..1 << 27], 0..70),
            following in vec(any::<u8>(), 0..80),
        ) {
            let mut bytes = Vec::new();
            numbers.iter().for_each(|&number: &i32| write(zigzag(number.into()), &mut bytes));
            let size = bytes.len();
            bytes.extend(&following);
            let mut unpacker = Unpacker::default();
            prop_assert_eq!(unpacker.unpack_portably(&bytes[..size]), &numbers);
            prop_assert_eq!(unpacker.unpack(&bytes, size), &numbers);
            #[cfg(target_arch = "x86_64")]
            if super::avx2::is_supported() && following.len() >= 32 {
                // SAFETY: the processor has what it needs.
                let count = unsafe { super::avx2::unpack(&bytes, size, &mut Vec::new()) };
                prop_assert_eq!(count.is_some(), numbers.iter().all(|number| (-8192..8192).contains(number)));
            }
        }
    }
}
