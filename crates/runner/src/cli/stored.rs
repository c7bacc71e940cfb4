//! The commands that work from stored results alone: `compare`, `table` and `plot`.

use super::terminal::{print, status};
use crate::console::Console;
use crate::folder::Folder;
use crate::results::{FigureOptions, FigureStyle, XAxis};
use crate::{Coverage, Error, Results, TableFormat, compare, plot, table};
use clap::Args;
use gpcurves_model::context;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Args)]
pub(super) struct Compare {
    /// The output folder of the run to check
    dir: PathBuf,
    /// The output folder of the stored run
    stored_dir: PathBuf,
}

impl Compare {
    pub(super) fn run(self) -> Result<ExitCode, Error> {
        let comparison = compare(
            &Results::load(self.dir)?,
            &Results::load(self.stored_dir)?,
            Coverage::All,
        );
        print(format!("{}\n", comparison.to_string().trim_end()))?;
        Ok(status(comparison.passed()))
    }
}

#[derive(Args)]
pub(super) struct Table {
    /// Output folders. Several are set side by side
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The table's format
    #[arg(long, default_value = "markdown", value_parser = ["markdown", "csv", "latex"], ignore_case = true)]
    format: String,
}

impl Table {
    pub(super) fn run(self) -> Result<(), Error> {
        let format: TableFormat = self.format.to_lowercase().parse().map_err(Error::input)?;
        let results = load_all(&self.dirs)?;
        let names = run_names(&self.dirs);
        print(table(
            &names
                .iter()
                .map(String::as_str)
                .zip(&results)
                .collect::<Vec<_>>(),
            format,
        ))
    }
}

#[derive(Args)]
pub(super) struct Plot {
    /// Output folders. Each one's figures are redrawn in it
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// Plot against nu, noise or a swept parameter, in place of the config's figure.x
    #[arg(long, value_name = "NAME")]
    x: Option<String>,
    /// Draw a heat map with this on its other axis, in place of figure.y
    #[arg(long, value_name = "NAME")]
    y: Option<String>,
    /// Who the figures are for, in place of figure.style
    #[arg(long)]
    style: Option<FigureStyle>,
    /// The printed width, in place of figure.width
    #[arg(long, value_name = "MM")]
    width: Option<f64>,
    /// Whether to draw the strips of residuals, in place of figure.residuals
    #[arg(long, value_name = "BOOL")]
    residuals: Option<bool>,
}

impl Plot {
    pub(super) fn run(self) -> Result<(), Error> {
        let widths = FigureOptions::WIDTHS;
        if let Some(width) = self.width.filter(|width| !widths.contains(width)) {
            let (least, most) = widths.into_inner();
            return Err(Error::input(format!(
                "--width {width}: use {least} to {most} millimetres"
            )));
        }
        let mut runs = load_all(&self.dirs)?;
        for results in &mut runs {
            results.figure.width = self.width.or(results.figure.width);
            results.figure.residuals = self.residuals.or(results.figure.residuals);
            results.figure.style = self.style.or(results.figure.style);
            if self.x.is_some() || self.y.is_some() {
                let names = XAxis::pair([self.x.as_deref(), self.y.as_deref()], &results.x_axes());
                let [x, y] =
                    names.map_err(|(key, fault)| Error::input(fault).within(format!("--{key}")))?;
                results.config = json!({ "figure": { "x": x, "y": y } });
            }
        }
        for (dir, results) in self.dirs.iter().zip(runs) {
            let console = Console::open(false);
            let (dir, figures) = (folder_of(dir), plot(&results));
            let files = Vec::from_iter(figures.iter().map(|file| (file.name, &file.bytes[..])));
            let names = Vec::from_iter(files.iter().map(|file| file.0));
            let folder = Folder::open(&Path::new(".").join(dir), &names, &self.dirs)?;
            folder.update(&files)?.into_iter().for_each(context::note);
            drop(console);
            for name in names {
                print(format!("{}\n", dir.join(name).display()))?;
            }
        }
        Ok(())
    }
}

fn load_all(dirs: &[PathBuf]) -> Result<Vec<Results>, Error> {
    dirs.iter().map(|dir| Ok(Results::load(dir)?)).collect()
}

/// A run may be named by its folder or by the results file in it.
pub(super) fn folder_of(run: &Path) -> &Path {
    run.parent().filter(|_| run.is_file()).unwrap_or(run)
}

/// The folders' own names if those tell them apart, and else the paths as given.
fn run_names(dirs: &[PathBuf]) -> Vec<String> {
    let own = |dir: &PathBuf| Some(folder_of(dir).file_name()?.to_string_lossy().into_owned());
    let names: Option<Vec<_>> = dirs.iter().map(own).collect();
    let distinct = |names: &Vec<String>| {
        names.iter().collect::<std::collections::HashSet<_>>().len() == names.len()
    };
    names
        .filter(distinct)
        .unwrap_or_else(|| dirs.iter().map(|dir| dir.display().to_string()).collect())
}
