//! From the flags of `continue` to its question.

use serde_json::json;

use crate::cli::flags::{SettingFlags, one_of};
use crate::continuation::{Geometry, Origin, Quantity, Question, Range};
use crate::domain::{Boundary, Mesh};
use crate::error::{Result, advice, bad_input};
use crate::spec::setting::{Positive, given};
use crate::spec::settings::THEORY;
use crate::spec::values::{Span, Values, positive};
use crate::spec::{Request, Spec, Start};
use crate::sweep::first_field;
use crate::sweep::{earlier_cell, resolve};

#[derive(clap::Args)]
pub(super) struct QuestionFlags {
    /// A parameter, or the length, and the range within which the branch is followed: k=0.06:0.08 or Dv=log:1:100
    #[arg(long, value_name = "NAME=LOW:HIGH", value_parser = named_span)]
    vary: NamedSpan,
    /// Follow each event in this second one. For a row, also find where it is stable at each wavenumber
    #[arg(long, value_name = "NAME=LOW:HIGH", value_parser = named_span)]
    trace: Option<NamedSpan>,
    /// A pattern on a line, or a round one in 2D or 3D [default: that of the start, or line]
    #[arg(long, value_parser = one_of::<Geometry>(), ignore_case = true)]
    geometry: Option<Geometry>,
    /// DIR:CELL of a run, a .npy or .npz file, turing, uniform, or any start of a sweep [default: look for a single pulse or spot]
    #[arg(long, value_name = "NAME")]
    start: Option<String>,
    /// A species' start, as an expression of x, Lx and the parameters
    #[arg(long, value_name = "SPECIES=EXPRESSION")]
    init: Vec<String>,
    /// Of a line, or the diameter of a disc or a ball [default: the pattern stands alone]
    #[arg(long, value_name = "L", value_parser = positive, allow_hyphen_values = true)]
    length: Option<f64>,
    /// The number of equal peaks around a periodic line [default: those of the start, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=200))]
    peaks: Option<u16>,
    /// With a length [default: periodic on a line, and neumann otherwise]
    #[arg(long, value_parser = one_of::<Boundary>(), ignore_case = true)]
    boundary: Option<Boundary>,
    /// A species' value at dirichlet walls [default: the uniform state]
    #[arg(long, value_name = "SPECIES=VALUE")]
    wall: Vec<String>,
    #[command(flatten)]
    point: SettingFlags<THEORY>,
}

#[derive(Clone)]
struct NamedSpan {
    name: String,
    ends: [f64; 2],
    is_log: bool,
}

fn named_span(text: &str) -> std::result::Result<NamedSpan, String> {
    const FORM: &str = "write a name and two ends, as k=0.06:0.08; the steps are chosen as it goes";
    let (name, range) = text.split_once('=').ok_or(FORM)?;
    let Span { ends, is_log } = match range.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["log", low, high] => Span::read(low, high, true)?,
        [low, high] => Span::read(low, high, false)?,
        _ => return Err(FORM.into()),
    };
    Ok(NamedSpan { name: name.trim().into(), ends, is_log })
}

impl QuestionFlags {
    pub fn question(&self) -> Result<Question> {
        let origin = match self.start.as_deref().map(str::to_lowercase).as_deref() {
            Some("turing") => Some(Origin::Turing),
            Some("uniform") => Some(Origin::Uniform),
            None if self.init.is_empty() => Some(Origin::Search),
            _ => None,
        };
        let start = self.start.as_ref().filter(|_| origin.is_none());
        let if_any = |items: &[String]| (!items.is_empty()).then(|| items.to_vec());
        let own = json!({"start": start, "init": if_any(&self.init), "boundary": self.boundary.map(|it| it.to_string()), "wall": if_any(&self.wall)});
        let mut asked = self.point.request()?.or(Request::from_json(&own)?);
        let draft = asked.draft(Some(earlier_cell))?;
        let ranges = self.ranges(&draft)?;
        let stored = draft.starts.first().filter(|first| start.is_some() && first.is_stored());
        let dimensions = stored.map_or(1, |_| draft.grid.mesh.dimensions());
        let geometry = self
            .geometry
            .unwrap_or([Geometry::Line, Geometry::Disc, Geometry::Ball][dimensions.max(1) - 1]);
        if stored.is_none() {
            let sides = [[1024, 1, 1], [256, 256, 1], [96; 3]][geometry as usize - 1];
            asked.size = given(Mesh::from(sides));
        }
        // A cell has a length of its own, from which its pattern is stretched to the one asked for.
        if let Some(length) = self.length.filter(|_| !matches!(stored, Some(Start::Cell(..)))) {
            asked.length = given(Positive(length));
        }
        start_within(&mut asked, &draft, &ranges, stored.is_some());
        let spec = resolve(&asked)?;
        if spec.cell_count() > 1 {
            return Err(bad_input!(
                "a branch starts from one point and one start; give single values, and the range to --vary"
            ));
        }

        let is_stored_line = stored.is_some() && dimensions == 1 && geometry == Geometry::Line;
        let origin = match origin {
            Some(origin) => origin,
            None => {
                first_field(&spec).map(|(field, cell)| Origin::Field(field, cell.numerics.grid))?
            }
        };
        Ok(Question {
            parameters: spec.some_cells(1).remove(0).parameters.values,
            geometry,
            length: self.length.or(is_stored_line.then_some(spec.grid.length)),
            boundary: self.boundary.or(is_stored_line.then_some(spec.grid.boundary)),
            peaks: self.peaks.map(usize::from),
            ranges,
            origin,
            spec,
        })
    }

    fn ranges(&self, spec: &Spec) -> Result<Vec<Range>> {
        let given = [("vary", Some(&self.vary)), ("trace", self.trace.as_ref())];
        let ranges = given.into_iter().filter_map(|(flag, span)| Some(range(spec, flag, span?)));
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        let index = |range: &Range| {
            if let Quantity::Parameter(index) = range.quantity { Some(index) } else { None }
        };
        match &ranges[..] {
            [first, second] if index(first) == index(second) => Err(bad_input!(
                "--trace: {} already changes with --vary; name another parameter",
                second.name
            )),
            _ => Ok(ranges),
        }
    }
}

fn range(
    spec: &Spec,
    flag: &str,
    &NamedSpan { ref name, ends, is_log }: &NamedSpan,
) -> Result<Range> {
    let parameters = &spec.model.parameters;
    let quantity = match (
        parameters.iter().position(|parameter| parameter.name == *name),
        &name[..],
    ) {
        (Some(index), _) if !parameters[index].is_free => {
            return Err(bad_input!(
                "--{flag}: {name} follows from other parameters; vary one of those, or give it a value with --set"
            ));
        }
        (Some(index), _) => Quantity::Parameter(index),
        (None, "length") => Quantity::Length,
        (None, "wavenumber") => Quantity::Wavenumber,
        (None, _) => {
            let free = spec.free_axes().map(|axis| &spec.axes[axis].name[..]);
            let known: Vec<_> = free.chain(["length", "wavenumber"]).collect();
            return Err(bad_input!("--{flag}: \"{name}\" is unknown; {}", advice(name, &known)));
        }
    };
    if !matches!(quantity, Quantity::Parameter(_)) && ends[0] <= 0.0 {
        return Err(bad_input!("--{flag}: a {name} must lie above 0"));
    }
    Ok(Range { name: name.clone(), quantity, span: Span { ends, is_log } })
}

/// A parameter that has no value, or only a default outside its range, starts in the middle of that.
fn start_within(asked: &mut Request, draft: &Spec, ranges: &[Range], is_inherited: bool) {
    for Range { name, quantity, span } in ranges {
        let Quantity::Parameter(index) = *quantity else { continue };
        let suits = |value: &f64| is_inherited || (span.ends[0]..=span.ends[1]).contains(value);
        if asked.preset.is_none() && !draft.axes[index].values.iter().any(suits) {
            asked.parameters().suggest(name, Values::one(span.round_at(0.5)));
        }
    }
}
