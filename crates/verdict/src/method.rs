//! The ways to get a learning curve, and the one table of what each is.

use std::fmt;

/// A way to get a learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// The cavity method: population dynamics, or propagation on sampled or given graphs.
    Cavity,
    /// The closure of Urry & Sollich (2013) for local normalisation.
    CavityClosure,
    /// The cavity method on an infinite graph that shares only the degree law.
    CavityDegrees,
    /// The eigenvalue approximation.
    Eigenvalue,
    /// The Opper–Vivarelli lower bound.
    LowerBound,
    /// Sollich's upper continuous approximation, which is not a bound.
    UpperApproximation,
    /// The error that a mismatched student expects of itself, by simulation.
    SelfEstimate,
    /// Simulation on finite graphs, by which the others are judged.
    Simulation,
}

/// The cavity method: population dynamics, or propagation on graphs.
pub const CAVITY: &str = Method::Cavity.name();
/// The closure of Urry & Sollich (2013) for local normalisation.
pub const CAVITY_CLOSURE: &str = Method::CavityClosure.name();
/// The cavity method on an infinite graph that shares only the degree law.
pub const CAVITY_DEGREES: &str = Method::CavityDegrees.name();
/// The eigenvalue approximation.
pub const EIGENVALUE: &str = Method::Eigenvalue.name();
/// The Opper–Vivarelli lower bound.
pub const LOWER_BOUND: &str = Method::LowerBound.name();
/// Sollich's upper continuous approximation, which is not a bound.
pub const UPPER_APPROXIMATION: &str = Method::UpperApproximation.name();
/// Simulation on graphs of one size.
pub const SIMULATION: &str = Method::Simulation.name();
/// Simulation on smaller graphs, which a run adds to measure the drift with size.
pub const SMALLER_SIMULATION: &str = KINDS[Method::NAMES.len()].name;
/// Simulation on larger graphs, which a run adds where smaller ones cannot serve.
pub const LARGER_SIMULATION: &str = KINDS[Method::NAMES.len() + 1].name;
/// Simulation, extrapolated to 1/V = 0.
pub const EXTRAPOLATED: &str = KINDS[Method::NAMES.len() + 2].name;
/// The error that a student expects of itself. It is drawn but not judged.
pub const SELF_ESTIMATE: &str = Method::SelfEstimate.name();

/// The part that a curve plays in verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is judged on both sides.
    Theory,
    /// It is judged only where it lies above the simulation.
    LowerBound,
    /// It is drawn, and not judged.
    Aside,
    /// A simulation at a size that was asked for.
    Simulation,
    /// One at a size that the run added, to measure the drift.
    AddedSimulation,
    /// The limit of the simulations.
    Extrapolation,
}

/// What is known of the curves that have one name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    /// The name in results, or nothing for a user's theory.
    pub name: &'static str,
    /// How a config asks for it, unless it follows from other curves or comes from the user.
    pub method: Option<Method>,
    /// Its part in verdicts.
    pub role: Role,
    /// Whether one sample serves every ν, so that the points of a curve are correlated.
    pub shares_samples: bool,
}

const fn kind(name: &'static str, method: Option<Method>, role: Role, shares: bool) -> Kind {
    Kind {
        name,
        method,
        role,
        shares_samples: shares,
    }
}

/// The built-in curves in the order of reports, which starts with the variants of [`Method`].
#[rustfmt::skip]
const KINDS: [Kind; 11] = [
    kind("cavity",              Some(Method::Cavity),             Role::Theory,            false),
    kind("cavity-closure",      Some(Method::CavityClosure),      Role::Theory,            false),
    kind("cavity-degrees",      Some(Method::CavityDegrees),      Role::Theory,            false),
    kind("eigenvalue",          Some(Method::Eigenvalue),         Role::Theory,            true),
    kind("lower-bound",         Some(Method::LowerBound),         Role::LowerBound,        true),
    kind("upper-approximation", Some(Method::UpperApproximation), Role::Theory,            true),
    kind("self-estimate",       Some(Method::SelfEstimate),       Role::Aside,             false),
    kind("simulation",          Some(Method::Simulation),         Role::Simulation,        false),
    kind("smaller-simulation",  None,                             Role::AddedSimulation,   false),
    kind("larger-simulation",   None,                             Role::AddedSimulation,   false),
    kind("extrapolated",        None,                             Role::Extrapolation,     false),
];

/// A user's table may well come from one sample.
const USERS: Kind = kind("", None, Role::Theory, true);

impl Kind {
    /// The place of a curve's name in reports. Users' theories come last.
    pub fn rank(name: &str) -> usize {
        let place = KINDS.iter().position(|kind| kind.name == name);
        place.unwrap_or(KINDS.len())
    }

    /// The kind of a curve in the results. Any name that is not built in is a user's theory.
    pub fn of(name: &str) -> Self {
        *KINDS.get(Self::rank(name)).unwrap_or(&USERS)
    }

    /// Whether a config asks for it as `method`.
    pub fn is(self, method: Method) -> bool {
        self.method == Some(method)
    }

    /// Whether it is no user's theory.
    pub fn is_built_in(self) -> bool {
        self != USERS
    }

    /// Whether it is a simulation of one finite size.
    pub fn is_simulation(self) -> bool {
        matches!(self.role, Role::Simulation | Role::AddedSimulation)
    }

    /// Whether it gets a verdict.
    pub fn is_judged(self) -> bool {
        matches!(self.role, Role::Theory | Role::LowerBound)
    }
}

impl Method {
    /// The names, in the order of the variants.
    pub const NAMES: [&str; Self::Simulation as usize + 1] = {
        let (mut names, mut at) = ([""; Self::Simulation as usize + 1], 0);
        while at < names.len() {
            assert!(KINDS[at].method.unwrap() as usize == at);
            names[at] = KINDS[at].name;
            at += 1;
        }
        names
    };

    /// The names of those that theories can be judged against.
    pub const REFERENCES: [&str; 2] = [Self::Simulation.name(), Self::Cavity.name()];

    /// The name used in configs and results.
    pub const fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// What is known of its curves.
    pub fn kind(self) -> Kind {
        KINDS[self as usize]
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
