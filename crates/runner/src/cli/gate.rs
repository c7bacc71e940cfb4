//! `--strict` and `--check`, which turn a run's findings into its exit status.

use super::terminal::{print, say, status};
use crate::results::{Outcome, method};
use crate::work::Workload;
use crate::{Coverage, Error, Results, RunOptions, compare, human};
use clap::Args;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Args)]
pub(super) struct Checks {
    /// Exit with 1 unless every verdict of these methods is `agrees` [default: cavity]
    #[arg(long, value_name = "METHOD", num_args = 0..=1, require_equals = true)]
    #[arg(value_delimiter = ',', default_missing_value = method::CAVITY)]
    strict: Vec<String>,
    /// Exit with 1 if the results differ from these stored ones by more than chance
    #[arg(long, value_name = "STORED_DIR")]
    check: Option<PathBuf>,
    /// Print the content of results.json in place of the summary
    #[arg(long)]
    json: bool,
}

/// The checks to make after a run.
pub(super) struct Gate<'a> {
    strict: &'a [String],
    json: bool,
    stored: Option<(Results, Coverage)>,
}

impl Checks {
    /// Settles the output folder of `options`, and returns it. A run may be checked against the
    /// results that it refreshes, but must not destroy them.
    pub(super) fn place(&self, options: &mut RunOptions, default: PathBuf) -> PathBuf {
        let out = options.out.get_or_insert(default).clone();
        let stored = self
            .check
            .as_ref()
            .and_then(|path| path.canonicalize().ok());
        if let (Some(stored), Ok(out)) = (stored, out.canonicalize()) {
            options.force &= super::stored::folder_of(&stored) != out;
        }
        out
    }

    /// Refuses checks that cannot be made, and reads the stored results before anything can
    /// replace them. A run that was `reduced` on purpose need not cover all of those.
    pub(super) fn prepare(&self, workload: &Workload, reduced: bool) -> Result<Gate<'_>, Error> {
        let mut judged = BTreeSet::new();
        for (panel, methods) in workload.outline.panels.iter().zip(&workload.methods) {
            if methods.contains(&panel.against()) {
                let others = methods.iter().filter(|&&method| method != panel.against());
                let theories = others.filter(|method| method.kind().is_judged());
                judged.extend(theories.map(|method| method.name()));
                judged.extend(panel.points.iter().map(|point| point.method.as_str()));
            }
        }
        if let Some(name) = self
            .strict
            .iter()
            .find(|name| !judged.contains(name.as_str()))
        {
            let advice = if judged.is_empty() {
                "a verdict needs a theory and `simulation` in one panel's `methods`".into()
            } else {
                human::suggest(name, &Vec::from_iter(judged))
            };
            return Err(Error::input(format!(
                "--strict: this run gives no verdict on `{name}`; {advice}"
            )));
        }
        let coverage = if reduced {
            Coverage::Computed
        } else {
            Coverage::All
        };
        let stored = self.check.as_ref().map(Results::load).transpose()?;
        Ok(Gate {
            strict: &self.strict,
            json: self.json,
            stored: stored.map(|stored| (stored, coverage)),
        })
    }
}

impl Gate<'_> {
    /// Prints what a finished run found, and makes the checks.
    pub(super) fn report(&self, results: &Results, out: &Path) -> Result<ExitCode, Error> {
        match self.json {
            true => print(results.to_json())?,
            false => print(format!("{}\n", results.summary().trim_end()))?,
        }
        if !self.json {
            print(format!(
                "\nThe results and figures are in {}\n",
                out.display()
            ))?;
        }
        let mut passed = true;
        if let Some((stored, coverage)) = &self.stored {
            let comparison = compare(results, stored, *coverage);
            match self.json {
                true => say(comparison.to_string().trim_end()),
                false => print(format!("\n{}\n", comparison.to_string().trim_end()))?,
            }
            passed = comparison.passed();
        }
        for name in self.strict {
            let verdicts: Vec<_> = results
                .verdicts()
                .filter(|verdict| verdict.method == *name)
                .collect();
            let others = verdicts
                .iter()
                .filter(|verdict| verdict.outcome != Outcome::Agrees)
                .count();
            if others > 0 || verdicts.is_empty() {
                let (agreeing, curves) = (
                    verdicts.len() - others,
                    human::count(verdicts.len(), "curve"),
                );
                say(&format!(
                    "--strict: `{name}` agrees on only {agreeing} of {curves}"
                ));
                passed = false;
            }
        }
        Ok(status(passed))
    }
}
