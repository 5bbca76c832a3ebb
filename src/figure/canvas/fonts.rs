//! The fonts of a figure: DejaVu Sans, and this machine's own for the characters that it lacks.

use std::collections::BTreeSet;
use std::io;
use std::sync::{LazyLock, Once};

use resvg::usvg::{self, fontdb};

static FACE: LazyLock<ttf_parser::Face> = LazyLock::new(|| {
    ttf_parser::Face::parse(dejavu::sans::regular(), 0).expect("the embedded font is sound")
});

/// The width of `text` as a multiple of the font's size. A character of another font counts as 1.
pub(crate) fn text_width(text: &str) -> f64 {
    let advance = |letter| FACE.glyph_hor_advance(FACE.glyph_index(letter)?);
    let units = text.chars().map(|letter| advance(letter).unwrap_or(FACE.units_per_em()));
    units.map(f64::from).sum::<f64>() / f64::from(FACE.units_per_em())
}

/// Parses the SVG and lays out its text. A character that no font has is replaced by U+FFFD, since
/// a PDF would otherwise show it as some other character.
pub(super) fn typeset(markup: &str) -> io::Result<usvg::Tree> {
    static WARNING: Once = Once::new();
    let mut options = usvg::Options::default();
    let fonts = options.fontdb_mut();
    fonts.load_font_data(dejavu::sans::regular().to_vec());
    let is_foreign = |letter: &char| !letter.is_ascii() && FACE.glyph_index(*letter).is_none();
    let mut missing: BTreeSet<_> = markup.chars().filter(is_foreign).collect();
    if !missing.is_empty() {
        fonts.load_system_fonts();
        missing.retain(|&letter| !any_font_has(fonts, letter));
    }
    if !missing.is_empty() {
        WARNING.call_once(|| log::warn!(
            "no font on this machine has the characters {}, so they are drawn as \u{fffd}; install one that has, such as Noto Sans, or use --format svg",
            String::from_iter(&missing)
        ));
    }
    let markup = markup.replace(|letter| missing.contains(&letter), "\u{fffd}");
    usvg::Tree::from_str(&markup, &options).map_err(io::Error::other)
}

fn any_font_has(fonts: &fontdb::Database, letter: char) -> bool {
    let has = |data: &[u8], index| ttf_parser::Face::parse(data, index).ok()?.glyph_index(letter);
    fonts.faces().any(|face| fonts.with_face_data(face.id, has).flatten().is_some())
}

/// The size of ordinary text.
pub(crate) const FONT: f64 = 8.0;
