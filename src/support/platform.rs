//! Every call that differs from one operating system to another.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};

/// Fills `buffer` from `offset`. Threads may share the file.
pub(crate) fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// Writes all of `bytes` at `offset`.
pub(crate) fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Makes temporary files with the permissions of ordinary ones, since they are renamed into place.
pub(crate) fn ordinary_file_builder<'a>() -> tempfile::Builder<'a, 'a> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(std::fs::Permissions::from_mode(0o666));
    builder
}

/// Makes a write past `ulimit -f` fail with an error, where it would kill the process.
pub(crate) fn survive_file_size_limit() {
    // SAFETY: ignoring a signal installs no handler, so no code runs when it arrives.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}
