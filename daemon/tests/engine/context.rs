//! Instances, starting from another study, and the policies that users keep.

use dacd_policies::{Pilot, Policy};
use dacd_protocol::{Assignment, Ending, RefusalKind, Reply, Request};
use dacd_study::{
    Instance, Metrics, Phase, PolicyId, Report, Role, RunId, Schedule, Selection, Spec, Trend,
    Verdict,
};

use crate::phases::{SPACE, chase, luck};
use crate::simulator::{STUDY, Simulator, number, spec};

/// `x` should be the instance's `size`. Larger instances score far higher, whatever is done.
const FAMILY: &str = "space.x = { low = 0, high = 1, dynamic = true }
    [instances]
    a = { features.size = 0.1 }
    b = { features.size = 0.3 }
    c = { features.size = 0.5, steps = 4 }
    d = { features.size = 0.7 }
    e = { features.size = 0.9 }
    p = { features.size = 0.15, test = true }
    q = { features.size = 0.85, test = true }";

fn fit(simulator: &mut Simulator, run: &Assignment, rewarded: bool) -> f64 {
    let (size, steps) = (run.features["size"], run.steps.unwrap());
    let (mut total, mut reward) = (0.0, None);
    for step in 0..steps {
        let x = number(&simulator.report(run, Report { reward, ..Report::at(step) }), "x");
        let earned = (20.0 * size - (x - size).abs()) / steps as f64;
        (total, reward) = (total + earned, rewarded.then_some(earned));
    }
    let score = total + 0.01 * luck(run);
    simulator.end(run, Ending::Finished { score, reward });
    score
}

fn family(rewarded: bool) -> Simulator {
    let mut simulator = Simulator::with(&format!("runs = 128\nsteps = 8\n{FAMILY}"));
    simulator.work(200, |simulator, run| fit(simulator, run, rewarded));
    simulator
}

fn schedule(simulator: &mut Simulator, select: Selection) -> Schedule {
    match simulator.ask(Request::Schedule { study: STUDY.into(), select }) {
        Reply::Schedule(schedule) => schedule,
        other => panic!("{other:?}"),
    }
}

fn refusal(reply: Reply) -> (RefusalKind, String) {
    let Reply::Error(refusal) = reply else { panic!("{reply:?}") };
    (refusal.kind, refusal.message)
}

#[test]
fn one_policy_serves_all_instances_and_is_confirmed_in_pairs_on_unseen_ones() {
    for rewarded in [false, true] {
        let mut simulator = family(rewarded);
        let runs = simulator.runs();
        let on = |name: &str, wanted: fn(Phase) -> bool| {
            runs.iter()
                .filter(|run| wanted(run.phase) && run.instance.as_deref() == Some(name))
                .count()
        };
        let tuned = ["a", "b", "c", "d", "e"].map(|name| on(name, |phase| phase != Phase::Confirm));
        assert!(tuned.iter().all(|count| count.abs_diff(tuned[0]) <= 1), "{tuned:?}");
        assert_eq!(tuned.iter().sum::<usize>() + on("p", |_| true) + on("q", |_| true), runs.len());
        assert_eq!(
            on("p", |phase| phase != Phase::Confirm) + on("q", |phase| phase != Phase::Confirm),
            0
        );

        // The instances' scores differ by 14, and the gain is 0.35 at best.
        let summary = simulator.summary();
        let confirmation = summary.confirmation.unwrap();
        let difference = confirmation.difference.unwrap();
        let [low, high] = difference.ci.unwrap();
        assert!(difference.mean > 0.15 && high - low < 1.0, "{rewarded}: {confirmation:?}");
        // From final scores alone, about one study in eight ends undecided.
        assert!(!rewarded || confirmation.verdict == Verdict::Better, "{confirmation:?}");

        let features = Metrics::from([("size".into(), 0.75)]);
        let mut pilot =
            Pilot::new(simulator.winner(), Instance { features, ..Instance::default() }).unwrap();
        let miss = |step| (number(pilot.report(&Report::at(step)).unwrap(), "x") - 0.75).abs();
        let miss = (0..8).map(miss).sum::<f64>() / 8.0;
        assert!(miss < 0.15, "{rewarded}: {miss}");
    }
}

#[test]
fn schedules_are_shown_by_instance_and_by_run_with_what_they_react_to() {
    let mut simulator = family(true);
    for (name, size, replayed) in [("a", 0.1, true), ("q", 0.85, false)] {
        let found = schedule(
            &mut simulator,
            Selection { instance: Some(name.into()), ..Selection::default() },
        );
        assert!(
            (found.parameters["x"][10].median.as_f64().unwrap() - size).abs() < 0.12,
            "{found:?}"
        );
        assert_eq!(found.replayed, replayed);
    }
    let reaction =
        schedule(&mut simulator, Selection::default()).reacts_to.remove("x").unwrap().remove(0);
    assert!(
        reaction.metric == "size" && reaction.trend == Trend::Rises && reaction.strength > 0.5,
        "{reaction:?}"
    );

    let run = simulator.deploy(0);
    simulator.report(&run, Report::at(0).metric("size", 0.9));
    let applied = [("x".into(), 7.0.into())].into();
    let sent = simulator.report(&run, Report { applied, ..Report::at(4).metric("size", 0.1) });
    let last = simulator.report(&run, Report::at(6));
    let own = schedule(&mut simulator, Selection { run: Some(run.run.id), ..Selection::default() });
    assert_eq!(
        [9, 10, 20].map(|point| own.parameters["x"][point].median.clone()),
        [7.0.into(), sent["x"].clone(), last["x"].clone()]
    );
    assert_eq!((own.runs, own.version), (1, run.policy));
    let search =
        schedule(&mut simulator, Selection { run: Some(RunId(0)), ..Selection::default() });
    assert_eq!(search.parameters["x"][20].median, simulator.runs()[0].config["x"]);

    let select = Selection { instance: Some("z".into()), ..Selection::default() };
    let (kind, message) = refusal(simulator.ask(Request::Schedule { study: STUDY.into(), select }));
    assert!(kind == RefusalKind::NotFound && message.contains("a, b, c"), "{message}");
}

#[test]
fn an_instance_that_was_tuned_on_cannot_become_a_test_instance() {
    let mut simulator = Simulator::with(&format!("runs = 40\nsteps = 8\n{FAMILY}"));
    simulator.work(10, |simulator, run| fit(simulator, run, false));
    let moved = FAMILY.replace("0.3 }", "0.3, test = true }");
    let error = simulator.open(&spec(&format!("runs = 40\nsteps = 8\n{moved}")), true).unwrap_err();
    assert!(error.message.contains("instances.b: it has been tuned on"), "{error}");
    simulator
        .open(&spec(&format!("runs = 40\nsteps = 8\n{FAMILY}\nf.features.size = 0")), true)
        .unwrap();
    simulator.work(10, |simulator, run| fit(simulator, run, false));
    assert!(simulator.runs().iter().any(|run| run.instance.as_deref() == Some("f")));
}

#[test]
fn versions_are_listed_and_the_exported_winner_acts_as_a_deployment_does() {
    let mut simulator = Simulator::with(&format!("runs = 100\n{SPACE}"));
    simulator.work(60, chase);
    assert_eq!(
        refusal(simulator.ask(Request::Policy { study: STUDY.into(), version: None })).0,
        RefusalKind::NotReady
    );
    simulator.work(100, chase);
    simulator.restart(0.0);
    let Reply::Versions(page) = simulator.ask(Request::Versions { study: STUDY.into(), from: 0 })
    else {
        panic!()
    };
    let mut roles: Vec<_> = page.items.iter().map(|version| version.role).collect();
    roles.dedup();
    assert_eq!(roles, [Role::Holding, Role::Candidate, Role::Winner]);
    let confirmed = simulator.summary().confirmation.unwrap().policy.unwrap();
    let winner = page.items.last().unwrap();
    assert!(winner.runs == confirmed.n && (winner.score.unwrap() - confirmed.mean).abs() < 1e-12);

    let file = simulator.winner().to_json();
    let mut pilot = Pilot::new(Policy::from_json(&file).unwrap(), Instance::default()).unwrap();
    let run = simulator.deploy(3);
    assert_eq!(*pilot.config(), run.config);
    for report in (0..9).map(|step| Report::at(step).metric("step", step as f64)) {
        assert_eq!(*pilot.report(&report).unwrap(), simulator.report(&run, report));
    }
    let missing = Request::Policy { study: STUDY.into(), version: Some(PolicyId(999)) };
    assert_eq!(refusal(simulator.ask(missing)).0, RefusalKind::NotFound);
}

#[test]
fn a_damaged_policy_file_is_refused_or_still_keeps_its_limits() {
    let mut simulator = family(true);
    let (file, space) = (simulator.winner().to_json(), simulator.summary().space);
    assert!(
        Policy::from_json(&file.replace("\"dacd_policy\":1", "\"dacd_policy\":2"))
            .unwrap_err()
            .0
            .contains("upgrade")
    );
    let digits: Vec<_> =
        file.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).collect();
    let mut refused = 0;
    for &at in digits[..200].iter().chain(digits.iter().step_by(digits.len() / 100)) {
        let Ok(policy) = Policy::from_json(&[&file[..at], "99", &file[at + 1..]].concat()) else {
            refused += 1;
            continue;
        };
        let is_same_space = *policy.space() == space;
        let mut pilot = Pilot::new(policy, Instance::default()).unwrap();
        assert!(
            space.allows(pilot.report(&Report::at(3).metric("size", 0.4)).unwrap())
                || !is_same_space
        );
    }
    assert!(refused > 5);
}

/// Runs the study `earlier` to its end, and creates [`STUDY`] from it.
fn heir(earlier: fn(&mut Simulator, &Assignment) -> f64, runs: u64, seed: u64) -> Simulator {
    let mut simulator = Simulator::default();
    simulator
        .open(&Spec { name: "earlier".into(), ..spec(&format!("runs = 100\n{SPACE}")) }, false)
        .unwrap();
    while let Reply::Run(run) = simulator.ask(Request::Start { study: "earlier".into() }) {
        let score = earlier(&mut simulator, &run);
        simulator.finish(&run, score);
    }
    simulator
        .open(
            &spec(&format!("runs = {runs}\nseed = {seed}\nstart_from = 'earlier'\n{SPACE}")),
            false,
        )
        .unwrap();
    simulator.restart(0.0);
    simulator
}

fn deployed_score(mut simulator: Simulator) -> f64 {
    simulator.work(200, chase);
    (0..10)
        .map(|seed| {
            let run = simulator.deploy(seed);
            chase(&mut simulator, &run)
        })
        .sum::<f64>()
        / 10.0
}

#[test]
fn a_study_that_starts_from_another_needs_few_runs_even_on_another_scale() {
    let scaled = |simulator: &mut Simulator, run: &Assignment| 100.0 * chase(simulator, run) + 7.0;
    let warm: f64 = (1..4).map(|seed| deployed_score(heir(scaled, 16, seed)) / 3.0).sum();
    let cold: f64 = (1..4)
        .map(|seed| {
            deployed_score(Simulator::with(&format!("runs = 16\nseed = {seed}\n{SPACE}"))) / 3.0
        })
        .sum();
    assert!(warm > -0.12 && warm > cold + 0.1, "{warm} against {cold}");
}

#[test]
fn a_misleading_history_is_outgrown() {
    let score = deployed_score(heir(|simulator, run| -chase(simulator, run), 140, 1));
    assert!(score > -0.15, "{score}");
}

#[test]
fn starting_from_nothing_useful_is_refused_with_the_cause() {
    let mut simulator = Simulator::with(&format!("runs = 10\n{SPACE}"));
    let mut error = |from: &str, space: &str| {
        let heir = Spec {
            name: "heir".into(),
            start_from: Some(from.into()),
            ..spec(&format!("runs = 10\n{space}"))
        };
        simulator.open(&heir, false).unwrap_err().message
    };
    assert!(error("typo", SPACE).starts_with("start_from: there is no study \"typo\""));
    assert!(error(STUDY, SPACE).contains("no finished run"));
    assert!(error(STUDY, "space.z = { low = 0, high = 1 }").contains("none of these parameters"));
}

#[test]
fn a_test_instance_cannot_come_tuned_on_from_an_earlier_study() {
    let mut simulator = Simulator::with(&format!("runs = 40\nsteps = 8\n{FAMILY}"));
    simulator.work(10, |simulator, run| fit(simulator, run, false));
    let moved = spec(&format!("runs = 40\n{}", FAMILY.replace("0.3 }", "0.3, test = true }")));
    let heir = Spec { name: "heir".into(), start_from: Some(STUDY.into()), ..moved };
    let error = simulator.open(&heir, false).unwrap_err();
    assert!(error.message.starts_with("start_from: instances.b: it has been tuned on"), "{error}");
}

#[test]
fn a_policy_that_diverges_on_a_hard_test_instance_does_not_win() {
    let mut simulator = Simulator::with(&format!(
        "runs = 60\n{SPACE}\ninstances = {{ easy = {{}}, hard.test = true }}"
    ));
    simulator.work(100, |_, run| match (run.phase, run.policy) {
        (Phase::Confirm, Some(_)) => f64::NAN,
        (Phase::Confirm, None) => 100.0 + luck(run),
        _ => 900.0 + luck(run),
    });
    assert!(simulator.summary().confirmation.unwrap().difference.unwrap().mean < 0.0);
}

#[test]
fn instances_of_different_lengths_do_not_pass_for_rewards() {
    let instances = "instances = { short.steps = 4, long.steps = 16 }";
    let mut simulator = Simulator::with(&format!("runs = 60\n{SPACE}\n{instances}"));
    simulator.work(100, |simulator, run| {
        (0..run.steps.unwrap()).for_each(|step| drop(simulator.report(run, Report::at(step))));
        luck(run) - run.steps.unwrap() as f64
    });
    let Reply::Versions(page) = simulator.ask(Request::Versions { study: STUDY.into(), from: 0 })
    else {
        panic!()
    };
    assert!(page.items.iter().all(|version| version.learner != Some(dacd_study::LearnerName::Fqi)));
}
