//! Whole studies over a network that loses, repeats, delays and reorders messages, with workers
//! and a daemon that die.

use std::collections::{BTreeMap, BTreeSet};

use dacd_daemon::engine::Ticket;
use dacd_models::{Random, stream};
use dacd_protocol::{Assignment, Call, Ending, Reply, Request, RequestId, Stage};
use dacd_study::{Intervention, Report, RunId};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::simulator::{STUDY, Simulator};

const BUDGET: u64 = 24;
const EXTENSION: u64 = 6;
const REPORTS: u64 = 4;

/// A worker sends a run's reports without waiting, as one does from its spool, and repeats every
/// call until it is answered.
#[derive(Default)]
struct Worker {
    unanswered: Vec<Call>,
    run: Option<Assignment>,
}

#[derive(Default)]
struct World {
    simulator: Simulator,
    workers: [Worker; 4],
    /// Calls on their way, in no order, and those that the daemon is yet to answer.
    network: Vec<Call>,
    open: Vec<(Ticket, Call)>,
    /// What the daemon acknowledged, whether or not that reached the worker.
    reports: BTreeMap<RunId, BTreeSet<u64>>,
    scores: BTreeMap<RunId, f64>,
    given: BTreeMap<RunId, RequestId>,
}

impl World {
    fn act(&mut self, index: usize) {
        let (worker, simulator) = (&mut self.workers[index], &mut self.simulator);
        if worker.unanswered.is_empty() {
            let requests = match worker.run.take() {
                None => vec![Request::Start { study: STUDY.into() }],
                Some(Assignment { run, seed, .. }) => {
                    let report =
                        |step| Request::Report { run: run.clone(), report: Report::at(step) };
                    let ending = Ending::Finished { score: (seed % 100) as f64, reward: None };
                    (0..REPORTS)
                        .map(report)
                        .chain([Request::End { run: run.clone(), ending }])
                        .collect()
                }
            };
            worker.unanswered =
                requests.into_iter().map(|request| simulator.call(request)).collect();
        }
        self.network.extend(worker.unanswered.clone());
    }

    fn deliver(&mut self, random: &mut Random) {
        let call = self.network.swap_remove(random.random_range(0..self.network.len()));
        if random.random_bool(0.2) {
            self.network.push(call.clone());
        }
        if random.random_bool(0.8) {
            self.open.push((self.simulator.send(&call), call));
        }
    }

    fn collect(&mut self, random: &mut Random) {
        for (ticket, call) in std::mem::take(&mut self.open) {
            let Some(reply) = self.simulator.reply(ticket) else {
                self.open.push((ticket, call));
                continue;
            };
            match (&call.request, &reply) {
                (Request::Report { run, report }, Reply::Values { .. }) => {
                    self.reports.entry(run.id).or_default().insert(report.step);
                }
                (Request::End { run, ending: Ending::Finished { score, .. } }, Reply::Done {}) => {
                    self.scores.insert(run.id, *score);
                }
                (Request::Start { .. }, Reply::Run(run)) => {
                    let first = self.given.entry(run.run.id).or_insert(call.id.clone());
                    assert_eq!(*first, call.id, "a run went to two workers");
                }
                (Request::Start { .. }, Reply::Wait {} | Reply::Over {})
                | (_, Reply::Intervened(_)) => {}
                other => panic!("{other:?}"),
            }
            let waits = |worker: &&mut Worker| worker.unanswered.contains(&call);
            if let Some(worker) =
                self.workers.iter_mut().find(waits).filter(|_| random.random_bool(0.8))
            {
                worker.unanswered.retain(|other| *other != call);
                if let Reply::Run(run) = reply {
                    worker.run = Some(run);
                }
            }
        }
    }

    fn restart(&mut self, seconds: f64) {
        self.simulator.restart(seconds);
        self.open.clear();
    }

    fn step(&mut self, random: &mut Random) {
        match random.random_range(0..1000) {
            0..3 => self.workers[random.random_range(0..4)] = Worker::default(),
            3..8 => self.restart(*[0.0, 3600.0].choose(random).unwrap()),
            // The daemon dies with calls worked on, but not yet stored.
            8..13 if !self.network.is_empty() => {
                self.simulator.is_dying = true;
                self.deliver(random);
                self.restart(1.0);
            }
            13..16 => self.simulator.pass(61.0),
            16..40 => {
                self.simulator.jobs_paused = random.random_bool(0.3);
                self.simulator.run_jobs();
            }
            40..140 => self.simulator.pass(1.0),
            140..300 => self.act(random.random_range(0..4)),
            _ if !self.network.is_empty() => self.deliver(random),
            _ => {}
        }
        self.collect(random);
    }
}

#[test]
fn every_acknowledged_report_is_stored_once_and_no_budget_is_exceeded() {
    let (mut surplus, mut lost) = (0, 0);
    for seed in 0..60 {
        let spec = format!(
            "runs = {BUDGET}\nspace.x = {{ low = 0, high = 1, dynamic = {} }}",
            seed % 2 == 0
        );
        let mut world = World { simulator: Simulator::with(&spec), ..World::default() };
        let (mut random, action) = (stream(seed, 0), Intervention::Extend { runs: EXTENSION });
        let extend = world.simulator.call(Request::Intervene { study: STUDY.into(), action });
        world.workers[0].unanswered.push(extend);
        for turn in 0.. {
            world.step(&mut random);
            let (runs, overview) = (world.simulator.runs(), world.simulator.overview());
            let spent = runs.iter().filter(|run| run.spends_budget()).count() as u64;
            assert!([BUDGET, BUDGET + EXTENSION].contains(&overview.budget), "seed {seed}");
            assert!(spent <= overview.budget, "seed {seed}");
            assert_eq!(spent, overview.finished + overview.running, "seed {seed}");
            assert!(turn < 100_000, "seed {seed} never ends");
            if overview.phase == Stage::Done && overview.running == 0 {
                break;
            }
        }
        world.simulator.jobs_paused = false;
        world.restart(0.0);
        let runs = world.simulator.runs();
        assert!(world.scores.len() as u64 >= BUDGET - 4, "seed {seed}");
        assert!(
            world.scores.iter().all(|(id, score)| runs[id.0].score == Some(*score)),
            "seed {seed}"
        );
        for (id, acknowledged) in &world.reports {
            let stored = world.simulator.reports(*id);
            assert!(
                stored.iter().map(|e| &e.report.step).eq(acknowledged),
                "seed {seed}, run {id}"
            );
        }
        surplus += runs.iter().filter(|run| run.surplus).count();
        lost += runs.iter().filter(|run| run.score.is_none()).count();
    }
    assert!(surplus > 0 && lost > 0, "the network is too kind to show anything");
}
