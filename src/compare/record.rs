//! What one study did and found, as a paper has to report it.

use std::collections::{BTreeMap, BTreeSet};

use dacd_client::{Client, Config, Error, Phase, RunRecord, Spec, Stage, Study, Summary};
use dacd_study::{Estimate, History, Seeds, Winner};
use serde::Serialize;
use serde_json::{Map, Value};

/// One study's protocol and result.
#[derive(Debug, Serialize)]
pub struct Record {
    /// Its space, method, budget, cost, instances and tuning seed.
    pub spec: Spec,
    /// Where it is in its life.
    pub phase: Stage,
    /// Which of the incumbent and the policy was tested here; `None` with no confirmation.
    pub winner: Option<Winner>,
    /// Whether the winner was picked from the two by these very test runs.
    pub picked_on_test: bool,
    /// The incumbent, from which a policy starts too.
    pub config: Option<Config>,
    /// The seeds of the runs that it tuned on, and those of any study that it starts from.
    pub tuning_seeds: BTreeSet<u64>,
    /// The seeds of the winner's test runs.
    pub test_seeds: Vec<u64>,
    /// Whether no seed is in both.
    pub disjoint: bool,
    /// The instances that it tuned on.
    pub tuning_instances: BTreeSet<String>,
    /// The instances of the winner's test runs.
    pub test_instances: BTreeSet<String>,
    /// The score on each test seed; none if all those runs failed.
    pub test_scores: Vec<f64>,
    /// How many of the test runs failed.
    pub test_failures: usize,
    /// The score that stands in for theirs, as in the study's own confirmation.
    pub failure_score: Option<f64>,
    /// The runs of its budget that have ended.
    pub runs: u64,
    /// The time that its runs took, added up.
    pub seconds: f64,
}

impl Record {
    /// Every key of its study file, with the defaults filled in.
    pub fn settings(&self) -> Map<String, Value> {
        match serde_json::to_value(&self.spec) {
            Ok(Value::Object(settings)) => settings,
            _ => Map::new(),
        }
    }

    pub(super) fn read(client: &Client, study: &Study) -> Result<Self, Error> {
        let (summary, runs) = (study.summary()?, study.runs()?);
        let tuning = |run: &&RunRecord| run.phase != Phase::Confirm;
        let seeds = Seeds::among(&runs);
        let mut tuning_seeds: BTreeSet<_> =
            runs.iter().filter(tuning).filter_map(|run| seeds.of(run)).collect();
        let (mut earlier, mut seen) = (summary.spec.start_from.clone(), BTreeSet::new());
        while let Some(name) = earlier.filter(|name| seen.insert(name.clone())) {
            let study = client.join(&name)?;
            let runs = study.runs()?;
            let seeds = Seeds::among(&runs);
            tuning_seeds.extend(runs.iter().filter_map(|run| seeds.of(run)));
            earlier = study.terms()?.spec.start_from;
        }

        let Summary { overview, spec, space, best, confirmation, provisional, .. } = summary;
        let confirmation = confirmation.filter(|_| !provisional);
        let winner = confirmation.as_ref().map(|confirmation| match confirmation.policy {
            Some(policy) if confirmation.winner == Winner::Dynamic => (Winner::Dynamic, policy),
            _ => (Winner::Static, confirmation.incumbent),
        });
        let test = winner.map_or_else(Vec::new, |(winner, found)| test_runs(&runs, winner, found));
        let test_failures = test.iter().filter(|run| run.score.is_none()).count();
        let failure_score = (1..test.len()).contains(&test_failures).then(|| {
            // The confirmation knew nothing of later rounds.
            let known = runs.iter().filter(|run| run.round <= test[0].round);
            let history = History::of(&spec, space, known.cloned().collect());
            history.map(|history| dacd_policies::failure_score(&history))
        });
        let failure_score = failure_score.transpose()?;
        let instance = |run: &RunRecord| run.instance.clone();
        let duration = |run: &RunRecord| Some((run.ended? - run.started).max(0.0));
        Ok(Self {
            spec,
            phase: overview.phase,
            winner: winner.map(|(winner, _)| winner),
            picked_on_test: confirmation.is_some_and(|confirmation| confirmation.policy.is_some()),
            config: best.map(|best| best.config),
            disjoint: !test.iter().any(|run| tuning_seeds.contains(&run.seed)),
            tuning_seeds,
            test_seeds: test.iter().map(|run| run.seed).collect(),
            tuning_instances: runs.iter().filter(tuning).filter_map(instance).collect(),
            test_instances: test.iter().copied().filter_map(instance).collect(),
            test_scores: test.iter().filter_map(|run| run.score.or(failure_score)).collect(),
            test_failures,
            failure_score,
            runs: overview.finished,
            seconds: runs.iter().filter_map(duration).fold(0.0, |sum, seconds| sum + seconds),
        })
    }
}

/// The runs behind the winner's estimate. A study that was continued has confirmed other winners
/// too, or is confirming one now, so they are those of the round that agrees with the estimate.
fn test_runs(runs: &[RunRecord], winner: Winner, found: Estimate) -> Vec<&RunRecord> {
    let mut rounds = BTreeMap::<_, Vec<_>>::new();
    for run in runs {
        let is_winners = run.policy.is_some() == (winner == Winner::Dynamic);
        if run.phase == Phase::Confirm
            && is_winners
            && run.spends_budget()
            && run.state.is_finished()
        {
            rounds.entry(run.round).or_default().push(run);
        }
    }
    let mismatch = |runs: &Vec<&RunRecord>| {
        let scores: Vec<f64> = runs.iter().filter_map(|run| run.score).collect();
        let counts =
            runs.len().abs_diff(found.n) + (runs.len() - scores.len()).abs_diff(found.failed);
        let is_off = found.failed == 0
            && (dacd_models::stats::mean(&scores) - found.mean).abs() > 1e-9 * found.mean.abs();
        (counts, is_off)
    };
    rounds.into_values().rev().min_by_key(mismatch).unwrap_or_default()
}
