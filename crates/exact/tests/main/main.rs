//! Tests of the simulation. Each statistical check has a false-alarm rate of about 1e-4 or less.

mod enumeration;
mod error_bars;
mod hubs;
mod iterative;
mod kernels;
mod labelling;
mod nodes;
mod posterior;
mod routes;
mod support;
mod tasks;
