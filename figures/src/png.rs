//! A figure as pixels, lettered in a font that the program carries.

use std::io;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

use crate::Figure;

/// Dots for each of the figure's pixels.
const DOTS: f32 = 3.0;
/// 360 to the inch, so that a figure of 840 pixels is as wide as a 7-inch page.
const DOTS_PER_METRE: u32 = 14_173;

struct DejaVu;

impl FontResolver for DejaVu {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans::regular(), 0))
    }
}

impl Figure {
    /// The bytes of a PNG file.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        let resolvers = Resolvers { font: &DejaVu, ..Resolvers::default() };
        let tree = Tree::from_str(&self.svg, &Options::default(), &resolvers);
        let tree = tree.map_err(io::Error::other)?;
        let size = tree.size().to_int_size().scale_by(DOTS);
        let pixels = size.and_then(|size| Pixmap::new(size.width(), size.height()));
        let mut pixels = pixels.ok_or_else(|| io::Error::other("the figure is too large"))?;
        resvg::render(&tree, Transform::from_scale(DOTS, DOTS), &mut pixels.as_mut());
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, pixels.width(), pixels.height());
        // The paper is opaque, so premultiplied colours are the plain ones.
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        let (xppu, yppu, unit) = (DOTS_PER_METRE, DOTS_PER_METRE, png::Unit::Meter);
        encoder.set_pixel_dims(Some(png::PixelDimensions { xppu, yppu, unit }));
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.data())?;
        writer.finish()?;
        Ok(bytes)
    }
}
