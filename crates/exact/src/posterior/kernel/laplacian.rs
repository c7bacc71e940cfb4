//! The Laplacian of some whole components of a graph, and its product with a block of vectors.

use gpcurves_graphs::Graph;
use gpcurves_model::{self as model, Kernel};

/// Vectors larger than this miss the cache, so a product fetches them this many entries ahead.
const CACHE_BYTES: usize = 1 << 20;
const LOOKAHEAD: usize = 96;

/// L in compressed rows, without its diagonal, which is kept apart.
///
/// An isolated node gets the λ of the kernel's peak whatever the convention, so that the kernel
/// equals 1 there and cannot underflow. Its true prior variance enters with the normalisation.
pub(crate) struct Laplacian {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    pub diagonal: Vec<f64>,
    /// No eigenvalue is larger than this.
    pub bound: f64,
    /// Empty, unless a series may treat the eigenvalue 0 apart.
    pub null: NullSpace,
}

/// The eigenvectors of L with the eigenvalue 0: one on each component.
#[derive(Default)]
pub(crate) struct NullSpace {
    /// For each node, the number of its component and its entry in that one's unit vector.
    pub entries: Vec<(u32, f64)>,
}

impl NullSpace {
    /// Adds `weight` times the projection of `x` to `out`.
    pub fn add_projection<const W: usize>(
        &self,
        weight: f64,
        x: &[[f64; W]],
        out: &mut [[f64; W]],
    ) {
        if weight == 0.0 {
            return;
        }
        let last = self.entries.iter().map(|entry| entry.0).max().unwrap_or(0);
        let mut overlaps = vec![[0.0; W]; last as usize + 1];
        for (&(component, entry), x) in self.entries.iter().zip(x) {
            add(&mut overlaps[component as usize], entry, x);
        }
        for (&(component, entry), out) in self.entries.iter().zip(out) {
            add(out, weight * entry, &overlaps[component as usize]);
        }
    }

    /// An entry of the projection.
    pub fn projection(&self, i: usize, j: usize) -> f64 {
        match (self.entries.get(i), self.entries.get(j)) {
            (Some(a), Some(b)) if a.0 == b.0 => a.1 * b.1,
            _ => 0.0,
        }
    }
}

/// The coefficients of out ← `identity` x + `laplacian` L x + `old` out + `source` s.
#[derive(Clone, Copy, Default)]
pub(crate) struct Step {
    pub identity: f64,
    pub laplacian: f64,
    pub old: f64,
    pub source: f64,
}

impl Step {
    /// I − L/a.
    pub fn of_walk(a: f64) -> Self {
        Self {
            identity: 1.0,
            laplacian: -1.0 / a,
            ..Self::default()
        }
    }
}

impl Laplacian {
    /// The rows of `nodes`, a union of components. `position` maps a node to its place in `nodes`.
    pub fn new(graph: &Graph, kernel: &Kernel, nodes: &[u32], position: &[u32]) -> Self {
        let strengths: Vec<f64> = nodes.iter().map(|&i| graph.strength(i as usize)).collect();
        let scales: Vec<f64> = strengths
            .iter()
            .map(|&s| kernel.laplacian_scale(s))
            .collect();
        let entries = nodes.iter().map(|&i| graph.degree(i as usize)).sum();
        let mut starts = vec![0];
        let (mut columns, mut values) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        for (&node, scale) in nodes.iter().zip(&scales) {
            for (neighbour, weight) in graph.links(node as usize) {
                let column = position[neighbour];
                columns.push(column);
                values.push(-scale * weight * scales[column as usize]);
            }
            starts.push(columns.len());
        }
        let diagonal = |&s: &f64| {
            if s > 0.0 {
                kernel.laplacian_diagonal(s)
            } else {
                kernel.shape().peak()
            }
        };
        Self {
            starts,
            columns,
            values,
            diagonal: strengths.iter().map(diagonal).collect(),
            bound: spectral_bound(kernel, strengths.iter().fold(0.0, |a, &s| s.max(a))),
            null: NullSpace::default(),
        }
    }

    pub fn nodes(&self) -> usize {
        self.diagonal.len()
    }

    /// The number of stored entries, with the diagonal.
    pub fn entries(&self) -> f64 {
        (self.columns.len() + self.nodes()) as f64
    }

    /// The entries of row `i` off the diagonal.
    #[inline(always)]
    pub fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let range = self.starts[i]..self.starts[i + 1];
        let columns = self.columns[range.clone()].iter().map(|&j| j as usize);
        columns.zip(self.values[range].iter().copied())
    }

    /// One step of a recurrence, in one pass and with the widest vectors that the CPU has.
    pub fn step<const W: usize>(
        &self,
        step: Step,
        x: &[[f64; W]],
        source: &[[f64; W]],
        out: &mut [[f64; W]],
    ) {
        gpcurves_model::context::check();
        pulp::Arch::new().dispatch(Product {
            matrix: self,
            step,
            x,
            source,
            out,
        });
    }
}

struct Product<'a, const W: usize> {
    matrix: &'a Laplacian,
    step: Step,
    x: &'a [[f64; W]],
    source: &'a [[f64; W]],
    out: &'a mut [[f64; W]],
}

impl<const W: usize> pulp::WithSimd for Product<'_, W> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self {
            matrix,
            step,
            x,
            source,
            out,
        } = self;
        let plain = step.old == 0.0 && step.source == 0.0;
        let mut ahead = match size_of_val(x) > CACHE_BYTES {
            true => matrix.columns.get(LOOKAHEAD..).unwrap_or(&[]).iter(),
            false => [].iter(),
        };
        for (i, out) in out.iter_mut().enumerate() {
            let own = step.identity + step.laplacian * matrix.diagonal[i];
            let mut sum = [0.0; W];
            add(&mut sum, own, &x[i]);
            if !plain {
                add(&mut sum, step.old, out);
                add(&mut sum, step.source, &source[i]);
            }
            for (j, value) in matrix.row(i) {
                if let Some(&later) = ahead.next() {
                    let row = x.as_ptr().wrapping_add(later as usize).cast::<[f64; 8]>();
                    (0..W.div_ceil(8)).for_each(|line| prefetch(row.wrapping_add(line)));
                }
                add(&mut sum, step.laplacian * value, &x[j]);
            }
            *out = sum;
        }
    }
}

#[inline(always)]
fn add<const W: usize>(sum: &mut [f64; W], factor: f64, x: &[f64; W]) {
    for (sum, x) in sum.iter_mut().zip(x) {
        *sum += factor * x;
    }
}

/// Asks for a cache line ahead of its use.
#[inline(always)]
fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code)]
    // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor changes memory.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// A bound on the eigenvalues of L, given the largest strength of a node.
pub(crate) fn spectral_bound(kernel: &Kernel, max_strength: f64) -> f64 {
    match kernel.laplacian() {
        model::Laplacian::Combinatorial if max_strength > 0.0 => 2.0 * max_strength,
        _ => 2.0,
    }
}

/// The rough time of one product of a matrix with `lanes` vectors.
pub(crate) fn product_seconds(entries: f64, lanes: usize) -> f64 {
    let cache_misses = if entries * lanes as f64 > 4e6 {
        2.0
    } else {
        1.0
    };
    entries * (1.2e-9 + 0.1e-9 * lanes as f64) * cache_misses
}
