//! Covariance kernels that are functions of a graph's Laplacian.

mod chebyshev;
mod custom;
mod sign;
mod spec;
mod table;

pub use custom::Custom;
pub use spec::{KernelKind, KernelSpec};

use crate::error::{ModelError, within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The kernel as a function of an eigenvalue λ of the Laplacian L, before normalisation.
///
/// Its greatest value is 1. All but a [`Custom`] one fall from there, at λ = 0, and are convex.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// (1 − λ/a)^p: eq. (2) of Urry & Sollich (2010).
    RandomWalk {
        /// The number of steps.
        p: u32,
        /// The inverse of the probability of moving in one step, at least 2.
        a: f64,
    },
    /// exp(−ℓ² λ/2).
    Diffusion {
        /// The range ℓ.
        lengthscale: f64,
    },
    /// (1 + ℓ² λ/(2s))^−s, which is proportional to (2s/ℓ² + λ)^−s.
    Matern {
        /// The smoothness s.
        smoothness: f64,
        /// The range ℓ.
        lengthscale: f64,
    },
    /// A polynomial, a table or a function of the normalised Laplacian.
    Custom(&'static Custom),
}

impl Shape {
    /// Whether it is a polynomial, a table or a function, which need not be monotone or convex.
    pub fn is_custom(self) -> bool {
        matches!(self, Self::Custom(_))
    }

    /// A λ at which the shape is 1.
    pub fn peak(self) -> f64 {
        match self {
            Self::Custom(custom) => custom.peak(),
            _ => 0.0,
        }
    }

    /// The t for which exp(−t λ) is about as steep, and so reaches as far: √t steps.
    pub fn steepness(self) -> f64 {
        match self {
            // That function takes 8 √t terms of a Chebyshev series.
            Self::Custom(custom) => (custom.coefficients().len() as f64 / 8.0).powi(2),
            Self::RandomWalk { p, a } => f64::from(p) / a,
            _ => -1e6 * self.ln_at(1e-6),
        }
    }

    /// The value at the Laplacian's eigenvalue `lambda`. It may underflow to 0.
    pub fn at(self, lambda: f64) -> f64 {
        match self {
            Self::RandomWalk { p, a } => (1.0 - lambda / a).max(0.0).powi(p as i32),
            Self::Custom(custom) => custom.at(lambda),
            _ => self.ln_at(lambda).exp(),
        }
    }

    /// The logarithm of [`at`](Self::at), which does not underflow. It is −∞ at a zero.
    pub fn ln_at(self, lambda: f64) -> f64 {
        match self {
            Self::Custom(custom) => custom.at(lambda).ln(),
            Self::RandomWalk { p: 0, .. } => 0.0,
            Self::RandomWalk { p, a } => f64::from(p) * (-lambda / a).max(-1.0).ln_1p(),
            Self::Diffusion { lengthscale } => -0.5 * lengthscale.powi(2) * lambda,
            Self::Matern {
                smoothness,
                lengthscale,
            } => -smoothness * (0.5 * lengthscale.powi(2) * lambda / smoothness).ln_1p(),
        }
    }
}

/// How the prior variances are scaled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Normalisation {
    /// One factor κ makes the mean prior variance 1.
    #[default]
    Global,
    /// C_ij / √(C_ii C_jj) makes every prior variance 1.
    Local,
}

/// Which Laplacian the kernel is a function of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Laplacian {
    /// I − D^−½ A D^−½.
    #[default]
    #[serde(alias = "normalized")]
    Normalised,
    /// D − A.
    Combinatorial,
}

/// The diagonal of the normalised Laplacian at a node without edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum IsolatedLaplacian {
    /// 1, as in Urry & Sollich: an isolated node has a small prior variance.
    #[default]
    One,
    /// 0, as in networkx, SciPy and GeometricKernels: it has the largest prior variance.
    Zero,
}

/// A validated kernel: a [`Shape`] and the conventions that turn it into a covariance matrix.
///
/// Its serde form is the table `kernel` of a config.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "KernelSpec", try_from = "KernelSpec")]
pub struct Kernel {
    shape: Shape,
    normalisation: Normalisation,
    laplacian: Laplacian,
    isolated: IsolatedLaplacian,
}

impl Kernel {
    fn new(shape: Shape) -> Self {
        Self {
            shape,
            normalisation: Normalisation::default(),
            laplacian: Laplacian::default(),
            isolated: IsolatedLaplacian::default(),
        }
    }

    /// The random-walk kernel (I − L/a)^p.
    ///
    /// # Errors
    /// Unless p ≤ 100,000 and 0.001 ≤ a ≤ 1e6. An odd p needs a ≥ 2.
    pub fn random_walk(p: u32, a: f64) -> Result<Self, ModelError> {
        within("p", p.into(), 0.0..=1e5, "use at most 100000 steps")?;
        within("a", a, 1e-3..=1e6, "use 0.001 to 1e6")?;
        if a < 2.0 && p.is_multiple_of(2) {
            return Self::overshooting_walk(p, a);
        }
        let rule = "with an odd p the kernel is negative at λ = 2; use a ≥ 2, or an even p";
        within("a", a, 2.0..=1e6, rule)?;
        Ok(Self::new(Shape::RandomWalk { p, a }))
    }

    /// The diffusion (heat) kernel exp(−ℓ² L/2).
    ///
    /// # Errors
    /// Unless 0.001 ≤ ℓ ≤ 1e6.
    pub fn diffusion(lengthscale: f64) -> Result<Self, ModelError> {
        let lengthscale = checked_lengthscale(lengthscale)?;
        Ok(Self::new(Shape::Diffusion { lengthscale }))
    }

    /// The Matérn kernel (2s/ℓ² + L)^−s of smoothness s.
    ///
    /// # Errors
    /// Unless 0.01 ≤ s ≤ 1e6 and 0.001 ≤ ℓ ≤ 1e6.
    pub fn matern(smoothness: f64, lengthscale: f64) -> Result<Self, ModelError> {
        let rule = "use 0.01 to 1e6; the diffusion kernel is the limit of infinite smoothness";
        Ok(Self::new(Shape::Matern {
            smoothness: within("smoothness", smoothness, 0.01..=1e6, rule)?,
            lengthscale: checked_lengthscale(lengthscale)?,
        }))
    }

    /// Chooses how prior variances are scaled.
    #[must_use]
    pub fn with_normalisation(mut self, normalisation: Normalisation) -> Self {
        self.normalisation = normalisation;
        self
    }

    /// Chooses the rule for isolated nodes. It has no effect on the combinatorial Laplacian.
    #[must_use]
    pub fn with_isolated_laplacian(mut self, isolated: IsolatedLaplacian) -> Self {
        self.isolated = isolated;
        self
    }

    /// Chooses the Laplacian.
    ///
    /// # Errors
    /// For the random walk or a custom kernel on the combinatorial Laplacian, whose spectrum has no
    /// fixed bound.
    pub fn with_laplacian(mut self, laplacian: Laplacian) -> Result<Self, ModelError> {
        if laplacian != Laplacian::Normalised && !self.takes_any_laplacian() {
            return Err(ModelError::Conflict(format!(
                "this kernel ({}) needs the normalised Laplacian; use diffusion or matern for the \
 combinatorial one",
                self.shape
            )));
        }
        self.laplacian = laplacian;
        Ok(self)
    }

    /// Whether the shape is defined on every Laplacian, and not only on the normalised one.
    #[doc(hidden)]
    pub fn takes_any_laplacian(&self) -> bool {
        !matches!(self.shape, Shape::RandomWalk { .. } | Shape::Custom(_))
    }

    /// The function of the Laplacian.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// How prior variances are scaled.
    pub fn normalisation(&self) -> Normalisation {
        self.normalisation
    }

    /// Which Laplacian the shape is applied to.
    pub fn laplacian(&self) -> Laplacian {
        self.laplacian
    }

    /// The rule for isolated nodes.
    pub fn isolated_laplacian(&self) -> IsolatedLaplacian {
        self.isolated
    }

    /// Checks the kernel against a graph in which some node's edge weights sum to `strength`.
    ///
    /// # Errors
    /// If rounding in the Laplacian would show on the scale of the kernel's range.
    pub fn check_strength(&self, strength: f64) -> Result<(), ModelError> {
        let rounding = 1e-16 * self.laplacian_diagonal(strength);
        if self.shape.is_custom() || self.shape.ln_at(rounding) >= -1e-6 {
            return Ok(());
        }
        Err(ModelError::Conflict(match self.laplacian {
            Laplacian::Normalised => format!(
                "the range of this kernel ({self}) is so long that rounding would show in the \
                 result. Use a lengthscale of at most 1e5"
            ),
            Laplacian::Combinatorial => format!(
                "edge weights that sum to {strength:e} at one node are too large for this kernel \
                 ({self}): rounding would show in the result. Use smaller weights, a shorter \
                 lengthscale or the normalised Laplacian"
            ),
        }))
    }

    /// L_ii at a node whose edge weights sum to `strength`.
    pub fn laplacian_diagonal(&self, strength: f64) -> f64 {
        match self.laplacian {
            Laplacian::Combinatorial => strength,
            Laplacian::Normalised
                if strength == 0.0 && self.isolated == IsolatedLaplacian::Zero =>
            {
                0.0
            }
            Laplacian::Normalised => 1.0,
        }
    }

    /// The factor r_i in L_ij = −r_i A_ij r_j, at a node whose edge weights sum to `strength`.
    pub fn laplacian_scale(&self, strength: f64) -> f64 {
        match self.laplacian {
            Laplacian::Normalised if strength > 0.0 => strength.sqrt().recip(),
            _ => 1.0,
        }
    }
}

fn checked_lengthscale(value: f64) -> Result<f64, ModelError> {
    within("lengthscale", value, 1e-3..=1e6, "use 0.001 to 1e6")
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RandomWalk { p, a } => write!(f, "random walk, p = {p}, a = {a}"),
            Self::Custom(custom) => f.write_str(&custom.words),
            Self::Diffusion { lengthscale } => write!(f, "diffusion, lengthscale {lengthscale}"),
            Self::Matern {
                smoothness,
                lengthscale,
            } => write!(f, "Matérn {smoothness}, lengthscale {lengthscale}"),
        }
    }
}

/// The shape, followed by each convention that differs from the default.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shape.fmt(f)?;
        if self.normalisation == Normalisation::Local {
            f.write_str(", local normalisation")?;
        }
        if self.laplacian == Laplacian::Combinatorial {
            f.write_str(", combinatorial Laplacian")?;
        } else if self.isolated == IsolatedLaplacian::Zero {
            f.write_str(", isolated Laplacian 0")?;
        }
        Ok(())
    }
}
