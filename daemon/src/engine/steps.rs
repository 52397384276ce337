//! The steps of a plan that need a model, each as a job.

use dacd_policies::{Advice, Evidence, Policy, Proposed, learner, learns_stepwise};
use dacd_search::{Outlook, Sample};
use dacd_study::{Phase, Run, SamplerName};

use super::Turn;
use super::job::{Output, Purpose, Stream};
use super::plan::Step;
use super::reading::{Reader, refusal};
use super::study::Study;

impl Study {
    /// What the learner knows, if the round has got as far as learning.
    pub fn evidence(&self, turn: &Turn) -> Option<Evidence> {
        Some(Evidence {
            start: self.policies[self.round().start?.0].clone(),
            score: self.round().best.as_ref()?.score,
            history: self.history.clone(),
            policies: self.policies.clone(),
            instances: self.instances.clone(),
            earlier: self.heritage.as_ref().map(|heritage| heritage.earlier.clone()),
            round: self.round_index(),
            runs_left: self.room(),
            backend: turn.backend,
        })
    }

    pub fn work(&mut self, step: Step, turn: &mut Turn) {
        self.busy = true;
        let spec = &self.record.spec;
        let (name, learner, steps) = (spec.learner, learner(spec.learner), spec.steps);
        let (outlook, queued) = (self.outlook(), self.next_in_queue());
        let purpose = Purpose::Step(step);
        let mut random = self.random(match step {
            Step::Sample | Step::Propose | Step::Advise => Stream::Run(self.tally.issued),
            Step::Refine => return self.spawn_refinement(purpose, turn),
            Step::Review => Stream::Analysis,
            Step::Aim | Step::CloseSearch => Stream::Incumbent,
            Step::CloseControl => Stream::Policy,
        });
        let (reader, evidence) = (self.reader(), self.evidence(turn));
        self.spawn(purpose, turn, move |archive| {
            let (Reader { history, .. }, random) = (&reader, &mut random);
            let lessons = || reader.lessons(archive);
            Ok(match (step, evidence) {
                (Step::Sample, _) if let Some((place, values)) = queued => {
                    let sampler = if outlook.sampler == SamplerName::Grid {
                        SamplerName::Random
                    } else {
                        outlook.sampler
                    };
                    let rest = dacd_search::sample(Outlook { sampler, ..outlook }, history, random);
                    let mut config = rest.map(|sample| sample.config).unwrap_or_default();
                    history.space.hold(&mut config, &values);
                    Output::Sample(Some(Sample { config, repeats: None }), Some(place))
                }
                (Step::Sample, _) => {
                    let sample = match &reader.earlier {
                        Some(earlier) => {
                            dacd_search::sample_after(outlook, history, &earlier.history, random)
                        }
                        None => dacd_search::sample(outlook, history, random),
                    };
                    Output::Sample(sample, None)
                }
                (Step::Aim, _) => Output::Incumbent(dacd_search::incumbent(history, random), None),
                (Step::Advise, evidence) => Output::Advice(
                    evidence
                        .map(|evidence| Advice::new(name, &evidence, random))
                        .unwrap_or_default(),
                ),
                (Step::Review, _) => {
                    // A policy that is learned step by step takes nothing from the incumbent but
                    // the values of the parameters that it cannot change.
                    let is_all_dynamic = history.space.parameters().values().all(|p| p.dynamic);
                    let is_moot = is_all_dynamic && learns_stepwise(&lessons().map_err(refusal)?);
                    Output::Enough(is_moot || dacd_search::is_exhausted(history, random))
                }
                (Step::CloseSearch, _) => {
                    let best = dacd_search::incumbent(history, random);
                    let mut start = None;
                    if let (Some(best), Some(_)) = (&best, history.space.dynamic().next()) {
                        let is_complete =
                            |run: &Run| run.phase == Phase::Search && run.result().is_some();
                        let traces = reader.few(archive, is_complete).map_err(refusal)?;
                        start = Some(Policy::holding(
                            history.space.clone(),
                            best.config.clone(),
                            steps,
                            &traces,
                        ));
                    }
                    Output::Incumbent(best, start)
                }
                (Step::Propose, Some(evidence)) if let Some(heirloom) = evidence.heirloom() => {
                    Output::Proposed(Proposed::New(heirloom.into()))
                }
                (Step::Propose, Some(evidence)) => {
                    Output::Proposed(learner.propose(&evidence, &lessons, random).map_err(refusal)?)
                }
                (Step::CloseControl, Some(evidence)) => {
                    Output::Policy(learner.recommend(&evidence, &lessons, random).map_err(refusal)?)
                }
                _ => Output::Policy(None),
            })
        });
    }
}
