//! Every key of a config, as a field. The checks, the sweeps and the JSON Schema follow from these
//! types, and each doc comment is the description that an editor shows.
//!
//! Wherever a list is expected, one value counts as a list of one. In a table that is marked
//! `x-sweep`, a list in place of a value expands into panels.

use crate::Method;
use crate::job::MOST_REPLICAS;
use crate::results::{FigureOptions, FigureStyle};
use gpcurves_exact::Solver;
use gpcurves_graphs::Graph;
use gpcurves_model::{KernelSpec, Observable, Sampling, Tasks};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// Over thirty years of samples at a million a second.
const MOST_SAMPLES: u64 = 1_000_000_000_000_000;

/// The whole file.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "its parts are read one by one, once layered")]
pub(super) struct Document {
    #[serde(flatten)]
    settings: Settings,
    /// How the figure is drawn
    figure: Option<FigureKeys>,
    /// The panels, each with the settings that it overrides
    panel: Option<Vec<NamedPanel>>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "its parts are read one by one, once layered")]
struct NamedPanel {
    /// The panel's name in every output
    name: Option<String>,
    #[serde(flatten)]
    settings: Settings,
}

/// The keys that may stand at the top level or in a panel.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Settings {
    /// The heading of figures and reports
    pub title: Option<String>,
    /// The seed of all random numbers
    pub seed: Option<u64>,
    /// The noise variances
    #[schemars(example = 0.1)]
    pub noise: Grid,
    /// The numbers of examples per node
    #[schemars(example = json!({ "from": 0.01, "to": 10, "points": 30 }))]
    pub nu: Grid,
    /// What to compute
    pub methods: Option<BTreeSet<MethodName>>,
    /// How examples are spread over the nodes
    pub sampling: Option<Sampling>,
    /// The relative rates at which examples fall on the nodes
    #[schemars(extend("x-sweep" = true))]
    pub inputs: Option<WeightKeys>,
    /// Where the error is averaged: a word, or a table like inputs
    #[schemars(extend("x-sweep" = true))]
    pub measure: Option<MeasureKeys>,
    /// The relative difference that a verdict forgives, in place of measuring the drift with size
    pub margin: Option<f64>,
    /// What the theories are judged against
    #[schemars(extend("enum" = Method::REFERENCES))]
    pub against: Option<MethodName>,
    /// Errors for which to find the nu that reaches them
    #[schemars(length(max = 16), extend("uniqueItems" = true))]
    pub target_errors: Option<Vec<f64>>,
    /// The true graph, or its ensemble
    #[schemars(example = json!({ "kind": "regular", "degree": 3 }), extend("x-sweep" = true))]
    pub graph: GraphKeys,
    /// The student's kernel
    #[schemars(example = json!({ "kind": "random-walk", "p": 10, "a": 2 }))]
    #[schemars(extend("x-sweep" = true))]
    pub kernel: KernelSpec,
    /// What makes the data, if the student's model is wrong
    #[schemars(extend("x-sweep" = true))]
    pub teacher: Option<TeacherKeys>,
    /// The graph that the student sees, if it is not the true one
    #[schemars(extend("x-sweep" = true))]
    pub student_graph: Option<StudentGraphKeys>,
    /// What the curves measure
    #[schemars(with = "Option<String>", extend("enum" = Observable::ALL))]
    pub observable: Option<Observable>,
    /// Several functions that are learnt together
    #[schemars(extend("x-sweep" = true))]
    pub tasks: Option<TaskKeys>,
    /// The budget of the cavity methods
    pub cavity: Option<BudgetKeys>,
    /// The sizes, solver and budget of the simulation
    pub simulation: Option<SimulationKeys>,
    /// Distributions of the variance over nodes
    pub distributions: Option<DistributionKeys>,
    /// Curves computed elsewhere, to be drawn and judged
    pub theory: Option<Vec<TheoryKeys>>,
}

#[derive(Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[schemars(extend("enum" = Method::NAMES))]
pub(super) struct MethodName(pub String);

/// The most values of a grid.
const MOST_POINTS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Grid {
    Values(#[schemars(length(max = MOST_POINTS), extend("uniqueItems" = true))] Vec<f64>),
    LogSpaced {
        /// The first value
        #[schemars(example = 0.01)]
        from: f64,
        /// The last value
        #[schemars(example = 10)]
        to: f64,
        /// The number of log-spaced values
        #[schemars(range(min = 1, max = MOST_POINTS), example = 30)]
        points: usize,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(super) enum GraphKeys {
    Regular {
        /// The degree of every node
        #[schemars(range(max = Graph::MAX_NODES), example = 3)]
        degree: usize,
    },
    ErdosRenyi {
        /// The mean degree
        #[schemars(example = 3)]
        mean_degree: f64,
    },
    PowerLaw {
        /// The exponent of the node weights' tail, above 2
        #[schemars(example = 2.5)]
        exponent: f64,
        /// The least node weight
        #[schemars(example = 2)]
        cutoff: f64,
    },
    Degrees {
        /// The probability of each degree
        #[schemars(example = json!({ "1": 0.5, "3": 0.5 }))]
        probabilities: BTreeMap<String, f64>,
    },
    BlockModel {
        /// The share of the nodes in each block
        #[schemars(example = [0.5, 0.5])]
        fractions: Vec<f64>,
        /// V times the edge probability between two blocks
        #[schemars(example = [[5, 1], [1, 5]])]
        affinities: Vec<Vec<f64>>,
    },
    Communities {
        /// The nodes in one cluster
        #[schemars(range(max = Graph::MAX_NODES), example = 8)]
        size: usize,
        /// The edge probability inside a cluster
        #[schemars(example = 0.8)]
        density: f64,
        /// The mean number of edges that leave a cluster, or the edges of each new node
        #[schemars(example = 3)]
        links: f64,
    },
    SmallWorld {
        /// The even degree on the ring
        #[schemars(range(max = Graph::MAX_NODES), example = 4)]
        degree: usize,
        /// The probability that an edge is moved
        #[schemars(example = 0.1)]
        rewiring: f64,
    },
    PreferentialAttachment {
        /// The edges of each new node
        #[schemars(example = 2)]
        links: f64,
    },
    Geometric {
        /// The mean degree
        #[schemars(example = 6)]
        mean_degree: f64,
        /// The dimension of the torus; 2 by default
        #[schemars(range(max = Graph::MAX_NODES))]
        dimension: Option<usize>,
    },
    Folder {
        /// A folder of graph files that sample one ensemble, relative to the config
        #[schemars(example = &"graphs")]
        path: String,
        /// Further marks for no node
        missing: Option<Vec<Name>>,
        #[serde(flatten)]
        reading: ReadingKeys,
    },
    File {
        /// The graph file or folder, relative to the config
        #[schemars(example = &"edges.csv")]
        path: String,
        /// Further marks for no node
        missing: Option<Vec<Name>>,
        #[serde(flatten)]
        reading: ReadingKeys,
    },
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
pub(super) struct ReadingKeys {
    /// The file's format, if its content does not tell
    pub format: Option<String>,
    /// Whether to use the numbers on the edges; by default, only those that are named weights
    pub weighted: Option<bool>,
    /// The column or attribute of the weights
    pub weight_column: Option<String>,
    /// The weights are lengths: use their inverses
    pub invert_weights: Option<bool>,
    /// Whether an edge list starts with a header
    pub header: Option<bool>,
    /// The two columns of the nodes, by heading or number
    pub ends: Option<Vec<Name>>,
    /// tab, space or a punctuation mark
    pub separator: Option<String>,
    /// The two ends are two kinds of node
    pub bipartite: Option<bool>,
    /// Every name is a node of its own, even NA, or 01 beside 1
    pub exact_names: Option<bool>,
}

/// A text, or a whole number that stands for its digits.
#[derive(PartialEq, Deserialize, JsonSchema)]
#[schemars(extend("type" = ["string", "integer"]))]
pub(super) struct Name(pub String);

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct TeacherKeys {
    /// The true kernel; without a kind, how it differs from the student's
    pub kernel: Option<KernelSpec>,
    /// The true noise variance
    pub noise: Option<f64>,
    /// A fixed function to learn
    pub target: Option<TargetKeys>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct TargetKeys {
    /// A CSV file with a value for each node
    #[schemars(example = &"values.csv")]
    pub path: String,
    /// The column of the values
    pub column: Option<String>,
    /// The column of the nodes
    pub node_column: Option<Name>,
    /// Shift and scale the values to mean 0 and variance 1
    pub standardise: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct WeightKeys {
    /// A node's weight is its degree to this power
    pub degree_exponent: Option<f64>,
    /// A weight for each block of a block model
    pub blocks: Option<Vec<f64>>,
    /// A CSV file with a weight for each node of a graph file
    pub path: Option<String>,
    /// The column of the weights
    pub column: Option<String>,
    /// The column of the nodes
    pub node_column: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum MeasureKeys {
    Named(MeasureName),
    Weighted(WeightKeys),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum MeasureName {
    All,
    Inputs,
    Labelled,
    Unlabelled,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct StudentGraphKeys {
    /// The fraction of edges that the student does not see or, with a path, a text that marks no node
    pub missing: Option<Missing>,
    /// False edges, as a fraction of the true ones
    pub spurious: Option<f64>,
    /// The fraction of edges that are moved
    pub rewired: Option<f64>,
    /// The student's graph file, relative to the config
    pub path: Option<String>,
    #[serde(flatten)]
    pub reading: ReadingKeys,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Missing {
    Fraction(f64),
    Mark(String),
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct TaskKeys {
    /// The covariance of the tasks, with ones on its diagonal
    pub covariance: Option<Vec<Vec<f64>>>,
    /// The number of tasks
    #[schemars(range(min = 1, max = Tasks::MOST))]
    pub count: Option<usize>,
    /// The correlation of every pair of tasks
    pub correlation: Option<f64>,
    /// The correlation of each task with the next, as steps in time
    pub memory: Option<f64>,
    /// Each task's share of the examples
    pub shares: Option<Vec<f64>>,
    /// The task that is measured, from 1
    #[schemars(range(min = 1, max = Tasks::MOST))]
    pub target: Option<usize>,
    /// The fraction of edges that move from one task to the next
    pub rewired: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct BudgetKeys {
    /// The relative standard error to reach
    pub precision: Option<f64>,
    /// A fixed number of independent replicas
    #[schemars(range(min = 2, max = MOST_REPLICAS))]
    pub replicas: Option<usize>,
    /// A fixed number of samples for each point
    #[schemars(range(min = 1, max = MOST_SAMPLES))]
    pub samples: Option<u64>,
    /// A cap on the samples for each point
    #[schemars(range(min = 1, max = MOST_SAMPLES))]
    pub max_samples: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct SimulationKeys {
    /// The sizes of the sampled graphs
    #[schemars(length(max = 64), inner(range(min = 1, max = Graph::MAX_NODES)))]
    pub nodes: Option<BTreeSet<usize>>,
    /// Nominal CPU seconds that a panel may spend on larger graphs and fresh samples, to decide its verdicts
    #[schemars(range(min = 0, max = 1e9))]
    pub budget: Option<f64>,
    /// The linear solver
    #[schemars(with = "Option<String>", extend("enum" = SOLVERS))]
    pub solver: Option<Solver>,
    /// Also measure the standard deviation of the error between data sets
    pub spread: Option<bool>,
    #[serde(flatten)]
    pub each_point: BudgetKeys,
}

const SOLVERS: [Solver; 4] = [
    Solver::Auto,
    Solver::Dense,
    Solver::Iterative,
    Solver::Sparse,
];

#[derive(Deserialize, JsonSchema)]
pub(super) struct DistributionKeys {
    /// Where to take them; 0 gives the prior
    #[schemars(example = [0, 1])]
    pub nu: Grid,
    /// The size of the simulated graphs
    #[schemars(range(min = 1, max = Graph::MAX_NODES))]
    pub nodes: Option<usize>,
    /// The size of the graphs that the cavity propagates on
    #[schemars(range(min = 1, max = Graph::MAX_NODES))]
    pub cavity_nodes: Option<usize>,
    /// The number of graphs
    #[schemars(range(min = 2, max = MOST_REPLICAS))]
    pub replicas: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct TheoryKeys {
    /// The curve's name in tables and figures
    #[schemars(example = &"my-theory")]
    pub name: String,
    /// A CSV file with the columns noise, nu, error and, optionally, std_error
    #[schemars(example = &"my-theory.csv")]
    pub path: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct FigureKeys {
    /// Draw the panels of a sweep in one plot
    pub overlay: Option<bool>,
    /// Plot against nu times p to this power
    #[schemars(range(min = -10, max = 10))]
    pub collapse: Option<f64>,
    /// Plot against nu, noise or a swept parameter
    pub x: Option<String>,
    /// A second such quantity, which makes the figure a heat map
    pub y: Option<String>,
    /// For a paper, without verdicts, strips or footer
    pub style: Option<FigureStyle>,
    /// The printed width in millimetres
    #[schemars(range(min = *FigureOptions::WIDTHS.start(), max = *FigureOptions::WIDTHS.end()))]
    pub width: Option<f64>,
    /// Draw the strips of residuals
    pub residuals: Option<bool>,
}
