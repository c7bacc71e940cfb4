//! Python's tuples and dictionaries, as networkx writes them into edge lists.

/// The bytes of the first line that lie outside strings, with their offsets and the number of
/// brackets open after each.
fn structure(text: &str) -> impl Iterator<Item = (usize, u8, i32)> {
    let (mut depth, mut string, mut is_escaped, mut before) = (0, None, false, b' ');
    let line = text.bytes().take_while(|&byte| byte != b'\n');
    line.enumerate().filter_map(move |(offset, byte)| {
        let previous = std::mem::replace(&mut before, byte);
        if string.is_some() {
            string = string.filter(|&mark| is_escaped || byte != mark);
            is_escaped = !is_escaped && byte == b'\\';
            return None;
        }
        match byte {
            b'\'' | b'"' if !previous.is_ascii_alphanumeric() => string = Some(byte),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        Some((offset, byte, depth))
    })
}

/// The length of the bracket that `text` starts with, if it closes on the same line.
pub(super) fn bracketed(text: &str) -> Option<usize> {
    structure(text).find_map(|(offset, _, depth)| (depth == 0).then_some(offset + 1))
}

/// The keys and values of `{'weight': np.float64(0.5), 'road': 'A1'}`, without their wrapping.
pub(super) fn entries(dictionary: &str) -> impl Iterator<Item = (&str, &str)> {
    let (mut start, mut key) = (1, "");
    structure(dictionary).filter_map(move |(offset, byte, depth)| {
        if !matches!((byte, depth), (b':' | b',', 1) | (b'}', 0)) {
            return None;
        }
        let piece = dictionary.get(std::mem::replace(&mut start, offset + 1)..offset)?;
        let argument = piece
            .strip_suffix(')')
            .and_then(|call| call.split_once('('));
        let piece = argument.map_or(piece, |(_, argument)| argument);
        let piece = piece.trim().trim_matches(['\'', '"']);
        if byte == b':' {
            key = piece;
            return None;
        }
        Some((key, piece))
    })
}
