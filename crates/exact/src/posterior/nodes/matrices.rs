//! Plain dense algebra on a whole graph.

use super::checks::check_size;
use crate::ExactError;
use crate::posterior::instance::{Instance, SolverChoice};
use crate::posterior::kernel::gather;
use crate::posterior::solve::{HeldOut, Level, held_out};
use faer::Mat;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Noise, Truth};
use rand::{SeedableRng, rngs::ChaCha8Rng};

fn dense_instance(
    graph: &Graph,
    view: Option<&Graph>,
    kernel: &Kernel,
    truth: &Truth,
) -> Result<Instance, ExactError> {
    // A dense instance draws no random number.
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    Instance::new(graph, view, kernel, truth, SolverChoice::DENSE, rng)
}

/// The normalised prior covariance C, in O(V²) memory.
///
/// # Errors
/// If the graph has no nodes, or weights so extreme that a prior variance is lost in rounding.
pub fn covariance(graph: &Graph, kernel: &Kernel) -> Result<Mat<f64>, ExactError> {
    check_size(graph, "nodes", graph.node_count())?;
    let instance = dense_instance(graph, None, kernel, &Truth::SameKernel)?;
    let mut full = Mat::zeros(instance.nodes(), instance.nodes());
    for &node in &instance.parts.lone {
        full[(node as usize, node as usize)] = instance.student.lone;
    }
    for (nodes, block) in instance.parts.blocks.iter().zip(&instance.student.blocks) {
        for (j, &column) in nodes.iter().enumerate() {
            for (i, &row) in nodes.iter().enumerate() {
                full[(row as usize, column as usize)] = block[(i, j)];
            }
        }
    }
    Ok(full)
}

/// Each node's mean squared error when the student's model is wrong.
///
/// Functions come from `teacher` on `true_graph`, and examples have noise σ*² = `true_noise`. The
/// student assumes `student` on `student_graph`, and σ² = `noise`. With W = diag(`counts`)/σ² and
/// Σ = (I + C W)⁻¹ C, the result is `diag[(I − ΣW) C* (I − ΣW)ᵀ + (σ*²/σ²) Σ W Σ]`.
///
/// # Errors
/// If the graphs and the counts differ in size, or σ² is lost in the rounding of the kernel.
pub fn mismatch_errors(
    true_graph: &Graph,
    student_graph: &Graph,
    student: &Kernel,
    teacher: &Kernel,
    counts: &[u32],
    noise: Noise,
    true_noise: Noise,
) -> Result<Vec<f64>, ExactError> {
    check_size(true_graph, "counts", counts.len())?;
    check_size(
        true_graph,
        "in the student's graph",
        student_graph.node_count(),
    )?;
    let instance = dense_instance(
        true_graph,
        Some(student_graph),
        student,
        &Truth::Kernel(*teacher),
    )?;
    dense_errors(
        &instance,
        counts,
        Level {
            actual: true_noise.get(),
            ..Level::matched(noise.get())
        },
    )
}

/// The error of every node of a dense instance.
fn dense_errors(instance: &Instance, counts: &[u32], level: Level) -> Result<Vec<f64>, ExactError> {
    let mut errors = vec![0.0; instance.nodes()];
    let mut record = |node: u32, held: HeldOut| {
        errors[node as usize] = held.with_examples(counts[node as usize].into(), level);
    };
    for &node in &instance.parts.lone {
        record(
            node,
            HeldOut {
                variance: instance.student.lone,
                error: instance.lone_square(node),
            },
        );
    }
    for (block, nodes) in instance.parts.blocks.iter().enumerate() {
        let prior = &instance.student.blocks[block];
        let held = held_out(
            prior,
            &instance.true_function(block),
            &gather(counts, nodes),
            level,
        )?;
        nodes
            .iter()
            .zip(held)
            .for_each(|(&node, held)| record(node, held));
    }
    Ok(errors)
}
