//! Reading the user's PNG, JPEG and TIFF files.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Rgb32FImage};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult};

use super::limits::MAX_PIXELS;
use crate::domain::Mesh;
use crate::error::{Error, Result, WithPath, bad_input};

/// A larger picture is shrunk to this many pixels a side as it is read.
const LONGEST_SIDE: u32 = 2048;

pub(crate) fn is_picture(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["png", "jpg", "jpeg", "tif", "tiff"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}

fn unreadable(path: &Path, error: impl Display) -> Error {
    bad_input!(
        "{} is no picture that can be read ({error}); save it as PNG, JPEG or TIFF",
        path.display()
    )
}

fn check_size(path: &Path, (width, height): (u32, u32)) -> Result<()> {
    if u64::from(width) * u64::from(height) <= MAX_PIXELS {
        return Ok(());
    }
    Err(bad_input!(
        "{} has {width} by {height} pixels, and the limit is {} million; crop or shrink it",
        path.display(),
        MAX_PIXELS / 1_000_000
    ))
}

fn decoded(path: &Path) -> Result<DynamicImage> {
    let unreadable = |error: ImageError| unreadable(path, error);
    let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
    let mut decoder = reader.reading_input(path)?.into_decoder().map_err(unreadable)?;
    check_size(path, decoder.dimensions())?;
    let orientation = decoder.orientation().map_err(unreadable)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// The picture in a TIFF file of 32-bit or 64-bit greys, as ImageJ writes them, for which `image` has no type. It is `None`
/// for any other file.
fn reals_of_tiff(path: &Path) -> Result<Option<DynamicImage>> {
    let Ok(mut decoder) = Decoder::new(BufReader::new(File::open(path).reading_input(path)?))
    else {
        return Ok(None);
    };
    if decoder.more_images() {
        log::warn!("{} is a stack, of which only the first picture is read", path.display());
    }
    let (Ok(ColorType::Gray(32 | 64)), Ok((width, height))) =
        (decoder.colortype(), decoder.dimensions())
    else {
        return Ok(None);
    };
    check_size(path, (width, height))?;
    let values: Vec<f32> = match decoder.read_image().map_err(|error| unreadable(path, error))? {
        DecodingResult::F32(values) => values,
        DecodingResult::F64(values) => values.into_iter().map(|it| it as f32).collect(),
        DecodingResult::U32(values) => values.into_iter().map(|it| it as f32).collect(),
        DecodingResult::I32(values) => values.into_iter().map(|it| it as f32).collect(),
        _ => return Ok(None),
    };
    Ok(Rgb32FImage::from_vec(width, height, values.into_iter().flat_map(|it| [it; 3]).collect())
        .map(Into::into))
}

/// Spreads the counts of a camera, or any real numbers, over the whole range from black to white. The extreme
/// thousandths are left out of that range, since a hot pixel would fill it alone.
fn stretched(image: DynamicImage) -> DynamicImage {
    let mut pixels = image.into_rgba32f();
    let each =
        pixels.as_chunks::<4>().0.iter().step_by((pixels.len() / 4).div_ceil(1 << 18).max(1) | 1);
    let mut values =
        Vec::from_iter(each.flat_map(|it| [it[0], it[1], it[2]]).filter(|it| it.is_finite()));
    values.sort_unstable_by(f32::total_cmp);
    let ends = |tail: usize| {
        Some([*values.get(tail)?, values[values.len() - 1 - tail]]).filter(|[low, high]| low < high)
    };
    let [low, high] = ends(values.len() / 1000).or(ends(0)).unwrap_or([0.0, f32::INFINITY]);
    for pixel in pixels.as_chunks_mut::<4>().0 {
        let share = |it: f32| if it.is_nan() { 0.0 } else { (it - low) / (high - low) };
        pixel[..3].iter_mut().for_each(|it| *it = share(*it));
    }
    DynamicImage::from(pixels).into_rgba16().into()
}

pub(crate) struct Picture(DynamicImage);

impl Picture {
    pub fn open(path: &Path) -> Result<Self> {
        let mut image = match reals_of_tiff(path)? {
            Some(image) => image,
            None => decoded(path)?,
        };
        let (width, height) = (image.width(), image.height());
        if image.color().bytes_per_pixel() > image.color().channel_count() {
            image = stretched(image);
        }
        if width.max(height) > LONGEST_SIDE {
            image = image.thumbnail(LONGEST_SIDE, LONGEST_SIDE);
        }
        Ok(Self(image))
    }

    pub fn mesh(&self) -> Mesh {
        Mesh::plane(self.0.width() as usize, self.0.height() as usize)
    }

    /// The part with these `columns` and `rows`, which count from the bottom.
    pub fn cropped(&self, [columns, rows]: [Range<usize>; 2]) -> Self {
        let top = self.mesh().ny - rows.end;
        Self(self.0.crop_imm(
            columns.start as u32,
            top as u32,
            columns.len() as u32,
            rows.len() as u32,
        ))
    }

    pub fn resized(&self, Mesh { nx, ny, .. }: Mesh) -> Self {
        Self(self.0.resize_exact(nx as u32, ny as u32, FilterType::Triangle))
    }

    /// Red, green and blue from 0 to 1, over white paper. The bottom row comes first, as in a field.
    pub fn colours(&self) -> Vec<[f32; 3]> {
        self.colours_on(1.0)
    }

    fn colours_on(&self, paper: f32) -> Vec<[f32; 3]> {
        let pixels = self.0.flipv().into_rgba32f();
        let on_paper = |&[red, green, blue, alpha]: &[f32; 4]| {
            [red, green, blue].map(|channel| paper + alpha * (channel - paper))
        };
        pixels.as_chunks().0.iter().map(on_paper).collect()
    }

    pub fn brightness(&self) -> Vec<f32> {
        self.brightness_on(1.0)
    }

    /// The brightness from 0 to 1, where what is transparent has that of the `paper`.
    pub fn brightness_on(&self, paper: f32) -> Vec<f32> {
        let luma = |[red, green, blue]: [f32; 3]| 0.299 * red + 0.587 * green + 0.114 * blue;
        self.colours_on(paper).into_iter().map(luma).collect()
    }
}
