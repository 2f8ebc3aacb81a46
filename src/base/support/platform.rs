//! Every call that differs from one operating system to another.

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// Whether the usual file system treats names that differ only in case as the same file.
pub(crate) const NAMES_IGNORE_CASE: bool = cfg!(any(windows, target_os = "macos"));

#[cfg(unix)]
mod unix {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::unix::fs::{FileExt, MetadataExt};
    use std::path::Path;

    /// Fills `buffer` from `offset`. Threads may share the file.
    pub(crate) fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        file.read_exact_at(buffer, offset)
    }

    /// Returns when a file's bytes or status last changed. Unlike the modification time, no program can set this back.
    pub(crate) fn change_time(metadata: &Metadata) -> i128 {
        i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec())
    }

    /// Returns the number of hard links to a file.
    pub(crate) fn link_count(metadata: &Metadata) -> u64 {
        metadata.nlink()
    }

    /// Opens the handle that is locked in order to lock a folder. On Unix, this is the folder itself.
    pub(crate) fn open_folder_lock(folder: &Path) -> io::Result<File> {
        File::open(folder)
    }

    /// Makes the renames in a folder survive a power cut.
    pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
        File::open(folder)?.sync_all()
    }

    /// Makes a write past `ulimit -f` fail with an error instead of killing the process.
    pub(crate) fn survive_file_size_limit() {
        // SAFETY: ignoring a signal installs no handler, so no code runs when it arrives.
        unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    }
}

#[cfg(windows)]
mod windows {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::os::windows::fs::FileExt;
    use std::path::Path;

    /// Fills `buffer` from `offset`. Threads may share the file. Unlike on Unix, this moves the file's cursor.
    pub(crate) fn read_exact_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buffer.is_empty() {
            let count = file.seek_read(buffer, offset)?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            buffer = &mut buffer[count..];
            offset += count as u64;
        }
        Ok(())
    }

    /// Returns a constant, because stable Rust cannot read the change time on Windows.
    pub(crate) fn change_time(_: &Metadata) -> i128 {
        0
    }

    /// Returns a constant, because stable Rust cannot read the number of links on Windows.
    pub(crate) fn link_count(_: &Metadata) -> u64 {
        1
    }

    /// Opens a lock file in the user's temporary folder, because Windows cannot lock a folder. The name of the file is
    /// a hash of the folder's path.
    pub(crate) fn open_folder_lock(folder: &Path) -> io::Result<File> {
        let name = blake3::hash(folder.canonicalize()?.as_os_str().as_encoded_bytes());
        let locks = std::env::temp_dir().join("tilegate-locks");
        fs::create_dir_all(&locks)?;
        File::options().read(true).write(true).create(true).truncate(false).open(locks.join(name.to_hex().as_str()))
    }

    /// Does nothing, because Windows cannot sync a folder. NTFS records renames in its journal in order.
    pub(crate) fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Does nothing, because Windows has no limit like `ulimit -f`.
    pub(crate) fn survive_file_size_limit() {}
}
