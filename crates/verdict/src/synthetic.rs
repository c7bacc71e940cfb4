//! Made-up runs with a known truth, for tests of the statistics and the reports.

use crate::results::{PanelResults, Point};
use gpcurves_model::{Observable, Replica};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// Draws points from replicas of known mean and variance.
pub struct Sampler {
    rng: ChaCha8Rng,
    skewed: bool,
    pub replicas: usize,
}

impl Sampler {
    pub fn normal(seed: u64, replicas: usize) -> Self {
        Self {
            rng: ChaCha8Rng::seed_from_u64(seed),
            skewed: false,
            replicas,
        }
    }

    /// Replicas follow χ² with one degree of freedom, whose skewness is 2.8.
    pub fn skewed(seed: u64, replicas: usize) -> Self {
        Self {
            skewed: true,
            ..Self::normal(seed, replicas)
        }
    }

    /// One number of mean 0 and variance 1 for each replica.
    pub fn deviates(&mut self) -> Vec<f64> {
        let draw = |_| {
            let radius = (-2.0 * (1.0 - self.rng.random::<f64>()).ln()).sqrt();
            let normal = radius * (std::f64::consts::TAU * self.rng.random::<f64>()).cos();
            if self.skewed {
                (normal * normal - 1.0) / std::f64::consts::SQRT_2
            } else {
                normal
            }
        };
        (0..self.replicas).map(draw).collect()
    }

    /// An estimate of `truth` at σ² = 0.1, whose true relative standard error is `relative`.
    pub fn point(
        &mut self,
        method: &str,
        nodes: Option<usize>,
        nu: f64,
        truth: f64,
        relative: f64,
    ) -> Point {
        from_deviates(method, nodes, nu, truth, relative, &self.deviates())
    }
}

/// As [`Sampler::point`], from given deviates. The requested precision is twice `relative`.
pub fn from_deviates(
    method: &str,
    nodes: Option<usize>,
    nu: f64,
    truth: f64,
    relative: f64,
    deviates: &[f64],
) -> Point {
    let spread = relative * (deviates.len() as f64).sqrt();
    let replica = |deviate: &f64| Replica::new(vec![truth * (1.0 + spread * deviate)]);
    let replicas: Vec<Replica> = deviates.iter().map(replica).collect();
    let mut point = Point::given(method, 0.1, nu, 0.0, 0.0);
    (point.nodes, point.precision) = (nodes, Some(2.0 * relative));
    point.reduced(Observable::Error, 10, &replicas, 0)
}

/// A deterministic value at σ² = 0.1.
pub fn exact(method: &str, nodes: Option<usize>, nu: f64, error: f64) -> Point {
    from_deviates(method, nodes, nu, error, 0.0, &[0.0])
}

/// A curve with the shape of a real one.
pub fn truth(nu: f64) -> f64 {
    1.0 / (1.0 + 5.0 * nu + 10.0 * nu * nu)
}

/// Log-spaced ν from 0.01 to 10.
pub fn grid(points: usize) -> impl Iterator<Item = f64> + Clone {
    (0..points).map(move |index| 0.01 * 1000f64.powf(index as f64 / (points - 1) as f64))
}

pub fn panel(name: &str, points: Vec<Point>) -> PanelResults {
    PanelResults {
        name: name.into(),
        base_name: name.into(),
        graph: "3-regular".into(),
        kernel: "random walk, p = 10, a = 2".into(),
        sampling: "poisson".into(),
        model: serde_json::json!({ "kernel": { "p": 10 } }),
        points,
        ..PanelResults::default()
    }
}

/// An analysed panel of these points, named `main`.
pub fn run(points: Vec<Point>) -> PanelResults {
    let mut panel = panel("main", points);
    crate::analyse(std::slice::from_mut(&mut panel));
    panel
}
