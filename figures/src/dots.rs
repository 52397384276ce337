//! Dots as a few paths, which a browser lays out far faster than an element for each.

use std::fmt::Write;

/// A dot's radius, fill and opacity.
type Look<'a> = (u32, &'a str, &'a str);

/// Dots that are joined at a time, so that in a crowd no colour comes to lie above all others.
const LAYER: usize = 128;

/// A filled circle's centre, and its radius, any opacity and its colour.
fn dot(line: &str) -> Option<([&str; 2], Look<'_>)> {
    let (x, rest) = line.strip_prefix("<circle cx=\"")?.split_once("\" cy=\"")?;
    let (y, rest) = rest.split_once("\" r=\"")?;
    let (radius, rest) = rest.split_once('"')?;
    let (opacity, rest) = rest.split_once(" fill=\"")?;
    let colour = rest.strip_suffix("\"/>").filter(|colour| !colour.contains('"'))?;
    Some(([x, y], (radius.parse().ok()?, opacity, colour)))
}

/// The picture, with neighbouring dots of one look as one path of round caps.
pub(crate) fn joined(svg: &str) -> String {
    let lines: Vec<_> = svg.lines().map(|line| (line, dot(line))).collect();
    let stretches = lines.chunk_by(|a, b| a.1.is_some() && b.1.is_some());
    let mut joined = String::new();
    for layer in stretches.flat_map(|stretch| stretch.chunks(LAYER)) {
        let mut paths = Vec::<(_, String)>::new();
        for &(line, dot) in layer {
            let Some(([x, y], look)) = dot else {
                _ = writeln!(joined, "{line}");
                continue;
            };
            match paths.iter_mut().find(|(other, _)| *other == look) {
                Some((_, path)) => _ = write!(path, "M{x} {y}h0"),
                None => paths.push((look, format!("M{x} {y}h0"))),
            }
        }
        for ((radius, opacity, colour), path) in paths {
            _ = writeln!(
                joined,
                r#"<path d="{path}"{opacity} stroke="{colour}" stroke-width="{}" stroke-linecap="round"/>"#,
                2 * radius
            );
        }
    }
    joined
}
