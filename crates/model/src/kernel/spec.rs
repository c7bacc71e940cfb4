//! Kernels as configs, flags and results write them.

use super::{IsolatedLaplacian, Kernel, Laplacian, Normalisation, Shape};
use crate::error::ModelError;
use schemars::JsonSchema;
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A family of kernels whose parameters are numbers, and so can be flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum KernelKind {
    /// See [`Kernel::random_walk`].
    RandomWalk,
    /// See [`Kernel::diffusion`].
    Diffusion,
    /// See [`Kernel::matern`].
    Matern,
}

impl KernelKind {
    /// Every family. The first is the commands' default.
    pub const ALL: [Self; 3] = [Self::RandomWalk, Self::Diffusion, Self::Matern];

    /// The name used in configs and flags.
    pub const fn name(self) -> &'static str {
        match self {
            Self::RandomWalk => "random-walk",
            Self::Diffusion => "diffusion",
            Self::Matern => "matern",
        }
    }

    /// The names of its parameters.
    pub const fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::RandomWalk => &["p", "a"],
            Self::Diffusion => &["lengthscale"],
            Self::Matern => &["smoothness", "lengthscale"],
        }
    }

    /// The kernel with the parameters that are `given` by name. The others get the values p = 10,
    /// a = 2, lengthscale 3 and smoothness 1.5.
    ///
    /// # Errors
    /// If a value is out of range, or p is not whole.
    pub fn with_numbers(self, given: impl Fn(&str) -> Option<f64>) -> Result<Kernel, ModelError> {
        let lengthscale = || given("lengthscale").unwrap_or(3.0);
        match self {
            Self::RandomWalk => {
                let p = given("p").unwrap_or(10.0);
                if f64::from(p as u32) != p {
                    return Err(ModelError::OutOfRange {
                        name: "p",
                        value: p,
                        rule: "use a whole number of steps from 0 to 100000",
                    });
                }
                Kernel::random_walk(p as u32, given("a").unwrap_or(2.0))
            }
            Self::Diffusion => Kernel::diffusion(lengthscale()),
            Self::Matern => Kernel::matern(given("smoothness").unwrap_or(1.5), lengthscale()),
        }
    }
}

impl fmt::Display for KernelKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The serde form of a [`Shape`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum ShapeSpec {
    RandomWalk {
        /// The number of steps
        #[schemars(range(max = 100_000), example = 10)]
        p: u32,
        /// The inverse of the probability of moving in one step; at least 2 if p is odd
        #[schemars(example = 2)]
        a: f64,
    },
    Diffusion {
        /// The range
        #[schemars(example = 3)]
        lengthscale: f64,
    },
    Matern {
        /// The smoothness
        #[schemars(example = 1.5)]
        smoothness: f64,
        /// The range
        #[schemars(example = 3)]
        lengthscale: f64,
    },
    Polynomial {
        /// The coefficients of the powers of S = I − L, or of its Chebyshev polynomials, from the constant up
        #[schemars(example = [0, 0, 1])]
        coefficients: Vec<f64>,
    },
    Chebyshev {
        /// The coefficients of the Chebyshev polynomials of S = I − L, from the constant up
        #[schemars(example = [1, 0, 1])]
        coefficients: Vec<f64>,
        /// What tables and figures call the kernel
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
    Table {
        /// A CSV file with the columns lambda and value, from lambda = 0 to 2
        #[schemars(example = &"kernel.csv")]
        path: String,
    },
}

/// The serde form of a [`Kernel`], whose values are not yet checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KernelSpec {
    #[serde(flatten)]
    shape: ShapeSpec,
    /// Scale the mean prior variance to 1, or each one
    #[serde(default, alias = "normalization")]
    normalisation: Normalisation,
    /// Which Laplacian to use
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-not-for" = ["random-walk", "polynomial", "chebyshev", "table"]))]
    laplacian: Option<Laplacian>,
    /// The normalised Laplacian at an isolated node: 1 or 0
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<u8>", range(max = 1))]
    isolated_laplacian: Option<IsolatedLaplacian>,
}

/// Leaves out the conventions that have no bearing on this kernel.
impl From<Kernel> for KernelSpec {
    fn from(kernel: Kernel) -> Self {
        let is_normalised = kernel.laplacian == Laplacian::Normalised;
        Self {
            shape: match kernel.shape {
                Shape::RandomWalk { p, a } => ShapeSpec::RandomWalk { p, a },
                Shape::Diffusion { lengthscale } => ShapeSpec::Diffusion { lengthscale },
                Shape::Matern {
                    smoothness,
                    lengthscale,
                } => ShapeSpec::Matern {
                    smoothness,
                    lengthscale,
                },
                Shape::Custom(custom) => custom.spec.clone(),
            },
            normalisation: kernel.normalisation,
            laplacian: kernel.takes_any_laplacian().then_some(kernel.laplacian),
            isolated_laplacian: is_normalised.then_some(kernel.isolated),
        }
    }
}

impl KernelSpec {
    /// The file that it names, if it is a table.
    pub fn path(&self) -> Option<&str> {
        match &self.shape {
            ShapeSpec::Table { path } => Some(path),
            _ => None,
        }
    }

    /// The kernel. A table needs the `rows` of its file, as for [`Kernel::table`].
    ///
    /// # Errors
    /// If a value is out of range, or the kernel is negative.
    pub fn build(&self, rows: &[(f64, f64)]) -> Result<Kernel, ModelError> {
        let kernel = match &self.shape {
            &ShapeSpec::RandomWalk { p, a } => Kernel::random_walk(p, a),
            &ShapeSpec::Diffusion { lengthscale } => Kernel::diffusion(lengthscale),
            &ShapeSpec::Matern {
                smoothness,
                lengthscale,
            } => Kernel::matern(smoothness, lengthscale),
            ShapeSpec::Polynomial { coefficients } => Kernel::polynomial(coefficients),
            ShapeSpec::Chebyshev { coefficients, name } => {
                Kernel::chebyshev(name.as_deref().unwrap_or("Chebyshev series"), coefficients)
            }
            ShapeSpec::Table { path } => {
                Kernel::table(path.rsplit(['/', '\\']).next().unwrap_or(path), rows)
            }
        };
        kernel?
            .with_normalisation(self.normalisation)
            .with_isolated_laplacian(self.isolated_laplacian.unwrap_or_default())
            .with_laplacian(self.laplacian.unwrap_or_default())
    }
}

impl TryFrom<KernelSpec> for Kernel {
    type Error = ModelError;

    fn try_from(spec: KernelSpec) -> Result<Self, ModelError> {
        spec.build(&[])
    }
}

impl From<IsolatedLaplacian> for u8 {
    fn from(isolated: IsolatedLaplacian) -> Self {
        (isolated == IsolatedLaplacian::One).into()
    }
}

const ZERO_OR_ONE: &str = "the Laplacian at an isolated node is 0 or 1";

impl TryFrom<u8> for IsolatedLaplacian {
    type Error = &'static str;

    fn try_from(diagonal: u8) -> Result<Self, Self::Error> {
        match diagonal {
            0 => Ok(Self::Zero),
            1 => Ok(Self::One),
            _ => Err(ZERO_OR_ONE),
        }
    }
}

impl FromStr for IsolatedLaplacian {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<u8>().or(Err(ZERO_OR_ONE))?.try_into()
    }
}

/// Flags take the words that serde reads.
macro_rules! from_serde_name {
    ($($word:ty),*) => {$(
        impl FromStr for $word {
            type Err = value::Error;

            fn from_str(text: &str) -> Result<Self, value::Error> {
                Self::deserialize(text.into_deserializer())
            }
        }
    )*};
}

from_serde_name!(KernelKind, Normalisation, Laplacian);

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{from_value, json};

    #[test]
    fn every_kind_is_written_with_its_own_names_and_read_back() {
        for kind in KernelKind::ALL {
            let value = |name: &str| kind.parameters().iter().position(|own| *own == name);
            let kernel = (kind.with_numbers(|name| value(name).map(|at| 4.0 + at as f64)))
                .unwrap()
                .with_normalisation(Normalisation::Local)
                .with_isolated_laplacian(IsolatedLaplacian::Zero);
            let written = json!(kernel);
            assert_eq!(written["kind"], kind.name());
            for (at, name) in kind.parameters().iter().enumerate() {
                assert_eq!(written[name].as_f64(), Some(4.0 + at as f64));
            }
            assert_eq!(from_value::<Kernel>(written).unwrap(), kernel);
            assert_eq!(kind.name().parse(), Ok(kind));
        }
    }

    #[test]
    fn what_is_read_is_checked() {
        for (written, fault) in [
            (json!({ "kind": "random-walk", "p": 3, "a": 1 }), "a = 1.0"),
            (
                json!({ "kind": "diffusion", "lengthscale": 1, "p": 2 }),
                "`p`",
            ),
            (
                json!({ "kind": "matern", "lengthscale": 1 }),
                "`smoothness`",
            ),
        ] {
            let error = from_value::<Kernel>(written).unwrap_err().to_string();
            assert!(error.contains(fault), "{error}");
        }
        for p in [2.5, -1.0, f64::NAN, 1e10] {
            let given = |name: &str| (name == "p").then_some(p);
            assert!(KernelKind::RandomWalk.with_numbers(given).is_err());
        }
    }
}
