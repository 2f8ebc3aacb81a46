//! XXH3-128 of two to four words of 16 bytes, which is what most hashes of a tile are of.
//!
//! The library's function is not inlined, so it takes its input through memory and branches on the length.

const PRIME_1: u64 = 0x9e37_79b1_85eb_ca87;
const PRIME_2: u64 = 0xc2b2_ae3d_27d4_eb4f;
const PRIME_4: u64 = 0x85eb_ca77_c2b2_ae63;
const AVALANCHE_PRIME: u64 = 0x1656_6791_9e37_79f9;
/// The start of XXH3's default secret.
const SECRET: [u128; 4] = [
    0x1cad_21f7_2c81_017c_be4b_a423_396c_feb8,
    0x1f67_b3b7_a4a4_4072_db97_9083_e96d_d4de,
    0x2172_ffcc_7dd0_5a82_78e5_c0cc_4ee6_79cb,
    0x4c26_3a81_e690_35e0_8e24_43f7_7446_08b8,
];

#[inline(always)]
fn halves(word: u128) -> [u64; 2] {
    [word as u64, (word >> 64) as u64]
}

/// Takes two words into one of the two accumulators.
#[inline(always)]
fn absorb(accumulator: u64, word: u128, secret: u128, other_word: u128) -> u64 {
    let [low, high] = halves(word ^ secret);
    let [product_low, product_high] = halves(u128::from(low) * u128::from(high));
    let [other_low, other_high] = halves(other_word);
    accumulator.wrapping_add(product_low ^ product_high) ^ other_low.wrapping_add(other_high)
}

#[inline(always)]
fn avalanche(number: u64) -> u64 {
    let product = (number ^ number >> 37).wrapping_mul(AVALANCHE_PRIME);
    product ^ product >> 32
}

/// `None` for any other number of words.
#[inline(always)]
pub(super) fn xxh3_of_words(words: &[u128]) -> Option<u128> {
    let count = Some(words.len()).filter(|count| (2..=4).contains(count))?;
    let length = 16 * count as u64;
    let mut low = length.wrapping_mul(PRIME_1);
    let mut high = 0;
    if count > 2 {
        low = absorb(low, words[1], SECRET[2], words[count - 2]);
        high = absorb(high, words[count - 2], SECRET[3], words[1]);
    }
    low = absorb(low, words[0], SECRET[0], words[count - 1]);
    high = absorb(high, words[count - 1], SECRET[1], words[0]);
    let mixed = low.wrapping_mul(PRIME_1).wrapping_add(high.wrapping_mul(PRIME_4));
    let upper = avalanche(mixed.wrapping_add(length.wrapping_mul(PRIME_2))).wrapping_neg();
    Some(u128::from(upper) << 64 | u128::from(avalanche(low.wrapping_add(high))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn it_equals_the_library(words in prop::collection::vec(any::<u128>(), 2..=4)) {
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            prop_assert_eq!(super::xxh3_of_words(&words), Some(xxhash_rust::xxh3::xxh3_128(&bytes)));
        }
    }
}
