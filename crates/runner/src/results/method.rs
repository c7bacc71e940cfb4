//! The names of the built-in methods. Any other name is a user's theory.

/// The cavity method: population dynamics, or propagation on graphs.
pub const CAVITY: &str = "cavity";
/// The closure of Urry & Sollich (2013) for local normalisation.
pub const CAVITY_CLOSURE: &str = "cavity-closure";
/// The cavity method on an infinite graph that shares only the degree law.
pub const CAVITY_DEGREES: &str = "cavity-degrees";
/// The eigenvalue approximation.
pub const EIGENVALUE: &str = "eigenvalue";
/// The Opper–Vivarelli lower bound.
pub const LOWER_BOUND: &str = "lower-bound";
/// Sollich's upper continuous approximation, which is not a bound.
pub const UPPER_APPROXIMATION: &str = "upper-approximation";
/// Simulation on graphs of one size.
pub const SIMULATION: &str = "simulation";
/// Simulation, extrapolated to 1/V = 0.
pub const EXTRAPOLATED: &str = "extrapolated";
/// The error that a student expects of itself. It is drawn but not judged.
pub const SELF_ESTIMATE: &str = "self-estimate";

/// The built-in methods, in the order of reports.
pub(crate) const BUILT_IN: [&str; 9] = [
    CAVITY,
    CAVITY_CLOSURE,
    CAVITY_DEGREES,
    EIGENVALUE,
    LOWER_BOUND,
    UPPER_APPROXIMATION,
    SELF_ESTIMATE,
    SIMULATION,
    EXTRAPOLATED,
];

/// Whether the method gets a verdict.
pub(crate) fn is_theory(name: &str) -> bool {
    !matches!(name, SIMULATION | EXTRAPOLATED | SELF_ESTIMATE)
}

/// Whether one sample serves every ν, so that the points of a curve are correlated.
pub(crate) fn shares_samples(name: &str) -> bool {
    matches!(name, EIGENVALUE | LOWER_BOUND | UPPER_APPROXIMATION)
}

/// The method's place in reports. Users' theories come last.
pub(crate) fn rank(name: &str) -> usize {
    let place = BUILT_IN.iter().position(|&known| known == name);
    place.unwrap_or(BUILT_IN.len())
}
