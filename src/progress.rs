//! A study's progress: a bar in a terminal, and a line now and then in a log.

use dacd_client::{Overview, Stage};
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

const TEMPLATE: &str = "{msg:26} {wide_bar} {pos}/{len} runs, {eta} left";
/// Lines written in place of the bar.
const LINES: u64 = 8;

pub struct Progress {
    bar: ProgressBar,
    logged: (Stage, u64),
}

impl Progress {
    pub fn new(study: &Overview) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::new(study.budget).with_style(style).with_position(study.finished);
        bar.reset_eta();
        Self { bar: bar.with_finish(ProgressFinish::AndClear), logged: milestone(study) }
    }

    /// Writes a line without tearing the bar.
    pub fn note(&self, line: &str) {
        self.bar.suspend(|| eprintln!("{line}"));
    }

    pub fn show(&mut self, study: &Overview) {
        let doing = match study.phase {
            Stage::Search => "searching fixed values",
            Stage::Control => "learning a policy",
            Stage::Confirm | Stage::Done => "confirming on fresh seeds",
        };
        self.bar.set_message(doing);
        self.bar.set_position(study.finished);
        if self.bar.is_hidden() && milestone(study) != self.logged && study.phase != Stage::Done {
            self.logged = milestone(study);
            let left = HumanDuration(self.bar.eta());
            eprintln!("{doing}: {}/{} runs, {left} left", study.finished, study.budget);
        }
    }
}

fn milestone(study: &Overview) -> (Stage, u64) {
    (study.phase, study.finished * LINES / study.budget)
}
