//! Prints the answers of the commands about a graph.

use super::terminal::{Quiet, print, say};
use crate::Error;
use crate::commands::{self, Backtest, Fit, Given, Inspect, Predict, Reading, Reply, Variance};
use crate::console::Console;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct Printing {
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    quiet: Quiet,
}

impl Printing {
    /// Prints what `answer` finds, and where it wrote: `what` is in the folder `out`.
    fn show(
        &self,
        (what, out): (&str, PathBuf),
        answer: impl FnOnce() -> Result<Reply, Error>,
    ) -> Result<(), Error> {
        let reply = self.quiet.watch(answer)?;
        match self.json {
            true => print(reply.json),
            false => print(format!(
                "{}\n{what} are in {}\n",
                reply.summary,
                out.display()
            )),
        }
    }
}

/// The output folder. By default it is under `out/`, and named after the graph.
fn folder(out: &mut Option<PathBuf>, reading: &Reading, suffix: &str) -> PathBuf {
    let default = || PathBuf::from("out").join(reading.stem() + suffix);
    out.get_or_insert_with(default).clone()
}

pub(super) fn inspect(options: &Inspect, json: bool) -> Result<(), Error> {
    let console = Console::open(false);
    let reply = commands::inspect(options, Given::default())?;
    drop(console);
    print(if json { reply.json } else { reply.summary })
}

pub(super) fn predict(mut options: Predict, printing: &Printing) -> Result<(), Error> {
    let out = folder(&mut options.running.output.out, &options.reading, "");
    printing.show(("Tables and figures", out), || {
        commands::predict(&options, Given::default())
    })
}

pub(super) fn fit(mut options: Fit, printing: &Printing) -> Result<(), Error> {
    let out = folder(
        &mut options.shared.output.out,
        &options.shared.reading,
        "-fit",
    );
    printing.show(("Tables and the figure", out), || {
        commands::fit(&options, Given::default())
    })
}

pub(super) fn backtest(mut options: Backtest, printing: &Printing) -> Result<(), Error> {
    let out = folder(
        &mut options.shared.output.out,
        &options.shared.reading,
        "-backtest",
    );
    let answer = || commands::backtest(&options, Given::default());
    printing.show(("Tables and the figure", out), answer)
}

/// Without `--out` the CSV takes standard output, and the summary standard error.
pub(super) fn variance(options: &Variance, printing: &Printing) -> Result<(), Error> {
    let found = (printing.quiet).watch(|| commands::variance(options, Given::default()))?;
    if printing.json {
        return print(found.json(true).map_err(Error::failed)?);
    }
    if options.out.is_none() {
        print(found.csv().map_err(Error::failed)?)?;
    }
    match options.out {
        _ if printing.quiet.quiet => {}
        Some(_) => print(found.summary())?,
        None => say(found.summary().trim_end()),
    }
    Ok(())
}
