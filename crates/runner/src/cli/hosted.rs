//! The commands, for the Python package. They take the flags of the command line, so that both have
//! one set of defaults and checks, but take inputs from memory too, and write only if given `--out`.

pub use super::limits::limit_allocations;
pub use super::network::{Given, Reply};
pub use crate::config::GivenGraph;
pub use crate::host::Task;

use super::{Cli, Command, parse, warned};
use crate::config::{self, Config};
use crate::{Error, Job, Results, RunOptions, TheoryPoint};
use clap::CommandFactory;
use gpcurves_files::Network;
use std::ffi::OsString;

/// A command's long flags, each with whether it takes a value.
pub fn flags(command: &str) -> Vec<(String, bool)> {
    let (cli, mut flags) = (Cli::command(), Vec::new());
    let command = cli.find_subcommand(command).into_iter();
    for flag in command.flat_map(clap::Command::get_arguments) {
        let aliases = flag.get_all_aliases().unwrap_or_default();
        let names = flag.get_long().into_iter().chain(aliases);
        flags.extend(names.map(|name| (name.into(), flag.get_action().takes_values())));
    }
    flags
}

/// The JSON Schema of configs.
pub fn schema() -> String {
    config::schema()
}

fn command(arguments: Vec<OsString>) -> Result<Command, Error> {
    let arguments = ["reproduce".into()].into_iter().chain(arguments);
    parse(arguments.collect()).map_err(|complaint| {
        // The later paragraphs are about the shell.
        let complaint = complaint.to_string();
        let first = complaint.split("\n\n").next().unwrap_or_default();
        Error::input(first.trim_start_matches("error: "))
    })
}

fn wrong_command<T>() -> Result<T, Error> {
    Err(Error::input("this command is of another kind"))
}

/// Reads the graph file that a command names.
pub fn read(arguments: Vec<OsString>) -> Result<Network, Error> {
    match command(arguments)? {
        Command::Inspect(command) => command.file.read_aloud(true),
        Command::Predict(command) => command.file.read_aloud(false),
        Command::Variance(command) => command.file.read_aloud(false),
        Command::Fit(command) => command.shared.file.read_aloud(false),
        Command::Backtest(command) => command.shared.file.read_aloud(false),
        _ => wrong_command(),
    }
}

/// Answers a command about a graph, for `network` in place of its file.
pub fn answer(arguments: Vec<OsString>, network: &Network, given: Given) -> Result<Reply, Error> {
    match command(arguments)? {
        Command::Inspect(command) => Ok(command.reply(network)),
        Command::Predict(command) => command.reply(network, given),
        Command::Variance(command) => command.reply(network, given),
        Command::Fit(command) => command.reply(network, given),
        Command::Backtest(command) => command.reply(network, given),
        _ => wrong_command(),
    }
}

/// A run whose config has been read.
#[derive(Clone)]
pub struct Plan {
    job: Job,
    options: RunOptions,
}

impl Plan {
    /// Reads the config that `run` names, or else `text`. It may name `networks` as if they were files.
    pub fn new(
        arguments: Vec<OsString>,
        text: Option<&str>,
        networks: Vec<GivenGraph>,
    ) -> Result<Self, Error> {
        let Command::Run(command) = command(arguments)? else {
            return wrong_command();
        };
        let mut config = match text {
            Some(text) => command.changed(Config::from_text(text)),
            None => command.read_config()?,
        };
        config.networks = networks;
        Ok(Self {
            options: command.common.options(None),
            job: warned(config.job()?),
        })
    }

    /// Each panel's name, its name before sweeps, its values of ν and its noise levels.
    pub fn grids(&self) -> Vec<(String, String, Vec<f64>, Vec<f64>)> {
        let grid = |panel: &crate::Panel| {
            let nus = panel.nus.iter().map(|nu| nu.get()).collect();
            let noises = panel.noises.iter().map(|noise| noise.get()).collect();
            (panel.name.clone(), panel.base_name.clone(), nus, noises)
        };
        self.job.panels.iter().map(grid).collect()
    }

    /// Adds a theory to the panel named `panel`.
    pub fn add_theory(
        &mut self,
        panel: &str,
        name: &str,
        values: &[TheoryPoint],
    ) -> Result<(), Error> {
        for own in self.job.panels.iter_mut().filter(|own| own.name == panel) {
            *own = own.clone().with_theory(name, values)?;
        }
        Ok(())
    }

    /// Computes the curves.
    pub fn run(&self) -> Result<Results, Error> {
        self.job.run_with(&self.options)
    }
}

/// The results whose `results.json` is `json`.
pub fn results(json: &[u8]) -> Result<Results, Error> {
    Ok(Results::parse(json, "results.json".as_ref())?)
}

/// The summary of a run, and those of its files that are not figures.
pub fn report(results: &Results) -> Reply {
    Reply::new(results.summary(), results.to_json()).with_files(results.data_files())
}
