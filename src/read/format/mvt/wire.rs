//! Protobuf's wire format, as far as vector tiles use it.

use super::Cause;
use crate::base::support::varint;

/// The content of a field, with one variant for each wire type.
pub(super) enum Payload<'a> {
    Varint(u64),
    Fixed64(u64),
    Bytes(&'a [u8]),
    Fixed32(u32),
}

/// An iterator over the fields of one message, each with its number. It ends after the first error.
pub(super) struct Fields<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    #[inline(always)]
    fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..)?.get(..size)?;
        self.at += size;
        Some(taken)
    }

    /// Takes the next field and returns its payload, if the field has this number, is length-delimited and has fewer
    /// than 128 bytes. For any other field it returns `None` and does not move.
    #[inline(always)]
    pub fn short(&mut self, number: u8) -> Option<&'a [u8]> {
        let [key, size @ ..0x80, ref rest @ ..] = *self.bytes.get(self.at..)? else { return None };
        let payload = rest.get(..size.into())?;
        if key != number << 3 | 2 {
            return None;
        }
        self.at += 2 + payload.len();
        Some(payload)
    }

    /// Reads one field. Its key has the wire type in the low three bits, and the field number above them.
    #[inline(always)]
    fn field(&mut self) -> Option<(u32, Payload<'a>)> {
        let key = u32::try_from(varint::read(self.bytes, &mut self.at)?).ok()?;
        let payload = match key & 7 {
            2 => {
                let size = varint::read(self.bytes, &mut self.at)?;
                Payload::Bytes(self.take(size.try_into().ok()?)?)
            }
            0 => Payload::Varint(varint::read(self.bytes, &mut self.at)?),
            1 => Payload::Fixed64(u64::from_le_bytes(self.take(8)?.try_into().ok()?)),
            5 => Payload::Fixed32(u32::from_le_bytes(self.take(4)?.try_into().ok()?)),
            _ => return None,
        };
        Some((key >> 3, payload))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u32, Payload<'a>), Cause>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.at >= self.bytes.len() {
            return None;
        }
        let field = self.field();
        if field.is_none() {
            self.at = self.bytes.len();
        }
        Some(field.ok_or(Cause::Protobuf))
    }
}

/// Converts the number in a 32-bit field. A larger number is an error, because decoders disagree on what it means.
#[inline(always)]
pub(super) fn narrow(number: u64) -> Result<u32, Cause> {
    number.try_into().map_err(|_| Cause::Overflow)
}

/// Appends a varint field. The field number must be below 16, so that the key is one byte.
pub(super) fn write_number(field: u8, number: u64, out: &mut Vec<u8>) {
    out.push(field << 3);
    varint::write(number, out);
}

/// Appends a length-delimited field. The field number must be below 16, so that the key is one byte.
pub(super) fn write_bytes(field: u8, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(field << 3 | 2);
    varint::write(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}
