//! The `reproduce` command. This module is public only for the binary and the Python package, and is
//! no part of the API.

mod configs;
mod gate;
pub mod hosted;
mod limits;
mod merge;
mod network;
mod run;
mod stored;

pub use limits::Allocator;

use crate::escape::{one_line, terminal};
pub(crate) use crate::host::say as warn;
use crate::{Error, Job, RunOptions, config, human};
use clap::{Args, CommandFactory, Parser, Subcommand};
use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

const EPILOGUE: &str = "\
`run` may be left out: `reproduce quick` runs a small shipped config.

Exit status: 0 finished, 1 a check or a strict verdict failed, 2 bad input, 3 the run failed.";

/// Learning curves of Gaussian process regression on graphs, by simulation and by cavity theory
#[derive(Parser)]
#[command(name = "reproduce", version, propagate_version = true, after_help = EPILOGUE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compute, judge and draw the curves of a config
    Run(run::Arguments),
    /// List the shipped configs, or print one
    Configs {
        /// The config to print, or a data file that one names
        name: Option<String>,
    },
    /// Check a finished run against a stored one
    Compare(stored::Compare),
    /// Print the tables of finished runs
    Table(stored::Table),
    /// Redraw the figures of finished runs
    Plot(stored::Plot),
    /// Join the shards of a run into its results
    Merge(merge::Arguments),
    /// Describe a graph file: what was read, its degrees, components and loops
    Inspect(network::inspect::Arguments),
    /// Find how many labels a graph needs
    Predict(network::predict::Arguments),
    /// Print each node's variance as CSV, and suggest nodes to label
    Variance(network::variance::Arguments),
    /// Learn the model from labels, predict every node, and forecast the error of more labels
    Fit(network::fit::Fit),
    /// Hide labels, and check how well `fit` forecasts the error on your data
    Backtest(network::fit::Backtest),
    /// Print the JSON Schema of configs
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The options of every command that computes curves.
#[derive(Args)]
pub(crate) struct Common {
    /// The output folder [default: under out/, named after the input]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N")]
    pub(crate) threads: Option<usize>,
    /// The memory that the run may use, in GB [default: all]
    #[arg(long, value_name = "GB")]
    pub(crate) memory: Option<f64>,
    /// Replace earlier results in the output folder, unless edited; by default they move to a numbered subfolder
    #[arg(long)]
    pub(crate) force: bool,
    /// Compute everything again, ignoring saved work
    #[arg(long)]
    pub(crate) fresh: bool,
    /// Show no progress or notices
    #[arg(long, short)]
    pub(crate) quiet: bool,
}

impl Common {
    pub(crate) fn options(&self, default_out: Option<PathBuf>) -> RunOptions {
        let out = self.out.clone().or(default_out);
        // A run may be checked against the results that it refreshes, but must not destroy them.
        let holds_baseline = out.iter().flat_map(|out| out.canonicalize()).any(|out| {
            let mut stored = paths(|flag| flag == "check")
                .into_iter()
                .flat_map(std::fs::canonicalize);
            stored.any(|stored| stored == out || stored.is_file() && stored.parent() == Some(&out))
        });
        let memory = self.memory.map(|gigabytes| gigabytes * 1e9);
        memory.into_iter().for_each(limits::allow);
        RunOptions {
            out,
            inputs: inputs(),
            threads: self.threads,
            memory,
            progress: !self.quiet,
            force: self.force && !holds_baseline,
            fresh: self.fresh,
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    main_with(std::env::args_os().collect())
}

/// Runs the command that `arguments` name. The first is the program's name.
pub fn main_with(arguments: Vec<OsString>) -> ExitCode {
    limits::prepare();
    let outcome = with_default_command(arguments).and_then(|arguments| {
        match parse(arguments) {
            Ok(command) => dispatch(command),
            // A complaint quotes the user's arguments, so it is printed as plain text.
            Err(complaint) if complaint.use_stderr() => {
                warn(complaint.to_string().trim_end());
                Ok(ExitCode::from(2))
            }
            Err(help) => help.exit(),
        }
    });
    outcome.unwrap_or_else(|error| {
        warn(&format!("error: {error}"));
        ExitCode::from(if matches!(error, Error::Input(_)) {
            2
        } else {
            3
        })
    })
}

thread_local! {
    /// The arguments of the command that this thread is running.
    static ARGUMENTS: RefCell<Vec<OsString>> = const { RefCell::new(Vec::new()) };
}

fn parse(arguments: Vec<OsString>) -> Result<Command, clap::Error> {
    ARGUMENTS.set(arguments.clone());
    Cli::try_parse_from(arguments).map(|cli| cli.command)
}

fn dispatch(command: Command) -> Result<ExitCode, Error> {
    match command {
        Command::Run(arguments) => return arguments.run(),
        Command::Merge(arguments) => return arguments.run(),
        Command::Compare(arguments) => return arguments.run(),
        Command::Table(arguments) => arguments.run()?,
        Command::Plot(arguments) => arguments.run()?,
        Command::Inspect(arguments) => arguments.run()?,
        Command::Predict(arguments) => arguments.run()?,
        Command::Variance(arguments) => arguments.run()?,
        Command::Fit(arguments) => arguments.run()?,
        Command::Backtest(arguments) => arguments.run()?,
        Command::Configs { name } => configs::show(name.as_deref())?,
        Command::Schema => print(config::schema())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "reproduce", &mut script);
            print(script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Every file that the command line names for reading. No output may replace or move one.
pub(crate) fn inputs() -> Vec<PathBuf> {
    paths(|flag| !["out", "check"].contains(&flag))
}

/// The paths given to those of the command's arguments whose names are `wanted`.
fn paths(wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let matches = Cli::command()
        .try_get_matches_from(ARGUMENTS.with_borrow(Vec::clone))
        .unwrap_or_default();
    let Some((_, matches)) = matches.subcommand() else {
        return Vec::new();
    };
    let flags = matches
        .ids()
        .map(clap::Id::as_str)
        .filter(|flag| wanted(flag));
    let paths = flags.filter_map(|flag| matches.try_get_many::<PathBuf>(flag).ok()?);
    paths.flatten().cloned().collect()
}

/// Puts in `run` if the arguments name no command.
fn with_default_command(mut arguments: Vec<OsString>) -> Result<Vec<OsString>, Error> {
    let cli = Cli::command();
    let commands: Vec<_> = cli.get_subcommands().map(clap::Command::get_name).collect();
    let Some(first) = arguments
        .get(1)
        .map(|first| first.to_string_lossy().into_owned())
    else {
        return Ok(arguments);
    };
    if commands.contains(&&*first) || ["help", "-h", "--help", "-V", "--version"].contains(&&*first)
    {
        return Ok(arguments);
    }
    let is_word = first.chars().all(char::is_alphanumeric);
    if is_word && !std::path::Path::new(&first).exists() && config::shipped::find(&first).is_none()
    {
        let advice = human::suggest(&first, &[commands, config::shipped::names()].concat());
        return Err(Error::input(format!(
            "`{first}` is not a command, a file or a shipped config; {advice}"
        )));
    }
    arguments.insert(1, "run".into());
    Ok(arguments)
}

/// Writes to standard output. A reader that has stopped, like `head`, is no error.
pub(crate) fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let (text, mut stdout) = (
        String::from_utf8_lossy(text.as_ref()),
        std::io::stdout().lock(),
    );
    match stdout
        .write_all(terminal(&text).as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::failed(format!(
            "cannot write to standard output: {error}"
        ))
        .of_kind(crate::ErrorKind::Output)),
        _ => Ok(()),
    }
}

/// Tells of files that were set aside.
pub(crate) fn note(notice: Option<String>) {
    notice.inspect(|notice| warn(&format!("note: {notice}")));
}

/// Prints what is in doubt about a job's files, however quiet the run.
fn warned(job: Job) -> Job {
    for warning in job.warnings() {
        warn(&one_line(&format!("warning: {warning}")));
    }
    job
}

/// Status 0 if a check passed, and 1 if not.
fn status(passed: bool) -> ExitCode {
    ExitCode::from(u8::from(!passed))
}
