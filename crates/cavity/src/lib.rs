//! Cavity theory of Gaussian process learning curves on sparse graphs.
