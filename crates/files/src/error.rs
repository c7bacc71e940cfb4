//! Why a file was refused.

use std::fmt;
use std::path::{Path, PathBuf};

/// What is wrong with a file, where, and how to put it right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    path: Option<PathBuf>,
    line: Option<usize>,
    message: String,
}

impl ReadError {
    /// The file, unless the input was bytes in memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The cause and the remedy, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            path: None,
            line: None,
            message: message.into(),
        }
    }

    pub(super) fn at(line: usize, message: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            ..Self::new(message)
        }
    }

    /// An error at a byte offset of `text`.
    pub(super) fn at_offset(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = text.bytes().take(offset);
        Self::at(1 + before.filter(|&byte| byte == b'\n').count(), message)
    }

    /// The same error, with more said.
    pub(super) fn with(mut self, more: &str) -> Self {
        self.message += more;
        self
    }

    pub(super) fn in_file(self, path: &Path) -> Self {
        Self {
            path: Some(path.to_owned()),
            ..self
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}, line {line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ReadError {}

/// A piece of the user's file for a message: short, and without control characters.
pub(super) fn quote(text: &str) -> String {
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    let shown: String = text.chars().take(60).map(visible).collect();
    let more = if text.chars().nth(60).is_some() {
        "…"
    } else {
        ""
    };
    format!("`{shown}{more}`")
}

/// Some of `texts` in quotes, for a message.
pub(super) fn listing<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 8;
    let mut texts = texts.into_iter();
    let shown = Vec::from_iter(texts.by_ref().take(SHOWN).map(|text| quote(text.as_ref())));
    match texts.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A value as it is typed in a shell.
pub(super) fn typed(value: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-+_,./=".contains(c);
    if !value.is_empty() && value.chars().all(is_plain) {
        return value.into();
    }
    format!(
        "'{}'",
        value.replace('\'', r"'\''").replace(char::is_control, " ")
    )
}

/// The advice to turn an option on, as a config's key and as a flag.
pub(super) fn switch(key: &str) -> String {
    format!("`{key} = true` (--{})", key.replace('_', "-"))
}

/// The advice to give an option a value, as a config's key and as a flag.
pub(super) fn setting(key: &str, value: &str) -> String {
    format!(
        "`{key} = {value:?}` (--{} {})",
        key.replace('_', "-"),
        typed(value)
    )
}
