//! From a file's bytes to text: compression, encodings and line endings.

use super::ReadError;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::bufread::MultiGzDecoder;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 4 << 30;
/// Beyond the first `FREE_BYTES`, a gzip stream may expand this many times. Real graph files
/// expand 3 to 50 times.
const MAX_EXPANSION: usize = 200;
const FREE_BYTES: usize = 32 << 20;
const GZIP: &[u8] = b"\x1f\x8b";

/// Runs `parse` on the text of a file, and names the file in any error.
pub(super) fn with_file<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    with_bytes(path, |bytes| parse(&decode(unpack(bytes)?, None)?))
}

/// As [`with_file`], on the bytes.
pub(super) fn with_bytes<T>(
    path: &Path,
    parse: impl FnOnce(Vec<u8>) -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    load(path)
        .and_then(parse)
        .map_err(|error| error.in_file(path))
}

fn load(path: &Path) -> Result<Vec<u8>, ReadError> {
    let unreadable = |error: std::io::Error| ReadError::new(format!("cannot be read: {error}"));
    let mut file = std::fs::File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    check_size(size)?;
    let mut bytes = Vec::new();
    (&mut file)
        .take(4096)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if !bytes.starts_with(GZIP) {
        refuse_binary(&bytes)?;
    }
    bytes.reserve((size as usize).saturating_sub(bytes.len()));
    file.take(MAX_BYTES)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

fn check_size(bytes: u64) -> Result<(), ReadError> {
    if bytes > MAX_BYTES {
        return Err(ReadError::new("the text is larger than the limit of 4 GiB"));
    }
    Ok(())
}

/// Decompresses the bytes if they are gzipped.
pub(super) fn unpack(bytes: Vec<u8>) -> Result<Vec<u8>, ReadError> {
    if bytes.starts_with(GZIP) {
        gunzip(&bytes)
    } else {
        Ok(bytes)
    }
}

fn gunzip(packed: &[u8]) -> Result<Vec<u8>, ReadError> {
    let damaged =
        |error| ReadError::new(format!("the gzip data are damaged or cut short: {error}"));
    let mut decoder = MultiGzDecoder::new(packed);
    let mut bytes = Vec::new();
    while (&mut decoder)
        .take(1 << 20)
        .read_to_end(&mut bytes)
        .map_err(damaged)?
        > 0
    {
        check_size(bytes.len() as u64)?;
        if bytes.len() > FREE_BYTES + MAX_EXPANSION * (packed.len() - decoder.get_ref().len()) {
            return Err(ReadError::new(format!(
                "the gzip data expand more than the limit of {MAX_EXPANSION} times; if you trust \
                 the file, decompress it first"
            )));
        }
    }
    Ok(bytes)
}

/// Decodes UTF-8, UTF-16 or Windows-1252, drops a byte-order mark, and ends every line in `\n`.
///
/// ```
/// assert_eq!(gpcurves_files::decode_text(b"Orl\xe9ans\r\n")?, "Orléans\n");
/// # Ok::<(), gpcurves_files::ReadError>(())
/// ```
///
/// # Errors
/// If the bytes are not text in one of these encodings.
pub fn decode_text(bytes: &[u8]) -> Result<String, ReadError> {
    decode(bytes.to_vec(), None)
}

/// Text that is not Unicode is in the `declared` encoding, or else in Windows-1252.
pub(super) fn decode(
    bytes: Vec<u8>,
    declared: Option<&'static Encoding>,
) -> Result<String, ReadError> {
    refuse_binary(&bytes)?;
    let mut text = match utf_16(&bytes) {
        Some(encoding) => encoding
            .decode_without_bom_handling_and_without_replacement(&bytes)
            .ok_or_else(|| ReadError::new("the UTF-16 text is damaged or cut short"))?
            .into_owned(),
        None => String::from_utf8(bytes).unwrap_or_else(|error| {
            let bytes = error
                .as_bytes()
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(error.as_bytes());
            declared
                .unwrap_or(WINDOWS_1252)
                .decode(bytes)
                .0
                .into_owned()
        }),
    };
    // Joining files leaves byte-order marks in the middle too.
    if text.contains('\u{feff}') {
        text = text.replace('\u{feff}', "");
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    // DOS programs end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches('\u{1a}').len());
    match text.find('\0') {
        Some(offset) => Err(ReadError::at_offset(
            &text,
            offset,
            "a zero byte: this is not text",
        )),
        None => Ok(text),
    }
}

/// Recognises UTF-16 by its byte-order mark, or by the zero in every other byte of Latin text.
fn utf_16(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return (encoding != UTF_8).then_some(encoding);
    }
    let start = &bytes[..bytes.len().min(4096)];
    let zeros = |first| {
        start
            .iter()
            .skip(first)
            .step_by(2)
            .filter(|&&byte| byte == 0)
            .count()
    };
    let (even, odd) = (zeros(0), zeros(1));
    (8 * even.abs_diff(odd) > start.len()).then_some(if odd > even { UTF_16LE } else { UTF_16BE })
}

fn refuse_binary(bytes: &[u8]) -> Result<(), ReadError> {
    let start = &bytes[..bytes.len().min(4096)];
    let advice = match start {
        [b'P', b'K', 3, 4, ..] => "a zip archive or a spreadsheet: unpack it, or export it as CSV",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "a spreadsheet: export it as CSV",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "compressed with bzip2: decompress it first",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "compressed with xz: decompress it first",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "compressed with zstd: decompress it first",
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => "UTF-32: save it as UTF-8",
        _ if start.get(257..262) == Some(b"ustar") => "a tar archive: unpack it first",
        _ if start.windows(4).any(|run| run == [0; 4]) => "not a text file",
        _ => return Ok(()),
    };
    Err(ReadError::new(format!("this is {advice}")))
}
