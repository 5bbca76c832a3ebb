//! A plotters back end that writes compact SVG, from which the PNG and the PDF are made too.

use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;

use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontTransform,
};

use super::fonts::text_width;
use super::palette::hex;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

#[derive(Clone)]
pub(crate) struct Svg {
    size: (u32, u32),
    body: Rc<RefCell<Body>>,
}

#[derive(Default)]
struct Body {
    text: String,
    /// The fill of the path at the end of the text, which further rectangles of that fill can join.
    open_fill: Option<String>,
}

impl Svg {
    pub fn new(size: (u32, u32)) -> Self {
        Self { size, body: Rc::default() }
    }

    fn element(&self, markup: &str) -> Drawn {
        self.push(markup);
        Ok(())
    }

    pub fn push(&self, markup: &str) {
        let mut body = self.body.borrow_mut();
        if body.open_fill.take().is_some() {
            body.text += "\"/>\n";
        }
        body.text += markup;
        body.text += "\n";
    }

    pub fn fill(&self, (left, top): BackendCoord, (right, bottom): BackendCoord, fill: String) {
        if self.body.borrow().open_fill.as_ref() != Some(&fill) {
            self.push(&format!("<path shape-rendering=\"crispEdges\" fill=\"{fill}\" d=\""));
        }
        let mut body = self.body.borrow_mut();
        body.text += &format!("M{left} {top}H{right}V{bottom}H{left}z");
        body.open_fill = Some(fill);
    }

    pub fn into_markup(self) -> String {
        self.push("</svg>");
        self.body.take().text
    }
}

fn escaped(text: &str) -> String {
    let allowed = text.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    );
    allowed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn colour(colour: BackendColor) -> String {
    hex(colour.rgb.into())
}

fn paint(style: &impl BackendStyle, filled: bool) -> String {
    if filled {
        return format!("fill=\"{}\"", colour(style.color()));
    }
    format!(
        "fill=\"none\" stroke=\"{}\" stroke-width=\"{}\"",
        colour(style.color()),
        style.stroke_width()
    )
}

fn listed(points: impl IntoIterator<Item = BackendCoord>) -> String {
    points.into_iter().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
}

impl DrawingBackend for Svg {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, pixel: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &pixel, true)
    }

    fn draw_line<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
    ) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
        filled: bool,
    ) -> Drawn {
        if filled {
            self.fill(from, to, colour(style.color()));
            return Ok(());
        }
        self.element(&format!(
            "<polygon {} points=\"{}\"/>",
            paint(style, false),
            listed([from, (to.0, from.1), to, (from.0, to.1)])
        ))
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        self.element(&format!("<polyline {} points=\"{}\"/>", paint(style, false), listed(path)))
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        filled: bool,
    ) -> Drawn {
        self.element(&format!(
            "<circle {} cx=\"{x}\" cy=\"{y}\" r=\"{radius}\"/>",
            paint(style, filled)
        ))
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Drawn {
        self.element(&format!("<polygon {} points=\"{}\"/>", paint(style, true), listed(corners)))
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Drawn {
        let anchor = match style.anchor().h_pos {
            HPos::Left => "start",
            HPos::Center => "middle",
            HPos::Right => "end",
        };
        // Viewers disagree on baselines other than the plain one, so the shift is worked out here.
        let drop = match style.anchor().v_pos {
            VPos::Top => 0.76,
            VPos::Center => 0.34,
            VPos::Bottom => -0.22,
        };
        let turn = match style.transform() {
            FontTransform::Rotate90 => format!(" transform=\"rotate(90 {x} {y})\""),
            FontTransform::Rotate270 => format!(" transform=\"rotate(270 {x} {y})\""),
            _ => String::new(),
        };
        let (size, fill, text) = (style.size().round(), colour(style.color()), escaped(text));
        let y = y + (drop * size) as i32;
        self.element(&format!("<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" text-anchor=\"{anchor}\" fill=\"{fill}\"{turn}>{text}</text>"))
    }

    fn estimate_text_size<S: BackendTextStyle>(
        &self,
        text: &str,
        style: &S,
    ) -> Result<(u32, u32), DrawingErrorKind<Infallible>> {
        Ok(((text_width(text) * style.size()) as u32, style.size() as u32))
    }
}
