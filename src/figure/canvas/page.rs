//! A page to draw on, measured in points from its top left corner, and its file formats.

use std::cell::{OnceCell, RefCell};
use std::io;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::coord::Shift;
use plotters::prelude::{
    Circle, Color, DrawingArea, FontTransform, IntoDrawingArea, IntoFont, PathElement, Polygon,
    RGBColor, Rectangle, ShapeStyle, Text, TextStyle,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::{tiny_skia, usvg};

use serde_json::{Value, json};

use super::fonts::{FONT, typeset};
use super::naming::Naming;
use super::palette::{BLACK, Colour, WHITE, hex};
use super::raster::Raster;
use super::record::Record;
use super::svg::Svg;
use crate::domain::Mesh;
use crate::error::{Result, WithPath};
use crate::figure::{Format, Style};
use crate::store::write_figure;

/// The number of plotters' units in one typographic point. Plotters uses integer coordinates, so
/// they must be fine.
pub(crate) const UNITS: f64 = 20.0;
const INFALLIBLE: &str = "drawing into a string cannot fail";

/// A position or a size on the page, in typographic points.
pub(crate) type PagePoint = [f64; 2];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn spanning([x0, y0]: PagePoint, [x1, y1]: PagePoint) -> Self {
        Self { left: x0.min(x1), top: y0.min(y1), right: x0.max(x1), bottom: y0.max(y1) }
    }

    pub fn around([x, y]: PagePoint, [across, up]: PagePoint) -> Self {
        Self::spanning([x - across, y - up], [x + across, y + up])
    }

    pub fn size(&self) -> PagePoint {
        [self.right - self.left, self.bottom - self.top]
    }

    pub fn centre(&self) -> PagePoint {
        [self.left.midpoint(self.right), self.top.midpoint(self.bottom)]
    }

    /// The largest rectangle within this one, centred at its top, whose height is `aspect` times its width.
    pub fn fitted(&self, aspect: f64) -> Self {
        let width = self.size()[0].min(self.size()[1] / aspect);
        Self::around(
            [self.centre()[0], self.top + width * aspect / 2.0],
            [width / 2.0, width * aspect / 2.0],
        )
    }

    /// Its lower left and its upper right corner.
    pub(super) fn diagonal(&self) -> [PagePoint; 2] {
        [[self.left, self.bottom], [self.right, self.top]]
    }

    fn corners(&self) -> [(i32, i32); 2] {
        [units([self.left, self.top]), units([self.right, self.bottom])]
    }

    fn attributes(&self) -> String {
        let [(left, top), (right, bottom)] = self.corners();
        format!("x=\"{left}\" y=\"{top}\" width=\"{}\" height=\"{}\"", right - left, bottom - top)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dashes: Option<[f64; 2]>,
}

impl Pen {
    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashes: None }
    }

    pub const fn dashed(self, dash: f64, gap: f64) -> Self {
        Self { dashes: Some([dash, gap]), ..self }
    }

    fn to_json(self) -> Value {
        json!({"kind": "line", "colour": hex(self.colour), "width": self.width, "dashes": self.dashes})
    }

    pub fn style(&self) -> ShapeStyle {
        ink(self.colour).stroke_width((self.width * UNITS) as u32)
    }
}

pub(crate) fn units([x, y]: PagePoint) -> (i32, i32) {
    // Far-off points are only ever clipped away, and must not overflow on the way there.
    [x, y].map(|value| (value * UNITS).round().clamp(-1e6, 1e6) as i32).into()
}

/// A circle as a closed polygon.
fn circle([x, y]: PagePoint, radius: f64) -> [PagePoint; 25] {
    std::array::from_fn(|corner| {
        let (sin, cos) = (corner as f64 * std::f64::consts::TAU / 24.0).sin_cos();
        [x + radius * cos, y + radius * sin]
    })
}

fn ink([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

pub(crate) fn font(size: f64, colour: Colour) -> TextStyle<'static> {
    ("sans-serif", size * UNITS).into_font().color(&ink(colour))
}

pub(crate) struct Page {
    svg: Svg,
    pub root: DrawingArea<Svg, Shift>,
    size: PagePoint,
    /// The resolution, in pixels per 72 points.
    dpi: f64,
    pub naming: Naming,
    first_labels: [OnceCell<String>; 2],
    /// The figure as data, if that is wanted.
    record: Option<RefCell<Record>>,
}

impl Page {
    pub fn new(size: PagePoint, style: &Style) -> Self {
        let (across, down) = units(size);
        let [width, height] = size.map(|points| points / style.points(1.0));
        let dpi = style.dpi * style.zoom();
        let svg = Svg::new((across as u32, down as u32));
        let record = style.formats.contains(&Format::Json).then(RefCell::default);
        let page = Self {
            root: svg.clone().into_drawing_area(),
            svg,
            size,
            dpi,
            naming: style.naming.clone(),
            first_labels: Default::default(),
            record,
        };
        page.svg.push(&format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{width:.4}in\" height=\"{height:.4}in\" viewBox=\"0 0 {across} {down}\" \
             font-family=\"'DejaVu Sans', Verdana, sans-serif\" stroke-linejoin=\"round\">\n\
             <pattern id=\"hatch\" width=\"60\" height=\"60\" patternUnits=\"userSpaceOnUse\">\
             <path d=\"M-10 10L10-10M0 60L60 0M50 70L70 50\" stroke=\"#fff\" stroke-width=\"11\"/>\
             <path d=\"M-3 17L17-3M7 67L67 7\" stroke=\"#000\" stroke-opacity=\"0.45\" stroke-width=\"5\"/></pattern>"
        ));
        page.fill(Rect::spanning([0.0; 2], size), WHITE);
        page
    }

    /// The label of an axis. The user's own is for the quantity that the first panel has on that side.
    pub(super) fn axis_label(&self, side: usize, label: &str) -> String {
        let is_first = self.first_labels[side].get_or_init(|| label.into()) == label;
        self.naming.axes[side]
            .clone()
            .filter(|_| is_first)
            .unwrap_or_else(|| self.naming.of_scale(label))
    }

    /// Calls `change` with the record, if there is one.
    pub(super) fn with_record<T>(&self, change: impl FnOnce(&mut Record) -> T) -> Option<T> {
        self.record.as_ref().map(|it| change(&mut it.borrow_mut()))
    }

    fn note(&self, points: &[PagePoint], item: impl FnOnce() -> Value) {
        self.with_record(|record| record.add(item(), points));
    }

    /// Has `draw` make a mark around `centre`, and returns its parts as data.
    pub(super) fn parts(&self, centre: PagePoint, draw: impl FnOnce()) -> Vec<Value> {
        self.with_record(|record| record.open_mark(centre));
        draw();
        self.with_record(Record::close).unwrap_or_default()
    }

    /// Has `draw` make a mark around `centre`, or a further part of the mark that is being made.
    pub fn mark(&self, centre: PagePoint, draw: impl FnOnce()) {
        if self.with_record(|record| record.is_in_mark()) != Some(false) {
            return draw();
        }
        let parts = self.parts(centre, draw);
        self.note(&[centre], || json!({"kind": "mark", "parts": parts}));
    }

    fn group(&self, attributes: &str, draw: impl FnOnce()) {
        self.svg.push(&format!("<g {attributes}>"));
        draw();
        self.svg.push("</g>");
    }

    pub fn clipped(&self, rect: Rect, draw: impl FnOnce()) {
        let (left, top) = rect.corners()[0];
        self.svg.push(&format!(
            "<clipPath id=\"c{left}-{top}\"><rect {}/></clipPath>",
            rect.attributes()
        ));
        self.group(&format!("clip-path=\"url(#c{left}-{top})\""), draw);
    }

    pub fn fill(&self, rect: Rect, colour: Colour) {
        self.note(&rect.diagonal(), || json!({"kind": "rectangle", "colour": hex(colour)}));
        self.root.draw(&Rectangle::new(rect.corners(), ink(colour).filled())).expect(INFALLIBLE);
    }

    pub fn hatch(&self, rect: Rect) {
        self.note(&rect.diagonal(), || json!({"kind": "hatching"}));
        let [from, to] = rect.corners();
        self.svg.fill(from, to, "url(#hatch)".into());
    }

    pub fn outline(&self, rect: Rect, pen: Pen) {
        let Rect { left, top, right, bottom } = rect;
        self.note(
            &[[left, top], [right, top], [right, bottom], [left, bottom], [left, top]],
            || pen.to_json(),
        );
        self.root.draw(&Rectangle::new(rect.corners(), pen.style())).expect(INFALLIBLE);
    }

    fn with_dashes(&self, pen: Pen, draw: impl FnOnce()) {
        match pen.dashes.map(units) {
            Some((dash, gap)) => self.group(&format!("stroke-dasharray=\"{dash} {gap}\""), draw),
            None => draw(),
        }
    }

    pub fn line(&self, points: impl IntoIterator<Item = PagePoint>, pen: Pen) {
        let points = Vec::from_iter(points);
        self.note(&points, || pen.to_json());
        let path = PathElement::new(points.into_iter().map(units).collect::<Vec<_>>(), pen.style());
        self.with_dashes(pen, || self.root.draw(&path).expect(INFALLIBLE));
    }

    pub fn polygon(&self, corners: impl IntoIterator<Item = PagePoint>, colour: Colour) {
        let corners = Vec::from_iter(corners);
        self.note(&corners, || json!({"kind": "polygon", "colour": hex(colour)}));
        let corners: Vec<_> = corners.into_iter().map(units).collect();
        self.root.draw(&Polygon::new(corners, ink(colour).filled())).expect(INFALLIBLE);
    }

    pub fn disc(&self, centre: PagePoint, radius: f64, colour: Colour) {
        self.mark(centre, || {
            self.note(&circle(centre, radius), || json!({"kind": "polygon", "colour": hex(colour)}))
        });
        self.root
            .draw(&Circle::new(units(centre), (radius * UNITS) as i32, ink(colour).filled()))
            .expect(INFALLIBLE);
    }

    pub fn ring(&self, centre: PagePoint, radius: f64, pen: Pen) {
        self.mark(centre, || self.note(&circle(centre, radius), || pen.to_json()));
        let circle = Circle::new(units(centre), (radius * UNITS) as i32, pen.style());
        self.with_dashes(pen, || self.root.draw(&circle).expect(INFALLIBLE));
    }

    /// Text whose middle is at the height of `at`.
    pub fn text(&self, at: PagePoint, text: &str, size: f64, colour: Colour, anchor: HPos) {
        self.note(
            &[at],
            || json!({"kind": "text", "text": text, "size": size, "colour": hex(colour)}),
        );
        self.write(at, text, size, colour, anchor);
    }

    fn write(&self, at: PagePoint, text: &str, size: f64, colour: Colour, anchor: HPos) {
        let style = font(size, colour).pos(Pos::new(anchor, VPos::Center));
        self.root.draw(&Text::new(text, units(at), style)).expect(INFALLIBLE);
    }

    /// An axis's label, reading upwards.
    pub fn upright_text(&self, at: PagePoint, text: &str) {
        let style = font(FONT, BLACK)
            .transform(FontTransform::Rotate270)
            .pos(Pos::new(HPos::Center, VPos::Center));
        self.root.draw(&Text::new(text, units(at), style)).expect(INFALLIBLE);
    }

    /// Draws centred text with an outline of the colour `ground`, so that it is legible on any
    /// background.
    pub fn rimmed_text(
        &self,
        at: PagePoint,
        text: &str,
        size: f64,
        colour: Colour,
        ground: Colour,
    ) {
        let rim = format!("stroke=\"{}\" stroke-width=\"{:.0}\"", hex(ground), 0.25 * size * UNITS);
        self.group(&rim, || self.write(at, text, size, ground, HPos::Center));
        self.write(at, text, size, colour, HPos::Center);
        self.note(&[at], || json!({"kind": "text", "text": text, "size": size, "colour": hex(colour), "rim": hex(ground)}));
    }

    /// The pixels that `rect` has at the page's resolution.
    pub fn pixels(&self, rect: Rect) -> Mesh {
        let [nx, ny] =
            rect.size().map(|points| ((points * self.dpi / 72.0).round() as usize).max(1));
        Mesh::plane(nx, ny)
    }

    pub fn image(&self, rect: Rect, raster: &Raster) {
        let data =
            BASE64_STANDARD.encode(raster.png(None).expect("a raster has the pixels of its size"));
        self.note(&rect.diagonal(), || json!({"kind": "image", "png": data}));
        self.svg.push(&format!(
            "<image {} preserveAspectRatio=\"none\" image-rendering=\"optimizeSpeed\" xlink:href=\"data:image/png;base64,{data}\"/>",
            rect.attributes()
        ));
    }

    /// Writes `dir/name` in each of the style's formats.
    pub fn save(self, dir: &Path, name: &str, style: &Style) -> Result<Vec<PathBuf>> {
        let size = self.pixels(Rect::spanning([0.0; 2], self.size));
        let data = self.with_record(|record| record.to_json()).unwrap_or_default();
        let markup = self.svg.into_markup();
        let encode = |format: Format| match format {
            Format::Json => Ok(data.to_string().into_bytes()),
            Format::Svg => Ok(markup.clone().into_bytes()),
            Format::Png => rendered(&typeset(&markup)?, size)?.png(Some(style.dpi)),
            Format::Pdf => {
                let page = svg2pdf::PageOptions { dpi: 96.0 };
                let pdf = svg2pdf::to_pdf(&typeset(&markup)?, Default::default(), page);
                pdf.map_err(|error| io::Error::other(error.to_string()))
            }
        };
        let write = |&format: &Format| {
            let name = format!("{name}.{format}");
            write_figure(dir, &name, &encode(format).writing(&dir.join(&name))?)
        };
        style.formats.iter().map(write).collect()
    }
}

fn rendered(tree: &usvg::Tree, size: Mesh) -> io::Result<Raster> {
    let mut pixmap =
        tiny_skia::Pixmap::new(size.nx as u32, size.ny as u32).ok_or(io::ErrorKind::OutOfMemory)?;
    let scale = tiny_skia::Transform::from_scale(
        size.nx as f32 / tree.size().width(),
        size.ny as f32 / tree.size().height(),
    );
    pixmap.fill(tiny_skia::Color::WHITE);
    resvg::render(tree, scale, &mut pixmap.as_mut());
    let pixels =
        pixmap.data().as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]);
    Ok(Raster { size, pixels: pixels.collect() })
}
