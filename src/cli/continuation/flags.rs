//! The flags that define the branch of steady solutions that `feedkill continue` follows.

use crate::cli::flags::{SettingFlags, one_of};
use crate::continuation::Geometry;
use crate::domain::Boundary;
use crate::error::Result;
use crate::spec::settings::THEORY;
use crate::spec::values::{Span, positive};
use crate::sweep::{BranchRequest, NamedSpan};

#[derive(clap::Args)]
pub(super) struct BranchFlags {
    /// A parameter, or the length, and the range within which the branch is followed: k=0.06:0.08 or Dv=log:1:100
    #[arg(long, value_name = "NAME=LOW:HIGH", value_parser = named_span)]
    vary: NamedSpan,
    /// Follow each bifurcation in this second parameter. For a periodic row, also find where it is stable at each wavenumber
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
    /// The length of a line, or the diameter of a disc or a ball [default: the pattern stands alone]
    #[arg(long, value_name = "L", value_parser = positive, allow_hyphen_values = true)]
    length: Option<f64>,
    /// The number of equal peaks around a periodic line [default: those of the start, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=200))]
    peaks: Option<u16>,
    /// The boundary condition, if the domain has a length [default: periodic on a line, and neumann otherwise]
    #[arg(long, value_parser = one_of::<Boundary>(), ignore_case = true)]
    boundary: Option<Boundary>,
    /// A species' fixed value at the walls or, on a line, its value or influx at one end: 'u@left=1' or 'u@right=flux(-b*u)' [default at dirichlet walls: the uniform state]
    #[arg(long, value_name = "SPECIES[@SIDE]=VALUE")]
    wall: Vec<String>,
    #[command(flatten)]
    point: SettingFlags<THEORY>,
}

impl BranchFlags {
    pub fn request(&self) -> Result<BranchRequest> {
        Ok(BranchRequest {
            vary: self.vary.clone(),
            trace: self.trace.clone(),
            geometry: self.geometry,
            start: self.start.clone(),
            init: self.init.clone(),
            length: self.length,
            peaks: self.peaks,
            boundary: self.boundary,
            wall: self.wall.clone(),
            point: self.point.request()?,
        })
    }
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
