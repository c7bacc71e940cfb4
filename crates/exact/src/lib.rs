//! Exact simulation of Gaussian process learning curves on finite graphs.
