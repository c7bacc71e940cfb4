//! Why a job was refused, or failed.

use std::fmt::Display;

/// A refusal or a failure, with a message for people.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad input. Nothing was computed or overwritten.
    #[error("{0}")]
    Input(String),
    /// The run failed, in the numerics or on the disk. Finished work is kept.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    pub(crate) fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// The same kind of error, saying where it arose.
    pub(crate) fn within(self, context: impl Display) -> Self {
        match self {
            Self::Input(message) => Self::Input(format!("{context}: {message}")),
            Self::Failed(message) => Self::Failed(format!("{context}: {message}")),
        }
    }
}

macro_rules! bad_input {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::input(error)
            }
        }
    )*};
}

bad_input!(
    crate::results::ResultsError,
    gpcurves_model::ModelError,
    gpcurves_graphs::EnsembleError,
    gpcurves_graphs::GraphError,
    gpcurves_graphs::ReadError
);

macro_rules! solver_error {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                if error.is_bad_input() { Self::input(error) } else { Self::failed(error) }
            }
        }
    )*};
}

solver_error!(gpcurves_exact::ExactError, gpcurves_cavity::CavityError);
