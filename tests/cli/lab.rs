//! A scratch home for one test, and ways to run programs in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use dacd_client::{Client, Declaration, Spec};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub struct Lab(TempDir);

/// A process that is killed when the test ends.
pub struct Process(pub Child);

impl Lab {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The data folder that commands use by default.
    pub fn data(&self) -> PathBuf {
        self.path("data/dacd")
    }

    pub fn endpoint(&self) -> String {
        format!("ipc://{}", self.path("dacd.sock").display())
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Writes `study.toml`, and creates its study.
    pub fn create(&self, study: &str) {
        self.write("study.toml", study);
        self.text("create study.toml");
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("DACD_ENDPOINT").env_remove("DACD_LOG");
        command.env("HOME", self.0.path()).env("XDG_DATA_HOME", self.path("data"));
        // With the folder named, a service of this machine is never found.
        command
            .env("DACD_DATA", self.data())
            .env_remove("XDG_CONFIG_HOME")
            .env_remove("NOTIFY_SOCKET");
        command.env("XDG_STATE_HOME", self.path("state")).stdin(Stdio::null());
        command
    }

    /// `dacd` with arguments split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_dacd"));
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// One of the examples, which `cargo test` builds beside the command.
    pub fn example(&self, name: &str) -> Command {
        self.program(Path::new(env!("CARGO_BIN_EXE_dacd")).with_file_name("examples").join(name))
    }

    pub fn text(&self, arguments: &str) -> String {
        succeed(&mut self.command(arguments))
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    /// The message of a command that has to fail, without a panic and without a result.
    pub fn error(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(
            matches!(status.code(), Some(1 | 2)) && stdout.is_empty(),
            "{arguments}: {status} {stderr}"
        );
        stderr
    }

    pub fn spawn(&self, arguments: &str) -> Process {
        Process(
            self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
        )
    }

    /// A daemon on the default folder, listening at [`endpoint`](Self::endpoint).
    pub fn serve(&self) -> Process {
        self.serve_with("")
    }

    pub fn serve_with(&self, options: &str) -> Process {
        let daemon = self.spawn(&format!("serve --listen {} {options}", self.endpoint()));
        until("the daemon listens", || {
            std::os::unix::net::UnixStream::connect(self.path("dacd.sock")).is_ok()
        });
        daemon
    }

    pub fn client(&self) -> Client {
        Client::connect_to(self.endpoint().parse().unwrap()).unwrap()
    }
}

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        until("the process ends", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

pub fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Waits for something to happen. The limit only keeps a broken test from hanging.
pub fn until(what: &str, mut happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(began.elapsed() < Duration::from_secs(90), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A study of one number, `x`, from 0 to 1.
pub fn unit_spec(name: &str, runs: u64) -> Spec {
    Spec::new(name, runs).with("x", Declaration::float(0.0, 1.0))
}

/// A study for the built-in trainer, with runs too short to learn anything.
pub fn trainer_study(runs: u64) -> String {
    format!(
        "name = 'quick'\nruns = {runs}\nsteps = 1500\nlease = 2
        space.q_lower = {{ low = 0.5, high = 0.9, dynamic = true }}"
    )
}

pub fn count(runs: &Value, state: &str) -> usize {
    runs.as_array().unwrap().iter().filter(|run| run["state"] == state).count()
}

/// The options that choose libtorch on each kind of device that this machine has.
#[cfg(feature = "torch")]
pub fn torch_options() -> impl Iterator<Item = &'static str> {
    use dacd_pcl::TorchDevice;
    TorchDevice::available().map(|device| match device {
        TorchDevice::Cpu => "--backend torch",
        TorchDevice::Cuda(_) => "--backend torch --device cuda",
    })
}
