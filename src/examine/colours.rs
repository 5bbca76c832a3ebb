//! Turning the colours of a picture back into numbers.

use nalgebra::{Matrix3, Vector3};
use rayon::prelude::*;
use strum::VariantArray;

use crate::figure::{ColourMap, blend};

/// About this many of a picture's pixels are compared with each colour map.
const SAMPLED_PIXELS: usize = 1000;
/// A map fits if the mean distance from it is below the second of these, with each channel scaled to 1. JPEG compression
/// alone causes half of that. Colours that lie along a line could come from many a map, and need the first.
const MOST_MISFITS: [f32; 2] = [0.025, 0.12];
/// Colours lie along a line if it holds this share of their variance, and they can be read along it if it holds the second.
const STRAIGHT: [f32; 2] = [0.97, 0.8];
/// These maps end in the colour that they begin with, so they are known only in order to be refused.
const CYCLIC: [&str; 2] = ["hsv", "twilight"];
/// Neither a map nor a line accounts for the colours if this share of them is further from it than `FAR`.
const STRAYS: f32 = 0.04;
const FAR: f32 = 0.3;
const LUMA: Vector3<f32> = Vector3::new(0.299, 0.587, 0.114);

type Rgb = [f32; 3];

/// The numbers that a picture's colours stand for.
pub(super) struct Reading {
    pub values: Vec<f32>,
    /// How they were read, unless by their brightness.
    pub method: Option<String>,
}

/// A colour map, with the colour that is taken for its high end if that is a matter of habit.
struct Known {
    name: String,
    high_end: Option<&'static str>,
    colours: Vec<Rgb>,
}

/// The maps of feedkill's own figures, and the usual ones of matplotlib and MATLAB.
fn known_maps() -> Vec<Known> {
    let known = |name: &str, high_end, at: &dyn Fn(f64) -> [u8; 3]| Known {
        name: name.into(),
        high_end,
        colours: (0..=255)
            .map(|it| at(f64::from(it) / 255.0).map(|it| f32::from(it) / 255.0))
            .collect(),
    };
    let own = ColourMap::VARIANTS.iter().map(|&map| {
        known(&map.to_string(), (map == ColourMap::RedBlue).then_some("blue"), &|share| {
            map.at(share)
        })
    });
    let ramp = |value: f64| (255.0 * value.clamp(0.0, 1.0)) as u8;
    let jet = |share: f64| [3.0, 2.0, 1.0].map(|peak| ramp(1.5 - (4.0 * share - peak).abs()));
    let hot =
        |share: f64| [share / 0.365, (share - 0.365) / 0.381, (share - 0.746) / 0.254].map(ramp);
    let through: [(&str, _, &[u32]); 5] = [
        (
            "coolwarm",
            Some("red"),
            &[
                0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb9d0f9, 0xdddcdc, 0xf5c4ac, 0xf4987a, 0xdd5f4b,
                0xb40426,
            ],
        ),
        ("bwr", Some("red"), &[0x0000ff, 0xffffff, 0xff0000]),
        ("seismic", Some("red"), &[0x00004c, 0x0000ff, 0xffffff, 0xff0000, 0x800000]),
        (
            "rainbow",
            Some("red"),
            &[
                0x8000ff, 0x4062fa, 0x00b5eb, 0x40ecd4, 0x80ffb4, 0xc0eb8d, 0xffb360, 0xff5f30,
                0xff0000,
            ],
        ),
        (
            "parula",
            None,
            &[0x3e26a8, 0x4852f4, 0x2e87f7, 0x12b1d6, 0x37c897, 0xabc739, 0xfec338, 0xf9fb15],
        ),
    ];
    let hsv = |share: f64| {
        [5.0, 3.0, 1.0].map(|turn: f64| {
            let place = (turn + 6.0 * share) % 6.0;
            ramp(1.0 - place.min(4.0 - place))
        })
    };
    let twilight = [
        0xe2d9e2, 0xb3c6ce, 0x7ba1c2, 0x6276ba, 0x5e43a5, 0x4e186f, 0x2f1436, 0x581647, 0x8e2c50,
        0xb25652, 0xc68a6d, 0xd4bcac, 0xe2d9e2,
    ];
    // These diverge from a warm colour, which is usually given to the high values.
    let diverging = [
        ("RdBu", "red", colorous::RED_BLUE),
        ("RdYlGn", "red", colorous::RED_YELLOW_GREEN),
        ("Spectral", "red", colorous::SPECTRAL),
        ("RdGy", "red", colorous::RED_GREY),
        ("PiYG", "pink", colorous::PINK_GREEN),
        ("PRGn", "purple", colorous::PURPLE_GREEN),
        ("BrBG", "brown", colorous::BROWN_GREEN),
        ("PuOr", "purple", colorous::PURPLE_ORANGE),
    ];
    own.chain([known("jet", Some("red"), &jet), known("hot", None, &hot)])
        .chain([known("turbo", Some("red"), &|share| {
            colorous::TURBO.eval_continuous(share).into_array()
        })])
        .chain([
            known(CYCLIC[0], None, &hsv),
            known(CYCLIC[1], None, &|share| blend(&twilight, share)),
        ])
        .chain(through.map(|(name, end, stops)| known(name, end, &|share| blend(stops, share))))
        .chain(diverging.map(|(name, end, map)| {
            known(name, Some(end), &|share| map.eval_continuous(1.0 - share).into_array())
        }))
        .collect()
}

impl Known {
    /// The position, from 0 to 1, of the map's colour nearest to `colour`, and its distance.
    fn nearest(&self, colour: Rgb) -> (f32, f32) {
        let gap = |own: &Rgb| {
            own.iter().zip(colour).map(|(own, other)| (own - other).powi(2)).sum::<f32>()
        };
        let gaps = self.colours.iter().map(gap).zip(0_u8..=255);
        let (square, index) = gaps.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        (f32::from(index) / 255.0, square.sqrt())
    }
}

/// Reads the colours through the map that they came from, or else along their principal axis with its brighter end
/// high. Returns `None` if neither accounts for them.
pub(super) fn read(colours: &[Rgb]) -> Option<Reading> {
    // Multiples of the golden ratio fall in step with no lattice.
    let chosen = (0..SAMPLED_PIXELS)
        .map(|it| ((it as f64 * 0.618_034).fract() * colours.len() as f64) as usize);
    let sample = Vec::from_iter(chosen.map(|it| Vector3::from(colours[it])));
    let mean = sample.iter().sum::<Vector3<f32>>() / sample.len() as f32;
    let spread: Matrix3<f32> = sample.iter().map(|it| (it - mean) * (it - mean).transpose()).sum();
    let eigen = spread.symmetric_eigen();
    let (largest, variance) = eigen.eigenvalues.argmax();
    // A picture that is one colour nearly all over is read by its brightness.
    let is_plain = spread.trace() < 1e-4 * sample.len() as f32;
    let straightness = if is_plain { 1.0 } else { variance / spread.trace() };

    let misfit = |map: Known| {
        (sample.iter().map(|&it| map.nearest(it.into()).1).sum::<f32>() / sample.len() as f32, map)
    };
    let (least, map) =
        known_maps().into_par_iter().map(misfit).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let are_few = |is_stray: &dyn Fn(Vector3<f32>) -> bool| {
        (sample.iter().filter(|&&it| is_stray(it)).count() as f32) < STRAYS * sample.len() as f32
    };
    let fits = least < MOST_MISFITS[usize::from(straightness < STRAIGHT[0])]
        && are_few(&|it| map.nearest(it.into()).1 > FAR);
    if fits && CYCLIC.contains(&&map.name[..]) {
        return None;
    }
    if fits && map.name != ColourMap::Grey.to_string() {
        let direction = map.high_end.map(|end| {
            format!(", with {end} as the high values (--invert takes the other direction)")
        });
        let method =
            Some(format!("through the colour map {}{}", map.name, direction.unwrap_or_default()));
        return Some(Reading {
            values: colours.par_iter().map(|&it| map.nearest(it).0).collect(),
            method,
        });
    }
    let axis = eigen.eigenvectors.column(largest).into_owned();
    let is_straight = straightness > STRAIGHT[1]
        && (is_plain || are_few(&|it| (it - mean).cross(&axis).norm() > FAR));
    let axis = if is_plain { LUMA } else { axis * axis.dot(&LUMA).signum() / axis.lp_norm(1) };
    let values = || colours.iter().map(|&it| axis.dot(&Vector3::from(it))).collect();
    is_straight.then(|| Reading { values: values(), method: None })
}
