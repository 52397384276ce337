//! The picture of a run in a maze: the coverage of each goal, and the goals trained on over time.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use dacd_figures::colours::{self, INK, MUTED, PAPER};
use dacd_figures::plotters::prelude::*;
use dacd_figures::text::{SMALL, centred};
use dacd_figures::{Area, Axis, Drawn, Figure, colour_bar, heading, legend};
use dacd_pcl::{Episode, Map, Task};
use dacd_study::counted;
use dacd_study::grouped;

use super::Trained;

/// The run is shown in this many equal parts.
const PARTS: u64 = 4;
/// Pixels: the figure's width, the most that a cell takes, the gap round a maze, and a line of text.
const WIDTH: u32 = 760;
const CELL: u32 = 56;
const GAP: u32 = 6;
const LINE: u32 = 18;
/// The most pixels that the large maze takes, and the least height that its colour bar needs.
const ROOM: (u32, u32) = (WIDTH - 100, 480);
const BAR_HEIGHT: u32 = 170;
/// In a smaller cell, a number cannot be read.
const LETTERED_CELL: u32 = 32;

/// A drawing that was asked for, checked before the run so that no training is wasted.
pub struct Drawing {
    file: PathBuf,
    is_png: bool,
    map: Map,
}

impl Drawing {
    pub fn new(file: &Path, task: &Task) -> Result<Self> {
        let map = task.map().context("--draw shows a maze, and the motor has none")?.clone();
        let is_png = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => true,
            Some("svg") => false,
            _ => bail!("--draw {}: the name must end in .svg or .png", file.display()),
        };
        let folder = file.with_file_name(".");
        ensure!(folder.is_dir(), "--draw {}: there is no such folder", file.display());
        Ok(Self { file: file.into(), is_png, map })
    }

    pub fn save(&self, trained: &Trained) -> Result<()> {
        let figure = self.figure(trained);
        let bytes = if self.is_png { figure.png()? } else { figure.svg.into() };
        std::fs::write(&self.file, bytes)
            .with_context(|| format!("cannot write {}", self.file.display()))
    }

    fn figure(&self, trained: &Trained) -> Figure {
        let rows = self.map.size()[0] as u32;
        let large = cell_size(&self.map, ROOM);
        // Small mazes go side by side; one with many columns needs half the width to be read.
        let across = if self.map.size()[1] > 16 { 2 } else { PARTS as u32 };
        let small = cell_size(&self.map, (WIDTH / across - 2 * GAP, ROOM.1 / 3 * 2));
        let top = LINE + (rows * large + 2 * GAP).max(BAR_HEIGHT);
        let down = PARTS as u32 / across;
        let height = top + 2 * LINE + down * (2 * LINE + rows * small + 2 * GAP);
        Figure::draw(
            "maze",
            "Coverage by goal, and the goals trained on",
            (WIDTH, height),
            |area| {
                let (above, below) = area.split_vertically(top);
                self.coverage(&above, large, trained)?;
                let below = heading(&below, "The goals that the curriculum chose")?;
                let outcomes =
                    [("reached", outcome_colour(true)), ("missed", outcome_colour(false))];
                let panels =
                    legend(&below, &outcomes)?.split_evenly((down as usize, across as usize));
                (0..PARTS).zip(panels).try_for_each(|(part, panel)| {
                    let steps = [part, part + 1].map(|part| trained.steps * part / PARTS);
                    self.goals(&panel, small, steps, &trained.episodes)
                })
            },
        )
    }

    fn coverage(&self, area: &Area, cell: u32, trained: &Trained) -> Drawn {
        let steps = counted(trained.steps, "step", "steps");
        let title = match trained.coverage_by_goal {
            Some(_) => {
                format!("Coverage {:.3} after {steps}; a ring marks a start", trained.coverage)
            }
            None => format!("No coverage: the run had diverged after {steps}"),
        };
        let scale = Axis::between("goal's coverage", [0.0, 1.0]);
        let area = colour_bar(&heading(area, &title)?, &scale, colours::viridis)?;
        let plan = Plan::draw(&area, &self.map, cell)?;
        for (&goal, &share) in
            self.map.goals().iter().zip(trained.coverage_by_goal.iter().flatten())
        {
            let colour = colours::viridis(share);
            plan.area.draw(&Rectangle::new(plan.corners(goal), colour.filled()))?;
            if cell >= LETTERED_CELL {
                let ink = colours::legible_on(colour);
                plan.area.draw_text(
                    &format!("{share}"),
                    &centred(SMALL).color(&ink),
                    plan.centre(goal),
                )?;
            }
        }
        plan.mark_starts()
    }

    /// The goals of the episodes that ended after one step, and by another.
    fn goals(&self, area: &Area, cell: u32, [from, to]: [u64; 2], episodes: &[Episode]) -> Drawn {
        let episodes = episodes.iter().filter(|episode| (from + 1..=to).contains(&episode.step));
        let (all, reached) =
            (episodes.clone().count(), episodes.clone().filter(|e| e.reached).count());
        let area = heading(area, &format!("steps {} to {}", grouped(from), grouped(to)))?;
        let result = match all {
            0 => "no episode ended".into(),
            _ => format!("{:.0}% reached", 100.0 * reached as f64 / all as f64),
        };
        let plan = Plan::draw(&heading(&area, &result)?, &self.map, cell)?;
        for Episode { goal, reached, .. } in episodes {
            plan.area.draw(&Circle::new(
                plan.place(*goal),
                2,
                outcome_colour(*reached).mix(0.7).filled(),
            ))?;
        }
        plan.mark_starts()
    }
}

fn outcome_colour(reached: bool) -> RGBColor {
    colours::category(usize::from(!reached))
}

/// The pixels along a cell, for a maze that fits a width and a height.
fn cell_size(map: &Map, (width, height): (u32, u32)) -> u32 {
    let [rows, columns] = map.size().map(|count| count as u32);
    CELL.min(width / columns).min(height / rows)
}

/// A maze on paper.
struct Plan<'a, 'm> {
    /// Exactly the maze.
    area: Area<'a>,
    map: &'m Map,
    cell: i32,
}

impl<'a, 'm> Plan<'a, 'm> {
    /// Draws the walls, in the middle of an area.
    fn draw(area: &Area<'a>, map: &'m Map, cell: u32) -> Drawn<Self> {
        let ([rows, columns], (width, height)) = (map.size(), area.dim_in_pixel());
        let size = (columns as u32 * cell, rows as u32 * cell);
        let corner = (width.saturating_sub(size.0) / 2, height.saturating_sub(size.1) / 2);
        let plan = Self { area: area.clone().shrink(corner, size), map, cell: cell as i32 };
        // Floors go on one block of wall, since walls side by side would show seams.
        plan.area.fill(&MUTED)?;
        let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| [row, column]));
        for free in cells.filter(|&cell| !map.is_wall(cell)) {
            plan.area.draw(&Rectangle::new(plan.corners(free), PAPER.filled()))?;
        }
        Ok(plan)
    }

    fn corners(&self, [row, column]: [usize; 2]) -> [(i32, i32); 2] {
        [0, 1].map(|far| ((column as i32 + far) * self.cell, (row as i32 + far) * self.cell))
    }

    fn centre(&self, cell: [usize; 2]) -> (i32, i32) {
        let [(x, y), _] = self.corners(cell);
        (x + self.cell / 2, y + self.cell / 2)
    }

    /// The pixel of a point whose axes span ±1, with y upwards.
    fn place(&self, [x, y]: [f32; 2]) -> (i32, i32) {
        let [rows, columns] = self.map.size().map(|count| count as f32 * self.cell as f32 / 2.0);
        (((1.0 + x) * columns).round() as i32, ((1.0 - y) * rows).round() as i32)
    }

    fn mark_starts(&self) -> Drawn {
        for &start in self.map.starts() {
            // The pale rim shows on a dark fill, and the dark line on a pale one.
            for style in [PAPER.stroke_width(3), INK.stroke_width(1)] {
                self.area.draw(&Circle::new(self.centre(start), self.cell * 2 / 5, style))?;
            }
        }
        Ok(())
    }
}
