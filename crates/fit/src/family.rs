//! The kernels that are tried: a few series, each with its range left open.

use crate::error::{FitError, Result};
use crate::options::ModelOptions;
use crate::statistics::median;
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, KernelKind, Laplacian, Normalisation};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// The range ℓ is 2^(step/`OCTAVE`) edges.
pub(crate) const OCTAVE: i32 = 4;
/// The Matérn kernels that are tried beside diffusion, which is the limit of infinite smoothness.
const SMOOTHNESS: [f64; 2] = [1.0, 2.0];
/// The longest random walk that a kernel may have.
const MOST_STEPS: f64 = 1e5;

/// Kernels that differ only in their range.
#[derive(Clone)]
pub(crate) struct Series {
    kind: KernelKind,
    fixed: BTreeMap<&'static str, f64>,
    /// The place of its shape, from rough to smooth.
    pub shape: usize,
    /// The place of its graph among the weightings.
    pub weighting: usize,
    /// Its kernel at a typical range, which gives the conventions.
    pub typical: Kernel,
    /// The lengthscale that reaches about one edge.
    unit: f64,
}

impl Series {
    /// The parameter that sets the range, unless it is fixed.
    fn open(&self) -> Option<&'static str> {
        let mut names = self.kind.parameters().iter().copied();
        names.find(|name| ["p", "lengthscale"].contains(name) && !self.fixed.contains_key(name))
    }

    pub fn has_open_range(&self) -> bool {
        self.open().is_some()
    }

    pub fn kernel(&self, step: i32) -> Result<Kernel> {
        let edges = (f64::from(step) / f64::from(OCTAVE)).exp2();
        let range = match self.open() {
            // A walk of p steps spreads as diffusion with ℓ² = 2p/a.
            Some("p") => {
                let a = self.fixed.get("a").unwrap_or(&2.0);
                (0.5 * edges * edges * a).round().min(MOST_STEPS)
            }
            _ => three_digits(edges * self.unit),
        };
        let value = |name: &str| match self.open() == Some(name) {
            true => Some(range),
            false => self.fixed.get(name).copied(),
        };
        Ok((self.kind.with_numbers(value)?)
            .with_normalisation(self.typical.normalisation())
            .with_isolated_laplacian(self.typical.isolated_laplacian())
            .with_laplacian(self.typical.laplacian())?)
    }

    /// Whether the two differ in one convention, or by one place in the order of shapes. Shapes
    /// whose range is fixed have no such order, so they are all next to each other.
    pub fn is_next_to(&self, other: &Self) -> bool {
        let (own, theirs) = (self.typical, other.typical);
        let shapes = self.shape.abs_diff(other.shape);
        usize::from(own.laplacian() != theirs.laplacian())
            + usize::from(own.normalisation() != theirs.normalisation())
            + usize::from(self.weighting != other.weighting)
            + if self.has_open_range() {
                shapes
            } else {
                shapes.min(1)
            }
            == 1
    }
}

fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// The graph with its weights, if it has any, and then without.
pub(crate) fn weightings<'g>(
    graph: &'g Graph,
    options: &'g ModelOptions,
) -> Result<Vec<Cow<'g, Graph>>> {
    if graph.edge_count() == 0 {
        return Err(FitError::Input("the graph has no edges".into()));
    }
    let mut weights = graph.edges().map(|edge| edge.2);
    let first = weights.next();
    if weights.any(|weight| Some(weight) != first) {
        let edges = Vec::from_iter(graph.edges().map(|(i, j, _)| (i as u32, j as u32)));
        let plain =
            Graph::from_edges(graph.node_count(), &edges).expect("they are a graph's edges");
        return Ok(vec![Cow::Borrowed(graph), Cow::Owned(plain)]);
    }
    match &options.by_lengths {
        Some(other) if other.node_count() != graph.node_count() => Err(FitError::Input(
            "the graph by lengths has another number of nodes".into(),
        )),
        other => Ok(other.iter().chain([graph]).map(Cow::Borrowed).collect()),
    }
}

/// All that `options` allow on each of the `weightings`.
pub(crate) fn series(weightings: &[Cow<'_, Graph>], options: &ModelOptions) -> Result<Vec<Series>> {
    let each = weightings
        .iter()
        .enumerate()
        .map(|(k, graph)| series_on(graph, k, options));
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

fn series_on(graph: &Graph, weighting: usize, options: &ModelOptions) -> Result<Vec<Series>> {
    let strengths = (0..graph.node_count()).map(|node| graph.strength(node));
    let strength = median(strengths.filter(|&strength| strength > 0.0));
    let laplacians = (options.laplacian).map_or(
        vec![Laplacian::Normalised, Laplacian::Combinatorial],
        |one| vec![one],
    );
    let normalisations = (options.normalisation)
        .map_or(vec![Normalisation::Global, Normalisation::Local], |one| {
            vec![one]
        });

    let (mut all, mut conflict) = (Vec::new(), None);
    let shapes = kinds(options)?.into_iter().flat_map(|kind| {
        let settings = settings(kind, options).into_iter();
        settings.map(move |fixed| (kind, fixed))
    });
    for (shape, (kind, fixed)) in shapes.enumerate() {
        let plain = (kind.with_numbers(|name| fixed.get(name).copied())?)
            .with_isolated_laplacian(options.isolated_laplacian);
        for &laplacian in &laplacians {
            let Ok(kernel) = plain
                .with_laplacian(laplacian)
                .map_err(|why| conflict = Some(why))
            else {
                continue;
            };
            all.extend(normalisations.iter().map(|&normalisation| Series {
                kind,
                fixed: fixed.clone(),
                shape,
                weighting,
                typical: kernel.with_normalisation(normalisation),
                unit: kernel.laplacian_diagonal(strength).sqrt().recip(),
            }));
        }
    }
    match conflict {
        Some(why) if all.is_empty() => Err(why.into()),
        _ => Ok(all),
    }
}

/// The kinds that take every parameter given, from rough to smooth. The random walk is all but the
/// same as diffusion, so it is tried only where it is asked for.
fn kinds(options: &ModelOptions) -> Result<Vec<KernelKind>> {
    let fits = |kind: &KernelKind| {
        let takes = |name: &String| kind.parameters().contains(&name.as_str());
        options
            .kernel
            .as_ref()
            .is_none_or(|name| name == kind.name())
            && options.parameters.keys().all(takes)
    };
    let mut kinds = Vec::from_iter(KernelKind::ALL.into_iter().rev().filter(fits));
    if kinds.len() > 1 {
        kinds.retain(|&kind| kind != KernelKind::RandomWalk);
    }
    if kinds.is_empty() {
        let describe =
            |kind: KernelKind| format!("{kind} takes {}", kind.parameters().join(" and "));
        let given = options.kernel.iter().chain(options.parameters.keys());
        return Err(FitError::Input(format!(
            "no kernel goes with {}: {}",
            Vec::from_iter(given.cloned()).join(" and "),
            KernelKind::ALL.map(describe).join("; ")
        )));
    }
    Ok(kinds)
}

/// Every combination of the values that are allowed for the kind's parameters.
fn settings(kind: KernelKind, options: &ModelOptions) -> Vec<BTreeMap<&'static str, f64>> {
    let mut settings = vec![BTreeMap::new()];
    for name in kind.parameters().iter().copied() {
        let values = match options.parameters.get(name) {
            Some(values) if !values.is_empty() => &values[..],
            _ if name == "smoothness" => &SMOOTHNESS,
            _ => continue,
        };
        let extend = |old: &BTreeMap<_, _>| {
            let with = |&value| old.clone().into_iter().chain([(name, value)]).collect();
            values.iter().map(with).collect::<Vec<_>>()
        };
        settings = settings.iter().flat_map(extend).collect();
    }
    settings
}

/// The step of the range nearest to this many edges, in whole octaves.
pub(crate) fn step_of(edges: f64) -> i32 {
    OCTAVE * edges.max(1.0).log2().round() as i32
}
