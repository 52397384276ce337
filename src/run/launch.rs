//! One start of the program: answering its reports, stopping it if need be, and judging how it ended.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use dacd_client::{Error, Run};
use rustix::process::Signal;

use super::folder::RunFolder;
use super::halt::Halt;
use super::lines::{Line, Lines, Tail};
use super::message::{self, Finish, Message};
use super::process::{Process, Stream};
use super::{Arguments, Checkpoints, Handover};

/// How long to read on after the program has exited, for output still passing through a `tee`.
const LINGER: Duration = Duration::from_secs(1);
/// How long after the program dacd's own signal may come, when a batch system signals both.
const SIGNAL_LAG: Duration = Duration::from_secs(1);
/// A program that sends more reports than this after being told to stop is not listening, and
/// waiting for it would waste what stopping saves.
const PARTING_REPORTS: u64 = 1;
/// Bytes of standard error in a failure's cause: a traceback, within the daemon's limit.
const STDERR_BYTES: usize = dacd_study::limits::CAUSE_BYTES / 2;

pub enum Outcome {
    /// It gave a score, which may be NaN.
    Scored(Finish),
    Crashed {
        why: String,
        stderr: String,
    },
    /// It was told to stop, and gave no score.
    Stopped,
}

/// Runs the command to its end. An error is no fault of the run's configuration.
pub fn launch(
    command: Command,
    run: &mut Run,
    folder: &mut RunFolder,
    checkpoints: &Checkpoints,
    arguments: &Arguments,
    halt: &Halt,
) -> Result<Outcome> {
    folder.log_start(&command)?;
    folder.publish(run, 0, None)?;
    let mut launch = Launch {
        process: Process::start(command)?,
        run,
        folder,
        checkpoints,
        handover: None,
        stdout: Lines::default(),
        stderr: Tail::new(STDERR_BYTES),
        reports: 0,
        reports_after_stop: 0,
        last_score: None,
        finish: None,
        last_line: None,
        failure: None,
    };
    let status = launch.watch(arguments, halt)?;
    // A score printed on the way out would be a partial one.
    let halted = halt.is_asked() && launch.failure.is_none();
    // A batch system may have ended a wrapper script already, while its trainer is still saving.
    if status.is_none() || halted {
        launch.process.signal(halt.signal());
        launch.read_until(arguments.grace, |process| process.is_gone())?;
    }
    ensure!(!halted, Error::Interrupted);

    let finish = match (launch.failure.take(), status) {
        (Some(why), _) => Err(why),
        (None, Some(status)) if !status.success() => {
            Err(format!("the command ended with {status}"))
        }
        (None, _) => launch.score(),
    };
    Ok(match finish {
        Ok(finish) => {
            if finish.score.is_finite() && !launch.run.should_stop() {
                launch.checkpointed()?;
            }
            Outcome::Scored(finish)
        }
        Err(_) if launch.run.should_stop() => {
            let reported = launch.last_score.map(|score| Finish { score, reward: None });
            launch.finish.or(reported).map_or(Outcome::Stopped, Outcome::Scored)
        }
        Err(why) => Outcome::Crashed { why, stderr: launch.stderr.shown() },
    })
}

struct Launch<'a> {
    process: Process,
    run: &'a mut Run,
    folder: &'a mut RunFolder,
    checkpoints: &'a Checkpoints,
    /// What the last answer told it to do, until it has done so.
    handover: Option<Handover>,
    stdout: Lines,
    stderr: Tail,
    reports: u64,
    reports_after_stop: u64,
    last_score: Option<f64>,
    finish: Option<Finish>,
    last_line: Option<Line>,
    /// Why the run has failed, however the program ends.
    failure: Option<String>,
}

impl Launch<'_> {
    /// Follows the program until it exits, or else until it has to be stopped.
    fn watch(&mut self, arguments: &Arguments, halt: &Halt) -> Result<Option<ExitStatus>> {
        let (began, mut told) = (Instant::now(), None);
        let status = loop {
            self.read()?;
            if let Some(status) = self.process.status()? {
                break status;
            }
            if self.run.should_stop()
                && (told.get_or_insert_with(Instant::now).elapsed() > arguments.grace
                    || self.reports_after_stop > PARTING_REPORTS)
            {
                self.failure.get_or_insert("it was told to stop".into());
            }
            if let Some(limit) = arguments.timeout.filter(|limit| began.elapsed() > *limit) {
                self.failure.get_or_insert(format!("it timed out after {} s", limit.as_secs_f64()));
            }
            if self.failure.is_some() || halt.is_asked() {
                return Ok(None);
            }
        };
        // What the program itself wrote is read in full, however slow the daemon is.
        while self.process.has_backlog() {
            self.read()?;
        }
        self.read_until(LINGER, |process| Ok(process.is_silent()))?;
        if let Some(line) = self.stdout.rest() {
            self.take(line)?;
        }
        // A shell passes on its child's death by a signal as 128 more.
        let signal = status.signal().or(status.code().map(|code| code - 128));
        if [Signal::TERM, Signal::INT].iter().any(|stop| signal == Some(stop.as_raw())) {
            self.read_until(SIGNAL_LAG, |_| Ok(halt.is_asked()))?;
        }
        Ok(Some(status))
    }

    fn read_until(
        &mut self,
        limit: Duration,
        is_done: impl Fn(&mut Process) -> Result<bool>,
    ) -> Result<()> {
        let began = Instant::now();
        while !is_done(&mut self.process)? && began.elapsed() < limit {
            self.read()?;
        }
        Ok(())
    }

    fn read(&mut self) -> Result<()> {
        for (stream, bytes) in self.process.read()? {
            self.folder.log(&bytes)?;
            match stream {
                Stream::Err => self.stderr.push(&bytes),
                Stream::Out => {
                    self.stdout.push(&bytes).into_iter().try_for_each(|l| self.take(l))?
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, line: Line) -> Result<()> {
        let message = message::parse(&line, self.run.config()).and_then(|message| {
            match (&message, &self.finish) {
                (Some(Message::Finish(new)), Some(old))
                    if new.score.total_cmp(&old.score).is_ne() =>
                {
                    Err(anyhow!("it has given the score {} already", old.score))
                }
                _ => Ok(message),
            }
        });
        match message {
            Ok(None) => {}
            Ok(Some(Message::Checkpointed)) => self.checkpointed()?,
            Ok(Some(Message::Finish(finish))) => self.finish = Some(finish),
            Ok(Some(Message::Report(report))) => {
                self.checkpointed()?;
                self.reports_after_stop += u64::from(self.run.should_stop());
                self.last_score = report.score.or(self.last_score);
                match self.run.report(report) {
                    Err(Error::Refused(refusal)) => {
                        self.failure.get_or_insert(format!("its report was refused: {refusal}"));
                    }
                    told => told.map(drop)?,
                }
                self.reports += 1;
                self.handover = self.checkpoints.handover(self.run)?;
                self.folder.publish(self.run, self.reports, self.handover.as_ref())?;
            }
            Err(error) => {
                self.failure.get_or_insert(format!("it printed {}, but {error:#}", line.quoted()));
            }
        }
        self.last_line = Some(line);
        Ok(())
    }

    /// Tells the daemon that the program has done what the last answer said.
    fn checkpointed(&mut self) -> Result<()> {
        if let Some(Handover::Save(path)) = self.handover.take() {
            ensure!(
                path.exists(),
                "the program went on without saving its state in {}; a member of a population has \
                 to wait for each answer in $DACD_VALUES, and do what `save` and `load` say there",
                path.display()
            );
        }
        Ok(self.run.checkpointed()?)
    }

    fn score(&self) -> Result<Finish, String> {
        let bare = || Some(Finish { score: self.last_line.as_ref()?.number()?, reward: None });
        self.finish.or_else(bare).ok_or_else(|| {
            let last = self.last_line.as_ref();
            let seen =
                last.map_or("is empty".into(), |line| format!("ends with {}", line.quoted()));
            format!(
                "it gave no score: its standard output {seen}; print `dacd:finish score=NUMBER`, \
                 or a last line with only the number"
            )
        })
    }
}
