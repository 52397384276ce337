//! A run that ended elsewhere, on its way into a study or out of one.

use serde::{Deserialize, Serialize};

use crate::{Exchange, Invalid, Phase, Run, RunState, limits, require};

/// A run that has ended, with its reports.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PastRun {
    /// The run. A study that takes it in gives it a new id.
    pub run: Run,
    /// Its reports, in the order of their steps.
    pub reports: Vec<Exchange>,
}

impl PastRun {
    /// Checks that a study could hold it.
    pub fn check(&self) -> Result<(), Invalid> {
        let Run { state, phase, score, config, applied, pinned, cause, policy, .. } = &self.run;
        require!(state.has_ended() || *state == RunState::Lost, "it is {state}, and has not ended");
        require!(
            *phase != Phase::Deploy && policy.is_none(),
            "a deployment or a policy cannot be imported"
        );

        let fits = match state {
            RunState::Complete => score.is_some_and(f64::is_finite),
            RunState::Stopped => score.is_none_or(f64::is_finite),
            _ => score.is_none(),
        };
        require!(self.run.forecast.is_none_or(f64::is_finite), "its forecast is not finite");
        require!(fits, "its score does not go with its state, {state}");
        let sent = self.reports.iter().map(|exchange| &exchange.sent);
        for values in [config, applied, pinned].into_iter().chain(sent) {
            require!(
                values.len() <= limits::PARAMETERS,
                "it has more than {} parameters",
                limits::PARAMETERS
            );
            values.keys().try_for_each(|name| limits::check_name(name))?;
        }
        self.run.instance.as_deref().map(limits::check_name).transpose()?;
        require!(
            cause.as_ref().is_none_or(|cause| cause.len() <= limits::CAUSE_BYTES),
            "its cause is too long"
        );
        self.reports.iter().try_for_each(|exchange| exchange.report.check(config))
    }
}
