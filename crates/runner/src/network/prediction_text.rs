//! A [`Prediction`] as the text that the command prints.

use super::crossing::LabelsNeeded;
use super::effort::CAVITY_REPLICAS;
use super::prediction::{Answer, Prediction, Step};
use crate::Method;
use crate::escape::one_line;
use crate::numbers::{count, measured, number, percent, signed_percent};
use crate::report::Sheet;
use crate::results::{Point, Status};
use std::fmt;

impl Prediction {
    /// What is counted.
    fn label(&self) -> &'static str {
        if self.observed > 0 {
            "further label"
        } else {
            "label"
        }
    }

    /// A table with a column for each kernel.
    fn sheet(&self, corner: &str) -> Sheet {
        Sheet::new(
            std::iter::once(corner).chain(self.answers.iter().map(|answer| answer.name.as_str())),
        )
    }

    /// Adds a row with a cell for each kernel.
    fn add_row(&self, sheet: &mut Sheet, first: String, cell: impl Fn(&Answer) -> String) {
        sheet.push(std::iter::once(first).chain(self.answers.iter().map(cell)));
    }

    /// The steps that all kernels share. Each has a few of its own, around its targets.
    fn curves(&self, cell: impl Fn(&Step) -> String) -> String {
        let mut sheet = self.sheet(&format!("{}s", self.label()));
        for Step { labels, .. } in self.answers.iter().take(1).flat_map(|answer| &answer.curve) {
            if self
                .answers
                .iter()
                .all(|answer| answer.at(*labels).is_some())
            {
                self.add_row(&mut sheet, labels.to_string(), |answer| {
                    answer.at(*labels).map_or(String::new(), &cell)
                });
            }
        }
        sheet.plain("  ")
    }

    fn conclusions(&self) -> String {
        let mut sheet = self.sheet("");
        for (row, target) in self
            .answers
            .iter()
            .take(1)
            .flat_map(|answer| &answer.targets)
            .enumerate()
        {
            let question = format!("{}s for an error of {}", self.label(), number(target.error));
            self.add_row(&mut sheet, question, |answer| {
                answer.targets[row].needs.to_string()
            });
        }
        for &budget in &self.budgets {
            let error = |answer: &Answer| answer.at(budget).map_or(String::new(), error_cell);
            self.add_row(
                &mut sheet,
                format!("error with {}", count(budget, self.label())),
                error,
            );
        }
        sheet.plain("  ")
    }
}

fn mark(status: Status) -> &'static str {
    match status {
        Status::Ok => "",
        Status::Imprecise => " †",
        _ => " ‡",
    }
}

fn error_cell(step: &Step) -> String {
    measured(step.error.value, step.error.std_error) + mark(step.error.status)
}

fn bias_cell(step: &Step) -> String {
    // Digits below a hundredth of a percent are rounding, or the solvers' tolerances.
    let round = |fraction: f64| (fraction * 1e4).round() / 1e4;
    step.cavity_bias.map_or("left out".into(), |bias| {
        format!(
            "{} ± {}{}",
            signed_percent(round(bias.value)),
            percent(round(bias.std_error)),
            mark(bias.status)
        )
    })
}

impl fmt::Display for LabelsNeeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::About { labels, low, high } => match high {
                Some(high) if low == high => write!(f, "{labels}"),
                Some(high) => write!(f, "{labels} ({low} to {high})"),
                None => write!(f, "{labels} ({low} or more)"),
            },
            Self::AtMost { labels } => write!(f, "at most {labels}"),
            Self::MoreThan { labels } => write!(f, "not reached with {labels}"),
        }
    }
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(panel) = self.results.panels.first() {
            let (graph, noise) = (one_line(&panel.graph), number(self.noise));
            writeln!(
                f,
                "{graph}; noise variance {noise}; {} sampling",
                panel.sampling
            )?;
        }
        for answer in &self.answers {
            writeln!(f, "  {}: {}", one_line(&answer.name), answer.kernel)?;
        }
        let errors = self.curves(error_cell);
        write!(
            f,
            "\nMean squared error, where no labels give 1 (standard error in the last digits):\n{errors}"
        )?;
        let mut biases = String::new();
        if self
            .answers
            .iter()
            .any(|answer| answer.cavity_left_out.is_none())
        {
            biases = self.curves(bias_cell);
            write!(
                f,
                "\nBias of the cavity method on this graph, which no answer relies on:\n{biases}"
            )?;
            let is_sampled = |point: &&Point| point.kind().is(Method::Cavity) && point.replicas > 1;
            let replicas = self
                .results
                .points()
                .filter(is_sampled)
                .map(|point| point.replicas);
            if let Some(fewest) = replicas.min().filter(|&fewest| fewest < CAVITY_REPLICAS) {
                writeln!(
                    f,
                    "  From as few as {fewest} data sets, so these error bars are rough."
                )?;
            }
        }
        for (sign, meaning) in [
            ('†', "short of the requested precision"),
            ('‡', "not converged"),
        ] {
            if errors.contains(sign) || biases.contains(sign) {
                writeln!(f, "  {sign} {meaning}")?;
            }
        }
        let left_out = self
            .answers
            .iter()
            .filter(|answer| answer.cavity_left_out.is_some());
        let (left_out, mut gap) = (left_out.collect::<Vec<_>>(), "\n");
        for group in left_out.chunk_by(|a, b| a.cavity_left_out == b.cavity_left_out) {
            let names: Vec<_> = group
                .iter()
                .map(|answer| format!("`{}`", one_line(&answer.name)))
                .collect();
            let (gap, reason) = (
                std::mem::take(&mut gap),
                group[0].cavity_left_out.as_deref().unwrap_or_default(),
            );
            writeln!(
                f,
                "{gap}The cavity method is left out for {}: {reason}.",
                names.join(", ")
            )?;
        }
        let (label, conclusions) = (self.label(), self.conclusions());
        let places = if self.candidates < self.nodes {
            "candidates"
        } else {
            "nodes"
        };
        write!(
            f,
            "\nWith {label}s at random {places} (95% range in brackets):\n{conclusions}\n{}\n",
            self.assumption.replace(". ", ".\n")
        )
    }
}
