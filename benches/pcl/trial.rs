//! One study with one worker, and then its winner on outside seeds.

use std::path::Path;

use anyhow::Result;
use dacd::{Course, State};
use dacd_client::{Client, Instance, Metrics, Report, Run, Stage};
use dacd_pcl::Task;
use serde::{Deserialize, Serialize};

use crate::arms::{Arm, Entry};
use crate::headroom::Schedule;

pub const TASKS: [&str; 4] = ["large", "medium", "spiral", "unseen"];
const TEST_SEEDS: u64 = 64;
/// Above every seed that a study hands out.
const OUTSIDE: u64 = 1 << 31;

/// The mazes that `unseen` tunes on. Each is trained like `large`.
const MAZES: [(&str, &str); 3] = [
    ("comb", "##########/#........#/#.#.#.#.##/#.#.#.#..#/#.#.#.##.#/#.#...#..#/##########"),
    (
        "rooms",
        "###########/#...#.....#/#.#...###.#/#...#.#...#/###.#.#.###/#...#.#...#/#.#...#.#.#/###########",
    ),
    (
        "warren",
        "#############/#..#....#...#/##.#.##...#.#/#....#..###.#/#.####.##...#/#.#....#..###/#...#.##.#..#/###.#.......#/#############",
    ),
];
/// The free cells of `large`.
const UNSEEN_CELLS: f64 = 46.0;

#[derive(Debug, Clone, Copy)]
pub struct Trial<'a> {
    pub task: &'a str,
    pub entry: Entry,
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    scores: Vec<f64>,
}

fn course(task: Task) -> Course {
    Course::new(task.clone(), task.plain_settings(), task.steps())
}

impl Trial<'_> {
    pub fn is_planned(&self) -> bool {
        match self.task {
            _ if self.entry.arm == Arm::Headroom && self.seed > 0 => false,
            _ if self.seed > 2 => {
                ["medium", "spiral"].contains(&self.task)
                    && ["static", "dacd"].contains(&self.entry.name)
            }
            "large" => self.entry.arm != Arm::Headroom,
            "spiral" => !self.entry.wide,
            "unseen" => ["static", "dacd"].contains(&self.entry.name),
            _ => true,
        }
    }

    /// The winner's coverage on each test seed.
    pub fn scores(&self, folder: &Path) -> Result<Vec<f64>> {
        let name = format!("{}-{}-{}", self.task, self.entry.name, self.seed);
        let file = folder.join(format!("{name}.json"));
        if !file.exists() {
            let scores = self.measure(&folder.join(&name))?;
            eprintln!("{name}: {:.3}", dacd_models::stats::mean(&scores));
            std::fs::write(&file, serde_json::to_string(&Kept { scores })?)?;
        }
        Ok(serde_json::from_slice::<Kept>(&std::fs::read(file)?)?.scores)
    }

    fn measure(&self, folder: &Path) -> Result<Vec<f64>> {
        let is_unseen = self.task == "unseen";
        let target = course(Task::named(if is_unseen { "large" } else { self.task })?);
        let cells = |count: f64| Metrics::from_iter(is_unseen.then(|| ("cells".into(), count)));
        let mut spec = self.entry.spec(target.steps, self.seed);
        if self.entry.arm == Arm::Headroom {
            let space = spec.check()?;
            let schedule = Schedule::search(&space, &target, spec.runs)?;
            let seeds = OUTSIDE..OUTSIDE + 3 * TEST_SEEDS;
            return seeds.map(|seed| schedule.train(&space, &target, seed)).collect();
        }
        for (name, map) in MAZES.into_iter().filter(|_| is_unseen) {
            let features = cells(map.matches('.').count() as f64);
            spec.instances.insert(name.into(), Instance { features, ..Instance::default() });
        }
        let client = Client::local(folder)?;
        let study = client.study(&spec)?;
        // A static study's confirmation cannot change its winner, so its runs are spent but not trained.
        while (self.entry.arm == Arm::Dynamic || study.overview()?.phase == Stage::Search)
            && let Some(run) = study.start()?
        {
            let maze = MAZES.iter().find(|(name, _)| run.instance() == Some(name));
            let own = maze.map(|(_, map)| Task::from_map(map)).transpose()?.map(course);
            self.train(own.as_ref().unwrap_or(&target), &Metrics::new(), run)?;
        }
        let first = OUTSIDE + TEST_SEEDS * self.seed;
        (first..first + TEST_SEEDS)
            .map(|seed| self.train(&target, &cells(UNSEEN_CELLS), study.deploy(seed)?))
            .collect()
    }

    /// The run's coverage; 0 if it diverged.
    fn train(&self, course: &Course, features: &Metrics, mut run: Run) -> Result<f64> {
        let mut rule = self.entry.rule(course.steps);
        let (seed, first) = (run.seed(), rule(run.config(), &Report::at(0)));
        let steer = |mut report: Report, _: &mut dyn State| {
            report.metrics.extend(features.clone());
            Ok(Some(rule(run.report(report.clone())?, &report)))
        };
        let coverage = course.train(seed, &first, steer, || false)?.coverage;
        run.finish(coverage)?;
        Ok(coverage.max(0.0))
    }
}
