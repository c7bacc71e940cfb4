//! The prior covariance of a graph, as dense blocks, as a sparse operator and as a sparse precision.

mod dense;
mod filter;
mod lanes;
mod laplacian;
mod precision;
mod prior;
mod roots;
mod sparse;

pub(crate) use dense::dense_seconds;
pub(crate) use filter::{SPARSE_TOLERANCE, products};
pub(crate) use lanes::Lanes;
pub(crate) use laplacian::{product_seconds, spectral_bound};
pub(crate) use precision::{Factoring, Markov, Precision};
pub(crate) use prior::{LOCAL_SECONDS, Partition, Prior, too_slow_for_local};
pub(crate) use roots::roots;
pub(crate) use sparse::{Diagonal, Draws, PUSH_SECONDS, SparsePrior};
