//! Sample, read and describe graphs.
