//! Sparse Cholesky factors on a graph, and the diagonal of the inverse.
//!
//! The order and the symbolic step are faer's. Its numeric step cannot share subtrees between threads,
//! and it has no selected inversion, so those are ours.

mod factor;
mod inverse;
mod numeric;
mod structure;
#[cfg(test)]
mod tests;
mod triangle;

pub(crate) use factor::SparseFactor;
pub(crate) use numeric::Lower;
pub(crate) use structure::Structure;
pub(crate) use triangle::Triangle;
