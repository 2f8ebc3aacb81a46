//! A mark is a cheap 64-bit sum. Adding to it costs a multiplication, while adding to a
//! [`Fingerprint`](super::Fingerprint) costs a hash.
//!
//! Marks are only used to classify changes that a fingerprint has already found, so a collision cannot make a plain
//! `check` pass.

use std::ops::{AddAssign, Sub};
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("{_0:016x}")]
pub(crate) struct Mark(pub u64);

impl Mark {
    /// Mixes two numbers: it multiplies them to 128 bits, and XORs the two halves of the product. The constants are the
    /// first bits of the fractional parts of the golden ratio and of pi.
    #[inline(always)]
    pub fn mix(a: u64, b: u64) -> Self {
        let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0x243f_6a88_85a3_08d3);
        Self(product as u64 ^ (product >> 64) as u64)
    }

    /// Multiplies two marks. Unlike with [`Mark::mix`], the order of the two does not matter.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self(self.0.wrapping_mul(other.0))
    }
}

impl AddAssign for Mark {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}

impl Sub for Mark {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl FromStr for Mark {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}
