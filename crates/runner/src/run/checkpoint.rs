//! Finished work units, saved one to a line as the run goes.
//!
//! A line reads `1 KEY VALUE CHECKSUM`: the format's version, the unit's key, its output as JSON,
//! and a hash of all that. Lines are only ever appended, so a crash can tear the last one at most.

use crate::job::Digest;
use crate::lock::Lock;
use crate::{Error, ErrorKind, disk};
use std::collections::HashMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The file's name in an output folder.
pub(super) const FILE_NAME: &str = "gpcurves.checkpoint";

const VERSION: &str = "1";

/// A power cut loses about this much work. A killed process loses none that was finished.
const SYNC_EVERY: Duration = Duration::from_secs(5);

/// The outputs of finished units, by key.
#[derive(Default)]
pub(crate) struct Saved {
    pub(crate) outputs: HashMap<Digest, String>,
    /// The number of lines that were torn or garbled.
    pub(crate) damaged: usize,
}

impl Saved {
    /// Reads the checkpoint of `folder` without locking or changing it.
    pub(crate) fn load(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE_NAME);
        match File::open(&path).and_then(Self::read) {
            Ok((saved, _)) => Ok(saved),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(Error::input(format!(
                "cannot read {}: {error}",
                path.display()
            ))),
        }
    }

    /// Also returns the length of the file's complete lines.
    fn read(file: impl Read) -> io::Result<(Self, u64)> {
        let (mut saved, mut length) = (Self::default(), 0);
        let (mut reader, mut line) = (BufReader::new(file), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 {
            match decode(&line) {
                Some((key, output)) => drop(saved.outputs.insert(key, output.into())),
                None => saved.damaged += 1,
            }
            if line.ends_with(b"\n") {
                length += line.len() as u64;
            }
            line.clear();
        }
        Ok((saved, length))
    }
}

fn checksum(record: &str) -> String {
    Digest::of(&[record]).to_string()[..16].into()
}

fn encode(key: Digest, output: &str) -> String {
    let record = format!("{VERSION} {key} {output}");
    format!("{record} {}\n", checksum(&record))
}

fn decode(line: &[u8]) -> Option<(Digest, &str)> {
    let (record, sum) = str::from_utf8(line)
        .ok()?
        .strip_suffix('\n')?
        .trim_end()
        .rsplit_once(' ')?;
    let (key, output) = record
        .strip_prefix(VERSION)?
        .strip_prefix(' ')?
        .split_once(' ')?;
    (sum == checksum(record)).then_some((Digest::parse(key)?, output))
}

/// The open checkpoint of a folder. It holds the folder's lock until it is dropped, or the process
/// dies.
pub(crate) struct Checkpoint {
    file: File,
    path: PathBuf,
    synced: Instant,
    /// Whether a write has failed, so that the file may end in half a line.
    broken: bool,
    /// `None` on a file system that has no locks.
    pub(crate) lock: Option<Lock>,
}

impl Checkpoint {
    /// Locks `folder`, reads what earlier runs saved there, and cuts off a torn last line.
    pub(crate) fn open(folder: &Path) -> Result<(Self, Saved), Error> {
        let path = folder.join(FILE_NAME);
        let refuse = |error: io::Error| {
            Error::input(format!(
                "cannot write {}: {error}; choose another --out",
                path.display()
            ))
            .of_kind(ErrorKind::Output)
        };
        let file = OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .map_err(refuse)?;
        let lock = match Lock::try_take(&file) {
            Ok(lock) => Some(lock),
            Err(TryLockError::Error(_)) => None,
            Err(TryLockError::WouldBlock) => {
                return Err(Error::input(format!(
                    "another run is using {}; wait for it, or choose another --out",
                    folder.display()
                ))
                .of_kind(ErrorKind::Busy));
            }
        };
        let size = file.metadata().map_err(refuse)?.len();
        let (saved, length) = Saved::read((&file).take(size)).map_err(refuse)?;
        if length < size {
            // A second handle, because Windows cannot shorten a file through one that appends.
            let cut = OpenOptions::new().write(true).open(&path);
            cut.and_then(|file| file.set_len(length)).map_err(refuse)?;
        }
        Ok((
            Self {
                file,
                path,
                synced: Instant::now(),
                broken: false,
                lock,
            },
            saved,
        ))
    }

    /// Saves the output of one unit.
    pub(crate) fn append(&mut self, key: Digest, output: &str) -> Result<(), Error> {
        let line = if self.broken { "\n" } else { "" }.to_owned() + &encode(key, output);
        let written = self.file.write_all(line.as_bytes());
        self.broken = written.is_err();
        written.map_err(|error| self.failure(&error))?;
        if self.synced.elapsed() >= SYNC_EVERY {
            self.sync()?;
        }
        Ok(())
    }

    /// Waits until everything saved is on the disk.
    pub(crate) fn sync(&mut self) -> Result<(), Error> {
        self.synced = Instant::now();
        disk::where_supported(self.file.sync_data()).map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &io::Error) -> Error {
        Error::failed(format!(
            "cannot save work to {}: {error}. Once that is fixed, the same command goes on from here",
            self.path.display()
        )).of_kind(ErrorKind::Output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_record_of_a_version_1_checkpoint_is_read() {
        let text = include_str!("../../tests/fixtures/v1/gpcurves.checkpoint");
        let (saved, _) = Saved::read(text.as_bytes()).unwrap();
        assert!(saved.outputs.len() > 16);
        assert_eq!(
            (saved.outputs.len(), saved.damaged),
            (text.lines().count(), 0)
        );
    }

    #[test]
    fn a_cut_or_a_changed_byte_costs_only_its_own_record() {
        let keys = [Digest::of(&["a"]), Digest::of(&["b"])];
        let first = encode(keys[0], "[0.5, 1]");
        let both = first.clone() + &encode(keys[1], "[0.25]");
        for at in first.len()..both.len() {
            let mut changed = both.clone().into_bytes();
            changed[at] ^= 0x80;
            for bytes in [&both.as_bytes()[..at], &changed] {
                let (saved, _) = Saved::read(bytes).unwrap();
                assert_eq!(saved.outputs, HashMap::from([(keys[0], "[0.5, 1]".into())]));
            }
        }
        assert_eq!(
            Saved::read(both.replace("0.25", "0.26").as_bytes())
                .unwrap()
                .0
                .damaged,
            1
        );
        assert_eq!(Saved::read(both.as_bytes()).unwrap().0.outputs.len(), 2);
    }
}
