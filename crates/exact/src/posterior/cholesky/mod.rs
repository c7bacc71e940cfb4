//! Sparse Cholesky factors on a graph, and the diagonal of the inverse.
//!
//! The order, the symbolic step and the factor are faer's. The selected inversion is ours.

mod factor;
mod inverse;
mod structure;
mod triangle;

pub(crate) use factor::{Lower, SparseFactor};
pub(crate) use structure::Structure;
pub(crate) use triangle::Triangle;
