//! A figure as pixels, lettered in a font that the program carries.

use std::io;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

use crate::Figure;

/// Dots for each of the figure's pixels: 300 to the inch for a figure of 700 across a 7-inch page.
const DOTS: f32 = 3.0;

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
        pixels.encode_png().map_err(io::Error::other)
    }
}
