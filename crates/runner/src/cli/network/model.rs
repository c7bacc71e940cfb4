//! The flags that describe the kernel and the noise.

use crate::Error;
use crate::network::{DEFAULT_NOISE, DEFAULT_STEPS, RANGES};
use clap::{Args, ValueEnum};
use gpcurves_exact::Solver;
use gpcurves_model::{IsolatedLaplacian, Kernel, Laplacian, Normalisation};

/// These reach about as far as the default random walks: ℓ² ≈ p at a = 2.
const DEFAULT_LENGTHSCALES: [f64; 3] = [1.5, 3.0, 6.0];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    RandomWalk,
    Diffusion,
    Matern,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Scaling {
    Global,
    Local,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Operator {
    #[value(alias = "normalized")]
    Normalised,
    Combinatorial,
}

#[derive(Clone, Copy, ValueEnum)]
enum Solving {
    Auto,
    Dense,
    Iterative,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(super) struct Model {
    /// The kernel [default: random-walk, unless another's parameter is given]
    #[arg(long)]
    kernel: Option<Kind>,
    /// The random walk's steps [default: 2,10,30 for predict, 10 for variance]
    #[arg(long, short, value_delimiter = ',')]
    p: Vec<u32>,
    /// The random walk moves with probability 1/A in a step [default: 2]
    #[arg(long, short)]
    a: Option<f64>,
    /// For diffusion and matern [default: 1.5,3,6 for predict, 3 for variance]
    #[arg(long, value_name = "L", value_delimiter = ',')]
    lengthscale: Vec<f64>,
    /// For matern [default: 1.5]
    #[arg(long, value_name = "S")]
    smoothness: Option<f64>,
    /// Scale the prior variances to 1 on average, or at every node
    #[arg(long, alias = "normalization", default_value = "global")]
    normalisation: Scaling,
    /// For diffusion and matern
    #[arg(long, default_value = "normalised")]
    laplacian: Operator,
    /// The normalised Laplacian's diagonal at an isolated node
    #[arg(long, value_name = "0|1", default_value_t = 1, value_parser = clap::value_parser!(u8).range(0..=1))]
    isolated_laplacian: u8,
    /// The noise variance of a label, where the prior variance is 1
    #[arg(long, value_name = "VARIANCE", default_value_t = DEFAULT_NOISE)]
    pub(super) noise: f64,
    /// The linear solver
    #[arg(long, default_value = "auto")]
    solver: Solving,
    /// The seed of all random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(super) seed: u64,
}

impl Model {
    pub(super) fn solver(&self) -> Solver {
        match self.solver {
            Solving::Auto => Solver::Auto,
            Solving::Dense => Solver::Dense,
            Solving::Iterative => Solver::Iterative,
        }
    }

    /// The kernels asked for, or else those of a short, a medium and a long range, with names.
    pub(super) fn kernels(&self) -> Result<Vec<(String, Kernel)>, Error> {
        let kind = self.kind()?;
        let (key, given, usual) = match kind {
            Kind::RandomWalk => (
                "p",
                self.p.iter().map(|&p| p.into()).collect(),
                DEFAULT_STEPS.map(f64::from),
            ),
            _ => (
                "lengthscale",
                self.lengthscale.clone(),
                DEFAULT_LENGTHSCALES,
            ),
        };
        let ranges: Vec<(String, f64)> = match given.is_empty() {
            true => RANGES.map(String::from).into_iter().zip(usual).collect(),
            false => given
                .into_iter()
                .map(|range| (format!("{key}={range}"), range))
                .collect(),
        };
        ranges
            .into_iter()
            .map(|(name, range)| Ok((name, self.of_range(kind, range)?)))
            .collect()
    }

    /// The one kernel asked for, or else that of medium range.
    pub(super) fn one_kernel(&self) -> Result<Kernel, Error> {
        if self.p.len() + self.lengthscale.len() > 1 {
            return Err(Error::input(
                "this command takes one kernel, so give one --p or --lengthscale",
            ));
        }
        let kernels = self.kernels()?;
        Ok(kernels[kernels.len() / 2].1)
    }

    fn kind(&self) -> Result<Kind, Error> {
        let is_spectral = !self.lengthscale.is_empty() || self.laplacian == Operator::Combinatorial;
        let kind = self.kernel.unwrap_or(match self.smoothness {
            Some(_) => Kind::Matern,
            None if is_spectral => Kind::Diffusion,
            None => Kind::RandomWalk,
        });
        let misfit = if kind != Kind::RandomWalk && (!self.p.is_empty() || self.a.is_some()) {
            "--p and --a belong to --kernel random-walk; the other kernels take --lengthscale"
        } else if kind == Kind::RandomWalk && !self.lengthscale.is_empty() {
            "--lengthscale belongs to the diffusion and matern kernels; the random walk takes --p"
        } else if kind != Kind::Matern && self.smoothness.is_some() {
            "--smoothness belongs to --kernel matern"
        } else {
            return Ok(kind);
        };
        Err(Error::input(misfit))
    }

    fn of_range(&self, kind: Kind, range: f64) -> Result<Kernel, Error> {
        let mut kernel = match kind {
            Kind::RandomWalk => Kernel::random_walk(range as u32, self.a.unwrap_or(2.0)),
            Kind::Diffusion => Kernel::diffusion(range),
            Kind::Matern => Kernel::matern(self.smoothness.unwrap_or(1.5), range),
        }?;
        if self.normalisation == Scaling::Local {
            kernel = kernel.with_normalisation(Normalisation::Local);
        }
        if self.isolated_laplacian == 0 {
            kernel = kernel.with_isolated_laplacian(IsolatedLaplacian::Zero);
        }
        if self.laplacian == Operator::Combinatorial {
            kernel = kernel.with_laplacian(Laplacian::Combinatorial)?;
        }
        Ok(kernel)
    }
}
