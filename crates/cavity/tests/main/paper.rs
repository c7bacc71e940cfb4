//! The equations of Urry & Sollich (2010) as printed, complex and of size 2p + 1, as an oracle.

use crate::dense::{counts, forest};
use crate::rng;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Scale, c64};
use gpcurves_cavity::Propagation;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Noise};

/// The regulariser λ, which eq. (15) sends to 0.
const LAMBDA: f64 = 1e-12;

struct Paper<'a> {
    graph: &'a Graph,
    p: usize,
    /// c_q = binom(p, q) a^−q (1 − 1/a)^(p−q) / κ.
    c: Vec<f64>,
    /// n_i / σ².
    data: Vec<f64>,
}

impl Paper<'_> {
    /// O − Σ X V X at `node` without its own data, over all neighbours but `parent`.
    fn m(&self, node: usize, parent: Option<usize>) -> Mat<c64> {
        let (p, size) = (self.p, 2 * self.p + 1);
        let (mut o, mut x) = (Mat::<c64>::zeros(size, size), Mat::<c64>::zeros(size, size));
        o[(0, 0)] = self.c[0].into();
        for q in 1..=p {
            (o[(0, q)], o[(q, 0)]) = ((self.c[q] / 2.0).into(), (self.c[q] / 2.0).into());
            (o[(q, p + q)], o[(p + q, q)]) = (-c64::I, -c64::I);
            (x[(q - 1, p + q)], x[(p + q, q - 1)]) = (c64::I, c64::I);
        }
        let mut m = o * Scale(c64::from(self.graph.degree(node) as f64));
        for (child, _) in self.graph.links(node).filter(|link| Some(link.0) != parent) {
            m -= &x * self.v(child, node) * &x;
        }
        m
    }

    /// Eqs. (12) and (13).
    fn v(&self, node: usize, parent: usize) -> Mat<c64> {
        let mut m = self.m(node, Some(parent));
        m[(0, 0)] += self.graph.degree(node) as f64 / (self.data[node] + LAMBDA);
        m.partial_piv_lu().inverse()
    }

    /// Eq. (16), before the average.
    fn variance(&self, node: usize) -> f64 {
        let precision = match self.graph.degree(node) {
            0 => 1.0 / self.c[0],
            d => d as f64 * self.m(node, None).partial_piv_lu().inverse()[(0, 0)].re,
        };
        1.0 / (self.data[node] + precision)
    }
}

#[test]
fn the_pencil_equals_the_papers_complex_form() {
    for (seed, (p, a)) in (0..).zip([(1, 2.0), (2, 3.0), (5, 2.0), (10, 2.0)]) {
        let graph = Graph::from_weighted_edges(25, &forest(25, false, &mut rng(seed))).unwrap();
        let (counts, noise) = (counts(25, &mut rng(seed)), 0.01);
        let binomial = |q: usize| {
            (0..q)
                .map(|k| (p - k) as f64 / (k + 1) as f64)
                .product::<f64>()
        };
        let c = (0..=p).map(|q| {
            binomial(q) * f64::powi(a, -(q as i32)) * (1.0 - 1.0 / a).powi((p - q) as i32)
        });
        let mut paper = Paper {
            graph: &graph,
            p,
            c: c.collect(),
            data: vec![0.0; 25],
        };
        let kappa = (0..25).map(|node| paper.variance(node)).sum::<f64>() / 25.0;
        paper.c.iter_mut().for_each(|c| *c /= kappa);
        paper.data = counts.iter().map(|&n| f64::from(n) / noise).collect();

        let propagation =
            Propagation::new(&graph, &Kernel::random_walk(p as u32, a).unwrap()).unwrap();
        let found = propagation
            .run(&counts, Noise::new(noise).unwrap())
            .unwrap();
        for (node, variance) in found.posterior.iter().enumerate() {
            assert!(
                (variance / paper.variance(node) - 1.0).abs() < 1e-9,
                "p = {p}, node {node}"
            );
        }
    }
}
