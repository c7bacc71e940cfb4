//! The options that describe the kernel and the noise.

use crate::Error;
use crate::network::{DEFAULT_NOISE, DEFAULT_STEPS, RANGES};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use gpcurves_exact::Solver;
use gpcurves_model::{IsolatedLaplacian, Kernel, KernelKind, Laplacian, Normalisation};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Parses a flag that takes one of these `words`, as a config would.
fn one_of<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    words: impl IntoIterator<Item = impl Into<PossibleValue>>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words).try_map(|word| serde_json::from_value::<T>(word.into()))
}

pub(super) fn solvers() -> impl TypedValueParser<Value = Solver> {
    one_of(["auto", "dense", "iterative", "sparse", "columns"])
}

fn laplacians() -> impl TypedValueParser<Value = Laplacian> {
    one_of([
        PossibleValue::new("normalised").alias("normalized"),
        "combinatorial".into(),
    ])
}

#[derive(Args, Debug, Deserialize)]
pub(super) struct KernelOptions {
    /// The family of kernels [default: random-walk, unless another's parameter is given]
    #[arg(long, value_parser = one_of::<KernelKind>(KernelKind::ALL.iter().map(|kind| kind.name())))]
    pub(super) kernel: Option<KernelKind>,
    /// The number of steps, for random-walk [default: 2,10,30 for predict, 10 for variance]
    #[arg(long, short, value_name = "X", value_delimiter = ',')]
    p: Vec<f64>,
    /// The inverse of the probability of moving in one step, for random-walk [default: 2]
    #[arg(long, short, value_name = "X")]
    a: Option<f64>,
    /// The range, for diffusion or matern [default: 1.5,3,6 for predict, 3 for variance]
    #[arg(long, value_name = "X", value_delimiter = ',')]
    lengthscale: Vec<f64>,
    /// The smoothness, for matern [default: 1.5]
    #[arg(long, value_name = "X")]
    smoothness: Option<f64>,
    /// Scale the prior variances to 1 on average, or at every node [default: global]
    #[arg(long, alias = "normalization", value_parser = one_of::<Normalisation>(["global", "local"]))]
    pub(super) normalisation: Option<Normalisation>,
    /// For diffusion and matern [default: normalised]
    #[arg(long, value_parser = laplacians())]
    pub(super) laplacian: Option<Laplacian>,
    /// The normalised Laplacian's diagonal at an isolated node
    #[arg(long, value_name = "0|1", default_value = "1")]
    pub(super) isolated_laplacian: IsolatedLaplacian,
}

/// The short, medium and long value of a parameter that sets a kernel's range.
fn usual_ranges(parameter: &str) -> Option<[f64; 3]> {
    match parameter {
        "p" => Some(DEFAULT_STEPS.map(f64::from)),
        // These reach about as far as those random walks: ℓ² ≈ p at a = 2.
        "lengthscale" => Some([1.5, 3.0, 6.0]),
        _ => None,
    }
}

impl KernelOptions {
    /// The parameters that were given, with their values.
    pub(super) fn parameters(&self) -> impl Iterator<Item = (&'static str, &[f64])> {
        let all = [
            ("a", self.a.as_slice()),
            ("lengthscale", &self.lengthscale),
            ("p", &self.p),
            ("smoothness", self.smoothness.as_slice()),
        ];
        all.into_iter().filter(|(_, values)| !values.is_empty())
    }

    fn values(&self, parameter: &str) -> Option<&[f64]> {
        let mut given = self.parameters();
        given.find_map(|(name, values)| (name == parameter).then_some(values))
    }

    /// The kernels asked for, or else those of a short, a medium and a long range, with names.
    pub(super) fn kernels(&self) -> Result<Vec<(String, Kernel)>, Error> {
        let kind = self.kind()?;
        let range = |&name: &&'static str| Some((name, usual_ranges(name)?));
        let (key, ranges): (_, Vec<_>) = match kind.parameters().iter().find_map(range) {
            Some((key, usual)) => match self.values(key) {
                Some(given) => (
                    key,
                    given.iter().map(|&x| (format!("{key}={x}"), x)).collect(),
                ),
                None => (
                    key,
                    RANGES.map(String::from).into_iter().zip(usual).collect(),
                ),
            },
            None => ("", vec![(kind.name().into(), 0.0)]),
        };
        let kernel = |(name, range)| {
            let value = |name: &str| match name == key {
                true => Some(range),
                false => self.values(name).map(|values| values[0]),
            };
            Ok((name, self.with_conventions(kind.with_numbers(value)?)?))
        };
        ranges.into_iter().map(kernel).collect()
    }

    /// The one kernel asked for, or else that of medium range.
    pub(super) fn one_kernel(&self) -> Result<Kernel, Error> {
        if let Some((name, _)) = self.parameters().find(|(_, values)| values.len() > 1) {
            let message = format!("this command takes one kernel, so give one --{name}");
            return Err(Error::input(message));
        }
        let mut kernels = self.kernels()?;
        Ok(kernels.swap_remove(kernels.len() / 2).1)
    }

    /// The kind that was named, or else the first that takes all the options given.
    fn kind(&self) -> Result<KernelKind, Error> {
        let misfit = |kind: KernelKind| {
            let mut names = self.parameters().map(|(name, _)| name);
            names.find(|name| !kind.parameters().contains(name))
        };
        let fits = |kind: &KernelKind| {
            let typical = kind.with_numbers(|_| None);
            misfit(*kind).is_none()
                && typical.is_ok_and(|kernel| self.with_conventions(kernel).is_ok())
        };
        let fitting = || KernelKind::ALL.iter().copied().find(fits);
        let kind = self
            .kernel
            .or_else(fitting)
            .unwrap_or(KernelKind::RandomWalk);
        let Some(name) = misfit(kind) else {
            return Ok(kind);
        };
        let owners = KernelKind::ALL
            .iter()
            .filter(|kind| kind.parameters().contains(&name));
        Err(Error::input(format!(
            "--{name} belongs to --kernel {}; --kernel {kind} takes --{}",
            Vec::from_iter(owners.map(|kind| kind.name())).join(" or "),
            kind.parameters().join(" and --")
        )))
    }

    fn with_conventions(&self, kernel: Kernel) -> Result<Kernel, Error> {
        Ok(kernel
            .with_normalisation(self.normalisation.unwrap_or_default())
            .with_isolated_laplacian(self.isolated_laplacian)
            .with_laplacian(self.laplacian.unwrap_or_default())?)
    }
}

#[derive(Args, Debug, Deserialize)]
#[command(next_help_heading = "Model")]
pub(super) struct Model {
    #[command(flatten)]
    #[serde(flatten)]
    pub(super) kernel: KernelOptions,
    /// The noise variance of a label, where the prior variance is 1
    #[arg(long, value_name = "VARIANCE", default_value_t = DEFAULT_NOISE)]
    pub(super) noise: f64,
    /// The linear solver
    #[arg(long, default_value = "auto", value_parser = solvers())]
    pub(super) solver: Solver,
    /// The seed of all random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(super) seed: u64,
}
