//! The message that encodes an attribute value (MVT 2.1, 4.1).

use super::Cause;
use super::wire::{Fields, Payload, write_bytes, write_number};
use crate::base::feature::Value;
use crate::base::support::varint::{unzigzag, zigzag};

impl<'a> Value<'a> {
    /// Parses the message of a value. If a field is repeated, the last one counts, as protobuf requires.
    #[inline(always)]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Cause> {
        let mut value = Self::Bool(false);
        let mut types = 0_u8;
        for field in Fields::new(bytes) {
            let (number, payload) = field?;
            value = match (number, payload) {
                (1, Payload::Bytes(text)) => Self::String(text.into()),
                (2, Payload::Fixed32(bits)) => Self::Float(bits),
                (3, Payload::Fixed64(bits)) => Self::Double(bits),
                (4, Payload::Varint(number)) => Self::Int(number as i64),
                (5, Payload::Varint(number)) => Self::Uint(number),
                (6, Payload::Varint(number)) => Self::Sint(unzigzag(number)),
                (7, Payload::Varint(number)) => Self::Bool(number != 0),
                _ => return Err(Cause::ValueField(number)),
            };
            types |= 1 << number;
        }
        // `types` has one bit for each type that was found. A regular value has exactly one.
        Ok(if types.is_power_of_two() { value } else { Self::Irregular(bytes.into()) })
    }

    /// Appends the encoded message of this value.
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Value::String(text) => write_bytes(1, text, out),
            // The first byte is `field number << 3 | wire type`. Wire type 5 has 32 bits, and wire type 1 has 64.
            Value::Float(bits) => out.extend([2 << 3 | 5].into_iter().chain(bits.to_le_bytes())),
            Value::Double(bits) => out.extend([3 << 3 | 1].into_iter().chain(bits.to_le_bytes())),
            Value::Int(number) => write_number(4, *number as u64, out),
            Value::Uint(number) => write_number(5, *number, out),
            Value::Sint(number) => write_number(6, zigzag(*number), out),
            Value::Bool(truth) => write_number(7, u64::from(*truth), out),
            Value::Irregular(message) => out.extend_from_slice(message),
        }
    }
}
