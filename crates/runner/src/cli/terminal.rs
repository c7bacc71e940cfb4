//! Standard output, standard error and the exit status.

use crate::console::Console;
use crate::escape::terminal;
use crate::{Error, ErrorKind};
use clap::Args;
use std::io::{self, Write};
use std::process::ExitCode;

#[derive(Args, Clone, Copy)]
pub(super) struct Quiet {
    /// Show no progress or notes, but only warnings
    #[arg(long, short)]
    pub(super) quiet: bool,
}

impl Quiet {
    /// Shows the progress and the notes of `work`, which must not print meanwhile.
    pub(super) fn watch<T>(self, work: impl FnOnce() -> T) -> T {
        let _console = Console::open(self.quiet);
        work()
    }
}

/// Writes to standard output. A reader that has stopped, like `head`, is no error.
pub(super) fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let (text, mut stdout) = (String::from_utf8_lossy(text.as_ref()), io::stdout().lock());
    let written = stdout.write_all(terminal(&text).as_bytes());
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let message = format!("cannot write to standard output: {error}");
            Err(Error::failed(message).of_kind(ErrorKind::Output))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, if that is open.
pub(super) fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{}", terminal(line));
}

/// Status 0 if a check passed, and 1 if not.
pub(super) fn status(passed: bool) -> ExitCode {
    ExitCode::from(u8::from(!passed))
}
