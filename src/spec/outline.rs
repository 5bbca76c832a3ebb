//! Reads `--shape`. A picture becomes a data URL of its mask, so that a stored spec needs no other file.

use std::io::Cursor;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{GrayImage, ImageFormat};

use super::picture::{Picture, is_picture};
use super::setting::Text;
use super::settings::invalid;
use crate::domain::Mesh;
use crate::error::Result;
use crate::model::Outline;

const DATA_URL: &str = "data:image/png;base64,";
/// A mask is kept with at most this many pixels a side.
const LONGEST_SIDE: usize = 1024;

impl Text {
    pub(super) fn is_picture_file(&self) -> bool {
        is_picture(Path::new(&self.0))
    }

    /// This shape as it is stored.
    pub(super) fn embedded(self) -> Result<Self> {
        if !self.is_picture_file() {
            return Ok(self);
        }
        let picture = Picture::open(Path::new(&self.0))?;
        let (whole, longest) = (picture.mesh(), picture.mesh().longest());
        let mesh = whole.resized(|len| (len * longest.min(LONGEST_SIDE)).div_ceil(longest));
        let brightness = picture.resized(mesh).brightness_on(0.0);
        let [low, high] = crate::domain::summarise(&brightness).0;
        if high - low < 0.1 {
            return Err(invalid(
                "shape",
                format!("{} is blank; draw the inside in white on black", self.0),
            ));
        }
        let greys = brightness.iter().map(|&it| if it > low.midpoint(high) { u8::MAX } else { 0 });
        let mask = GrayImage::from_vec(mesh.nx as u32, mesh.ny as u32, greys.collect());
        let (mask, mut bytes) = (mask.expect("it has a value for each pixel"), Vec::new());
        let upright = image::imageops::flip_vertical(&mask);
        upright
            .write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)
            .map_err(|why| invalid("shape", why))?;
        Ok(Self(format!("{DATA_URL}{}", BASE64_STANDARD.encode(bytes))))
    }

    pub(super) fn outline(&self) -> Result<Outline<String>> {
        if let Some(data) = self.0.strip_prefix(DATA_URL) {
            let bytes = BASE64_STANDARD.decode(data).map_err(|why| invalid("shape", why))?;
            let image = image::load_from_memory(&bytes).map_err(|why| invalid("shape", why))?;
            let mask = image.flipv().into_luma8();
            let mesh = Mesh::plane(mask.width() as usize, mask.height() as usize);
            return Ok(Outline::Picture(mesh, mask.iter().map(|&grey| grey > 127).collect()));
        }
        let is_disc = ["disc", "disk", "circle", "ball", "sphere"]
            .iter()
            .any(|name| self.0.eq_ignore_ascii_case(name));
        Ok(if is_disc { Outline::Disc } else { Outline::Expression(self.0.clone()) })
    }
}
