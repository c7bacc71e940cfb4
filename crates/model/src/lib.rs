//! Validated descriptions of Gaussian process regression problems on graphs.
