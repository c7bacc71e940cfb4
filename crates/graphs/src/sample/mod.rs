//! The samplers behind the ensembles. Their arguments have been checked.

mod independent;
mod pairing;
mod sequence;
mod switching;

pub(crate) use independent::{block_model, communities, power_law};
pub(crate) use sequence::{degrees, with_degrees};
