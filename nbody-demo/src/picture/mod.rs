//! Pictures of the bodies: one renderer, for the window, PNG files and GIF files alike.

mod band;
mod film;
mod glows;
mod haze;
mod look;
mod palette;
mod recording;
mod renderer;
#[cfg(test)]
mod tests;
mod trails;

use std::io::{self, Write};

pub(crate) use film::Film;
pub(crate) use recording::Recording;
use renderer::Renderer;

/// The size of a picture, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Size {
    pub(crate) width: u16,
    pub(crate) height: u16,
}

impl Size {
    /// That of `--image`, and of the window when it opens.
    pub(crate) const STANDARD: Self = Self {
        width: 1024,
        height: 720,
    };

    pub(crate) fn area(self) -> usize {
        usize::from(self.width) * usize::from(self.height)
    }

    /// How many pixels one unit of a `Position2D` spans.
    pub(crate) fn unit(self) -> f32 {
        f32::from(self.width.min(self.height)) / 2.0
    }
}

/// A finished picture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Picture {
    pub(crate) size: Size,
    /// `0x00RRGGBB`, row by row from the top left.
    pub(crate) pixels: Vec<u32>,
}

/// Writes the picture as a PNG file.
pub(crate) fn write_png(writer: impl Write, picture: &Picture) -> io::Result<()> {
    let Size { width, height } = picture.size;
    let mut encoder = png::Encoder::new(writer, width.into(), height.into());
    encoder.set_color(png::ColorType::Rgb);
    let bytes: Vec<u8> = picture.pixels.iter().flat_map(|&it| channels(it)).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}

/// A pixel's red, green and blue.
fn channels(pixel: u32) -> [u8; 3] {
    let [_, red, green, blue] = pixel.to_be_bytes();
    [red, green, blue]
}
