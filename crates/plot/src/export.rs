//! PNG and PDF, which resvg and svg2pdf make from the SVG.

use crate::canvas::{Anchor, Canvas};
use crate::font;
use crate::page::MARGIN;
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{Options, Tree, fontdb};
use std::sync::{Arc, LazyLock};
use svg2pdf::{ConversionOptions, PageOptions};

/// Pixels of the PNG per unit, unless that would make it larger than `MAX_PIXELS`.
const DENSITY: f64 = 2.5;
/// On a page of a printed width they give about 550 dots per inch.
const PRINT_DENSITY: f64 = 5.0;
const MAX_PIXELS: f64 = 2.5e7;
/// CSS pixels in an inch.
const CSS_DPI: f32 = 96.0;

/// Only the built-in font, so that a figure does not depend on the machine. Its bold face is left out,
/// since svg2pdf would write two fonts in a random order.
static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = fontdb::Database::new();
    let [regular, _] = font::files();
    fonts.load_font_source(fontdb::Source::Binary(Arc::new(regular)));
    Arc::new(fonts)
});

impl Canvas {
    /// The page as a PNG.
    pub fn png(&self) -> Vec<u8> {
        let (width, height) = self.size;
        let wanted = self.millimetres.map_or(DENSITY, |_| PRINT_DENSITY);
        let density = wanted.min((MAX_PIXELS / (width * height)).sqrt());
        let [across, down] = [width, height].map(|size| (density * size).ceil() as u32);
        let mut pixels = Pixmap::new(across, down).expect("a page has an area");
        pixels.fill(Color::WHITE);
        let scale = (density * width) as f32 / self.tree().size().width();
        let scaling = Transform::from_scale(scale, scale);
        resvg::render(self.tree(), scaling, &mut pixels.as_mut());

        // The page is opaque, so its pixels need no copy with their alpha divided out.
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, across, down);
        encoder.set_color(png::ColorType::Rgba);
        // Charts have few colours, and compress best as they are.
        encoder.set_filter(png::FilterType::NoFilter);
        encoder.set_compression(png::Compression::Default);
        (encoder.write_header())
            .and_then(|mut writer| writer.write_image_data(pixels.data()))
            .expect("the pixels fill the image, and memory takes any write");
        file
    }

    /// The page as a PDF, with its text as text in embedded fonts.
    pub fn pdf(&self) -> Vec<u8> {
        let page = PageOptions { dpi: CSS_DPI };
        let mut file = svg2pdf::to_pdf(self.tree(), ConversionOptions::default(), page)
            .expect("a page holds only shapes, and text in the built-in fonts");
        // pdfTeX warns of any later version, and the file needs none.
        let header = b"%PDF-1.5";
        file[..header.len()].copy_from_slice(header);
        with_sorted_resources(&file)
    }

    /// A page of the same size that stands in for this one.
    fn too_full(&self) -> Self {
        let mut page = Self::new(self.size.0, self.millimetres).ending_at(self.size.1);
        let notice = "Too many marks: see the SVG.";
        page.text((MARGIN, 2.0 * MARGIN), notice, font::LABEL, Anchor::Start);
        page
    }

    fn tree(&self) -> &Tree {
        self.parsed.get_or_init(|| {
            let options = Options {
                fontdb: FONTS.clone(),
                ..Options::default()
            };
            let parse = |page: &Self| Tree::from_str(&page.svg(), &options);
            // usvg refuses a million elements, and a run's results must still be written.
            let tree = parse(self).or_else(|_| parse(&self.too_full()));
            tree.expect("the canvas writes valid SVG")
        })
    }
}

/// svg2pdf lists resources, such as `/gs0 7 0 R`, in the order of a hash map. Sorting those lines moves
/// no object, and gives the same bytes in every run.
fn with_sorted_resources(file: &[u8]) -> Vec<u8> {
    let is_resource = |line: &[u8]| {
        let is_named = matches!(
            line.trim_ascii_start(),
            [b'/', b'a'..=b'z', b'a'..=b'z', b'0'..=b'9', ..]
        );
        is_named && line.ends_with(b" 0 R\n")
    };
    let mut lines = Vec::from_iter(file.split_inclusive(|&byte| byte == b'\n'));
    for run in lines.chunk_by_mut(|a, b| is_resource(a) && is_resource(b)) {
        run.sort_unstable();
    }
    lines.concat()
}

#[cfg(test)]
mod tests {
    use crate::Figure;

    fn page(title: &str) -> crate::Canvas {
        let figure = Figure {
            title: title.into(),
            width: Some(50.8),
            ..Figure::default()
        };
        figure.draw()
    }

    #[test]
    fn a_pdf_has_its_printed_width_and_its_text_as_text() {
        let file = page("σ² & <ν>").pdf();
        let text = String::from_utf8_lossy(&file);
        assert!(text.contains("/ToUnicode") && text.contains("/FontFile2"));
        let (_, media) = text.split_once("/MediaBox [0 0 ").unwrap();
        let points: f64 = media.split(' ').next().unwrap().parse().unwrap();
        assert!((points - 144.0).abs() < 1e-3, "{points}");
        assert_eq!(file, page("σ² & <ν>").pdf());
    }

    #[test]
    fn only_lists_of_resources_are_sorted() {
        let file = b"<<\n  /gs1 9 0 R\n  /gs0 7 0 R\n>>\n  /Type 3 0 R\n  /Page 2 0 R\n";
        let sorted = b"<<\n  /gs0 7 0 R\n  /gs1 9 0 R\n>>\n  /Type 3 0 R\n  /Page 2 0 R\n";
        assert_eq!(super::with_sorted_resources(file), sorted);
    }

    #[test]
    fn any_text_can_be_drawn() {
        let blank = page("\u{1}").png();
        for title in [
            "ν",
            "]]> &amp; \0\u{FFFF}",
            "节点 🙂",
            "שלום \u{202e}a\u{301}",
        ] {
            let page = page(title);
            assert!(
                page.png() != blank && page.pdf().ends_with(b"%%EOF"),
                "{title}"
            );
        }
    }
}
