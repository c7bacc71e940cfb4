//! A table of text, and its layout in each format.

use crate::escape::{self, one_line};

/// A header and rows of unescaped text, all of one length.
pub(crate) struct Sheet {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Sheet {
    pub fn new<T: Into<String>>(header: impl IntoIterator<Item = T>) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        let row: Vec<String> = row.into_iter().collect();
        assert_eq!(row.len(), self.header.len());
        self.rows.push(row);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The header, and then the rows.
    pub(super) fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }

    /// The header and rows, escaped and padded so that columns line up.
    fn aligned(&self, escape: fn(&str) -> String) -> Vec<Vec<String>> {
        let escape = |line: &Vec<String>| line.iter().map(|cell| escape(cell)).collect();
        let mut lines: Vec<Vec<String>> = self.lines().map(escape).collect();
        for column in 0..self.header.len() {
            let widths = lines.iter().map(|line| line[column].chars().count());
            // One long cell should not push a whole column out of sight.
            let width = widths.max().unwrap_or(0).min(40);
            for line in &mut lines {
                line[column] = format!("{:width$}", line[column]);
            }
        }
        lines
    }

    pub fn plain(&self, indent: &str) -> String {
        let line = |cells: &Vec<String>| format!("{indent}{}\n", cells.join("  ").trim_end());
        self.aligned(one_line).iter().map(line).collect()
    }

    pub fn markdown(&self) -> String {
        let mut lines = self.aligned(escape::markdown);
        let rule = |cell: &String| "-".repeat(cell.chars().count().max(1));
        lines.insert(1, lines[0].iter().map(rule).collect());
        let line = |cells: &Vec<String>| format!("| {} |\n", cells.join(" | "));
        lines.iter().map(line).collect()
    }

    pub fn csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for line in self.lines() {
            let fields = line.iter().map(|cell| escape::csv_field(cell));
            writer.write_record(fields).expect("rows have one length");
        }
        let bytes = writer.into_inner().expect("memory takes every write");
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
