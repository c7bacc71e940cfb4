//! `reproduce fit` and `reproduce backtest`.

use super::learnt::Learnt;
use super::{Given, GraphFile, NodeFile, Reply};
use crate::cli::{inputs, print, warn};
use crate::escape::one_line;
use crate::folder::Folder;
use crate::labelled::{self, BacktestOptions, FitOptions, Labels, ModelOptions, Progress, Watcher};
use crate::{Error, File, host, machine};
use clap::Args;
use gpcurves_files::Network;
use indicatif::{ProgressBar, ProgressStyle};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Where there is no terminal to draw on, progress is a line this often.
const LINE_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(in crate::cli) struct Fit {
    /// The nodes that can be labelled, on which the error is measured [default: all]
    #[arg(long, value_name = "FILE")]
    candidates: Option<PathBuf>,
    /// Forecast the error at these totals of labels, those in hand included
    #[arg(long, value_name = "N", value_delimiter = ',')]
    budget: Vec<usize>,
    /// Find the labels needed for these errors, in the labels' units
    #[arg(long, value_name = "R", value_delimiter = ',')]
    target_rmse: Vec<f64>,
    /// Choose the K candidates to label next
    #[arg(long, value_name = "K", default_value_t = 0)]
    suggest: usize,
    #[command(flatten)]
    pub(in crate::cli) shared: Shared,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(in crate::cli) struct Backtest {
    /// Forecast from these numbers of labels [default: 10% and 30% of the budget]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pilot: Vec<usize>,
    /// Forecast for this number [default: 1000 or three pilots, but at most 80% of the labels]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// The number of random orders of the labels
    #[arg(long, value_name = "R", default_value_t = BacktestOptions::default().repeats)]
    repeats: usize,
    /// Set K suggested labels against random ones; 0 leaves that out [default: the smallest pilot]
    #[arg(long, value_name = "K")]
    suggest: Option<usize>,
    #[command(flatten)]
    pub(in crate::cli) shared: Shared,
}

#[derive(Args)]
pub(in crate::cli) struct Shared {
    /// A table of nodes and their values; an empty or NA value means "not labelled"
    #[arg(long, value_name = "FILE", display_order = 0)]
    labels: PathBuf,
    /// Columns that enter the mean; they need a value at every node
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    covariates: Vec<String>,
    /// The output folder [default: under out/, named after the graph and the command]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// The memory that one model may use, in GB [default: all]
    #[arg(long, value_name = "GB")]
    memory: Option<f64>,
    /// Replace other results in the output folder; by default they move to a numbered subfolder
    #[arg(long)]
    force: bool,
    /// Show no progress or notes
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    model: Learnt,
    #[command(flatten)]
    pub(in crate::cli) file: GraphFile,
    #[command(flatten)]
    nodes: NodeFile,
}

/// What a command found. The first file is the JSON.
struct Found {
    files: Vec<File>,
    notes: Vec<String>,
    summary: String,
}

impl Fit {
    pub(in crate::cli) fn run(self) -> Result<(), Error> {
        self.shared.run("fit", |network, out| {
            self.answer(network, Given::default(), Some(out))
        })
    }

    pub(in crate::cli) fn reply(&self, network: &Network, given: Given) -> Result<Reply, Error> {
        self.answer(network, given, self.shared.out.as_deref())
            .map(Found::reply)
    }

    fn answer(
        &self,
        network: &Network,
        mut given: Given,
        out: Option<&Path>,
    ) -> Result<Found, Error> {
        let shared = &self.shared;
        let mut options = FitOptions::default();
        (options.model, options.suggest) = (shared.model()?, self.suggest);
        options.budgets.clone_from(&self.budget);
        options.target_rmse.clone_from(&self.target_rmse);
        let (mut labels, quantity) = shared.labels(network, &mut given)?;
        let path = self.candidates.as_deref();
        labels.candidates = (shared.nodes).candidates(network, path, &mut given, shared.quiet)?;

        shared.publish(out, &labelled::FIT_FILES, || {
            let found = shared
                .compute(|watcher| labelled::fit(&network.graph, &labels, &options, watcher))?;
            for warning in &found.warnings {
                warn(&format!("warning: {}", one_line(&warning.message)));
            }
            Ok(Found {
                files: labelled::fit_files(&found, &labels, &quantity),
                summary: labelled::fit_summary(&found, &labels),
                notes: found.notes,
            })
        })
    }
}

impl Backtest {
    pub(in crate::cli) fn run(self) -> Result<(), Error> {
        self.shared.run("backtest", |network, out| {
            self.answer(network, Given::default(), Some(out))
        })
    }

    pub(in crate::cli) fn reply(&self, network: &Network, given: Given) -> Result<Reply, Error> {
        self.answer(network, given, self.shared.out.as_deref())
            .map(Found::reply)
    }

    fn answer(
        &self,
        network: &Network,
        mut given: Given,
        out: Option<&Path>,
    ) -> Result<Found, Error> {
        let shared = &self.shared;
        let mut options = BacktestOptions::default();
        options.model = shared.model()?;
        (options.pilots, options.budget) = (self.pilot.clone(), self.budget);
        (options.repeats, options.suggest) = (self.repeats, self.suggest);
        let (labels, quantity) = shared.labels(network, &mut given)?;

        shared.publish(out, &labelled::BACKTEST_FILES, || {
            let found = shared.compute(|watcher| {
                labelled::backtest(&network.graph, &labels, &options, watcher)
            })?;
            Ok(Found {
                files: labelled::backtest_files(&found, &quantity),
                summary: labelled::backtest_summary(&found),
                notes: found.notes,
            })
        })
    }
}

fn in_words(progress: Progress) -> String {
    let total = progress
        .total
        .map_or("done".into(), |total| format!("of {total}"));
    format!("{}: {} {total}", progress.stage, progress.done)
}

impl Found {
    fn reply(self) -> Reply {
        Reply::new(self.summary, &self.files[0].bytes[..]).with_files(self.files)
    }
}

impl Shared {
    fn model(&self) -> Result<ModelOptions, Error> {
        let mut options = self.model.options();
        match self.memory {
            Some(gigabytes) if gigabytes > 0.0 => options.memory = gigabytes * 1e9,
            Some(_) => return Err(Error::input("--memory must be a positive number of GB")),
            None => {}
        }
        Ok(options)
    }

    /// The labels, and the heading of their column.
    fn labels(&self, network: &Network, given: &mut Given) -> Result<(Labels, String), Error> {
        let (mut labels, quantity) = if let Some((values, quantity)) = given.labels.take() {
            let mut labels = Labels::new(values);
            labels.names = network.names.iter().map(String::from).collect();
            (labels, quantity)
        } else {
            let table = (self.nodes).labels(network, &self.labels, &self.covariates, self.quiet)?;
            let quantity = table.column.clone();
            (
                labelled::from_table(network, table, &self.covariates),
                quantity,
            )
        };
        labels.covariates.append(&mut given.covariates);
        Ok((labels, quantity))
    }

    /// Runs `work` on the threads asked for, and shows its progress.
    fn compute<T: Send>(
        &self,
        work: impl FnOnce(&Watcher<'_>) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let threads = self.threads.map_or_else(machine::cores, usize::from);
        let pool = host::pool()
            .num_threads(threads)
            .build()
            .map_err(Error::failed)?;
        if self.quiet {
            return pool.install(|| work(&labelled::unwatched));
        }
        if host::is_hosted() {
            let watcher = |progress| {
                gpcurves_model::interrupt::check();
                warn(&in_words(progress));
                ControlFlow::Continue(())
            };
            return pool.install(|| work(&watcher));
        }
        let style = ProgressStyle::with_template("{spinner} {msg}, {elapsed} so far");
        let spinner = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        spinner.enable_steady_tick(Duration::from_millis(250));
        let last_line = Mutex::new(Instant::now());
        let watcher = |progress: Progress| {
            let text = in_words(progress);
            if let Ok(mut last) = last_line.lock()
                && spinner.is_hidden()
                && last.elapsed() >= LINE_INTERVAL
            {
                *last = Instant::now();
                warn(&text);
            }
            spinner.set_message(text);
            ControlFlow::Continue(())
        };
        let found = pool.install(|| work(&watcher));
        spinner.finish_and_clear();
        found
    }

    /// Checks that `out` can take files of these `names`, calls `find`, and writes what it found.
    fn publish(
        &self,
        out: Option<&Path>,
        names: &[&str],
        find: impl FnOnce() -> Result<Found, Error>,
    ) -> Result<Found, Error> {
        let folder = out
            .map(|out| Folder::open(out, names, &inputs()))
            .transpose()?;
        let found = find()?;
        let contents = Vec::from_iter(found.files.iter().map(|file| (file.name, &file.bytes[..])));
        let moved = folder.map_or(Ok(None), |folder| folder.publish(&contents, self.force))?;
        for note in found.notes.iter().chain(&moved).filter(|_| !self.quiet) {
            warn(&format!("note: {note}"));
        }
        Ok(found)
    }

    /// Reads the graph, has `answer` fill the output folder, and prints the JSON or the summary.
    fn run(
        &self,
        command: &str,
        answer: impl FnOnce(&Network, &Path) -> Result<Found, Error>,
    ) -> Result<(), Error> {
        let out = self.out.clone().unwrap_or_else(|| {
            let mut path = self.file.default_out().into_os_string();
            path.push(format!("-{command}"));
            path.into()
        });
        // A bad flag is refused before a large file is read.
        self.model()?;
        let found = answer(&self.file.read_aloud(self.quiet)?, &out)?;
        match self.json {
            true => print(&found.files[0].bytes),
            false => print(format!(
                "{}\nTables and the figure are in {}\n",
                found.summary,
                out.display()
            )),
        }
    }
}
