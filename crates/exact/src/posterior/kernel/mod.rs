//! A function of the Laplacian, before normalisation: as a dense block, as an operator and as a
//! sparse precision.

mod dense;
mod filter;
mod gap;
mod lanes;
mod laplacian;
mod locality;
mod operator;
mod partition;
mod precision;
mod roots;
mod series;

pub(crate) use dense::{Spectrum, dense, dense_seconds, eigen_seconds, mirror};
pub(crate) use filter::{
    Filter, Recurrence, SPARSE_TOLERANCE, Variable, products, root_at, root_tolerance,
};
pub(crate) use gap::{is_useful_gap, spectral_gap};
pub(crate) use lanes::{BLOCK, Lanes};
pub(crate) use laplacian::{Laplacian, NullSpace, product_seconds, spectral_bound};
pub(crate) use locality::by_community;
pub(crate) use operator::{Diagonal, Draws, Operator, PUSH_SECONDS};
pub(crate) use partition::{Group, Partition, components, gather};
pub(crate) use precision::{Factoring, Markov, Precision, Resolvent, lengthscale};
pub(crate) use roots::roots;
pub(crate) use series::{Basis, MOST_TERMS, Series};
