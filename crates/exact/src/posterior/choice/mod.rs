//! The one place that chooses a solver.
//!
//! Each route states its rough time and memory, from counts of operations and never from a clock or
//! from what happens to be cached, so that every run makes the same choice. A wrong constant costs
//! time, and cannot change an answer.

mod costs;
mod data_sets;
mod routes;

pub(super) use costs::{DiagonalMethod, LEAST_ANCHORS, MOST_ANCHORS, Request};
pub(crate) use data_sets::{DataSets, Outline};
pub(super) use routes::{Expansion, Plan, Route};
