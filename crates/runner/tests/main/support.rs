//! A scratch folder to run the binary in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_reproduce");

/// A config with a dozen points that takes a small part of a second.
pub const SMALL: &str = r#"noise = [0.1, 0.01]
nu = [0.3, 1]
graph = { kind = "regular", degree = 3 }
kernel = { kind = "random-walk", p = 1, a = 2 }
cavity = { precision = 0.02 }
simulation = { nodes = 200, precision = 0.02 }
"#;

/// The files that every run writes.
pub const OUTPUTS: [&str; 6] = [
    "results.json",
    "curves.csv",
    "verdicts.csv",
    "comparison.md",
    "figure.svg",
    "figure.png",
];

/// The workspace's top folder.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// What a finished command printed.
pub struct Printed {
    pub out: String,
    pub err: String,
}

impl Printed {
    /// Requires that the command ended with `status`.
    #[track_caller]
    pub fn of(what: &str, output: &Output, status: i32) -> Self {
        let [out, err] = [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        assert_eq!(output.status.code(), Some(status), "{what}\n{out}\n{err}");
        Self { out, err }
    }

    /// Requires `text` on standard error.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.err.contains(text),
            "expected {text:?} in:\n{}",
            self.err
        );
        self
    }
}

/// A temporary working directory that holds [`SMALL`] as `small.toml`.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("small.toml", SMALL);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The binary, with `arguments` split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command
    }

    /// Runs the binary, and requires that it ends with `status`.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> Printed {
        Printed::of(
            arguments,
            &self.command(arguments).output().unwrap(),
            status,
        )
    }

    /// Runs a shell script in which `$BINARY` is the binary.
    pub fn shell_output(&self, script: &str) -> Output {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", script])
            .env("BINARY", BINARY)
            .env("HOME", self.0.path());
        shell.current_dir(self.0.path()).output().unwrap()
    }

    /// Runs such a script, and requires that it ends with `status`.
    #[track_caller]
    pub fn shell(&self, script: &str, status: i32) -> Printed {
        Printed::of(script, &self.shell_output(script), status)
    }

    /// Requires that two folders hold the same outputs, byte for byte.
    #[track_caller]
    pub fn assert_same(&self, one: &str, other: &str) {
        for name in OUTPUTS {
            let [a, b] = [one, other].map(|folder| self.read(&format!("{folder}/{name}")));
            assert!(a == b, "{name} differs between {one} and {other}");
        }
    }
}
