//! The names of the built-in methods. Any other name is a user's theory.

pub use gpcurves_verdict::method::{
    CAVITY, CAVITY_CLOSURE, CAVITY_DEGREES, EIGENVALUE, EXTRAPOLATED, LARGER_SIMULATION,
    LOWER_BOUND, SELF_ESTIMATE, SIMULATION, SMALLER_SIMULATION, UPPER_APPROXIMATION,
};
