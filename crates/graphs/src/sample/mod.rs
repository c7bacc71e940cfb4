//! The samplers behind the ensembles. Their arguments have been checked.

mod geometric;
mod grown;
mod havel_hakimi;
mod hub;
mod independent;
mod pairing;
mod sequence;
mod switching;

pub(crate) use geometric::{ball_volume, geometric};
pub(crate) use grown::{preferential_attachment, small_world};
pub(crate) use independent::*;
pub(crate) use sequence::{degrees, with_degrees};
