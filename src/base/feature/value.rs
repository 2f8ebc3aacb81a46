//! Attribute values, exact in type and bits.

use std::borrow::Cow;

use crate::base::support::text::lossy;

/// The bits that stand for every NaN.
const QUIET_NAN: u64 = 0x7ff8 << 48;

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
    /// The bytes of a message with no type or several. Viewers differ on these, so nothing in them is absorbed.
    #[display("{}", _0.escape_ascii())]
    Irregular(Cow<'a, [u8]>),
}

impl<'a> Value<'a> {
    /// The one spelling that all numbers of this value share. Nothing is rounded.
    pub fn by_value(self) -> Self {
        let whole =
            |number: i128| i64::try_from(number).map(Self::Int).or_else(|_| u64::try_from(number).map(Self::Uint)).ok();
        let real = |number: f64| {
            let bits = if number.is_nan() { QUIET_NAN } else { number.to_bits() };
            (number.fract() == 0.0).then(|| whole(number as i128)).flatten().unwrap_or(Self::Double(bits))
        };
        match self {
            Self::Float(bits) => real(f32::from_bits(bits).into()),
            Self::Double(bits) => real(f64::from_bits(bits)),
            Self::Sint(number) => Self::Int(number),
            Self::Uint(number) => i64::try_from(number).map_or(self, Self::Int),
            other => other,
        }
    }

    /// An integer beyond 2^53 gives the nearest double.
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

    /// Rounds a number as this value was rounded, so that the two can be compared. Only a float loses anything.
    pub fn at_own_precision(&self, number: f64) -> f64 {
        if matches!(self, Self::Float(_)) { f64::from(number as f32) } else { number }
    }

    /// A value that outlives the bytes that it was read from.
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
