//! Where a setting was written, for messages that point at it.

use crate::Error;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

/// A text that holds settings: a config, or one `--set` argument.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) name: String,
    pub(crate) content: String,
    /// Whether line numbers mean anything to the reader.
    pub(crate) is_file: bool,
}

/// A stretch of a [`Text`], and the dotted key that it gives a value to.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) text: Arc<Text>,
    pub(crate) span: Range<usize>,
    pub(crate) key: String,
}

impl Origin {
    /// The origin of the entry `key` of this table.
    pub(crate) fn child(&self, key: &str, span: Range<usize>) -> Self {
        let dot = if self.key.is_empty() { "" } else { "." };
        Self {
            text: self.text.clone(),
            span,
            key: format!("{}{dot}{}", self.key, key.escape_debug()),
        }
    }

    /// Bad input, with the file, line and key, and the line itself underlined.
    pub(crate) fn error(&self, message: impl Display) -> Error {
        let Text {
            name,
            content,
            is_file,
        } = &*self.text;
        let key = if self.key.is_empty() {
            String::new()
        } else {
            format!("`{}`: ", self.key)
        };
        if !is_file {
            return Error::input(format!("{name}: {key}{message}"));
        }
        let (before, after) = content.split_at(content.floor_char_boundary(self.span.start));
        let number = before.matches('\n').count() + 1;
        // The renderer lets some control characters through to the terminal.
        let printable = |text: &str| text.replace(char::is_control, " ");
        let head = printable(before.rsplit('\n').next().unwrap_or_default());
        let tail = after.lines().next().unwrap_or_default();
        let (fault, tail) = tail.split_at(tail.floor_char_boundary(self.span.len()));
        let (fault, tail) = (printable(fault), printable(tail));
        let line = Snippet::source(format!("{head}{fault}{tail}"))
            .line_start(number)
            .annotation(AnnotationKind::Primary.span(head.len()..head.len() + fault.len()));
        let quoted = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(line)]);
        Error::input(format!("{name}, line {number}: {key}{message}\n{quoted}"))
    }
}
