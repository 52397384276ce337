//! Taking a study's runs one after another, and telling it how each ended.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use anyhow::Result;
use dacd_client::{Error, Run, Study};

use super::crashes::{Crashes, Permit};
use super::folder::RunFolder;
use super::halt::Halt;
use super::inputs::Template;
use super::launch::{Outcome, launch};
use super::message::Finish;
use super::{Arguments, Checkpoints};

pub struct Worker<'a> {
    pub arguments: &'a Arguments,
    pub template: &'a Template,
    /// The study's folder, which holds one for each run.
    pub folder: PathBuf,
    pub checkpoints: Checkpoints,
    pub halt: &'a Halt,
    pub crashes: &'a Crashes,
}

impl Worker<'_> {
    /// Works until the study is over or the command stops. Each failed run makes a note.
    pub fn work(&self, study: &Study, notes: &Sender<String>) {
        while let Some(permit) = self.crashes.permit() {
            let done = match study.start() {
                Ok(Some(run)) => self.complete(run, &permit, notes),
                Ok(None) => return,
                Err(error) => Err(error),
            };
            if let Err(fault) = done {
                return self.halt.because(fault.into());
            }
        }
    }

    fn attempt(&self, run: &mut Run) -> Result<(RunFolder, Outcome)> {
        let mut folder = RunFolder::open(&self.folder, run)?;
        let command = self.template.command(run, &folder)?;
        let outcome =
            launch(command, run, &mut folder, &self.checkpoints, self.arguments, self.halt)?;
        folder.close();
        Ok((folder, outcome))
    }

    fn complete(&self, mut run: Run, permit: &Permit, notes: &Sender<String>) -> Result<(), Error> {
        let (folder, outcome) = match self.attempt(&mut run) {
            Ok(ended) => ended,
            Err(fault) => {
                // An interrupted run is handed out again at once, so no worker may ask for more.
                let cause = format!("{fault:#}");
                self.halt.because(fault);
                run.interrupt(cause)?;
                return Err(Error::Interrupted);
            }
        };
        let (id, log) = (run.id(), folder.log_path());
        let note = |why: &str| {
            drop(notes.send(format!("run {id} failed: {why}; see {}", log.display())));
        };
        let told = match outcome {
            Outcome::Scored(Finish { score, reward }) => {
                permit.scored();
                if !score.is_finite() {
                    note(&format!("the score was {score}"));
                }
                match reward {
                    Some(reward) => run.finish_with_reward(score, reward),
                    None => run.finish(score),
                }
            }
            Outcome::Stopped => run.interrupt("it was told to stop"),
            Outcome::Crashed { why, stderr } => {
                note(&why);
                let cause = match stderr.as_str() {
                    "" => why,
                    _ => format!("{why}. Its standard error ends:\n{stderr}"),
                };
                permit.crashed(format!("{cause}\nIts log is {}", log.display()));
                run.fail(cause)
            }
        };
        // A refusal concerns this run alone, and is no reason to stop the others.
        if let Err(Error::Refused(refusal)) = &told {
            notes.send(format!("the result of run {id} was refused: {refusal}")).ok();
            return Ok(());
        }
        told
    }
}
