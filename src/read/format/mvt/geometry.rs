//! The command stream that encodes a geometry (MVT 2.1, 4.3).

use super::Cause;
use super::wire::narrow;
use crate::base::feature::{Command, CommandId, Geometry, Point, steps};
use crate::base::support::varint::{self, unzigzag, zigzag};

impl Geometry {
    /// Replaces this geometry with the one in `bytes`. The commands need not follow the grammar of any geometry type.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.points.clear();
        self.commands.clear();
        self.points.reserve(bytes.len() / 2);
        let mut at = 0;
        let mut cursor = [0_i64; 2];
        let next = |at: &mut usize| varint::read(bytes, at).ok_or(Cause::Truncated).and_then(narrow);
        while at < bytes.len() {
            let command_integer = next(&mut at)?;
            let id = match command_integer & 7 {
                1 => CommandId::Move,
                2 => CommandId::Line,
                7 => CommandId::Close,
                other => return Err(Cause::Command(other)),
            };
            let command = Command { id, count: command_integer >> 3 };
            // Each point takes at least two bytes.
            if command.points() > (bytes.len() - at) / 2 {
                return Err(Cause::Truncated);
            }
            self.commands.push(command);
            for _ in 0..command.points() {
                cursor[0] += unzigzag(next(&mut at)?.into());
                cursor[1] += unzigzag(next(&mut at)?.into());
                self.points.push(cursor);
            }
        }
        Ok(())
    }

    /// Appends the command stream. Returns false if a number in it does not fit in 32 bits, which makes it invalid.
    pub(super) fn encode(&self, out: &mut Vec<u8>) -> bool {
        let mut fits = true;
        Self::numbers(&self.commands, &self.points, |number| {
            fits &= u32::try_from(number).is_ok();
            varint::write(number, out);
        });
        fits
    }

    /// Calls `emit` with each number of the stream that draws `commands`. The cursor starts at the origin.
    #[inline]
    pub fn numbers(commands: &[Command], points: &[Point], mut emit: impl FnMut(u64)) {
        let mut cursor = [0; 2];
        for (command, points) in steps(commands, points) {
            emit(u64::from(command.count) << 3 | command.id as u64);
            for &point in points {
                emit(zigzag(point[0] - cursor[0]));
                emit(zigzag(point[1] - cursor[1]));
                cursor = point;
            }
        }
    }
}
