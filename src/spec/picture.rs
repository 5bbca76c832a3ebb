//! Reading the user's PNG and JPEG files.

use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader};

use super::limits::MAX_PIXELS;
use crate::domain::Mesh;
use crate::error::{Result, WithPath, bad_input};

/// A larger picture is shrunk to this many pixels a side as it is read.
const LONGEST_SIDE: u32 = 2048;

pub(crate) fn is_picture(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["png", "jpg", "jpeg"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}

pub(crate) struct Picture(DynamicImage);

impl Picture {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display();
        let unreadable = |error: ImageError| {
            bad_input!("{name} is no picture that can be read ({error}); save it as PNG or JPEG")
        };
        let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
        let mut decoder = reader.reading_input(path)?.into_decoder().map_err(unreadable)?;
        let (width, height) = decoder.dimensions();
        if u64::from(width) * u64::from(height) > MAX_PIXELS {
            return Err(bad_input!(
                "{name} has {width} by {height} pixels, and the limit is {} million; crop or shrink it",
                MAX_PIXELS / 1_000_000
            ));
        }
        let orientation = decoder.orientation().map_err(unreadable)?;
        let mut image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
        if width.max(height) > LONGEST_SIDE {
            image = image.thumbnail(LONGEST_SIDE, LONGEST_SIDE);
        }
        image.apply_orientation(orientation);
        Ok(Self(image))
    }

    pub fn mesh(&self) -> Mesh {
        Mesh::plane(self.0.width() as usize, self.0.height() as usize)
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
