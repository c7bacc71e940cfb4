//! Why a fit was refused or failed.

use gpcurves_exact::ExactError;
use gpcurves_model::ModelError;

/// A refusal, a numerical failure or an interruption. Nodes are given by their names.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FitError {
    /// A label or a candidate is at a node that the graph does not have.
    #[error("there is no node {node}: the graph has {nodes} nodes, numbered from 0")]
    UnknownNode {
        /// The number given.
        node: usize,
        /// The size of the graph.
        nodes: usize,
    },
    /// The label of this node is infinite or NaN.
    #[error("the label of node {0} is not a finite number")]
    NotFinite(String),
    /// There are too few labelled nodes to leave one out and still estimate a variance.
    #[error("too few labels: this needs at least {needed} labelled nodes, and there are {found}")]
    TooFewLabels {
        /// The labelled nodes.
        found: usize,
        /// The fewest that will do.
        needed: usize,
    },
    /// All labels have this value.
    #[error("the labels are constant: every one is {0}, so there is nothing to learn")]
    ConstantLabels(String),
    /// The labels are a linear function of the covariates.
    #[error("the covariates give the labels exactly; leave out any that is made from the labels")]
    ExactCovariates,
    /// A covariate has no finite value at some labelled nodes or candidates.
    #[error(
        "the covariate {name} is missing at {count} of the nodes, such as {node}; \
         it is needed at labelled nodes and candidates, so fill it in or leave it out"
    )]
    MissingCovariate {
        /// The covariate.
        name: String,
        /// How many nodes lack it.
        count: usize,
        /// The first of them.
        node: String,
    },
    /// A covariate adds nothing to the constant and to those before it.
    #[error(
        "the covariate {name} is collinear with {others} on the labelled nodes, \
         so its effect cannot be told apart; leave it out"
    )]
    CollinearCovariate {
        /// The covariate.
        name: String,
        /// What it is a combination of.
        others: String,
    },
    /// A covariate's effect rests on one node, whose label then cannot be predicted from the rest.
    #[error(
        "the effect of the covariate {name} rests on the label of node {node} alone; \
         label more nodes like it, or leave it out"
    )]
    LoneCovariate {
        /// The covariate.
        name: String,
        /// The node.
        node: String,
    },
    /// An option is out of range, or does not go with the data.
    #[error("{0}")]
    Input(String),
    /// A kernel's parameter is out of range.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The solver refused or failed.
    #[error(transparent)]
    Solver(#[from] ExactError),
    /// The arithmetic broke down.
    #[error("{0}")]
    Numerics(String),
    /// The [`Watcher`](crate::Watcher) asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl FitError {
    /// Whether the input was at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Solver(error) => error.is_bad_input(),
            Self::Numerics(_) | Self::Interrupted => false,
            _ => true,
        }
    }

    /// Whether one kernel or noise level is beyond the arithmetic, so that a search can do without it.
    pub(crate) fn is_rounding(&self) -> bool {
        match self {
            Self::Solver(error) => error.is_rounding() || matches!(error, ExactError::Model(_)),
            _ => matches!(self, Self::Numerics(_) | Self::Model(_)),
        }
    }

    pub(crate) fn singular() -> Self {
        Self::Numerics(
            "the covariance of the labels is singular in rounding; use a shorter range".into(),
        )
    }
}

pub(crate) type Result<T> = std::result::Result<T, FitError>;
