//! Locks that keep commands in one folder from undoing each other's work.
//!
//! They are the system's locks on open files, so a process that is killed leaves none behind.

use gpcurves_model::context::{self, Context};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The file in a folder that a command locks while it writes there.
pub(crate) const FILE_NAME: &str = ".gpcurves.lock";

/// How often a command that waits tries again. The system's own wait could not be cancelled.
const RETRY: Duration = Duration::from_millis(5);

/// Every lock of this process, with the computation that took it.
static HELD: Mutex<Vec<(Context, Arc<File>)>> = Mutex::new(Vec::new());

fn held() -> MutexGuard<'static, Vec<(Context, Arc<File>)>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Releases the locks of a computation that will never end, and so never drop them.
pub(crate) fn release_all(computation: &Context) {
    for (_, file) in (held().iter()).filter(|(owner, _)| owner.is_shared_with(computation)) {
        let _ = file.unlock();
    }
}

/// The lock on a file, until it is dropped.
pub(crate) struct Lock(Arc<File>);

impl Lock {
    /// Fails with `WouldBlock` if another has the lock, and otherwise where there are no locks.
    pub(crate) fn try_take(file: &File) -> Result<Self, TryLockError> {
        let file = Arc::new(file.try_clone().map_err(TryLockError::Error)?);
        file.try_lock()?;
        let entry = (Context::current(), file.clone());
        held().push(entry);
        Ok(Self(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        held().retain(|(_, file)| !Arc::ptr_eq(file, &self.0));
        let _ = self.0.unlock();
    }
}

/// The sole right to write results in a folder. It is held only while they are written.
pub(crate) struct Writing {
    path: PathBuf,
    /// `None` on a file system that has no locks.
    lock: Option<Lock>,
}

impl Writing {
    /// Waits until no other command is writing in `folder`.
    pub(crate) fn begin(folder: &Path) -> io::Result<Self> {
        let (path, mut waiting) = (folder.join(FILE_NAME), None);
        loop {
            let file = File::options()
                .append(true)
                .read(true)
                .create(true)
                .open(&path)?;
            let lock = match Lock::try_take(&file) {
                Ok(lock) if is_at(&file, &path)? => Some(lock),
                // Its last holder removed this file after it was opened here.
                Ok(_) => continue,
                Err(TryLockError::Error(_)) => None,
                Err(TryLockError::WouldBlock) => {
                    let stage = || context::stage("waiting for another command to write", None);
                    waiting.get_or_insert_with(stage).advance(0);
                    std::thread::sleep(RETRY);
                    continue;
                }
            };
            return Ok(Self { path, lock });
        }
    }

    /// Whether other commands are really kept out.
    pub(crate) fn is_exclusive(&self) -> bool {
        self.lock.is_some()
    }
}

/// Whether `path` still names the open `file`.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let identity = |data: fs::Metadata| (data.dev(), data.ino());
    Ok(fs::metadata(path).ok().map(identity) == Some(identity(file.metadata()?)))
}

/// Elsewhere a file's identity cannot be told, so the file is never removed.
#[cfg(not(unix))]
fn is_at(_: &File, _: &Path) -> io::Result<bool> {
    Ok(true)
}

impl Drop for Writing {
    fn drop(&mut self) {
        // This comes before the lock's release. A file with content is not one of ours.
        if cfg!(unix) && fs::metadata(&self.path).is_ok_and(|data| data.len() == 0) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_take_turns() {
        let folder = tempfile::tempdir().unwrap();
        let tally = folder.path().join("tally");
        fs::write(&tally, "").unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..50 {
                        let _writing = Writing::begin(folder.path()).unwrap();
                        let before = fs::read_to_string(&tally).unwrap();
                        std::thread::yield_now();
                        fs::write(&tally, before + "|").unwrap();
                    }
                });
            }
        });
        assert_eq!(fs::read(&tally).unwrap().len(), 200);
    }
}
