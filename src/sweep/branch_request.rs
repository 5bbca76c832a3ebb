//! Turns the user's request for a continuation into a [`BranchSetup`]. The start may be a cell of a
//! sweep.

use serde_json::json;

use crate::continuation::{BranchSetup, Geometry, Origin, Quantity, Range};
use crate::domain::{Boundary, Mesh};
use crate::error::{Result, advice, bad_input};
use crate::spec::setting::{Positive, given};
use crate::spec::values::{Span, Values};
use crate::spec::{Request, Spec, Start};
use crate::sweep::{earlier_cell, first_field, resolve};

/// A continuation as the user asked for it. The fields match the flags of `feedkill continue`.
pub(crate) struct BranchRequest {
    pub vary: NamedSpan,
    pub trace: Option<NamedSpan>,
    pub geometry: Option<Geometry>,
    pub start: Option<String>,
    pub init: Vec<String>,
    pub length: Option<f64>,
    pub peaks: Option<u16>,
    pub boundary: Option<Boundary>,
    pub wall: Vec<String>,
    /// The model and its parameters.
    pub point: Request,
}

#[derive(Clone)]
pub(crate) struct NamedSpan {
    pub name: String,
    pub ends: [f64; 2],
    pub is_log: bool,
}

impl BranchRequest {
    pub fn setup(&self) -> Result<BranchSetup> {
        let origin = match self.start.as_deref().map(str::to_lowercase).as_deref() {
            Some("turing") => Some(Origin::Turing),
            Some("uniform") => Some(Origin::Uniform),
            None if self.init.is_empty() => Some(Origin::Search),
            _ => None,
        };
        let start = self.start.as_ref().filter(|_| origin.is_none());
        let if_any = |items: &[String]| (!items.is_empty()).then(|| items.to_vec());
        let own = json!({"start": start, "init": if_any(&self.init), "boundary": self.boundary.map(|it| it.to_string()), "wall": if_any(&self.wall)});
        let mut asked = self.point.clone().or(Request::from_json(&own)?);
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
        // A stored cell keeps its own length here. Its pattern is stretched to the requested length
        // later.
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
        Ok(BranchSetup {
            parameters: spec.some_cells(1).remove(0).parameters.values,
            geometry,
            length: self.length.or(is_stored_line.then_some(spec.grid.length)),
            boundary: self
                .boundary
                .or((is_stored_line || spec.model.walls.are_general)
                    .then_some(spec.grid.boundary[0])),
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

/// Starts a varied parameter at the middle of its range, if it has no value or only a default
/// outside that range.
fn start_within(asked: &mut Request, draft: &Spec, ranges: &[Range], is_inherited: bool) {
    for Range { name, quantity, span } in ranges {
        let Quantity::Parameter(index) = *quantity else { continue };
        let suits = |value: &f64| is_inherited || (span.ends[0]..=span.ends[1]).contains(value);
        if asked.preset.is_none() && !draft.axes[index].values.iter().any(suits) {
            asked.parameters().suggest(name, Values::one(span.round_at(0.5)));
        }
    }
}
