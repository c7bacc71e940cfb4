//! Puts bytes on the disk so that a file is never seen half written.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

const SUFFIX: &str = ".partial";

/// A complete file on the disk, under a temporary name beside its destination. It is removed
/// unless it is committed.
pub(crate) struct Staged {
    temporary: TempPath,
    destination: PathBuf,
}

impl Staged {
    pub(crate) fn new(folder: &Path, name: &OsStr, bytes: &[u8]) -> io::Result<Self> {
        // A file made in the usual way gets the usual permissions, and is not private.
        let (mut file, temporary) = tempfile::Builder::new()
            .prefix(&format!(".{}.", name.display()))
            .suffix(SUFFIX)
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        file.write_all(bytes)?;
        where_supported(file.sync_all())?;
        Ok(Self {
            temporary,
            destination: folder.join(name),
        })
    }

    /// The name that a staged file of this name was meant to get.
    pub(crate) fn destination(temporary: &str) -> Option<&str> {
        let inner = temporary.strip_prefix('.')?.strip_suffix(SUFFIX)?;
        Some(inner.rsplit_once('.')?.0)
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        Ok(self.temporary.persist(self.destination)?)
    }
}

/// Takes the outcome of a sync. A file system that cannot sync, like SMB on macOS, is no failure.
pub(crate) fn where_supported(synced: io::Result<()>) -> io::Result<()> {
    synced.or_else(|error| match error.kind() {
        ErrorKind::Unsupported | ErrorKind::InvalidInput => Ok(()),
        // On macOS this differs from EOPNOTSUPP, and has no kind.
        #[cfg(unix)]
        _ if error.raw_os_error() == Some(libc::ENOTSUP) => Ok(()),
        _ => Err(error),
    })
}

/// Whether a write failed for want of room: on the disk, in a quota or under `ulimit -f`.
pub(crate) fn is_full(error: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}
