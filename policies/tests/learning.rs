//! Residual policy search on problems whose best schedule is known.

use std::sync::Arc;

use dacd_models::{Random, stats, stream};
use dacd_policies::{Evidence, Policy, Trace, learner, schedule};
use dacd_study::{
    Config, Exchange, History, LearnerName, Metrics, Phase, PolicyId, Report, Run, RunId, Spec,
    Value,
};
use rand::RngExt;
use rand_distr::StandardNormal;

const SPEC: &str = "name = 's'
    runs = 1
    constraints = ['lower < upper', 'upper <= cap']
    [space]
    x = { low = 0, high = 1, dynamic = true }
    lower = { low = 0, high = 0.9, dynamic = true }
    upper = { low = 0.1, high = 1, dynamic = true }
    cap = { low = 0.1, high = 1 }
    mode = { choices = ['slow', 'mid', 'fast'], dynamic = true }";

/// Where `x` should be, given progress and the run's wind, which it reports as a metric.
type Target = fn(f64, f64) -> f64;

fn incumbent() -> Config {
    let numbers = [("x", 0.5), ("lower", 0.5), ("upper", 0.55), ("cap", 0.6)];
    let numbers = numbers.map(|(name, number)| (name.into(), number.into()));
    numbers.into_iter().chain([("mode".into(), "mid".into())]).collect()
}

/// One run of ten steps. Its score is the mean squared distance from the target, negated.
fn train(policy: &Policy, target: Target, random: &mut Random) -> Trace {
    let exchange = |step| {
        let report =
            Report::at(step).metric("wind", random.random_range(-1.0..1.0)).metric("flat", 1.0);
        Exchange { sent: policy.decide(step, &report.metrics), report }
    };
    let exchanges: Vec<_> = (0..10).map(exchange).collect();
    let miss = |e: &Exchange| {
        (e.sent["x"].as_f64().unwrap()
            - target(e.report.step as f64 / 9.0, e.report.metrics["wind"]))
        .powi(2)
    };
    let mut run = Run::new(RunId(0), 0, incumbent());
    run.finish(-stats::mean(&exchanges.iter().map(miss).collect::<Vec<_>>()));
    Trace { run: Arc::new(run), exchanges }
}

fn learn(target: Target, runs: u64, noise: f64, random: &mut Random) -> (Evidence, Policy) {
    let spec = Spec::from_toml(SPEC).unwrap();
    let history = History::new(spec.check().unwrap(), spec.direction);
    let holding =
        |traces: &[Trace]| Policy::holding(history.space.clone(), incumbent(), None, traces);
    let traces: Vec<_> = (0..10).map(|_| train(&holding(&[]), target, random)).collect();
    let start = Arc::new(holding(&traces));
    let mut evidence = Evidence { history, policies: Vec::new(), start, runs_left: runs };
    let learner = learner(LearnerName::Residual);
    assert_eq!(learner.recommend(&evidence, random), None);
    for index in 0..runs as usize {
        let policy = learner.propose(&evidence, random);
        let run = Run::new(RunId(index), 0, incumbent());
        let mut run = Run { phase: Phase::Control, policy: Some(PolicyId(index)), ..run };
        let luck = noise * random.sample::<f64, _>(StandardNormal);
        run.finish(train(&policy, target, random).run.score.unwrap() + luck);
        evidence.history.runs.push(Arc::new(run));
        evidence.policies.push(Arc::new(policy));
        evidence.runs_left -= 1;
    }
    let policy = learner.recommend(&evidence, random).unwrap();
    (evidence, policy)
}

/// The share of the gap from the best constant, 0.5, to the perfect score of 0 that is closed.
fn gap_closed(target: Target, noise: f64) -> f64 {
    let closed = (0..4).map(|seed| {
        let mut random = stream(seed, 0);
        let (evidence, policy) = learn(target, 80, noise, &mut random);
        let mut worth = |policy: &Policy| -> f64 {
            (0..200).map(|_| train(policy, target, &mut random).run.score.unwrap()).sum()
        };
        1.0 - worth(&policy) / worth(&evidence.start)
    });
    stats::mean(&closed.collect::<Vec<_>>())
}

#[test]
fn it_learns_a_ramp_through_noise_of_half_the_gain() {
    let closed = gap_closed(|progress, _| 0.8 - 0.6 * progress, 0.02);
    assert!(closed > 0.7, "{closed}");
}

#[test]
fn it_learns_to_follow_a_metric_that_no_schedule_could_predict() {
    let closed = gap_closed(|_, wind| 0.5 + 0.4 * wind, 0.01);
    assert!(closed > 0.7, "{closed}");
}

#[test]
fn every_policy_keeps_limits_and_constraints_whatever_the_metrics() {
    let (evidence, _) = learn(|progress, _| progress, 40, 0.1, &mut stream(0, 0));
    let mut modes = std::collections::BTreeSet::new();
    for policy in &evidence.policies {
        for (step, wind) in
            (0..14).zip([0.3, -1e300, f64::NAN, f64::INFINITY, 7.0].into_iter().cycle())
        {
            let mut values = incumbent();
            values.extend(policy.decide(step, &Metrics::from([("wind".into(), wind)])));
            assert!(evidence.history.space.allows(&values), "{values:?}");
            assert_eq!(values["cap"], Value::Float(0.6));
            modes.insert(values["mode"].to_string());
        }
    }
    assert_eq!(modes.len(), 3);
    let mut held = incumbent();
    held.remove("cap");
    assert_eq!(evidence.start.decide(5, &Metrics::from([("wind".into(), 1.0)])), held);
}

#[test]
fn the_schedule_shows_what_runs_applied() {
    let (target, mut random): (Target, _) = (|progress, _| progress, stream(0, 0));
    let (_, policy) = learn(target, 20, 0.0, &mut random);
    let mut traces: Vec<_> = (0..11).map(|_| train(&policy, target, &mut random)).collect();
    for (index, trace) in traces.iter_mut().enumerate() {
        trace.exchanges[1].report.applied.insert("x".into(), Value::Float(index as f64));
    }
    let course = schedule(&policy, &traces, false).parameters.remove("x").unwrap();
    let (first, last) = (&course[0], &course[20]);
    assert_eq!(
        [&first.low, &first.median, &first.high].map(|v| v.as_f64().unwrap()),
        [1.0, 5.0, 9.0]
    );
    let sent: Vec<_> = traces.iter().map(|t| t.exchanges[9].sent["x"].as_f64().unwrap()).collect();
    assert_eq!((last.progress, last.median.as_f64()), (1.0, Some(stats::sorted(&sent)[5])));
}
