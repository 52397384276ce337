//! `dacd serve` on a scratch folder, and what it takes of the machine.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use dacd_client::{Access, Client, Endpoint};
use dacd_daemon::{Folder, read_key_file};
use dacd_protocol::Credentials;
use tempfile::TempDir;
use tokio::net::UnixDatagram;

use crate::wire::Wire;

pub const DACD: &str = env!("CARGO_BIN_EXE_dacd");

pub struct Daemon {
    process: Option<Child>,
    pub data: PathBuf,
    pub local: Endpoint,
    pub remote: Endpoint,
    key: Credentials,
    notices: UnixDatagram,
    /// A cap on its address space, in KiB, as `ulimit -v` takes it.
    pub cap: &'static str,
    scratch: [TempDir; 2],
}

impl Daemon {
    /// One that has not started. Its data is in the build folder, which is on a real disk, unless
    /// another is given.
    pub fn new(data: Option<&Path>) -> Result<Self> {
        let scratch = [tempfile::tempdir()?, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?];
        let (data, key) =
            (data.unwrap_or(scratch[1].path()).to_owned(), scratch[0].path().join("key"));
        Client::local(&data)?.add_key("stress", Access::Worker, &key)?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        Ok(Self {
            process: None,
            local: Folder::create(&data)?.endpoint()?,
            remote: Endpoint::Tcp("127.0.0.1".into(), port),
            key: read_key_file(&key)?,
            notices: UnixDatagram::bind(scratch[0].path().join("notify"))?,
            cap: "unlimited",
            data,
            scratch,
        })
    }

    /// Starts it, and does not wait until it is ready.
    pub fn launch(&mut self) -> Result<()> {
        while self.notices.try_recv(&mut [0; 64]).is_ok() {}
        let scratch = self.scratch[0].path();
        let mut command = Command::new("sh");
        command.args(["-c", r#"ulimit -v "$0" && exec "$@""#, self.cap, DACD, "serve", "--data"]);
        command.arg(&self.data).args([
            "--listen",
            &self.remote.to_string(),
            "--config",
            "/dev/null",
        ]);
        command.env("NOTIFY_SOCKET", scratch.join("notify")).env("DACD_LOG", "warn");
        self.process = Some(command.stderr(File::create(scratch.join("log"))?).spawn()?);
        Ok(())
    }

    /// Starts it, and returns the seconds until it said that it was ready.
    pub async fn start(&mut self) -> Result<f64> {
        let began = Instant::now();
        self.launch()?;
        let (glance, mut notice) = (Duration::from_millis(100), [0; 64]);
        while tokio::time::timeout(glance, self.notices.recv(&mut notice)).await.is_err() {
            self.check_alive()?;
        }
        Ok(began.elapsed().as_secs_f64())
    }

    pub fn check_alive(&mut self) -> Result<()> {
        let ended = self.process.as_mut().context("it has not started")?.try_wait()?;
        let log = || fs::read_to_string(self.scratch[0].path().join("log")).unwrap_or_default();
        ensure!(ended.is_none(), "the daemon ended ({ended:?}): {}", log());
        Ok(())
    }

    pub fn kill(&mut self) {
        self.process.take().map(|mut process| (process.kill(), process.wait()));
    }

    pub async fn connect(&self, over_tcp: bool) -> Result<Wire> {
        Wire::connect(if over_tcp { &self.remote } else { &self.local }, &self.key).await
    }

    pub fn client(&self) -> Result<Client> {
        Ok(Client::connect_to(self.local.clone())?)
    }

    fn proc(&self) -> PathBuf {
        format!("/proc/{}", self.process.as_ref().map_or(0, Child::id)).into()
    }

    /// The most memory that it has had, in MB.
    pub fn peak_memory(&self) -> Result<f64> {
        let status = fs::read_to_string(self.proc().join("status"))?;
        let line =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
    }

    /// The milliseconds that its living threads have run.
    pub fn cpu_time(&self) -> Result<f64> {
        let time = |task: fs::DirEntry| {
            fs::read_to_string(task.path().join("schedstat"))
                .ok()?
                .split(' ')
                .next()?
                .parse::<f64>()
                .ok()
        };
        Ok(fs::read_dir(self.proc().join("task"))?.flatten().filter_map(time).sum::<f64>() / 1e6)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
    }
}
