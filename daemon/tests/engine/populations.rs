//! Population training, on a problem whose best rate falls as the weight nears its goal.

use std::collections::HashMap;

use dacd_policies::Pilot;
use dacd_protocol::{Assignment, Reply, Request};
use dacd_study::{Checkpoint, Config, Phase, Report, Selection, Verdict};

use crate::simulator::{STUDY, Simulator, number};

const STEPS: u64 = 20;

/// A score that gains most when the rate follows the time that is left.
fn advance(score: f64, step: u64, values: &Config) -> f64 {
    score + 1.0 - 2.0 * (number(values, "rate") - (0.95 - 0.9 * step as f64 / STEPS as f64)).abs()
}

/// Trains runs side by side, step by step. Checkpoints go to `disk`, unless there is none.
fn train(
    simulator: &mut Simulator,
    runs: &[Assignment],
    mut disk: Option<&mut HashMap<String, (u64, f64)>>,
) {
    let mut scores = vec![0.0; runs.len()];
    for step in 0..STEPS {
        for (run, score) in runs.iter().zip(&mut scores) {
            let report = simulator.call(Request::Report {
                run: run.run.clone(),
                report: Report::at(step).score(*score),
            });
            let reply = simulator.exchange(&report);
            assert_eq!(simulator.exchange(&report), reply);
            let Reply::Values { config, checkpoint, .. } = reply else { panic!("{reply:?}") };
            assert!(run.member || checkpoint.is_none());
            if let (Some(checkpoint), Some(disk)) = (checkpoint, disk.as_mut()) {
                match &checkpoint {
                    Checkpoint::Save(name) => {
                        assert!(disk.insert(name.clone(), (step, *score)).is_none())
                    }
                    Checkpoint::Load(name) => {
                        assert!(disk[name].0 == step && disk[name].1 > *score);
                        *score = disk[name].1;
                    }
                }
                simulator.ask(Request::Checkpointed {
                    run: run.run.clone(),
                    name: checkpoint.name().into(),
                });
            }
            *score = advance(*score, step, &config);
        }
    }
    runs.iter().zip(scores).for_each(|(run, score)| simulator.finish(run, score));
}

fn study(
    learner: &str,
    workers: usize,
    mut disk: Option<HashMap<String, (u64, f64)>>,
) -> Simulator {
    let mut simulator = Simulator::with(&format!(
        "runs = 60\nsteps = {STEPS}\nlearner = '{learner}'\nshares = {{ search = 2, control = 8, confirm = 2 }}
        space.rate = {{ low = 0, high = 1, dynamic = true }}"
    ));
    loop {
        let asked = (0..workers).map(|_| simulator.try_start());
        let runs: Vec<_> = asked
            .filter_map(|reply| if let Reply::Run(run) = reply { Some(run) } else { None })
            .collect();
        if runs.is_empty() {
            return simulator;
        }
        train(&mut simulator, &runs, disk.as_mut());
        simulator.restart(0.0);
    }
}

#[test]
fn the_winning_lineage_replays_to_its_members_score_and_beats_every_constant() {
    for (learner, workers) in ["pbt", "pb2", "bg_pbt"].into_iter().flat_map(|l| [(l, 1), (l, 8)]) {
        let mut simulator = study(learner, workers, Some(HashMap::new()));
        let members = simulator.runs().into_iter().filter(|run| run.phase == Phase::Control);
        let best = members.flat_map(|run| run.score).fold(f64::MIN, f64::max);
        let mut pilot = Pilot::new(simulator.winner(), Default::default()).unwrap();
        let replayed = (0..STEPS).fold(0.0, |score, step| {
            advance(score, step, pilot.report(&Report::at(step)).unwrap())
        });
        // The best constant scores 11, and a schedule that changes every other step 19.1.
        assert!(replayed == best && best > 13.0, "{learner}, {workers}: {replayed} {best}");
        assert_eq!(simulator.summary().confirmation.unwrap().verdict, Verdict::Better);
        let Reply::Schedule(schedule) =
            simulator.ask(Request::Schedule { study: STUDY.into(), select: Selection::default() })
        else {
            panic!()
        };
        let rates = &schedule.parameters["rate"];
        assert!(
            schedule.lineage.len() > 1 && rates[0].median.as_f64() > rates[19].median.as_f64(),
            "{schedule:?}"
        );
    }
}

#[test]
fn nobody_is_sent_to_a_checkpoint_that_was_never_saved() {
    let runs = study("pbt", 1, None).runs();
    let generations: Vec<_> = runs.iter().flat_map(|run| &run.generations).collect();
    assert!(
        generations.len() == 40 * 9 && generations.iter().all(|g| !g.saved && g.loaded.is_none())
    );
}
