//! From a file's bytes to text: compression, encodings and line endings.

use super::ReadError;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use flate2::bufread::MultiGzDecoder;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 4 << 30;
/// Beyond the first `FREE_BYTES`, a gzip stream may expand this many times. Real graph files
/// expand 3 to 50 times.
const MAX_EXPANSION: usize = 200;
const FREE_BYTES: usize = 32 << 20;
/// The encoding is told from this much text after the first byte that is not UTF-8.
const DETECTED_BYTES: usize = 1 << 18;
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

/// Decodes Unicode or a legacy encoding, drops a byte-order mark, and ends every line in `\n`.
///
/// ```
/// assert_eq!(gpcurves_files::decode_text(b"Orl\xe9ans\r\n")?, "Orléans\n");
/// # Ok::<(), gpcurves_files::ReadError>(())
/// ```
///
/// # Errors
/// If the bytes are not text.
pub fn decode_text(bytes: &[u8]) -> Result<String, ReadError> {
    decode(bytes.to_vec(), None)
}

/// Text that is not Unicode is in the `declared` encoding, or else in the likeliest.
pub(super) fn decode(
    bytes: Vec<u8>,
    declared: Option<&'static Encoding>,
) -> Result<String, ReadError> {
    refuse_binary(&bytes)?;
    let mut text = match bytes[..] {
        [0xff, 0xfe, ..] | [_, 0, ..] => decode_as(&bytes, UTF_16LE)?,
        [0xfe, 0xff, ..] | [0, _, ..] => decode_as(&bytes, UTF_16BE)?,
        _ => String::from_utf8(bytes).or_else(|error| {
            let (bytes, valid) = (error.as_bytes(), error.utf8_error().valid_up_to());
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            let end = bytes.len().min(valid + DETECTED_BYTES);
            detector.feed(&bytes[..end], end == bytes.len());
            decode_as(
                bytes,
                declared.unwrap_or(detector.guess(None, Utf8Detection::Deny)),
            )
        })?,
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

fn decode_as(bytes: &[u8], encoding: &'static Encoding) -> Result<String, ReadError> {
    let (text, encoding, is_damaged) = encoding.decode(bytes);
    // One name in two encodings would become two nodes.
    let is_utf_8 = |line: &[u8]| !line.is_ascii() && std::str::from_utf8(line).is_ok();
    let is_mixed = encoding.is_single_byte() && bytes.split(|&byte| byte == b'\n').any(is_utf_8);
    if is_damaged || is_mixed {
        return Err(ReadError::new(format!(
            "the text is damaged, cut short or only partly in {}; save the whole file as UTF-8",
            encoding.name()
        )));
    }
    Ok(text.into_owned())
}

fn refuse_binary(bytes: &[u8]) -> Result<(), ReadError> {
    let start = &bytes[..bytes.len().min(4096)];
    let advice = match start {
        [b'P', b'K', 3, 4, ..] => "a zip archive or a spreadsheet: unpack it, or export it as CSV",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "a spreadsheet: export it as CSV",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "compressed with bzip2: decompress it first",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "compressed with xz: decompress it first",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "compressed with zstd: decompress it first",
        [b'P', b'A', b'R', b'1', 0x15, ..] => "Parquet: export it as CSV, or pass it from Python",
        [0xff, 0xff, 0xff, 0xff, ..] => {
            "a binary graph of INLA: write it again with inla.write.graph(…, mode = \"ascii\")"
        }
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => "UTF-32: save it as UTF-8",
        _ if start.get(257..262) == Some(b"ustar") => "a tar archive: unpack it first",
        _ if start.windows(4).any(|run| run == [0; 4]) => "not a text file",
        _ => return Ok(()),
    };
    Err(ReadError::new(format!("this is {advice}")))
}
