//! Why a job was refused, or failed.

use crate::human;
use crate::results::ResultsError;
use gpcurves_cavity::CavityError;
use gpcurves_exact::ExactError;
use gpcurves_model::context::ContextError;
use std::fmt::{self, Display, Formatter};
use std::ops::Deref;

/// A refusal or a failure, with a message for people. [`Error::kind`] tells its cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad input. Nothing was computed or overwritten.
    #[error("{0}")]
    Input(ErrorMessage),
    /// The run failed, in the numerics or on the disk. Finished work is kept.
    #[error("{0}")]
    Failed(ErrorMessage),
}

/// The text of an [`Error`], which it dereferences to, and its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorMessage {
    text: String,
    /// `None` where the variant says all that is known.
    kind: Option<ErrorKind>,
}

impl Deref for ErrorMessage {
    type Target = String;

    fn deref(&self) -> &String {
        &self.text
    }
}

impl Display for ErrorMessage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl From<String> for ErrorMessage {
    fn from(text: String) -> Self {
        Self { text, kind: None }
    }
}

impl From<&str> for ErrorMessage {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<ErrorMessage> for String {
    fn from(message: ErrorMessage) -> Self {
        message.text
    }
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

impl Error {
    pub(crate) fn input(message: impl Display) -> Self {
        Self::Input(message.to_string().into())
    }

    pub(crate) fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string().into())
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
        match self {
            Self::Input(message) => message.kind.unwrap_or(ErrorKind::Input),
            Self::Failed(message) => message.kind.unwrap_or(ErrorKind::Other),
        }
    }

    fn message_mut(&mut self) -> &mut ErrorMessage {
        let (Self::Input(message) | Self::Failed(message)) = self;
        message
    }

    /// The same variant and message, with this cause.
    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.message_mut().kind = Some(kind);
        self
    }

    /// The same error, saying where it arose.
    pub(crate) fn within(mut self, place: impl Display) -> Self {
        self.message_mut().text.insert_str(0, &format!("{place}: "));
        self
    }
}

impl From<ContextError> for Error {
    fn from(error: ContextError) -> Self {
        match error {
            ContextError::ThreadCount(_) => Self::input(error).within("--threads"),
            ContextError::Memory => Self::input(error).within("--memory"),
            ContextError::Cancelled | ContextError::Threads(_) => Self::failed(error),
        }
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
