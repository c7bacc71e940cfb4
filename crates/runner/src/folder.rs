//! Writes every output, so that no crash, rerun or slip of the hand loses a file.
//!
//! Two rules hold. An input is never replaced or moved. Any other file is replaced only if a record
//! beside it shows that this program wrote it as it is now; if not, it moves to a numbered subfolder.
//! Commands take turns to write, so each decides on what is really there.

use crate::disk::{self, Staged};
use crate::lock::{self, Writing};
use crate::{Error, ErrorKind};
use gpcurves_model::context;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The SHA-256 of each file as it was written, by its name. It is stored as `sha256sum` prints it.
type Record = BTreeMap<String, String>;

/// Where a command writes.
pub(crate) struct Folder {
    path: PathBuf,
    /// Every name that the command may write.
    names: Vec<OsString>,
    record: OsString,
    /// With links resolved.
    inputs: Vec<PathBuf>,
}

/// What becomes of the files of earlier results.
#[derive(Clone, Copy, PartialEq)]
enum Earlier {
    /// Those that are not in the way stay.
    Stay,
    Removed,
    SetAside,
}

impl Folder {
    /// A folder for one set of results, whose files have some of these `names`.
    pub(crate) fn new(path: &Path, names: &[&str], inputs: &[PathBuf]) -> Self {
        Self {
            path: path.into(),
            names: names.iter().map(OsString::from).collect(),
            record: ".gpcurves.sha256".into(),
            inputs: inputs
                .iter()
                .flat_map(|input| input.canonicalize())
                .collect(),
        }
    }

    /// As [`new`](Self::new), but it also makes the folder and checks it. Call it before computing.
    pub(crate) fn open(path: &Path, names: &[&str], inputs: &[PathBuf]) -> Result<Self, Error> {
        Self::new(path, names, inputs).prepared()
    }

    fn prepared(self) -> Result<Self, Error> {
        if self.path.as_os_str().is_empty() || self.path.is_file() {
            return Err(self.refusal("it is not a folder"));
        }
        for name in self
            .names
            .iter()
            .chain([&self.record, &lock::FILE_NAME.into()])
        {
            self.check(name)?;
        }
        let probe = fs::create_dir_all(&self.path).and_then(|()| {
            let _writing = Writing::begin(&self.path)?;
            Staged::new(&self.path, &self.record, b"\n").map(drop)
        });
        match probe {
            Ok(()) => Ok(self),
            Err(error) if disk::is_full(&error) => Err(self.failure(&error)),
            Err(error) => Err(self.refusal(error)),
        }
    }

    /// Refuses to write a file of this name if it is an input or a folder.
    pub(crate) fn check(&self, name: &OsStr) -> Result<(), Error> {
        let what = match self.path.join(name) {
            path if self.is_input(&path) => "an input",
            path if path.is_dir() => "a folder",
            _ => return Ok(()),
        };
        Err(self.refusal(format_args!("its {} is {what}", name.display())))
    }

    fn is_input(&self, path: &Path) -> bool {
        (path.canonicalize()).is_ok_and(|path| self.inputs.contains(&path))
    }

    fn refusal(&self, why: impl Display) -> Error {
        let folder = self.path.display();
        let message = format!("cannot write to the folder {folder}: {why}; choose another --out");
        Error::input(message).of_kind(ErrorKind::Output)
    }

    fn failure(&self, error: &io::Error) -> Error {
        let folder = self.path.display();
        let message = format!(
            "cannot write the results to {folder}: {error}. Once that is fixed, run the same command again"
        );
        Error::failed(message).of_kind(ErrorKind::Output)
    }

    /// Removes the temporary files of killed runs. The caller holds the folder's lock.
    fn sweep(&self) {
        for name in self.entries() {
            let is_ours = |file: &str| self.record == file || self.names.contains(&file.into());
            if name
                .to_str()
                .and_then(Staged::destination)
                .is_some_and(is_ours)
            {
                // One that stays does no harm.
                let _ = fs::remove_file(self.path.join(name));
            }
        }
    }

    fn entries(&self) -> impl Iterator<Item = OsString> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name())
    }

    /// Writes a set of results, of which the first file is the one that the others follow from.
    ///
    /// Different results that are there are set aside whole, or with `force` removed as far as they
    /// are unchanged. Returns a notice if anything was set aside.
    pub(crate) fn publish(
        &self,
        files: &[(impl AsRef<OsStr>, &[u8])],
        force: bool,
    ) -> Result<Option<String>, Error> {
        let is_there = |(name, bytes): &(_, &[u8])| {
            self.hash_of(AsRef::<OsStr>::as_ref(name)) == Some(hash(bytes))
        };
        self.in_turn(|| {
            let earlier = match files.first().is_none_or(is_there) {
                true => Earlier::Stay,
                false if force => Earlier::Removed,
                false => Earlier::SetAside,
            };
            self.write(files, earlier)
        })
    }

    /// Writes some files of the results that are there. Returns a notice if anything was set aside.
    pub(crate) fn update(
        &self,
        files: &[(impl AsRef<OsStr>, &[u8])],
    ) -> Result<Option<String>, Error> {
        self.in_turn(|| self.write(files, Earlier::Stay))
    }

    /// Calls `write` while no other command writes in the folder.
    fn in_turn<T>(&self, write: impl FnOnce() -> io::Result<T>) -> Result<T, Error> {
        let written = Writing::begin(&self.path).and_then(|writing| {
            // Work that its host has given up on must not write later.
            context::check();
            if writing.is_exclusive() {
                self.sweep();
            }
            write()
        });
        written.map_err(|error| self.failure(&error))
    }

    fn write(
        &self,
        files: &[(impl AsRef<OsStr>, &[u8])],
        earlier: Earlier,
    ) -> io::Result<Option<String>> {
        let files: Vec<_> = files
            .iter()
            .map(|(name, bytes)| (name.as_ref(), *bytes))
            .collect();
        let found = self.read_record();
        let old = found.clone().unwrap_or_default();
        let mut new = if earlier == Earlier::Stay {
            old.clone()
        } else {
            Record::new()
        };
        new.extend(files.iter().map(|(name, bytes)| (key(name), hash(bytes))));
        let record = String::from_iter(new.iter().map(|(name, hash)| format!("{hash}  {name}\n")));

        let mut touched: BTreeSet<OsString> = files.iter().map(|file| file.0.into()).collect();
        if earlier != Earlier::Stay {
            touched.extend(self.earlier_results(&old, files[0].0));
        }
        let (mut aside, mut stale, mut current) = (Vec::new(), Vec::new(), Vec::new());
        for name in touched.iter().filter(|name| self.has(name)) {
            let (there, key) = (self.hash_of(name), key(name));
            let is_in = |record: &Record| there.is_some() && there.as_ref() == record.get(&key);
            let is_written = files.iter().any(|file| file.0 == name);
            match earlier {
                Earlier::SetAside => aside.push(name),
                _ if is_in(&new) => current.push(name.as_os_str()),
                _ if !is_in(&old) => aside.push(name),
                _ => stale.extend((!is_written).then_some(name)),
            }
        }
        if found.is_none() || earlier == Earlier::SetAside && !aside.is_empty() {
            aside.extend(self.has(&self.record).then_some(&self.record));
        } else if old == new {
            current.push(&self.record);
        }

        // Nothing is touched until all the new files are on the disk. The first goes in after the
        // others, so that a folder which has it has all that belongs to it.
        let in_order = files
            .iter()
            .rev()
            .copied()
            .chain([(&*self.record, record.as_bytes())]);
        let staged = in_order
            .filter(|(name, _)| !current.contains(name))
            .map(|(name, bytes)| Staged::new(&self.path, name, bytes))
            .collect::<io::Result<Vec<_>>>()?;
        let notice = (!aside.is_empty())
            .then(|| self.set_aside(&aside, earlier))
            .transpose()?;
        for name in stale {
            fs::remove_file(self.path.join(name))?;
        }
        staged.into_iter().try_for_each(Staged::commit)?;
        Ok(notice)
    }

    /// The files of the results that are there. A folder of format 1 has no record, so beside a
    /// `main` file that is not on record, all the command's names count.
    fn earlier_results(&self, record: &Record, main: &OsStr) -> Vec<OsString> {
        let is_unrecorded = self.has(main) && !record.contains_key(&key(main));
        let belongs = |name: &OsString| {
            record.contains_key(&key(name)) || is_unrecorded && self.names.contains(name)
        };
        let found = self.entries().filter(belongs);
        found
            .filter(|name| !self.is_input(&self.path.join(name)))
            .collect()
    }

    /// Moves files to the first free one of the subfolders 1, 2, 3 and so on.
    fn set_aside(&self, names: &[&OsString], earlier: Earlier) -> io::Result<String> {
        let mut number = 1;
        while self.has(number.to_string().as_ref()) {
            number += 1;
        }
        let subfolder = self.path.join(number.to_string());
        fs::create_dir(&subfolder)?;
        for name in names {
            fs::rename(self.path.join(name), subfolder.join(name))?;
        }
        let subfolder = subfolder.display();
        Ok(match earlier {
            Earlier::SetAside => format!("the earlier results have moved to {subfolder}"),
            _ => {
                let names = Vec::from_iter(names.iter().map(|name| key(name))).join(", ");
                format!("files that may be yours have moved to {subfolder}: {names}")
            }
        })
    }

    fn has(&self, name: &OsStr) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    /// Opens a plain file. A link or a pipe is never one of ours.
    fn plain_file(&self, name: &OsStr) -> Option<fs::File> {
        let path = self.path.join(name);
        path.symlink_metadata()
            .ok()?
            .is_file()
            .then(|| fs::File::open(path).ok())?
    }

    fn hash_of(&self, name: &OsStr) -> Option<String> {
        let mut hasher = Sha256::new();
        io::copy(&mut self.plain_file(name)?, &mut hasher).ok()?;
        Some(format!("{:x}", hasher.finalize()))
    }

    /// `None` if there is no record, or some other file has its name.
    fn read_record(&self) -> Option<Record> {
        let text = io::read_to_string(self.plain_file(&self.record)?).ok()?;
        let entry = |line: &str| {
            let (hash, name) = line.split_once("  ")?;
            (hash.len() == 2 * Sha256::output_size()).then(|| (name.into(), hash.into()))
        };
        text.lines().map(entry).collect()
    }
}

/// An output that stands alone among other files, with a record of its own.
pub(crate) struct OutputFile {
    folder: Folder,
    replace: bool,
}

impl OutputFile {
    /// Makes the file's folder and checks it. A file that exists is refused, unless `replace` is set.
    pub(crate) fn open(path: &Path, inputs: &[PathBuf], replace: bool) -> Result<Self, Error> {
        let refuse = |why: &str| {
            let message = format!("cannot write {}: {why}", path.display());
            Err(Error::input(message).of_kind(ErrorKind::Output))
        };
        let name = match path.file_name() {
            Some(name) if path.is_file() || !path.exists() => name,
            _ => return refuse("it is not a file; give --out a file's name"),
        };
        let parent = path.parent().filter(|parent| *parent != "");
        let folder = Folder {
            names: vec![name.into()],
            record: format!(".{}.sha256", name.display()).into(),
            ..Folder::new(parent.unwrap_or(".".as_ref()), &[], inputs)
        };
        if folder.is_input(path) {
            refuse("it is an input; choose another --out")
        } else if path.exists() && !replace {
            refuse("it exists; choose another --out, or replace it with --force")
        } else {
            folder.prepared().map(|folder| Self { folder, replace })
        }
    }

    /// Returns a notice if a file was set aside.
    pub(crate) fn write(&self, bytes: &[u8]) -> Result<Option<String>, Error> {
        let files = [(&self.folder.names[0], bytes)];
        match self.replace {
            true => self.folder.update(&files),
            // Another command may have written the file since it was opened.
            false => self.folder.publish(&files, false),
        }
    }
}

fn hash(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A name as one line of a record.
fn key(name: &OsStr) -> String {
    name.to_string_lossy().replace(['\n', '\r'], " ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    #[test]
    fn results_that_are_published_together_are_all_kept_whole() {
        const WRITERS: u8 = 8;
        let (out, together) = (tempfile::tempdir().unwrap(), Barrier::new(WRITERS.into()));
        let publish = |writer: u8| {
            let folder = Folder::open(out.path(), &["first", "second"], &[]).unwrap();
            let files = [("first", &[writer][..]), ("second", &[writer][..])];
            together.wait();
            folder.publish(&files, false).unwrap();
        };
        std::thread::scope(|scope| {
            for writer in 0..WRITERS {
                scope.spawn(move || publish(writer));
            }
        });
        let subfolders = (1..WRITERS).map(|number| out.path().join(number.to_string()));
        let kept = subfolders.chain([out.path().into()]).map(|folder| {
            let [first, second] =
                ["first", "second"].map(|name| fs::read(folder.join(name)).unwrap());
            assert_eq!(first, second);
            first[0]
        });
        assert_eq!(BTreeSet::from_iter(kept), BTreeSet::from_iter(0..WRITERS));
    }

    #[test]
    fn what_a_killed_command_left_is_swept_away() {
        let out = tempfile::tempdir().unwrap();
        for name in ["ours", "yours"] {
            std::mem::forget(Staged::new(out.path(), name.as_ref(), b"half").unwrap());
        }
        let folder = Folder::open(out.path(), &["ours"], &[]).unwrap();
        folder.publish(&[("ours", &b"whole"[..])], false).unwrap();
        let left = Vec::from_iter(folder.entries());
        let staged = left
            .iter()
            .filter_map(|name| Staged::destination(name.to_str()?));
        assert_eq!(Vec::from_iter(staged), ["yours"]);
    }
}
