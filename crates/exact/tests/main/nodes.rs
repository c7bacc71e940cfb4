//! Per-node answers against plain algebra.

use crate::support::*;
use gpcurves_exact::{Solver, covariance, mismatch_errors};
use gpcurves_graphs::{Ensemble, Graph};
use gpcurves_model::{Kernel, Normalisation};

fn counts(nodes: usize) -> Vec<u32> {
    (0..nodes).map(|i| [0, 1, 0, 0, 3, 0, 0][i % 7]).collect()
}

fn sparse(nodes: usize, seed: u64) -> Graph {
    Ensemble::erdos_renyi(1.8)
        .unwrap()
        .sample(nodes, &mut rng(seed))
        .unwrap()
}

#[test]
fn mismatched_errors_equal_the_formula_and_never_beat_the_teacher() {
    let (true_graph, counts) = (sparse(60, 1), counts(60));
    let teacher = Kernel::diffusion(2.0)
        .unwrap()
        .with_normalisation(Normalisation::Local);
    let truth = covariance(&true_graph, &teacher).unwrap();
    let bayes = plain_errors(&truth, &truth, &counts, (0.02, 0.02));
    for (seen, student, assumed) in [
        (&true_graph, teacher, 0.02),
        (&true_graph, walk(5), 0.3),
        (&sparse(60, 2), walk(4), 1e-3),
    ] {
        let found = mismatch_errors(
            &true_graph,
            seen,
            &student,
            &teacher,
            &counts,
            noise(assumed),
            noise(0.02),
        )
        .unwrap();
        let plain = plain_errors(
            &covariance(seen, &student).unwrap(),
            &truth,
            &counts,
            (assumed, 0.02),
        );
        for ((found, plain), bayes) in found.iter().zip(plain).zip(&bayes) {
            assert!(
                (found - plain).abs() < 1e-9 && *found > bayes - 1e-9,
                "{found}, {plain}, {bayes}"
            );
        }
    }
}

#[test]
fn iterative_variances_have_honest_standard_errors() {
    let (graph, counts) = (loopy(400), counts(400));
    for kernel in [walk(3), Kernel::diffusion(1.0).unwrap()] {
        let solve = |solver| variances(&graph, &kernel, &counts, 0.05, solver).unwrap();
        let (dense, found) = (solve(Solver::Dense), solve(Solver::Iterative));
        assert_eq!(
            (dense.solver, found.solver),
            (Solver::Dense, Solver::Iterative)
        );
        assert!(found.converged);
        let mut squares = Vec::new();
        for (i, &std_error) in found.posterior_std_error.iter().enumerate() {
            assert!((found.prior[i] - dense.prior[i]).abs() < 1e-10);
            assert!(std_error <= 0.055 * found.posterior[i]);
            if std_error > 0.0 {
                squares.push(((found.posterior[i] - dense.posterior[i]) / std_error).powi(2));
            }
        }
        assert!(
            (0.8..1.25).contains(&mean(&squares).sqrt()),
            "{}",
            mean(&squares)
        );
        let gap = mean(&found.posterior) - mean(&dense.posterior);
        assert!(gap.abs() < 4.0 * found.mean_std_error && found.mean_std_error < 0.002);
    }
}

#[test]
fn suggestions_are_greedy() {
    let (graph, kernel) = (sparse(70, 3), walk(4));
    let c = covariance(&graph, &kernel).unwrap();
    for (solver, share_of_best) in [
        (Solver::Dense, 1.0 - 1e-9),
        (Solver::Columns, 1.0 - 1e-9),
        (Solver::Iterative, 0.9),
    ] {
        let mut counts = counts(70);
        let steps = suggestions(&graph, &kernel, (&counts, 0.05), (6, None), solver);
        assert_eq!(steps.len(), 6);
        for step in steps {
            let error_with = |node: Option<usize>| {
                let mut counts = counts.clone();
                node.into_iter().for_each(|node| counts[node] += 1);
                mean(&plain_errors(&c, &c, &counts, (0.05, 0.05)))
            };
            let open = (0..70).filter(|&node| counts[node] == 0);
            let best = open.map(|node| error_with(Some(node))).fold(1.0, f64::min);
            let (before, after) = (error_with(None), error_with(Some(step.node)));
            assert!(
                before - after >= share_of_best * (before - best),
                "{solver:?}"
            );
            assert!((step.error_after - after).abs() < 4.0 * step.std_error + 1e-10);
            assert_eq!(std::mem::replace(&mut counts[step.node], 1), 0);
        }
    }
}

#[test]
fn suggestions_stop_when_every_node_has_a_label() {
    let graph = graph(6, &[(0, 1), (1, 2), (3, 4)]);
    for solver in [Solver::Dense, Solver::Columns, Solver::Iterative] {
        let steps = suggestions(
            &graph,
            &walk(2),
            (&[0, 1, 0, 0, 2, 0], 0.1),
            (9, None),
            solver,
        );
        let mut nodes: Vec<usize> = steps.iter().map(|step| step.node).collect();
        nodes.sort_unstable();
        assert_eq!(nodes, [0, 2, 3, 5]);
    }
}
