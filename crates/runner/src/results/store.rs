//! Reading and writing `results.json`.

use super::{FORMAT_VERSION, PanelResults, Results, ResultsError, same};
use serde::Serialize;
use serde_json::ser::Formatter;
use std::io::{self, Write};
use std::path::Path;

/// No estimate is this large, and smaller numbers can be squared.
const LARGEST: f64 = 1e150;

impl Results {
    /// Reads a run's output folder, or the `results.json` in it.
    ///
    /// # Errors
    /// If the file is missing, damaged or from a later release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ResultsError> {
        let mut path = path.as_ref().to_path_buf();
        if !path.is_file() {
            path.push("results.json");
        }
        match std::fs::read(&path) {
            Ok(bytes) => Self::parse(&bytes, &path),
            Err(cause) => Err(ResultsError::Unreadable { path, cause }),
        }
    }

    /// Parses the content of the file at `path`.
    pub(crate) fn parse(bytes: &[u8], path: &Path) -> Result<Self, ResultsError> {
        #[derive(serde::Deserialize)]
        struct Header {
            format_version: u64,
        }
        let damaged = |fault: String| ResultsError::Damaged {
            path: path.into(),
            fault,
        };
        let malformed = |error: serde_json::Error| damaged(error.to_string());
        let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
        let header: Header = serde_json::from_slice(bytes).map_err(malformed)?;
        if header.format_version > FORMAT_VERSION.into() {
            return Err(ResultsError::Newer {
                path: path.into(),
                version: header.format_version,
            });
        }
        let results: Self = serde_json::from_slice(bytes).map_err(malformed)?;
        results.check().map_err(damaged)?;
        Ok(results)
    }

    /// The text of `results.json`, with one line per point, fit, verdict and distribution.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, Rows::default());
        self.serialize(&mut serializer)
            .expect("results have string keys, and memory takes every write");
        String::from_utf8_lossy(&bytes).into_owned() + "\n"
    }

    /// Checks what reports rely on and types cannot say.
    fn check(&self) -> Result<(), String> {
        if self.format_version == 0 {
            return Err("there is no format version 0".into());
        }
        if self.panels.is_empty() {
            return Err("it has no panels".into());
        }
        for (index, panel) in self.panels.iter().enumerate() {
            if self.panels[..index].iter().any(|p| p.name == panel.name) {
                return Err(format!("two panels are named `{}`", panel.name));
            }
            check_panel(panel).map_err(|fault| format!("panel `{}`: {fault}", panel.name))?;
        }
        Ok(())
    }
}

fn check_panel(panel: &PanelResults) -> Result<(), String> {
    let size = |value: &f64| (0.0..=LARGEST).contains(value);
    for curve in panel.curves() {
        for (index, point) in curve.points.iter().enumerate() {
            let sound = [point.noise, point.nu, point.std_error].iter().all(size)
                && point.noise > 0.0
                && point.nodes != Some(0)
                && size(&point.error.abs())
                && point.batch_means.iter().all(|mean| size(&mean.abs()));
            let fault = if !sound {
                "has a value out of range"
            } else if index > 0 && same(curve.points[index - 1].nu, point.nu) {
                "is repeated"
            } else {
                continue;
            };
            let (method, noise, nu) = (curve.method, point.noise, point.nu);
            return Err(format!("{method} at noise {noise:?}, nu {nu:?} {fault}"));
        }
    }
    let mut bins = panel.distributions.iter().flat_map(|one| &one.bins);
    if bins.any(|bin| !(bin.from > 0.0 && bin.to > bin.from && size(&bin.to))) {
        return Err("a histogram's bin has edges out of order".into());
    }
    Ok(())
}

/// Indents the outer levels and puts what lies deeper on one line, so that a diff shows points.
#[derive(Default)]
struct Rows {
    depth: usize,
    has_items: bool,
}

impl Rows {
    /// The file, its panels, a panel, and its points.
    const INDENTED: usize = 4;

    fn open<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        self.has_items = false;
        out.write_all(bracket)
    }

    fn item<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if !first {
            out.write_all(b",")?;
        }
        if self.depth <= Self::INDENTED {
            write!(out, "\n{:1$}", "", 2 * self.depth)?;
        }
        self.has_items = true;
        Ok(())
    }

    fn close<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth -= 1;
        if self.depth < Self::INDENTED && self.has_items {
            write!(out, "\n{:1$}", "", 2 * self.depth)?;
        }
        self.has_items = true;
        out.write_all(bracket)
    }
}

impl Formatter for Rows {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        let spaced = self.depth <= Self::INDENTED;
        out.write_all(if spaced { b": " } else { b":" })
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
}
