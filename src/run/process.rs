//! A running program and all that it starts, none of which outlives this value or this process.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, anyhow};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionread, retry_on_intr};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use uuid::Uuid;

/// How long a read waits for output, and so how late an exit or a signal is noticed.
const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
/// The same, a few times, once its output has closed, which it mostly does just before it exits.
const LAST_GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000 };
const LAST_GLANCES: u64 = 20;
/// What a pipe holds by default on Linux.
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub enum Stream {
    Out,
    Err,
}

pub struct Process {
    /// The leader of a process group of its own.
    child: Child,
    status: Option<ExitStatus>,
    /// Those that are still open.
    pipes: Vec<Pipe>,
    /// The reads since the last of them closed.
    silent_reads: u64,
    _guard: Guard,
}

struct Pipe {
    stream: Stream,
    file: File,
    /// Unread bytes that were written before the program exited.
    backlog: u64,
}

impl Process {
    pub fn start(mut command: Command) -> Result<Self> {
        let mark = format!("DACD_MARK_{}", Uuid::new_v4().simple());
        let guard = Guard::start(&mark).context("cannot start /bin/sh, which cleans up runs")?;
        command.env(mark, "1").process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| {
            anyhow!(
                "cannot start {:?}: {error}. The first word after -- must be an executable \
                 program, with each argument a word of its own. No budget was spent",
                command.get_program()
            )
        })?;
        guard.watch(&child);
        let pipes = [
            (Stream::Out, child.stdout.take().map(OwnedFd::from)),
            (Stream::Err, child.stderr.take().map(OwnedFd::from)),
        ];
        let open = |(stream, end): (_, Option<_>)| {
            Some(Pipe { stream, file: File::from(end?), backlog: 0 })
        };
        let pipes = pipes.into_iter().filter_map(open).collect();
        Ok(Self { child, status: None, pipes, silent_reads: 0, _guard: guard })
    }

    /// Waits a moment for output, and returns what there is.
    pub fn read(&mut self) -> Result<Vec<(Stream, Vec<u8>)>> {
        let mut polled: Vec<_> =
            self.pipes.iter().map(|pipe| PollFd::new(&pipe.file, PollFlags::IN)).collect();
        self.silent_reads += u64::from(self.is_silent());
        let is_ending = (1..=LAST_GLANCES).contains(&self.silent_reads);
        let glance = if is_ending { LAST_GLANCE } else { GLANCE };
        retry_on_intr(|| poll(&mut polled, Some(&glance)))?;
        let ready: Vec<_> =
            (0..polled.len()).filter(|&i| !polled[i].revents().is_empty()).collect();
        let mut chunks = Vec::new();
        for index in ready.into_iter().rev() {
            let (pipe, mut bytes) = (&mut self.pipes[index], vec![0; CHUNK_BYTES]);
            let count = pipe.file.read(&mut bytes)?;
            bytes.truncate(count);
            pipe.backlog = pipe.backlog.saturating_sub(count as u64);
            chunks.push((pipe.stream, bytes));
            if count == 0 {
                self.pipes.remove(index);
            }
        }
        Ok(chunks)
    }

    /// How the program itself ended, if it has.
    pub fn status(&mut self) -> Result<Option<ExitStatus>> {
        if self.status.is_none()
            && let Some(status) = self.child.try_wait()?
        {
            self.status = Some(status);
            for pipe in &mut self.pipes {
                pipe.backlog = ioctl_fionread(&pipe.file)?;
            }
        }
        Ok(self.status)
    }

    /// Whether output from before the program's exit is still unread.
    pub fn has_backlog(&self) -> bool {
        self.pipes.iter().any(|pipe| pipe.backlog > 0)
    }

    /// Whether all output has been read, and no more can come.
    pub fn is_silent(&self) -> bool {
        self.pipes.is_empty()
    }

    /// Whether its whole group has ended. A wrapper script dies of a signal at once, while the
    /// trainer it started is still saving.
    pub fn is_gone(&mut self) -> Result<bool> {
        let exited = self.status()?.is_some();
        Ok(exited && self.is_silent() && test_kill_process_group(self.group()).is_err())
    }

    /// Signals its group, if any of that is left.
    pub fn signal(&self, signal: Signal) {
        kill_process_group(self.group(), signal).ok();
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.child)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

/// A shell that kills a program's processes once its input closes, as it does even if dacd is killed.
struct Guard(Child);

impl Guard {
    fn start(mark: &str) -> Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("guard.sh"), "dacd-guard", mark]).process_group(0);
        Ok(Self(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }

    fn watch(&self, leader: &Child) {
        // This fails only if the guard was killed, which is no reason to give up the run.
        if let Some(mut input) = self.0.stdin.as_ref() {
            input.write_all(format!("{}\n", leader.id()).as_bytes()).ok();
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Waiting closes its input first.
        drop(self.0.wait());
    }
}
