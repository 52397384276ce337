//! Figures, as SVG and PNG.
//!
//! ```
//! use dacd_figures::plotters::prelude::*;
//! use dacd_figures::{Axis, Figure, colours, frame, legend};
//!
//! let points = [(1.0, 0.2), (2.0, 0.5), (3.0, 0.6)];
//! let figure = Figure::draw("progress", "Score by run", (640, 360), |area| {
//!     let area = legend(area, &[("search", colours::category(0))])?;
//!     let x = Axis::spanning("run", points.map(|point| point.0)).whole();
//!     let y = Axis::spanning("score", points.map(|point| point.1));
//!     let mut chart = frame(&area, x, y)?;
//!     chart.draw_series([PathElement::new(points, colours::category(0).stroke_width(2))])?;
//!     Ok(())
//! });
//! assert!(figure.svg.contains("viewBox=\"0 0 640 360\""));
//! ```

mod axis;
pub mod colours;
mod dots;
mod explanation;
mod figure;
mod frame;
#[cfg(feature = "png")]
mod png;
pub mod text;
mod ticks;

pub use axis::Axis;
pub use explanation::explanation;
pub use figure::{Area, Drawn, Figure};
pub use frame::{Chart, colour_bar, frame, heading, legend};
pub use plotters;
