//! The symbolic step: an order of the nodes, the supernodes of the factor, and what they will cost.

use crate::ExactError;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMat;
use faer::sparse::linalg::cholesky::supernodal::SymbolicSupernodalCholesky;
use faer::sparse::linalg::cholesky::{simplicial, supernodal};
use faer::sparse::linalg::{SymbolicSupernodalParams, amd};
use gpcurves_graphs::Graph;
use gpcurves_model::{Cost, context};
use std::ops::Range;

/// Memory for one entry of the matrix: its place and its value, or the work space of the ordering.
const MATRIX_ENTRY_BYTES: f64 = 20.0;
/// Memory for one node: the Laplacian's row, its variances and the indices.
const NODE_BYTES: f64 = 200.0;
/// Fronts of the largest size that the selected inversion holds at once, at most.
const FRONTS_HELD: f64 = 4.0;
/// faer's 32-bit indices address this many entries of a factor.
const MOST_ENTRIES: f64 = i32::MAX as f64;
/// Another thread takes a subtree that has at least this share of all work.
const SHARED_SHARE: f64 = 1.0 / 128.0;

/// Measured times of one factor and its selected inversion: for a node, an entry of the factor, and
/// a multiply-add of the factor alone, of which the inversion has twice as many.
const NODE_SECONDS: f64 = 3e-7;
const ENTRY_SECONDS: f64 = 1.5e-8;
const MULTIPLY_ADD_SECONDS: f64 = 2e-10;

/// The shape of the factor of any matrix that joins the nodes within some distance of each other.
pub(crate) struct Structure {
    /// The nodes, in the order of elimination. Rows and columns follow it.
    pub order: Vec<u32>,
    /// The needs of one factor with its selected inversion.
    pub cost: Cost,
    /// A close upper bound on the entries below the diagonal that are not padding.
    pub nonzeros: f64,
    pub(super) supernodes: SymbolicSupernodalCholesky<u32>,
    pub(super) tree: Tree,
    pub(super) contributions: Contributions,
}

/// For each supernode, the earlier ones that have rows among its columns, each with the number of its
/// rows that come before those.
pub(super) struct Contributions {
    starts: Vec<u32>,
    sources: Vec<(u32, u32)>,
}

/// The tree of the supernodes. A child's rows are among its parent's columns and rows.
pub(super) struct Tree {
    /// The children of s are `children[starts[s]..starts[s + 1]]`. The roots come last, as those of
    /// one further supernode.
    starts: Vec<u32>,
    children: Vec<u32>,
    /// The multiply-adds of each subtree.
    pub work: Vec<f64>,
}

/// Whether `needs` stays within `limit`.
fn is_within(needs: Cost, limit: Cost) -> bool {
    needs.seconds <= limit.seconds && needs.bytes <= limit.bytes
}

fn cost(nodes: usize, matrix_entries: f64, entries: f64, multiply_adds: f64) -> Cost {
    let nodes = nodes as f64;
    Cost {
        seconds: NODE_SECONDS * nodes
            + ENTRY_SECONDS * entries
            + MULTIPLY_ADD_SECONDS * multiply_adds,
        bytes: NODE_BYTES * nodes + MATRIX_ENTRY_BYTES * matrix_entries + 8.0 * entries,
    }
}

impl Structure {
    /// Analyses `nodes`, a union of components, for matrices that join nodes up to `reach` edges apart.
    ///
    /// # Errors
    /// A lower bound on the cost, as soon as one passes `limit`. Each stage bounds the cost of the
    /// next, so the analysis of a factor that is far too large stays quick and small.
    pub fn new(graph: &Graph, nodes: &[u32], reach: u32, limit: Cost) -> Result<Self, Cost> {
        let limit = Cost {
            bytes: limit.bytes.min(8.0 * MOST_ENTRIES),
            ..limit
        };
        let check = |needs: Cost| is_within(needs, limit).then_some(needs).ok_or(needs);
        let size = nodes.len();
        if reach > 1 {
            // The neighbours of one node are all joined.
            let degrees = nodes.iter().map(|&node| graph.degree(node as usize));
            let hub = degrees.max().unwrap_or(0) as f64;
            let entries = hub * hub / 2.0;
            check(cost(size, entries, entries, entries * hub / 3.0))?;
        }
        let least = |entries: usize| Self::least_cost(size, entries as f64);
        let upper = |nodes: &[u32]| pattern(graph, nodes, reach, &|found| check(least(found)));

        let unordered = upper(nodes)?;
        let matrix_entries = unordered.row_idx().len();
        // faer fails only if its work space or its indices run out.
        let beyond_reach = Cost {
            bytes: limit.bytes.next_up(),
            ..limit
        };
        let (places, counted) = minimum_degree(&unordered).ok_or(beyond_reach)?;
        drop(unordered);
        let needs = |entries| {
            cost(
                size,
                matrix_entries as f64,
                entries,
                counted.n_mult_subs_ldl,
            )
        };
        check(needs(counted.n_div))?;

        let order: Vec<u32> = places.iter().map(|&place| nodes[place as usize]).collect();
        let supernodes = supernodes(&upper(&order)?).ok_or(beyond_reach)?;
        let mut cost = needs(supernodes.len_val() as f64);
        let front = |s| width(&supernodes, s) + supernodes.supernode(s).pattern().len();
        let widest = (0..supernodes.n_supernodes()).map(front).max().unwrap_or(0);
        cost.bytes += FRONTS_HELD * 8.0 * (widest as f64).powi(2);
        Ok(Self {
            order,
            cost: check(cost)?,
            nonzeros: counted.n_div,
            tree: Tree::new(&supernodes),
            contributions: Contributions::new(&supernodes),
            supernodes,
        })
    }

    /// A lower bound on the cost for a matrix with so many entries on one side of its diagonal.
    pub fn least_cost(nodes: usize, entries: f64) -> Cost {
        cost(nodes, entries, entries, 0.0)
    }

    /// The columns of supernode `s`.
    pub(super) fn columns(&self, s: usize) -> Range<usize> {
        self.supernodes.supernode_begin()[s] as usize..self.supernodes.supernode_end()[s] as usize
    }

    /// The entries of the factor.
    pub fn entries(&self) -> f64 {
        self.supernodes.len_val() as f64
    }

    /// Whether a refusal that gave the bound `needs` would stand under `limit` as well.
    pub fn exceeds(needs: Cost, limit: Cost) -> bool {
        !is_within(needs, limit) || needs.bytes > 8.0 * MOST_ENTRIES
    }

    /// The error for a factor that [`new`](Self::new) gave up for want of memory.
    pub fn refusal(needs: Cost, limit: Cost) -> ExactError {
        ExactError::Memory {
            what: "the sparse factor",
            needed: needs.bytes,
            available: limit.bytes.min(8.0 * MOST_ENTRIES),
        }
    }
}

/// The number of columns in supernode `s`.
fn width(supernodes: &SymbolicSupernodalCholesky<u32>, s: usize) -> usize {
    (supernodes.supernode_end()[s] - supernodes.supernode_begin()[s]) as usize
}

/// For each of `nodes`, the places of the earlier ones within `reach` edges. `check` sees the
/// number of entries so far.
fn pattern(
    graph: &Graph,
    nodes: &[u32],
    reach: u32,
    check: &dyn Fn(usize) -> Result<Cost, Cost>,
) -> Result<SymbolicSparseColMat<u32>, Cost> {
    // Each node's place, and the last column that reached it.
    let mut marks = vec![(0, u32::MAX); graph.node_count()];
    for (&node, place) in nodes.iter().zip(0..) {
        marks[node as usize].0 = place;
    }
    let (mut starts, mut rows, mut ball) = (vec![0], Vec::new(), Vec::new());
    for (&centre, column) in nodes.iter().zip(0..) {
        let first = rows.len();
        ball.clear();
        ball.push(centre);
        marks[centre as usize].1 = column;
        let mut shell = 0..1;
        for _ in 0..reach {
            for member in shell.clone() {
                for &node in graph.neighbours(ball[member] as usize) {
                    let (place, seen) = &mut marks[node as usize];
                    if std::mem::replace(seen, column) != column {
                        ball.push(node);
                        rows.extend((*place < column).then_some(*place));
                    }
                }
            }
            shell = shell.end..ball.len();
        }
        rows[first..].sort_unstable();
        check(rows.len())?;
        starts.push(rows.len() as u32);
    }
    let size = nodes.len();
    Ok(SymbolicSparseColMat::new_checked(
        size, size, starts, None, rows,
    ))
}

/// The approximate minimum degree order, and its close upper bounds on the entries and the work.
fn minimum_degree(upper: &SymbolicSparseColMat<u32>) -> Option<(Vec<u32>, amd::FlopCount)> {
    let size = upper.ncols();
    let (mut order, mut inverse) = (vec![0; size], vec![0; size]);
    let scratch = amd::order_scratch::<u32>(size, upper.row_idx().len());
    let mut buffer = MemBuffer::try_new(scratch).ok()?;
    let (stack, control) = (MemStack::new(&mut buffer), amd::Control::default());
    let counted = amd::order(&mut order, &mut inverse, upper.as_ref(), control, stack).ok()?;
    Some((order, counted))
}

fn supernodes(upper: &SymbolicSparseColMat<u32>) -> Option<SymbolicSupernodalCholesky<u32>> {
    let (size, upper) = (upper.ncols(), upper.as_ref());
    let scratch = simplicial::prefactorize_symbolic_cholesky_scratch::<u32>(size, 0)
        .or(supernodal::factorize_supernodal_symbolic_cholesky_scratch::<u32>(size));
    let mut buffer = MemBuffer::try_new(scratch).ok()?;
    let stack = MemStack::new(&mut buffer);
    let (mut parents, mut counts) = (vec![0; size], vec![0; size]);
    let tree = simplicial::prefactorize_symbolic_cholesky(&mut parents, &mut counts, upper, stack);
    let relaxed = SymbolicSupernodalParams::default();
    supernodal::factorize_supernodal_symbolic_cholesky(upper, tree, &counts, stack, relaxed).ok()
}

impl Contributions {
    fn new(supernodes: &SymbolicSupernodalCholesky<u32>) -> Self {
        let count = supernodes.n_supernodes();
        let owners = Vec::from_iter(
            (0..count).flat_map(|s| std::iter::repeat_n(s as u32, width(supernodes, s))),
        );
        let each = |visit: &mut dyn FnMut(usize, (u32, u32))| {
            for s in 0..count {
                let (rows, mut skipped) = (supernodes.supernode(s).pattern(), 0);
                for run in rows.chunk_by(|&a, &b| owners[a as usize] == owners[b as usize]) {
                    visit(owners[run[0] as usize] as usize, (s as u32, skipped));
                    skipped += run.len() as u32;
                }
            }
        };
        let mut starts = vec![0; count + 1];
        each(&mut |target, _| starts[target + 1] += 1);
        (0..count).for_each(|s| starts[s + 1] += starts[s]);
        let (mut sources, mut next) = (vec![(0, 0); starts[count] as usize], starts.clone());
        each(&mut |target, source| {
            sources[next[target] as usize] = source;
            next[target] += 1;
        });
        Self { starts, sources }
    }

    pub fn to(&self, s: usize) -> &[(u32, u32)] {
        &self.sources[self.starts[s] as usize..self.starts[s + 1] as usize]
    }
}

impl Tree {
    fn new(supernodes: &SymbolicSupernodalCholesky<u32>) -> Self {
        let count = supernodes.n_supernodes();
        let owner = |&row: &u32| {
            supernodes
                .supernode_end()
                .partition_point(|&end| end <= row)
        };
        let (mut parents, mut work) = (Vec::with_capacity(count), vec![0.0; count + 1]);
        let mut starts = vec![0; count + 2];
        for s in 0..count {
            let rows = supernodes.supernode(s).pattern();
            let (columns, parent) = (width(supernodes, s), rows.first().map_or(count, owner));
            work[s] += columns as f64 * ((columns + rows.len()) as f64).powi(2);
            work[parent] += work[s];
            starts[parent + 1] += 1;
            parents.push(parent);
        }
        (0..=count).for_each(|s| starts[s + 1] += starts[s]);
        let mut children: Vec<u32> = (0..count as u32).collect();
        children.sort_by_key(|&s| (parents[s as usize], work[s as usize].to_bits()));
        Self {
            starts,
            children,
            work,
        }
    }

    /// The supernode above all roots, which has neither columns nor rows.
    pub fn top(&self) -> usize {
        self.children.len()
    }

    /// The least work of a subtree that is offered to another thread.
    pub fn shared_work(&self, threaded: bool) -> f64 {
        match threaded && context::threads() > 1 {
            true => SHARED_SHARE * self.work[self.top()],
            false => f64::INFINITY,
        }
    }

    /// The children of `s`, by rising work.
    pub fn children(&self, s: usize) -> &[u32] {
        &self.children[self.starts[s] as usize..self.starts[s + 1] as usize]
    }
}
