//! Attribute values, which keep their exact type and bits.

use std::borrow::Cow;

use crate::base::support::text::lossy;

/// The bits that stand for every NaN.
const QUIET_NAN: u64 = 0x7ff8 << 48;

/// An attribute value, with the types of MVT. Floats and doubles are kept as their bits, so they compare exactly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, derive_more::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Value<'a> {
    #[display("{}", lossy(_0))]
    String(Cow<'a, [u8]>),
    #[display("{:?}", f32::from_bits(*_0))]
    Float(u32),
    #[display("{:?}", f64::from_bits(*_0))]
    Double(u64),
    Int(i64),
    Uint(u64),
    Sint(i64),
    Bool(bool),
    /// The bytes of a message that has no type, or several types. Viewers disagree on what such a message means, so
    /// every byte of it counts as content.
    #[display("{}", _0.escape_ascii())]
    Irregular(Cow<'a, [u8]>),
}

impl<'a> Value<'a> {
    /// Converts a number to the one representation that all equal numbers share. For example, the float `1.0` and the
    /// uint `1` both become `Int(1)`. Nothing is rounded.
    pub fn by_value(self) -> Self {
        match self {
            Self::Float(bits) => Self::from_real(f32::from_bits(bits).into()),
            Self::Double(bits) => Self::from_real(f64::from_bits(bits)),
            Self::Sint(number) => Self::Int(number),
            Self::Uint(number) => i64::try_from(number).map_or(self, Self::Int),
            other => other,
        }
    }

    /// Returns an integer if the number is whole and fits in 64 bits, and a double in every other case.
    fn from_real(number: f64) -> Self {
        if number.fract() == 0.0 {
            let whole = number as i128;
            if let Ok(signed) = i64::try_from(whole) {
                return Self::Int(signed);
            }
            if let Ok(unsigned) = u64::try_from(whole) {
                return Self::Uint(unsigned);
            }
        }
        Self::Double(if number.is_nan() { QUIET_NAN } else { number.to_bits() })
    }

    /// Returns the value as a double, if it is a number. An integer beyond 2^53 is rounded to the nearest double.
    #[inline(always)]
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Float(bits) => Some(f32::from_bits(bits).into()),
            Self::Double(bits) => Some(f64::from_bits(bits)),
            Self::Int(number) | Self::Sint(number) => Some(number as f64),
            Self::Uint(number) => Some(number as f64),
            Self::String(_) | Self::Bool(_) | Self::Irregular(_) => None,
        }
    }

    /// Rounds `number` to the precision of this value, so that the two can be compared. Only a 32-bit float rounds.
    pub fn at_own_precision(&self, number: f64) -> f64 {
        if matches!(self, Self::Float(_)) { f64::from(number as f32) } else { number }
    }

    /// Returns a value that does not borrow from the tile's bytes.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::String(text) => Value::String(text.into_owned().into()),
            Self::Irregular(bytes) => Value::Irregular(bytes.into_owned().into()),
            Self::Float(bits) => Value::Float(bits),
            Self::Double(bits) => Value::Double(bits),
            Self::Int(number) => Value::Int(number),
            Self::Uint(number) => Value::Uint(number),
            Self::Sint(number) => Value::Sint(number),
            Self::Bool(truth) => Value::Bool(truth),
        }
    }

    pub fn type_name(&self) -> &'static str {
        self.into()
    }
}
