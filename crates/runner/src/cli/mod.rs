//! The `reproduce` command. This module is public only for the binary and the Python package, and is
//! no part of the API.

mod configs;
mod gate;
mod graph;
mod merge;
mod run;
mod stored;
mod terminal;

pub use crate::limits::{Allocator, limit_allocations};

use crate::{Error, commands, config, human, limits};
use clap::{Args, CommandFactory, Parser, Subcommand};
use graph::Printing;
use std::ffi::OsString;
use std::process::ExitCode;
use terminal::{print, say};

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
    Merge(merge::Merge),
    /// Describe a graph file: what was read, its degrees, components and loops
    Inspect {
        /// Print JSON in place of text
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        options: commands::Inspect,
    },
    /// Find how many labels a graph needs
    Predict(Printed<commands::Predict>),
    /// Print each node's variance as CSV, and suggest nodes to label
    Variance(Printed<commands::Variance>),
    /// Learn the model from labels, predict every node, and forecast the error of more labels
    Fit(Printed<commands::Fit>),
    /// Hide labels, and check how well `fit` forecasts the error on your data
    Backtest(Printed<commands::Backtest>),
    /// Print the JSON Schema of configs
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

// A command's own options, and those of the command line alone.
#[derive(Args)]
struct Printed<T: Args> {
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    options: T,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    main_with(std::env::args_os().collect())
}

/// Runs the command that `arguments` name. The first is the program's name.
pub fn main_with(arguments: Vec<OsString>) -> ExitCode {
    limits::prepare();
    let outcome = with_default_command(arguments).and_then(|arguments| {
        match Cli::try_parse_from(arguments) {
            Ok(cli) => dispatch(cli.command),
            // A complaint quotes the user's arguments, so it is printed as plain text.
            Err(complaint) if complaint.use_stderr() => {
                say(complaint.to_string().trim_end());
                Ok(ExitCode::from(2))
            }
            Err(help) => help.exit(),
        }
    });
    outcome.unwrap_or_else(|error| {
        say(&format!("error: {error}"));
        ExitCode::from(if matches!(error, Error::Input(_)) {
            2
        } else {
            3
        })
    })
}

fn dispatch(command: Command) -> Result<ExitCode, Error> {
    match command {
        Command::Run(arguments) => return arguments.run(),
        Command::Merge(arguments) => return arguments.run(),
        Command::Compare(arguments) => return arguments.run(),
        Command::Table(arguments) => arguments.run()?,
        Command::Plot(arguments) => arguments.run()?,
        Command::Inspect { json, options } => graph::inspect(&options, json)?,
        Command::Predict(command) => graph::predict(command.options, &command.printing)?,
        Command::Variance(command) => graph::variance(&command.options, &command.printing)?,
        Command::Fit(command) => graph::fit(command.options, &command.printing)?,
        Command::Backtest(command) => graph::backtest(command.options, &command.printing)?,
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
