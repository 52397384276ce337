//! Maze maps: the named ones, and the parsing and checking of users' own.

use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;

/// Evaluation plays four episodes for each goal cell, so this bounds its cost.
const MAX_SIDE: usize = 40;

/// A user's map allows this many time steps for each cell on the way to its farthest goal. The ball
/// needs 20 at top speed, and has to slow for corners.
const STEPS_PER_CELL: u32 = 40;
const MIN_STEP_LIMIT: u32 = 300;

/// Name, step limit and rows. `u`, `medium` and `large` have the walls of Gymnasium-Robotics' PointMaze.
const NAMED: [(&str, u32, &str); 5] = [
    ("u", 300, "#####/#rgg#/###g#/#ggg#/#####"),
    ("bidirectional", 300, "#####/#g..#/###.#/#r..#/###.#/#g..#/#####"),
    ("spiral", 600, "######/#rggg#/####g#/#gg#g#/#g##g#/#gggg#/######"),
    ("medium", 600, "########/#..##..#/#..#...#/##...###/#..#...#/#.#..#.#/#...#..#/########"),
    (
        "large",
        800,
        "############/#....#.....#/#.##.#.#.#.#/#......#...#/#.####.###.#/#..#.#.....#/\
         ##.#.#.#.###/#..#...#...#/############",
    ),
];

/// Row and column, from 0 at the top left.
pub type Cell = [usize; 2];

/// A walled grid with starts and goals, every goal reachable from every start.
///
/// In text, rows are split by `/` or newlines: `#` is a wall, `.` is free, `r` a start and `g` a goal.
/// With no `r` the start is the second cell of the second row; with no `g` every free cell is a goal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    pub(crate) height: usize,
    pub(crate) width: usize,
    walls: Vec<bool>,
    pub(crate) starts: Vec<Cell>,
    pub(crate) goals: Vec<Cell>,
    pub(crate) step_limit: u32,
}

/// Why a text is not a map. Rows and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum MapError {
    #[error(
        "the map is {height} by {width} cells, but each side must have 3 to {MAX_SIDE}; \
         write rows split by `/` or newlines, such as #####/#r.g#/#####"
    )]
    Size { height: usize, width: usize },
    #[error("row {row} has {cells} cells but row 1 has {width}; make all rows the same length")]
    Ragged { row: usize, cells: usize, width: usize },
    #[error(
        "row {row}, column {column}: {symbol:?} is not a cell; \
         use `#` (wall), `.` (free), `r` (start) or `g` (goal)"
    )]
    Symbol { row: usize, column: usize, symbol: char },
    #[error("row {row}, column {column}: the border is open; surround the map with `#`")]
    OpenBorder { row: usize, column: usize },
    #[error("row 2, column 2, the default start, is a wall; mark a start with `r`")]
    NoStart,
    #[error(
        "row {row}, column {column}: no path leads from a start to this goal; \
         open a wall, or mark only reachable cells with `g`"
    )]
    Unreachable { row: usize, column: usize },
}

impl Map {
    /// One of the built-in maps: `u`, `bidirectional`, `spiral`, `medium` or `large`.
    pub fn named(name: &str) -> Option<Self> {
        let &(_, step_limit, text) = NAMED.iter().find(|(known, ..)| *known == name)?;
        Some(Self { step_limit, ..text.parse().expect("the built-in maps are valid") })
    }

    /// The time steps after which an episode is cut short.
    pub fn step_limit(&self) -> u32 {
        self.step_limit
    }

    /// The numbers of rows and of columns.
    pub fn size(&self) -> [usize; 2] {
        [self.height, self.width]
    }

    /// The cells where episodes start.
    pub fn starts(&self) -> &[Cell] {
        &self.starts
    }

    /// The cells of the evaluation goals, in their order.
    pub fn goals(&self) -> &[Cell] {
        &self.goals
    }

    /// Whether the cell in this row and column, from 0, is a wall or off the map.
    pub fn is_wall(&self, [row, column]: [usize; 2]) -> bool {
        row >= self.height || column >= self.width || self.walls[row * self.width + column]
    }

    /// The number of moves from `start` to its farthest goal, by breadth-first search.
    fn farthest_goal(&self, start: Cell) -> Result<u32, MapError> {
        let mut moves = vec![vec![None; self.width]; self.height];
        let mut queue = VecDeque::from([(start, 0)]);
        while let Some(([row, column], count)) = queue.pop_front() {
            if !self.is_wall([row, column]) && moves[row][column].is_none() {
                moves[row][column] = Some(count);
                // The border is all wall, so a free cell has four neighbours.
                let around =
                    [[row - 1, column], [row + 1, column], [row, column - 1], [row, column + 1]];
                queue.extend(around.map(|cell| (cell, count + 1)));
            }
        }
        self.goals.iter().try_fold(0, |farthest, &[row, column]| match moves[row][column] {
            Some(count) => Ok(count.max(farthest)),
            None => Err(MapError::Unreachable { row: row + 1, column: column + 1 }),
        })
    }
}

impl fmt::Display for Map {
    /// The rows, split by `/`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut cells: Vec<_> =
            self.walls.iter().map(|&wall| if wall { '#' } else { '.' }).collect();
        for (marked, symbol) in [(&self.goals, 'g'), (&self.starts, 'r')] {
            marked.iter().for_each(|[row, column]| cells[row * self.width + column] = symbol);
        }
        f.write_str(&cells.chunks(self.width).map(String::from_iter).collect::<Vec<_>>().join("/"))
    }
}

impl FromStr for Map {
    type Err = MapError;

    fn from_str(text: &str) -> Result<Self, MapError> {
        // Editors on Windows may start a file with a byte order mark.
        let lines = text.trim_start_matches('\u{feff}').split(['/', '\n']).map(str::trim);
        let rows: Vec<&str> = lines.filter(|row| !row.is_empty()).collect();
        let (height, width) = (rows.len(), rows.first().map_or(0, |row| row.chars().count()));
        if ![height, width].iter().all(|side| (3..=MAX_SIDE).contains(side)) {
            return Err(MapError::Size { height, width });
        }

        let (mut walls, mut free, mut starts, mut goals) = (vec![], vec![], vec![], vec![]);
        for (i, text) in rows.iter().enumerate() {
            let (row, cells) = (i + 1, text.chars().count());
            if cells != width {
                return Err(MapError::Ragged { row, cells, width });
            }
            for (j, symbol) in text.chars().enumerate() {
                let column = j + 1;
                walls.push(symbol == '#');
                match symbol {
                    '#' => continue,
                    '.' => {}
                    'r' => starts.push([i, j]),
                    'g' => goals.push([i, j]),
                    _ => return Err(MapError::Symbol { row, column, symbol }),
                }
                if row == 1 || row == height || column == 1 || column == width {
                    return Err(MapError::OpenBorder { row, column });
                }
                free.push([i, j]);
            }
        }
        if starts.is_empty() {
            starts.push(*free.first().filter(|&&cell| cell == [1, 1]).ok_or(MapError::NoStart)?);
        }
        if goals.is_empty() {
            goals = free;
        }

        let mut map = Self { height, width, walls, starts, goals, step_limit: MIN_STEP_LIMIT };
        for &start in &map.starts {
            map.step_limit = map.step_limit.max(STEPS_PER_CELL * map.farthest_goal(start)?);
        }
        Ok(map)
    }
}
