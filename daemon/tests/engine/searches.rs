//! Grids, seeds, enqueued values and costs, in whole studies.

use std::collections::HashMap;

use dacd_protocol::{Ending, Reply, Request};
use dacd_study::{Config, Intervention, Phase, Report, RunState};

use crate::phases::luck;
use crate::simulator::{STUDY, Simulator, number};

const TWELVE: &str =
    "space = { a = { choices = ['x', 'y', 'z'] }, b = { low = 1, high = 4, integer = true } }";

/// How many search runs each configuration had.
fn counts(simulator: &mut Simulator) -> Vec<usize> {
    let mut counts = HashMap::new();
    for run in
        simulator.runs().iter().filter(|run| run.phase == Phase::Search && run.spends_budget())
    {
        *counts.entry(format!("{:?}", run.config)).or_default() += 1;
    }
    counts.into_values().collect()
}

#[test]
fn twelve_runs_try_twelve_combinations_and_a_finished_grid_ends_the_search() {
    for (keys, runs) in [("runs = 12", 12), ("runs = 100\nsampler = 'grid'", 20)] {
        let mut simulator = Simulator::with(&format!("{keys}\n{TWELVE}"));
        simulator.work(200, |_, run| number(&run.config, "b") + 0.1 * luck(run));
        assert_eq!((counts(&mut simulator), simulator.runs().len()), (vec![1; 12], runs));
        assert_eq!(simulator.summary().best.unwrap().config["b"], 4.into());
    }
}

#[test]
fn a_grid_over_real_numbers_has_both_bounds_and_as_many_levels_as_fit() {
    let mut simulator = Simulator::with(
        "runs = 12\nsampler = 'grid'\nspace = { x = { low = 0, high = 1 }, r = { low = 0.01, high = 1, log = true } }",
    );
    simulator.work(20, |_, run| luck(run));
    let runs = simulator.runs();
    for (name, levels) in [("x", [0.0, 0.5, 1.0]), ("r", [0.01, 0.1, 1.0])] {
        for level in levels {
            assert_eq!(
                runs[..9]
                    .iter()
                    .filter(|r| (number(&r.config, name) - level).abs() < 1e-12)
                    .count(),
                3
            );
        }
    }
}

#[test]
fn each_configuration_gets_its_seeds_and_the_iqm_ignores_a_collapse() {
    for (aggregate, best) in [("mean", "steady"), ("iqm", "brittle")] {
        let mut simulator = Simulator::with(&format!(
            "runs = 30\nseeds = 5\naggregate = '{aggregate}'\nsampler = 'grid'\nspace.kind.choices = ['steady', 'brittle', 'poor']"
        ));
        simulator.work(30, |_, run| {
            match (run.config["kind"].as_str().unwrap(), run.run.id.0 % 5) {
                ("brittle", 0) => -20.0,
                ("brittle", _) => 6.0 + 0.01 * luck(run),
                ("steady", _) => 5.0 + 0.01 * luck(run),
                _ => luck(run),
            }
        });
        assert_eq!(counts(&mut simulator), [5; 3]);
        assert_eq!(simulator.summary().best.unwrap().config["kind"], best.into(), "{aggregate}");
    }
}

#[test]
fn enqueued_values_go_first_and_outlast_a_restart_and_a_lost_worker() {
    let mut simulator = Simulator::with(
        "runs = 20\nconstraints = ['x < y']\nspace = { x = { low = 0, high = 0.5, limits = [0, 1] }, y = { low = 0, high = 1 } }",
    );
    let mut enqueue = |values: &[(&str, f64)]| {
        let values: Config =
            values.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        match simulator.ask(Request::Intervene {
            study: STUDY.into(),
            action: Intervention::Enqueue { values },
        }) {
            Reply::Error(refusal) => refusal.message,
            _ => String::new(),
        }
    };
    assert_eq!(enqueue(&[("x", 0.25), ("y", 0.75)]) + &enqueue(&[("x", 0.99)]), "");
    assert!(
        enqueue(&[("x", 2.0)]).contains("not allowed")
            && enqueue(&[("z", 0.0)]).contains("no parameter")
    );
    assert!(enqueue(&[("x", 0.5), ("y", 0.1)]).contains("x < y"));
    simulator.restart(0.0);
    let lost = simulator.start();
    simulator.pass(100.0);
    let [first, second, third] = [(); 3].map(|()| simulator.start().config);
    assert_eq!((&first, number(&first, "y")), (&lost.config, 0.75));
    assert!(
        number(&second, "x") == 0.99 && number(&second, "y") > 0.99 && number(&third, "x") <= 0.5
    );
}

#[test]
fn costs_are_exact_over_long_curves_through_a_restart_and_a_repeated_ending() {
    let scores: Vec<f64> =
        (0..=500).map(|step| (f64::from(step) / 7.0).sin() + f64::from(step) / 100.0).collect();
    let area = scores.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0).sum::<f64>() / 500.0;
    let last = scores[431..].iter().sum::<f64>() / 70.0;
    for (cost, expected) in [("'final'", scores[500]), ("'auc'", area), ("{ last = 70 }", last)] {
        let mut simulator = Simulator::with(&format!(
            "runs = 2\nsteps = 500\ncost = {cost}\nspace.x = {{ low = 0, high = 1 }}"
        ));
        let run = simulator.start();
        for step in 0..500 {
            simulator.report(&run, Report::at(step).score(scores[step as usize]));
            if step == 200 {
                simulator.restart(0.0);
            }
        }
        simulator.finish(&run, scores[500]);
        simulator.finish(&run, scores[500]);
        let diverged = simulator.start();
        simulator.report(&diverged, Report::at(0).score(1.0));
        simulator.end(&diverged, Ending::Finished { score: f64::NAN, reward: None });
        let runs = simulator.runs();
        assert!((runs[0].score.unwrap() - expected).abs() < 1e-9, "{cost}: {:?}", runs[0].score);
        assert_eq!((runs[0].curve.points().len(), runs[0].curve.at(500)), (16, Some(scores[500])));
        assert_eq!(runs[1].state, RunState::Failed);
    }
}

#[test]
fn every_real_combination_is_measured_though_some_are_conditional_and_a_worker_is_lost() {
    let space =
        "space = { a.choices = [1, 2, 3], b = { choices = [1, 2, 3, 4, 5], when.a = [1, 2] } }";
    for sampler in ["auto", "grid"] {
        let mut simulator = Simulator::with(&format!("runs = 11\nsampler = '{sampler}'\n{space}"));
        simulator.start();
        simulator.pass(100.0);
        simulator.work(20, |_, run| luck(run));
        assert_eq!(counts(&mut simulator), [1; 11], "{sampler}");
    }
}
