//! Decompresses blobs within a size limit, and notices bytes after the end of the stream.

use std::io::Write;
use std::ptr::NonNull;

use brotli::enc::StandardAlloc;
use libdeflate_sys as deflate;

use crate::read::format::TileFormat;

/// The first byte of every MVT tile that is not empty. It is the protobuf key of the first layer.
const MVT_START: u8 = 0x1a;

/// The maximum decompressed size of something. `what` names that thing in error messages.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub what: &'static str,
    pub bytes: usize,
}

impl Limit {
    pub const TILE: Self = Self { what: "a tile", bytes: 256 << 20 };
    pub const DIRECTORY: Self = Self { what: "a directory", bytes: 512 << 20 };
    pub const METADATA: Self = Self { what: "metadata", bytes: 64 << 20 };

    /// Returns the end of a sentence which says that something is too large. The caller puts the subject first.
    pub fn exceeded(self) -> String {
        format!("is larger than the limit of {} MiB for {}", self.bytes >> 20, self.what)
    }
}

/// The reason why a blob cannot be turned into a tile.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct BlobFault {
    pub kind: BlobFaultKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlobFaultKind {
    /// The stream is damaged, or it is compressed twice or differently than declared.
    BadCompression,
    /// The stream is complete, but a second stream or other bytes follow it.
    BytesAfterStream,
    TooLarge,
    /// The blob decompresses, but cannot be converted to MVT from its own format, such as MLT.
    Undecodable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Compression {
    None,
    Gzip,
    Brotli,
    Zstd,
    Zlib,
}

impl Compression {
    /// Detects the compression from the signature at the start of a blob. Brotli has no signature, so it is not found.
    pub fn of(blob: &[u8]) -> Self {
        match *blob {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            // A zlib header names method 8 (deflate) and a window of at most 32 KiB, and is a multiple of 31.
            [a, b, ..] if a & 0x8f == 8 && u16::from_be_bytes([a, b]) % 31 == 0 => Self::Zlib,
            _ => Self::None,
        }
    }

    /// Detects the compression of a tile, for containers that declare none. An uncompressed MVT tile never starts with
    /// a signature. An uncompressed MLT tile can start like a zlib stream, so zlib is never detected for MLT.
    #[inline]
    pub fn of_tile(blob: &[u8], format: TileFormat) -> Self {
        match Self::of(blob) {
            Self::Zlib if format == TileFormat::Mlt => Self::None,
            found => found,
        }
    }

    /// Returns the compression of a tile that should be uncompressed by now, or `None` if it really is uncompressed.
    #[inline]
    pub(super) fn left_in(tile: &[u8], format: TileFormat) -> Option<Self> {
        match Self::of_tile(tile, format) {
            Self::None if format != TileFormat::Mvt || tile.is_empty() || starts_as_mvt(tile) => None,
            Self::None => {
                // Brotli has no signature, so decompress one byte and see whether an MVT tile starts with it.
                let mut start = [0; 1];
                let is_brotli = !matches!(attempt_brotli(tile, &mut start), Attempt::Corrupt) && starts_as_mvt(&start);
                is_brotli.then_some(Self::Brotli)
            }
            found => Some(found),
        }
    }

    /// Compresses `plain`. `variant` changes a header field, so the two variants never give the same compressed bytes.
    /// `Zlib` gives gzip, because no archive can declare zlib.
    pub fn compress(self, plain: &[u8], variant: bool) -> Vec<u8> {
        match self {
            Self::None => plain.to_vec(),
            Self::Gzip | Self::Zlib => {
                let mut compressor = libdeflater::Compressor::new(libdeflater::CompressionLvl::fastest());
                let mut out = vec![0; compressor.gzip_compress_bound(plain.len())];
                let size = compressor.gzip_compress(plain, &mut out).expect("the bound suffices");
                out.truncate(size);
                out[4] = u8::from(variant); // This byte is part of the modification time in the gzip header.
                out
            }
            Self::Brotli => {
                let mut writer = brotli::CompressorWriter::new(Vec::new(), 4096, 4, 21 + u32::from(variant));
                writer.write_all(plain).expect("writes to memory succeed");
                writer.into_inner()
            }
            Self::Zstd => zstd::bulk::Compressor::new(3)
                .and_then(|mut compressor| {
                    compressor.include_checksum(variant).and_then(|()| compressor.compress(plain))
                })
                .expect("writes to memory succeed"),
        }
    }
}

#[inline]
fn starts_as_mvt(bytes: &[u8]) -> bool {
    bytes.first() == Some(&MVT_START)
}

/// The result of decompressing a blob into a buffer of a fixed size.
enum Attempt {
    Done { read: usize, written: usize },
    NeedsRoom,
    Corrupt,
}

/// A libdeflate decompressor, called through its C interface. The safe wrapper does not say how much input a stream
/// used. `flate2` does, but it is much slower, and decompression limits the speed of every command.
struct Deflate(NonNull<deflate::libdeflate_decompressor>);

// SAFETY: the decompressor is plain heap memory, reached only through `&mut self`.
unsafe impl Send for Deflate {}

impl Deflate {
    fn new() -> Self {
        // SAFETY: the call has no preconditions, and null is checked for.
        Self(NonNull::new(unsafe { deflate::libdeflate_alloc_decompressor() }).expect("out of memory"))
    }

    /// Decompresses the first stream of `blob`. `wrapper` is gzip or zlib, which both wrap a deflate stream.
    fn attempt(&mut self, wrapper: Compression, blob: &[u8], out: &mut [u8]) -> Attempt {
        let run = match wrapper {
            Compression::Gzip => deflate::libdeflate_gzip_decompress_ex,
            _ => deflate::libdeflate_zlib_decompress_ex,
        };
        let mut read = 0;
        let mut written = 0;
        // SAFETY: both buffers are passed with their own lengths, which libdeflate stays within.
        let status = unsafe {
            run(
                self.0.as_ptr(),
                blob.as_ptr().cast(),
                blob.len(),
                out.as_mut_ptr().cast(),
                out.len(),
                &mut read,
                &mut written,
            )
        };
        match status {
            deflate::libdeflate_result_LIBDEFLATE_SUCCESS => Attempt::Done { read, written },
            deflate::libdeflate_result_LIBDEFLATE_INSUFFICIENT_SPACE => Attempt::NeedsRoom,
            _ => Attempt::Corrupt,
        }
    }
}

impl Drop for Deflate {
    fn drop(&mut self) {
        // SAFETY: the pointer came from libdeflate and is freed once.
        unsafe { deflate::libdeflate_free_decompressor(self.0.as_ptr()) }
    }
}

fn attempt_brotli(blob: &[u8], out: &mut [u8]) -> Attempt {
    let alloc = StandardAlloc::default();
    let mut state = brotli::BrotliState::new_strict(alloc, alloc, alloc);
    let mut unread = blob.len();
    let mut read = 0;
    let mut room = out.len();
    let mut written = 0;
    match brotli::BrotliDecompressStream(&mut unread, &mut read, blob, &mut room, &mut written, out, &mut 0, &mut state)
    {
        brotli::BrotliResult::ResultSuccess => Attempt::Done { read, written },
        brotli::BrotliResult::NeedsMoreOutput => Attempt::NeedsRoom,
        _ => Attempt::Corrupt,
    }
}

fn attempt_zstd(context: &mut zstd::zstd_safe::DCtx<'static>, blob: &[u8], out: &mut [u8]) -> Attempt {
    use zstd::zstd_safe::{self, zstd_sys::ZSTD_ErrorCode};
    // Only the first frame is decompressed, so that the caller notices any bytes after it.
    let Ok(read) = zstd_safe::find_frame_compressed_size(blob) else { return Attempt::Corrupt };
    match context.decompress(out, &blob[..read]) {
        Ok(written) => Attempt::Done { read, written },
        // zstd returns its error codes negated.
        Err(code) if code.wrapping_neg() == ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize => Attempt::NeedsRoom,
        Err(_) => Attempt::Corrupt,
    }
}

/// Extra output space for libdeflate, which switches to a slower loop when it gets this close to the end of its buffer.
const SLACK: usize = 512;

/// Decompresses one blob after another into the same buffer.
pub(crate) struct Inflater {
    deflate: Deflate,
    zstd: Option<zstd::zstd_safe::DCtx<'static>>,
    out: Vec<u8>,
}

impl Inflater {
    pub fn new() -> Self {
        Self { deflate: Deflate::new(), zstd: None, out: vec![0; 1 << 18] }
    }

    /// Decompresses a blob. An error message has no subject ("is larger than ..."), so the caller puts a name first.
    pub fn inflate<'a>(
        &'a mut self,
        compression: Compression,
        blob: &'a [u8],
        limit: Limit,
    ) -> Result<&'a [u8], BlobFault> {
        let too_large = || BlobFault { kind: BlobFaultKind::TooLarge, message: limit.exceeded() };
        let mut hint = self.room_hint(compression, blob);
        // The decompressed size is not known in advance, so each attempt that runs out of room is repeated with more.
        loop {
            let room = hint.unwrap_or(self.out.len()).min(limit.bytes);
            let out = &mut self.out[..room];
            let attempt = match compression {
                Compression::None if blob.len() > limit.bytes => return Err(too_large()),
                Compression::None => return Ok(blob),
                Compression::Gzip | Compression::Zlib => self.deflate.attempt(compression, blob, out),
                Compression::Brotli => attempt_brotli(blob, out),
                Compression::Zstd => attempt_zstd(self.zstd.get_or_insert_default(), blob, out),
            };
            match attempt {
                Attempt::Done { read, written } if read == blob.len() => return Ok(&self.out[..written]),
                Attempt::Done { read, .. } => return Err(goes_on_after_stream(blob, read, compression)),
                Attempt::NeedsRoom if room == limit.bytes => return Err(too_large()),
                Attempt::NeedsRoom if hint.take().is_some() => {}
                Attempt::NeedsRoom => {
                    self.out = Vec::new(); // Free the old buffer first, so that both are never in memory at once.
                    self.out = vec![0; (room * 8).min(limit.bytes)];
                }
                Attempt::Corrupt => return Err(does_not_decompress(blob, compression)),
            }
        }
    }

    /// Returns how much of the buffer a gzip blob should need, if that is less than the whole buffer.
    ///
    /// libdeflate builds larger tables when it is given more room, which costs a small tile more than it saves. The
    /// size in a gzip trailer is only a hint: if it is too small, the caller tries again with the whole buffer.
    #[inline]
    fn room_hint(&self, compression: Compression, blob: &[u8]) -> Option<usize> {
        if compression != Compression::Gzip {
            return None;
        }
        let size_in_trailer = u32::from_le_bytes(*blob.last_chunk()?) as usize;
        let room = size_in_trailer.saturating_add(SLACK);
        (room < self.out.len()).then_some(room)
    }
}

/// Returns the fault for a blob whose stream ends at `end`, before the end of the blob.
#[cold]
fn goes_on_after_stream(blob: &[u8], end: usize, compression: Compression) -> BlobFault {
    let message = if Compression::of(&blob[end..]) == compression {
        format!(
            "has a second {compression} stream from byte {end} on, which not every client reads; compress it as one"
        )
    } else {
        format!("has {} trailing bytes after its {compression} stream", blob.len() - end)
    };
    BlobFault { kind: BlobFaultKind::BytesAfterStream, message }
}

/// Returns the fault for a damaged stream. The message says what the blob looks like, if that is not `declared`.
#[cold]
fn does_not_decompress(blob: &[u8], declared: Compression) -> BlobFault {
    let mut message = format!("does not decompress as the declared {declared}");
    match Compression::of(blob) {
        found if found == declared => {}
        Compression::None if starts_as_mvt(blob) => message += " (it looks uncompressed)",
        Compression::None => message += " (it has no known compression signature)",
        found => message += &format!(" (it looks like {found})"),
    }
    BlobFault { kind: BlobFaultKind::BadCompression, message }
}
