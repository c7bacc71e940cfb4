//! Learning curves of Gaussian process regression on graphs, by simulation and by cavity theory.
