//! Learning curves of Gaussian process regression on graphs, by simulation and by cavity theory.

mod analysis;
mod report;
pub mod results;

pub use analysis::{Comparison, Coverage, compare};
pub use report::{File, TableFormat, plot, table};
pub use results::{Results, TheoryPoint};
