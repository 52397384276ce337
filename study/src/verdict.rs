//! A confirmation in words, for the terminal and the dashboard alike.

use crate::{Confirmation, Verdict, Winner, limits};

impl Confirmation {
    /// What it means, a line for each sentence.
    pub fn in_words(&self) -> String {
        if self.difference.is_none() {
            return String::new();
        }
        let more = self.to_decide().map(|sentence| sentence + "\n").unwrap_or_default();
        format!("Verdict: {}. {}\n{more}", self.verdict, self.advice())
    }

    /// What to use, and why. Only a verdict of `better` is called a gain.
    pub fn advice(&self) -> &'static str {
        match (self.verdict, self.winner) {
            (Verdict::Better, _) => "The policy beat the static configuration. Use the policy.",
            (Verdict::Worse, _) => {
                "The policy did not beat the static configuration: it did worse. Use the static values."
            }
            (Verdict::Undecided, Winner::Static) => {
                "The policy did not beat the static configuration: it is behind, if perhaps by chance.\n\
             Use the static values."
            }
            (Verdict::Undecided, Winner::Dynamic) => {
                "The policy did not beat the static configuration: its lead may be luck.\n\
             It is still the better bet, so it is what gets deployed."
            }
        }
    }

    /// What it would take to decide, if it is undecided.
    pub fn to_decide(&self) -> Option<String> {
        Some(match self.runs_to_decide? {
            runs @ ..=limits::RUNS => {
                format!(
                    "A difference of this size would take about {runs} confirmation runs to decide."
                )
            }
            _ => "A difference of this size is too small for any study to decide.".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Estimate;

    #[test]
    fn every_verdict_but_better_says_that_the_policy_did_not_win() {
        let estimate = Estimate { mean: 0.1, ci: Some([-0.1, 0.3]), n: 9, failed: 0 };
        for (verdict, winner, lost) in [
            (Verdict::Better, Winner::Dynamic, false),
            (Verdict::Undecided, Winner::Dynamic, true),
            (Verdict::Undecided, Winner::Static, true),
            (Verdict::Worse, Winner::Static, true),
        ] {
            let text = Confirmation {
                incumbent: estimate,
                policy: Some(estimate),
                difference: Some(estimate),
                level: 0.95,
                verdict,
                winner,
                runs_to_decide: None,
                iqm: false,
            }
            .in_words();
            assert_eq!(text.contains("did not beat the static configuration"), lost, "{text}");
        }
    }
}
