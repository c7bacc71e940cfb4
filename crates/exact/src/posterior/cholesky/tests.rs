//! The factor, its solves and its selected inversion against dense algebra.

use super::{Lower, SparseFactor, Structure};
use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::Cost;
use gpcurves_model::context::Context;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use std::sync::Arc;

const NO_LIMIT: Cost = Cost {
    seconds: f64::INFINITY,
    bytes: f64::INFINITY,
};

/// A path has a deep tree, a star a flat one, a grid a balanced one, and random graphs wide supernodes
/// or many roots.
fn graphs() -> Vec<Graph> {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let grid = (0..256)
        .flat_map(|i| [(i, i + 1), (i, i + 16)])
        .filter(|&(i, j)| j < 256 && (j == i + 16 || j % 16 > 0));
    vec![
        Graph::from_edges(70, &Vec::from_iter((1..70).map(|i| (i - 1, i)))).unwrap(),
        Graph::from_edges(40, &Vec::from_iter((1..40).map(|i| (0, i)))).unwrap(),
        Graph::from_edges(256, &Vec::from_iter(grid)).unwrap(),
        Ensemble::regular(6).unwrap().sample(250, rng).unwrap(),
        Ensemble::erdos_renyi(1.2)
            .unwrap()
            .sample(150, rng)
            .unwrap(),
    ]
}

/// A power of a random, diagonally dominant matrix on the graph, in the order of elimination.
fn case(graph: &Graph, reach: u32) -> (Arc<Structure>, Mat<f64>, Lower) {
    let (size, rng) = (graph.node_count(), &mut ChaCha8Rng::seed_from_u64(2));
    let structure =
        Structure::new(graph, &Vec::from_iter(0..size as u32), reach, NO_LIMIT).unwrap();
    let mut one = Mat::<f64>::identity(size, size);
    for i in 0..size {
        for j in graph
            .neighbours(i)
            .iter()
            .map(|&j| j as usize)
            .filter(|&j| j < i)
        {
            let weight: f64 = rng.random_range(-1.0..1.0);
            (one[(i, j)], one[(j, i)]) = (weight, weight);
            [i, j].into_iter().for_each(|k| one[(k, k)] += weight.abs());
        }
    }
    let power = (1..reach).fold(one.clone(), |power, _| power * &one);
    let node = |place: usize| structure.order[place] as usize;
    let dense = Mat::from_fn(size, size, |i, j| power[(node(i), node(j))]);
    let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
    for j in 0..size {
        for i in (j..size).filter(|&i| dense[(i, j)] != 0.0) {
            rows.push(i as u32);
            values.push(dense[(i, j)]);
        }
        starts.push(rows.len() as u32);
    }
    (
        Arc::new(structure),
        dense,
        Lower {
            starts,
            rows,
            values,
        },
    )
}

#[test]
fn the_factor_equals_dense_algebra() {
    for (graph, reach) in graphs().iter().flat_map(|graph| [(graph, 1), (graph, 2)]) {
        let (structure, mut dense, lower) = case(graph, reach);
        let (size, shift) = (dense.nrows(), |i: usize| (i % 3) as f64);
        let factor = SparseFactor::new(&structure, &lower, &shift, false).unwrap();
        (0..size).for_each(|i| dense[(i, i)] += shift(i));
        let llt = dense.llt(Side::Lower).unwrap();
        let (inverse, identity) = (llt.inverse(), Mat::<f64>::identity(size, size));

        let ln_det: f64 = (0..size).map(|i| 2.0 * llt.L()[(i, i)].ln()).sum();
        assert!((factor.ln_det() - ln_det).abs() < 1e-10);
        for (i, entry) in factor.inverse_diagonal(false).into_iter().enumerate() {
            assert!(
                (entry / inverse[(i, i)] - 1.0).abs() < 1e-12,
                "{size} nodes, reach {reach}: {i}"
            );
        }
        let (mut solved, mut coloured) = (identity.clone(), identity);
        factor.solve(solved.as_mut());
        factor.colour(coloured.as_mut());
        assert!((solved - &inverse).norm_max() < 1e-12);
        assert!((&coloured * coloured.transpose() - &inverse).norm_max() < 1e-12);

        // The triangle numbers its rows by the nodes.
        let mut x = vec![[0.0; 2]; size];
        (0..2).for_each(|lane| x[structure.order[7 * lane] as usize][lane] = 1.0);
        factor.triangle(&Some).solve(&mut x, |_, _| ());
        for (i, &node) in structure.order.iter().enumerate() {
            assert!(
                (0..2).all(|lane| (x[node as usize][lane] - inverse[(i, 7 * lane)]).abs() < 1e-12)
            );
        }
        assert!(
            SparseFactor::new(
                &structure,
                &lower,
                &|i| -1e6 * f64::from(i == size - 1),
                false
            )
            .is_none()
        );
        assert!(
            SparseFactor::new(
                &structure,
                &lower,
                &|i| if i == 0 { f64::NAN } else { 0.0 },
                false
            )
            .is_none()
        );
    }
}

#[test]
fn threads_change_no_bit() {
    for graph in graphs() {
        let (structure, _, lower) = case(&graph, 1);
        let run = |threaded: bool| {
            let factor = SparseFactor::new(&structure, &lower, &|_| 0.0, threaded).unwrap();
            (factor.ln_det(), factor.inverse_diagonal(threaded))
        };
        assert!(
            Context::default()
                .with_threads(3)
                .run(|| run(true))
                .unwrap()
                == run(false)
        );
    }
}

#[test]
fn a_refusal_gives_a_lower_bound_that_passes_the_limit() {
    for graph in graphs() {
        let (cost, nodes) = (
            case(&graph, 2).0.cost,
            Vec::from_iter(0..graph.node_count() as u32),
        );
        assert!(Structure::new(&graph, &nodes, 2, cost).is_ok());
        for share in [0.01, 0.5, 0.99] {
            let limit = Cost {
                bytes: share * cost.bytes,
                ..cost
            };
            let needs = Structure::new(&graph, &nodes, 2, limit).err().unwrap();
            assert!(limit.bytes < needs.bytes && needs.bytes <= cost.bytes);
        }
    }
}
