//! What the default learner chooses, and what it achieves where the optimum is known.

use dacd_envs::dac::{Luby, Sigmoid};
use dacd_models::stream;
use dacd_protocol::{Assignment, Ending, Reply, Request};
use dacd_study::{LearnerName, Phase, Report, Verdict};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::phases::{SPACE, chase, luck};
use crate::problems::{OUTSIDE, score, study, tune};
use crate::simulator::{STUDY, Simulator, number};

fn searched(simulator: &mut Simulator) -> usize {
    simulator.runs().iter().filter(|run| run.phase == Phase::Search).count()
}

fn last_learner(simulator: &mut Simulator) -> Option<LearnerName> {
    let Reply::Versions(page) = simulator.ask(Request::Versions { study: STUDY.into(), from: 0 })
    else {
        panic!()
    };
    page.items.last()?.learner
}

#[test]
fn it_closes_most_of_the_gap_on_sigmoid_after_a_short_search() {
    let problem = Sigmoid { dimensions: 1, noise: 0.0 };
    let mut simulator = tune(&problem, &study(&problem, 128, 0));
    let closed =
        (score(&problem, simulator.winner(), OUTSIDE..OUTSIDE + 500) - 6.70) / (9.21 - 6.70);
    assert!(closed > 0.85, "{closed}");
    assert!(searched(&mut simulator) < 26);
    assert_eq!(last_learner(&mut simulator), Some(LearnerName::Fqi));
}

#[test]
fn it_finds_the_luby_sequence() {
    let problem = Luby { steps: 16 };
    assert_eq!(score(&problem, tune(&problem, &study(&problem, 100, 0)).winner(), 0..1), 0.0);
}

/// Each step may invest, which earns nothing now and 0.4 more at each later harvest.
fn farm(simulator: &mut Simulator, run: &Assignment) -> f64 {
    let (mut stock, mut total, mut reward) = (0.0, 0.0, None);
    for step in 0..10 {
        let invests = simulator
            .report(run, Report { reward, ..Report::at(step).metric("stock", stock) })["invest"]
            == true.into();
        total += *reward.insert(if invests { 0.0 } else { 1.0 + 0.4 * stock });
        stock += f64::from(invests);
    }
    simulator.end(run, Ending::Finished { score: total, reward });
    total
}

#[test]
fn it_gives_up_reward_now_for_more_later_which_the_one_step_variant_cannot() {
    let harvest = |learner| {
        let mut simulator = Simulator::with(&format!(
            "runs = 160\nlearner = '{learner}'\nspace.invest = {{ choices = [false, true], dynamic = true }}"
        ));
        simulator.work(200, farm);
        let run = simulator.deploy(0);
        farm(&mut simulator, &run)
    };
    // Investing k times and then harvesting earns (10 − k)·(1 + 0.4·k): at most 15.6, at k = 4.
    assert!(
        harvest("auto") >= 15.0 - 1e-9
            && harvest("dqn") >= 15.0 - 1e-9
            && harvest("tabular") >= 14.0
    );
    assert_eq!(harvest("one_step"), 10.0);
}

#[test]
fn rewards_that_do_not_lead_to_the_score_are_left_aside() {
    // They pay for a high `x`, and have nothing to do with the score; or they add up to it over a
    // run of constants, yet no single action shows in them.
    for tracks_score in [false, true] {
        let mut simulator = Simulator::with(&format!("runs = 100\n{SPACE}"));
        simulator.work(200, |simulator, run| {
            let (mut random, mut score, mut reward) = (stream(run.seed, 1), 0.0, None);
            for step in 0..8 {
                let x = number(&simulator.report(run, Report { reward, ..Report::at(step) }), "x");
                let noise = random.sample::<f64, _>(StandardNormal);
                reward = Some(if tracks_score { noise } else { x });
                score += noise * if step % 2 == 0 { 1.0 } else { 0.2 };
            }
            score
        });
        assert_eq!(last_learner(&mut simulator), Some(LearnerName::Residual), "{tracks_score}");
    }
}

#[test]
fn the_search_gives_way_where_constants_make_no_difference_unless_shares_are_given() {
    let search = |shares: &str, train: fn(&mut Simulator, &Assignment) -> f64| {
        let mut simulator = Simulator::with(&format!("runs = 300\n{shares}\n{SPACE}"));
        simulator.work(125, train);
        searched(&mut simulator)
    };
    assert!(search("", |_, run| luck(run)) <= 80);
    assert_eq!(
        search("shares = { search = 8, control = 9, confirm = 3 }", |_, run| luck(run)),
        120
    );
    // Nothing but zeros may be a plateau around a narrow peak.
    assert_eq!(search("", |_, _| 0.0), 120);
}

#[test]
fn without_a_true_gain_the_verdict_is_seldom_better() {
    let fooled = (0..60).filter(|seed| {
        let learner = ["auto", "residual", "one_step"][seed % 3];
        let mut simulator =
            Simulator::with(&format!("runs = 40\nseed = {seed}\nlearner = '{learner}'\n{SPACE}"));
        simulator.work(100, |simulator, run| {
            let rewards: [f64; 4] = stream(run.seed, 1).random();
            (0..).zip(rewards).for_each(|(step, reward)| {
                drop(simulator.report(run, Report::at(step).reward(reward)))
            });
            rewards.iter().sum()
        });
        simulator.summary().confirmation.unwrap().verdict == Verdict::Better
    });
    assert!(fooled.count() <= 3);
}

#[test]
fn far_from_all_it_has_seen_a_policy_falls_back_to_the_incumbent() {
    for learner in ["residual", "fqi"] {
        let mut simulator = Simulator::with(&format!("runs = 80\nlearner = '{learner}'\n{SPACE}"));
        simulator.work(100, |simulator, run| {
            let mut total = 0.0;
            for step in 0..8 {
                let report = Report::at(step)
                    .metric("load", stream(run.seed, step).random())
                    .metric("clock", run.run.id.0 as f64)
                    .score(total);
                total -=
                    (number(&simulator.report(run, report), "x") - (0.9 - 0.1 * step as f64)).abs();
            }
            total
        });
        let (best, run) = (simulator.summary().best.unwrap().config, simulator.deploy(0));
        let mut at =
            |load| simulator.report(&run, Report::at(0).metric("load", load).metric("clock", 1e6));
        assert!(number(&at(0.5), "x") > 0.7 && number(&at(1.5), "x") > 0.7, "{learner}");
        assert!([10.0, -1e9, f64::INFINITY].map(&mut at).iter().all(|values| *values == best));
        assert_ne!(at(0.5), best);
    }
}

#[test]
fn a_run_keeps_its_version_while_others_are_learned_and_a_repeated_report_moves_nothing() {
    let space = "space = { x = { low = 0, high = 1, dynamic = true, max_change = 0.01 }, y = { low = 0, high = 1 } }";
    let mut simulator =
        Simulator::with(&format!("runs = 60\nlease = 1e6\nlearner = 'residual'\n{space}"));
    simulator.work(30, chase);
    let run = simulator.start();
    let call = simulator.call(Request::Report { run: run.run.clone(), report: Report::at(7) });
    let first = simulator.exchange(&call);
    simulator.work(10, chase);
    simulator.restart(0.0);
    assert_eq!(simulator.exchange(&call), first);
    assert_eq!(simulator.runs()[run.run.id.0].policy, run.policy);
    assert!(simulator.runs().last().unwrap().policy.unwrap().0 > run.policy.unwrap().0);
}
