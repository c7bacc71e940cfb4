//! The answer of `reproduce variance`, as CSV, JSON and a summary.

use super::reply::Reply;
use crate::Error;
use crate::escape::csv_field;
use crate::network::{NodeVariances, VarianceOptions};
use crate::numbers::{count, measured, number, percent};
use crate::report::Sheet;
use gpcurves_exact::Solver;
use gpcurves_files::Network;
use serde::Serialize;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

const COLUMNS: [&str; 8] = [
    "node",
    "prior_variance",
    "posterior_variance",
    "prior_std_error",
    "posterior_std_error",
    "solver",
    "degree",
    "examples",
];
const SUGGESTION_COLUMNS: [&str; 3] = ["suggestion", "error_after", "error_after_std_error"];

/// Significant digits, few enough to hide the rounding in a variance such as 0.6.
const DIGITS: i32 = 12;

/// The question and its answer.
pub(crate) struct Output {
    pub(super) network: Arc<Network>,
    pub(super) examples: Vec<u32>,
    pub(super) options: VarianceOptions,
    pub(super) found: NodeVariances,
}

#[derive(Serialize)]
struct Json<'a> {
    nodes: usize,
    observed: usize,
    kernel: String,
    noise: f64,
    solver: Solver,
    converged: bool,
    mean_posterior_variance: f64,
    mean_std_error: f64,
    suggestions: Vec<Value>,
    reading: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    variances: Option<Vec<Row<'a>>>,
}

#[derive(Serialize)]
struct Row<'a> {
    node: Cow<'a, str>,
    prior_variance: f64,
    posterior_variance: f64,
    prior_std_error: f64,
    posterior_std_error: f64,
    degree: usize,
    examples: u32,
}

/// The number nearest to the first [`DIGITS`] digits of `value`.
fn rounded(value: f64) -> f64 {
    // Powers of ten are exact up to 1e22, so the quotient is the nearest number. Text is far slower.
    match DIGITS - 1 - value.log10().floor().max(-400.0) as i32 {
        _ if value == 0.0 => value,
        power @ 0..=22 => (value * 10f64.powi(power)).round() / 10f64.powi(power),
        _ => format!("{value:.*e}", DIGITS as usize - 1)
            .parse()
            .unwrap_or(value),
    }
}

impl Output {
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let variances = &self.found.variances;
        self.network
            .names
            .iter()
            .enumerate()
            .map(|(node, name)| Row {
                node: name,
                prior_variance: rounded(variances.prior[node]),
                posterior_variance: rounded(variances.posterior[node]),
                prior_std_error: rounded(variances.prior_std_error[node]),
                posterior_std_error: rounded(variances.posterior_std_error[node]),
                degree: self.network.graph.degree(node),
                examples: self.examples[node],
            })
    }

    fn observed(&self) -> usize {
        self.examples.iter().filter(|&&count| count > 0).count()
    }

    pub fn csv(&self) -> csv::Result<Vec<u8>> {
        let mut ranks = vec![None; self.examples.len()];
        for (suggestion, rank) in self.found.suggestions.iter().zip(1u32..) {
            ranks[suggestion.node] = Some((rank, suggestion));
        }
        let extra = &SUGGESTION_COLUMNS[..if self.options.suggest > 0 {
            SUGGESTION_COLUMNS.len()
        } else {
            0
        }];
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(COLUMNS.iter().chain(extra))?;
        let (solver, mut fields) = (self.found.variances.solver.name(), String::new());
        for (row, rank) in self.rows().zip(ranks) {
            fields.clear();
            // Writing to a string cannot fail.
            let _ = write!(
                fields,
                "{:?},{:?},{:?},{:?},{solver},{},{}",
                row.prior_variance,
                row.posterior_variance,
                row.prior_std_error,
                row.posterior_std_error,
                row.degree,
                row.examples
            );
            let _ = match rank {
                Some((rank, one)) => write!(
                    fields,
                    ",{rank},{:?},{:?}",
                    rounded(one.error_after),
                    rounded(one.std_error)
                ),
                None => fields.write_str(&",".repeat(extra.len())),
            };
            writer.write_field(csv_field(&row.node))?;
            writer.write_record(fields.as_bytes().split(|&byte| byte == b','))?;
        }
        writer
            .into_inner()
            .map_err(|error| error.into_error().into())
    }

    /// The answer with the nodes' values as columns, and not in the JSON.
    pub(super) fn reply(&self) -> Result<Reply, Error> {
        let (variances, graph) = (&self.found.variances, &self.network.graph);
        let round = |values: &[f64]| Vec::from_iter(values.iter().copied().map(rounded));
        let degrees = (0..graph.node_count()).map(|node| graph.degree(node) as f64);
        let suggested = self.found.suggestions.iter().map(|one| one.node as f64);
        Ok(Reply {
            columns: vec![
                ("prior_variance", round(&variances.prior)),
                ("posterior_variance", round(&variances.posterior)),
                ("prior_std_error", round(&variances.prior_std_error)),
                ("posterior_std_error", round(&variances.posterior_std_error)),
                ("degree", degrees.collect()),
                (
                    "examples",
                    self.examples.iter().map(|&count| count.into()).collect(),
                ),
                ("suggested", suggested.collect()),
            ],
            ..Reply::new(self.summary(), self.json(false).map_err(Error::failed)?)
        })
    }

    pub fn json(&self, with_nodes: bool) -> serde_json::Result<String> {
        let Self {
            network,
            options,
            found,
            ..
        } = self;
        let suggestions = found.suggestions.iter().map(|one| {
            json!({ "node": network.names.get(one.node), "error_after": rounded(one.error_after), "std_error": rounded(one.std_error) })
        });
        let json = Json {
            nodes: self.examples.len(),
            observed: self.observed(),
            kernel: options.kernel.to_string(),
            noise: options.noise,
            solver: found.variances.solver,
            converged: found.variances.converged,
            mean_posterior_variance: rounded(found.mean()),
            mean_std_error: rounded(found.variances.mean_std_error),
            suggestions: suggestions.collect(),
            reading: super::reading::record(network),
            variances: with_nodes.then(|| self.rows().collect()),
        };
        Ok(serde_json::to_string_pretty(&json)? + "\n")
    }

    pub fn summary(&self) -> String {
        let Self {
            network,
            options,
            found,
            ..
        } = self;
        let (variances, nodes, observed) = (&found.variances, self.examples.len(), self.observed());
        let relative = (variances
            .posterior_std_error
            .iter()
            .zip(&variances.posterior))
        .map(|(error, value)| error / value);
        let worst = relative
            .filter(|ratio| ratio.is_finite())
            .fold(0.0, f64::max);
        let accuracy = match variances.solver {
            _ if worst > 0.0 => {
                format!("unbiased, with standard errors of up to {}", percent(worst))
            }
            _ => "exact up to rounding".into(),
        };
        let mut text = format!(
            "{observed} of {} observed; {}; noise variance {}\nSolver: {}, {accuracy}\nMean posterior variance: {}\n",
            count(nodes, "node"),
            options.kernel,
            number(options.noise),
            variances.solver.name(),
            measured(found.mean(), variances.mean_std_error),
        );
        let mut sheet = Sheet::new(["", "node", "mean error after"]);
        for (suggestion, rank) in found.suggestions.iter().zip(1..) {
            let name = network.names.get(suggestion.node).into_owned();
            sheet.push([
                format!("{rank}."),
                name,
                measured(suggestion.error_after, suggestion.std_error),
            ]);
        }
        if !sheet.is_empty() {
            text += &format!("Label next:\n{}", sheet.plain("  "));
        }
        if found.suggestions.len() < options.suggest {
            let open = options.candidates.as_ref().map_or("node", |_| "candidate");
            text += &format!("No other {open} is without a label.\n");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_equals_that_of_text() {
        for value in (0..4000).map(|k| 0.6 * 1.037f64.powi(k - 3000)).chain([
            0.0,
            1.0,
            0.1 + 0.2,
            1.0 - 1e-15,
        ]) {
            let by_text: f64 = format!("{value:.11e}").parse().unwrap();
            assert_eq!(rounded(value), by_text, "{value:e}");
        }
    }
}
