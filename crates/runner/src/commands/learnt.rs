//! The options that fix parts of a model which is otherwise learnt.

use super::model::{KernelOptions, solvers};
use crate::labelled::{Likelihood, ModelOptions};
use clap::{Arg, Args, ValueEnum};
use gpcurves_exact::Solver;
use serde::Deserialize;

/// What is not given of the kernel is learnt, so its help names no default.
fn without_default(flag: Arg) -> Arg {
    let kernel = KernelOptions::augment_args(clap::Command::new("kernel"));
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    match help.split_once(" [default") {
        Some((meaning, _))
            if kernel
                .get_arguments()
                .any(|own| own.get_id() == flag.get_id()) =>
        {
            flag.help(meaning.to_owned())
        }
        _ => flag,
    }
}

#[derive(Clone, Copy, Debug, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum LikelihoodChoice {
    Auto,
    Gaussian,
    LogNormal,
    Poisson,
    Binomial,
    Classes,
}

impl LikelihoodChoice {
    fn fixed(self) -> Option<Likelihood> {
        match self {
            Self::Auto => None,
            Self::Gaussian => Some(Likelihood::Gaussian),
            Self::LogNormal => Some(Likelihood::LogNormal),
            Self::Poisson => Some(Likelihood::Poisson),
            Self::Binomial => Some(Likelihood::Binomial),
            Self::Classes => Some(Likelihood::Classes),
        }
    }
}

#[derive(Args, Debug, Deserialize)]
#[command(next_help_heading = "Model (what is given is fixed, and the rest is learnt)")]
#[command(mut_args = without_default)]
pub(super) struct Learnt {
    /// The law of a label; auto takes the one that best predicts labels left out
    #[arg(long, default_value = "auto")]
    likelihood: LikelihoodChoice,
    #[command(flatten)]
    #[serde(flatten)]
    kernel: KernelOptions,
    /// The noise variance of a Gaussian label, in the square of the labels' units
    #[arg(long, value_name = "VARIANCE")]
    noise: Option<f64>,
    /// The linear solver, which changes the time and not the answer
    #[arg(long, default_value = "auto", value_parser = solvers())]
    solver: Solver,
    /// The seed of all random numbers
    #[arg(long, value_name = "N", default_value_t = ModelOptions::default().seed)]
    seed: u64,
}

impl Learnt {
    pub(super) fn options(&self) -> ModelOptions {
        let (mut options, kernel) = (ModelOptions::default(), &self.kernel);
        options.kernel = kernel.kernel.map(|kind| kind.name().into());
        let given = kernel.parameters();
        options.parameters = given
            .map(|(name, values)| (name.into(), values.into()))
            .collect();
        (options.normalisation, options.laplacian) = (kernel.normalisation, kernel.laplacian);
        options.isolated_laplacian = kernel.isolated_laplacian;
        (options.noise, options.solver, options.seed) = (self.noise, self.solver, self.seed);
        options.likelihood = self.likelihood.fixed();
        options
    }
}
