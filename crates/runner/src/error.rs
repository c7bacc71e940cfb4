//! Why a job was refused, or failed.

use crate::human;
use crate::results::ResultsError;
use gpcurves_cavity::CavityError;
use gpcurves_exact::ExactError;
use std::fmt::Display;

/// A refusal or a failure, with a message for people. [`Error::kind`] tells its cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.parts().1)]
#[non_exhaustive]
pub enum Error {
    /// Bad input. Nothing was computed or overwritten.
    Input(String),
    /// The run failed, in the numerics or on the disk. Finished work is kept.
    Failed(String),
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is not valid, or does not go with another.
    Input,
    /// An input file is missing, or cannot be understood.
    File,
    /// The method does not cover this problem, though another may.
    Unsupported,
    /// The work does not fit in the memory allowed.
    Memory,
    /// Another run is using the output folder.
    Busy,
    /// An output cannot be written.
    Output,
    /// The arithmetic broke down.
    Numerics,
    /// Any other failure.
    Other,
}

/// A variant of [`Error`] has room for one text only, so that text starts with its kind's label.
const LABELS: [(ErrorKind, &str); 6] = [
    (ErrorKind::File, "bad input file: "),
    (ErrorKind::Unsupported, "not supported: "),
    (ErrorKind::Memory, "not enough memory: "),
    (ErrorKind::Busy, "folder in use: "),
    (ErrorKind::Output, "output error: "),
    (ErrorKind::Numerics, "numerical failure: "),
];

impl Error {
    pub(crate) fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    pub(crate) fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// The refusal of `what`, which needs `bytes` of memory where `limit` are allowed.
    pub(crate) fn memory(what: &str, bytes: f64, limit: f64, advice: &str) -> Self {
        let (bytes, limit) = (human::bytes(bytes), human::bytes(limit));
        let message =
            format!("{what} needs about {bytes} of memory, and there are {limit}; {advice}");
        Self::input(message).of_kind(ErrorKind::Memory)
    }

    /// The cause, for programs.
    pub fn kind(&self) -> ErrorKind {
        self.parts().0
    }

    fn parts(&self) -> (ErrorKind, &str) {
        let (plain, text) = match self {
            Self::Input(text) => (ErrorKind::Input, text),
            Self::Failed(text) => (ErrorKind::Other, text),
        };
        let labelled = |&(kind, label): &(_, &str)| Some((kind, text.strip_prefix(label)?));
        LABELS.iter().find_map(labelled).unwrap_or((plain, text))
    }

    fn with(&self, kind: ErrorKind, message: impl Display) -> Self {
        let label = LABELS
            .iter()
            .find(|row| row.0 == kind)
            .map_or("", |row| row.1);
        match self {
            Self::Input(_) => Self::Input(format!("{label}{message}")),
            Self::Failed(_) => Self::Failed(format!("{label}{message}")),
        }
    }

    /// The same variant and message, with this cause.
    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        self.with(kind, &self)
    }

    /// The same error, saying where it arose.
    pub(crate) fn within(self, context: impl Display) -> Self {
        self.with(self.kind(), format_args!("{context}: {self}"))
    }
}

macro_rules! bad_input {
    ($($source:ty => $kind:ident),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::input(error).of_kind(ErrorKind::$kind)
            }
        }
    )*};
}

bad_input!(
    gpcurves_model::ModelError => Input,
    gpcurves_graphs::EnsembleError => Input,
    gpcurves_graphs::GraphError => Input,
    gpcurves_files::ReadError => File
);

impl From<ResultsError> for Error {
    fn from(error: ResultsError) -> Self {
        match error {
            ResultsError::Theory { .. } => Self::input(error),
            _ => Self::input(error).of_kind(ErrorKind::File),
        }
    }
}

impl From<ExactError> for Error {
    fn from(error: ExactError) -> Self {
        match error {
            ExactError::Memory { .. } => Self::input(error).of_kind(ErrorKind::Memory),
            ExactError::RangeTooLong { .. } => Self::input(error).of_kind(ErrorKind::Unsupported),
            _ if error.is_bad_input() => Self::input(error),
            _ => Self::failed(error).of_kind(ErrorKind::Numerics),
        }
    }
}

impl From<CavityError> for Error {
    fn from(error: CavityError) -> Self {
        match error {
            CavityError::WrongLength { .. } | CavityError::Ensemble(_) => Self::input(error),
            _ if error.is_bad_input() => Self::input(error).of_kind(ErrorKind::Unsupported),
            _ => Self::failed(error).of_kind(ErrorKind::Numerics),
        }
    }
}
