//! DejaVu Sans, and the room that text takes in it.

use crate::style::{Colour, INK, MUTED};
use std::sync::LazyLock;
use ttf_parser::Face;

pub(crate) const FAMILY: &str = "DejaVu Sans";

/// The regular and the bold font.
pub(crate) fn files() -> [&'static [u8]; 2] {
    [dejavu::sans::regular(), dejavu::sans::bold()]
}

static FACES: LazyLock<[Face; 2]> = LazyLock::new(|| {
    files().map(|file| Face::parse(file, 0).expect("the built-in fonts are valid"))
});

pub(crate) const TITLE: Font = Font::new(16, true, INK);
pub(crate) const HEADING: Font = Font::new(13, true, INK);
pub(crate) const LABEL: Font = Font::new(13, false, INK);
pub(crate) const TICK: Font = Font::new(12, false, INK);
pub(crate) const SUBTITLE: Font = Font::new(12, false, MUTED);
pub(crate) const NOTE: Font = Font::new(11, false, MUTED);

#[derive(Clone, Copy)]
pub(crate) struct Font {
    pub size: u32,
    pub bold: bool,
    pub colour: Colour,
}

impl Font {
    const fn new(size: u32, bold: bool, colour: Colour) -> Self {
        Self { size, bold, colour }
    }

    fn face(self) -> &'static Face<'static> {
        &FACES[usize::from(self.bold)]
    }

    /// In the font's units. An SVG's viewer finds a missing glyph elsewhere, so that gets an em.
    fn advance(self, c: char) -> u16 {
        let glyph = self.face().glyph_index(c);
        let advance = glyph.and_then(|glyph| self.face().glyph_hor_advance(glyph));
        advance.unwrap_or(self.face().units_per_em())
    }

    pub fn width(self, text: &str) -> f64 {
        let units: f64 = text.chars().map(|c| f64::from(self.advance(c))).sum();
        units * f64::from(self.size) / f64::from(self.face().units_per_em())
    }

    /// Breaks text into lines, at spaces where it can, and ends it with `…` if it needs too many.
    pub fn wrap(self, text: &str, width: f64, max_lines: usize) -> Vec<String> {
        let mut lines = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let last = lines.len() + 1 == max_lines && self.width(rest) > width;
            let mut used = if last { self.width("…") } else { 0.0 };
            let overflow = rest.char_indices().find(|&(at, c)| {
                used += self.width(&rest[at..at + c.len_utf8()]);
                at > 0 && used > width
            });
            let mut end = overflow.map_or(rest.len(), |(at, _)| at);
            if last {
                lines.push(format!("{}…", &rest[..end]));
                break;
            }
            if end < rest.len() {
                // Keep `p = 10` in one piece.
                let free =
                    |&at: &usize| !rest[..at].ends_with('=') && !rest[at..].starts_with(" =");
                let mut spaces = rest[..end].rmatch_indices(' ').map(|(at, _)| at);
                end = spaces.find(free).unwrap_or(end);
            }
            lines.push(rest[..end].to_owned());
            rest = rest[end..].trim_start();
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_measured_and_wrapped_by_the_font() {
        // The font's table gives i and W advances of 569 and 2025, in an em of 2048.
        assert_eq!(TICK.width("iW"), 12.0 * (569.0 + 2025.0) / 2048.0);
        let width = TICK.width("walk, p = 1");
        assert_eq!(TICK.wrap("walk, p = 10", width, 2), ["walk,", "p = 10"]);
        let cut = &TICK.wrap(&"W".repeat(99), width, 1)[0];
        assert!(cut.ends_with('…') && TICK.width(cut) <= width);
    }
}
