//! Collects edges into a simple, undirected graph. Every format goes through it, and so the rules
//! for weights are here.

use super::error::{listing, quote, setting, switch};
use super::headings::{find, is_length};
use super::network::merge_weighted;
use super::number::Notation;
use super::{Format, LoadReport, Names, Network, ReadError, ReadOptions};
use gpcurves_graphs::{Graph, GraphError};

/// A file may declare this many nodes, plus one for each of its bytes.
const FREE_NODES: usize = 10_000_000;
/// How deeply GraphML elements and GML lists may nest.
pub(super) const MAX_DEPTH: usize = 100;
/// The names of the weights that count by default, and of lengths, best first.
const WEIGHT_NAMES: [&str; 3] = ["weight", "weights", "value"];
const LENGTH_NAMES: [&str; 2] = ["length", "distance"];
/// The triangle inequality is tested on so many nodes, with this slack for rounding.
const TESTED_NODES: usize = 50;
const ROUNDING: f64 = 1.1;

pub(super) const UNWEIGHTED: &str = "`weighted = false` (--unweighted)";

/// What a format or a heading says of the numbers on the edges.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Weights,
    /// Weights, unless they join every pair but no node to itself, as distances do.
    Cells,
    /// Weights, unless they do that and obey the triangle inequality too.
    Entries,
    Lengths,
    Unknown,
}

/// What becomes of those numbers.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Weights,
    /// Only a 0 counts, as no edge.
    Zeros,
    /// They are kept for [`Network::by_lengths`].
    Aside,
    Nothing,
}

pub(super) struct Builder<'o> {
    pub(super) report: LoadReport,
    options: &'o ReadOptions,
    usage: Use,
    /// What the numbers mean, as long as they may still prove to be distances.
    may_be_distances: Option<Meaning>,
    edges: Vec<(u32, u32)>,
    numbers: Vec<f64>,
    lacking_weights: usize,
}

impl<'o> Builder<'o> {
    pub(super) fn new(format: Format, options: &'o ReadOptions) -> Self {
        Self {
            report: LoadReport::new(format),
            options,
            usage: if options.wants_weights() {
                Use::Weights
            } else {
                Use::Nothing
            },
            may_be_distances: None,
            edges: Vec::new(),
            numbers: Vec::new(),
            lacking_weights: 0,
        }
    }

    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.report.notes.push(note.into());
    }

    /// Picks the weights among the edges' columns or attributes, and records the others as
    /// ignored. `unnamed` is the one that stands in for a `weight`.
    pub(super) fn choose<S: AsRef<str>>(
        &mut self,
        names: &[S],
        unnamed: Option<(usize, Meaning)>,
    ) -> Result<Option<usize>, String> {
        let name = |k: usize| names[k].as_ref();
        let first = |wanted: &[&str]| {
            wanted
                .iter()
                .find_map(|w| find(names, w).transpose())
                .transpose()
        };
        let lengths = first(&LENGTH_NAMES)?.or((0..names.len()).find(|&k| is_length(name(k))));
        let chosen = match &self.options.weight_column {
            Some(given) => Some(find(names, given)?.ok_or_else(|| {
                format!(
                    "the edges have no column or attribute {} for --weight-column",
                    quote(given)
                ) + &names
                    .first()
                    .map_or(String::new(), |_| format!(", only {}", listing(names)))
            })?),
            None if self.options.invert_weights && lengths.is_some() => lengths,
            None => first(&WEIGHT_NAMES)?,
        };
        let found = match (chosen.or(lengths), unnamed) {
            (Some(k), _) if chosen.is_none() && self.options.wants_weights() => {
                return Err(format!(
                    "weights were asked for, but {} holds lengths; set {} to use their inverses",
                    quote(name(k)),
                    switch("invert_weights")
                ));
            }
            (Some(k), _) if name(k).eq_ignore_ascii_case("value") => Some((k, Meaning::Entries)),
            (Some(k), _) => Some((k, Meaning::Weights)),
            (None, unnamed) => unnamed,
        };
        Ok(self.take(names, found))
    }

    /// As [`choose`](Self::choose), where the choice is made.
    pub(super) fn take<S: AsRef<str>>(
        &mut self,
        names: &[S],
        found: Option<(usize, Meaning)>,
    ) -> Option<usize> {
        let (name, chosen) = (|k: usize| names[k].as_ref(), found.map(|found| found.0));
        let others = (0..names.len()).filter(|&k| Some(k) != chosen);
        self.report.ignored.extend(others.map(|k| name(k).into()));
        if let Some((k, meaning)) = found {
            self.expect(
                if is_length(name(k)) {
                    Meaning::Lengths
                } else {
                    meaning
                },
                name(k),
            );
        }
        chosen
    }

    /// Says what the numbers that follow mean. `name` is that of their column or attribute.
    pub(super) fn expect(&mut self, meaning: Meaning, name: &str) {
        let (options, report) = (self.options, &mut self.report);
        (report.has_weights, report.has_lengths) = (true, meaning == Meaning::Lengths);
        self.usage = match meaning {
            _ if options.wants_weights() => Use::Weights,
            Meaning::Lengths => Use::Aside,
            Meaning::Unknown => Use::Nothing,
            _ if options.weighted == Some(false) => Use::Zeros,
            _ => Use::Weights,
        };
        let is_matrix = matches!(meaning, Meaning::Cells | Meaning::Entries);
        self.may_be_distances = (is_matrix && !options.wants_weights()).then_some(meaning);
        if self.usage != Use::Weights {
            report.ignored.push(name.into());
            return;
        }
        report.weights = Some(name.into());
        if report.has_lengths && !options.invert_weights {
            report.warnings.push(format!(
                "{} holds lengths, so the longest edge has become the strongest link; set {} to \
                 make it the weakest",
                quote(name),
                switch("invert_weights")
            ));
        }
    }

    pub(super) fn reserve(&mut self, edges: usize) {
        self.edges.reserve(edges);
    }

    /// Adds an edge that has no number.
    pub(super) fn join(&mut self, ends: (u32, u32)) -> Result<(), String> {
        self.add(ends, || None)
    }

    /// Adds an edge whose number, if it has one, speaks for its own notation.
    pub(super) fn add_written(
        &mut self,
        ends: (u32, u32),
        word: Option<&str>,
    ) -> Result<(), String> {
        self.add(ends, || Notation::default().optional(word?))
    }

    /// Adds an edge. Its number, if it has one, is parsed only when it matters.
    #[inline]
    pub(super) fn add(
        &mut self,
        (i, j): (u32, u32),
        number: impl FnOnce() -> Option<Result<f64, String>>,
    ) -> Result<(), String> {
        self.report.edges_read += 1;
        if self.report.edges_read > Graph::MAX_EDGES {
            return Err(format!(
                "there are more than the limit of {} edges",
                Graph::MAX_EDGES
            ));
        }
        let number = match self.usage {
            Use::Nothing => None,
            Use::Weights => Some(self.weight(number(), i == j)?),
            Use::Zeros | Use::Aside => Some(number().and_then(Result::ok).unwrap_or(f64::NAN)),
        };
        if i == j {
            self.report.self_loops_dropped += 1;
            self.may_be_distances.take_if(|_| number != Some(0.0));
        } else if number == Some(0.0) && self.usage != Use::Aside {
            self.report.zero_weights_dropped += 1;
        } else {
            self.edges.push((i.min(j), i.max(j)));
            self.numbers
                .extend(number.filter(|_| self.usage != Use::Zeros));
        }
        Ok(())
    }

    /// The similarity that a number stands for.
    fn weight(
        &mut self,
        number: Option<Result<f64, String>>,
        is_loop: bool,
    ) -> Result<f64, String> {
        let fault = match number {
            None if !self.options.wants_weights() => {
                self.lacking_weights += 1;
                return Ok(1.0);
            }
            None if self.report.has_weights => "the weight is empty; fill it in".into(),
            None => {
                return Err(
                    "weights were asked for, but none is given; leave `weighted` out, or \
                            name their column or attribute with `weight_column` (--weight-column)"
                        .into(),
                );
            }
            Some(Err(fault)) => fault,
            Some(Ok(0.0)) if self.options.invert_weights && !is_loop => {
                return Err(
                    "a length of 0 has no inverse; merge the two nodes, or give the edge a \
                            small length"
                        .into(),
                );
            }
            Some(Ok(number)) if number == 0.0 || Graph::WEIGHTS.contains(&number) => {
                return Ok(if self.options.invert_weights {
                    number.recip()
                } else {
                    number
                });
            }
            Some(Ok(number)) if number > 0.0 && number.is_finite() => {
                format!("the weight {number:e} is outside 1e-100 to 1e100; rescale it")
            }
            Some(Ok(number)) => {
                format!(
                    "the weight {number} is not allowed: weights must be finite and not negative"
                )
            }
        };
        Err(format!(
            "{fault}; or, to ignore the weights, set {UNWEIGHTED}"
        ))
    }

    pub(super) fn finish(mut self, names: Names) -> Result<Network, ReadError> {
        let nodes = names.iter().len();
        if nodes == 0 {
            return Err(ReadError::new("there are no nodes and no edges"));
        }
        // Weights that are all 1 say nothing.
        let are_ones =
            self.usage == Use::Weights && self.numbers.iter().all(|&number| number == 1.0);
        if are_ones && !self.options.wants_weights() {
            (self.usage, self.lacking_weights) = (Use::Nothing, 0);
            (self.report.has_weights, self.report.weights) = (false, None);
        }
        let listed = self.edges.len();
        let numbered = self
            .edges
            .iter()
            .zip(&self.numbers)
            .map(|(&(i, j), &number)| (i, j, number));
        let lengths = Vec::from_iter(numbered.clone().take_while(|_| self.usage == Use::Aside));
        let graph = if self.usage == Use::Weights {
            let mut edges = Vec::from_iter(numbered);
            (self.edges, self.numbers) = Default::default();
            self.report.conflicting_weights = merge_weighted(&mut edges);
            Graph::from_weighted_edges(nodes, &edges)
        } else {
            self.edges
                .sort_unstable_by_key(|&(i, j)| u64::from(i) << 32 | u64::from(j));
            self.edges.dedup();
            Graph::from_edges(nodes, &self.edges)
        };
        let graph = graph.map_err(|error: GraphError| ReadError::new(error.to_string()))?;
        self.report.duplicates_merged = listed - graph.edge_count();
        self.account_for_weights(&graph)?;
        Ok(Network {
            graph,
            names,
            report: self.report,
            aliases: None,
            lengths,
        })
    }

    /// Notes what became of the weights, and refuses where that would make nonsense of a table of
    /// all pairs.
    fn account_for_weights(&mut self, graph: &Graph) -> Result<(), ReadError> {
        let nodes = graph.node_count();
        let is_complete = nodes > 3 && 2 * graph.edge_count() == nodes * (nodes - 1);
        let (invert, report) = (switch("invert_weights"), &mut self.report);
        let unused = report
            .ignored
            .last()
            .filter(|_| report.has_weights && !graph.is_weighted());
        let unused = unused.filter(|_| self.options.weighted.is_none());
        let are_distances =
            |meaning| graph.is_weighted() && (meaning == Meaning::Cells || is_metric(graph));
        if is_complete && (unused.is_some() || self.may_be_distances.is_some_and(are_distances)) {
            let similar = unused.map_or(switch("weighted"), |name| setting("weight_column", name));
            let distant = format!("if they are distances, set {invert}");
            let mut advice = [format!("if they are similarities, set {similar}"), distant];
            advice.rotate_left(usize::from(unused.is_none() || report.has_lengths));
            return Err(ReadError::new(format!(
                "every pair of nodes is listed, so the graph rests on the numbers beside them; {}; \
                 and to ignore them, set {UNWEIGHTED}",
                advice.join("; ")
            )));
        }
        let mut notes = Vec::from_iter(unused.map(|name| match report.has_lengths {
            true => format!(
                "the lengths in {} are ignored; --invert-weights uses their inverses",
                quote(name)
            ),
            false => format!(
                "the numbers in {} are ignored; --weighted uses them as similarities, and \
                 --invert-weights as lengths",
                quote(name)
            ),
        }));
        let by_default = report
            .weights
            .as_ref()
            .filter(|_| !self.options.wants_weights());
        notes.extend(by_default.map(|name| {
            format!(
                "the edges are weighted by {}; --unweighted turns that off",
                quote(name)
            )
        }));
        let counts = [
            (self.lacking_weights, "edges without a weight, which get 1"),
            (
                report.zero_weights_dropped,
                "edges of weight 0, which are dropped",
            ),
            (
                report.conflicting_weights,
                "pairs with several weights, which keep the largest similarity",
            ),
        ];
        let counts = counts.iter().filter(|count| count.0 > 0);
        notes.extend(counts.map(|(count, what)| format!("{what}: {count}")));
        report.notes.append(&mut notes);
        Ok(())
    }
}

/// Whether the unequal weights of a complete graph obey the triangle inequality, as distances do.
fn is_metric(graph: &Graph) -> bool {
    let nodes = 0..graph.node_count().min(TESTED_NODES);
    let weight = |i: usize, j: usize| match graph.weights(i) {
        Some(weights) if i != j => weights[j - usize::from(j > i)],
        _ => 0.0,
    };
    let has_no_detour =
        |i, j| (nodes.clone()).all(|k| weight(i, j) <= ROUNDING * (weight(i, k) + weight(k, j)));
    graph.edges().any(|edge| edge.2 != weight(0, 1))
        && nodes.clone().all(|i| (0..i).all(|j| has_no_detour(i, j)))
}

/// Checks a declared number of nodes, before anything of that size is allocated.
pub(super) fn check_declared(nodes: u64, text: &str) -> Result<usize, String> {
    let limit = (FREE_NODES + text.len()).min(Graph::MAX_NODES);
    if nodes > limit as u64 {
        return Err(format!(
            "{nodes} nodes are declared, but the limit for a file of this size is {limit}"
        ));
    }
    Ok(nodes as usize)
}

/// The node with the given number, counted from 1.
pub(super) fn numbered_node(word: &str, nodes: usize) -> Result<u32, String> {
    match word.parse::<u32>() {
        Ok(number) if (1..=nodes).contains(&(number as usize)) => Ok(number - 1),
        _ => Err(format!(
            "{} is not a node number from 1 to {nodes}",
            quote(word)
        )),
    }
}
