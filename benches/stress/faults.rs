//! A daemon that is killed, and a disk that fills, while workers keep count of what it acknowledged.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dacd_client::{RefusalKind, RunId};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::daemon::Daemon;
use crate::wire::{Wire, report, spec};

const WORKERS: usize = 32;
const STUDY: &str = "load";
/// Where the copy of this program that has a small disk finds it.
const SMALL_DISK: &str = "DACD_STRESS_DISK";

/// For each run, its acknowledged reports and score.
#[derive(Default)]
struct Ledger {
    runs: BTreeMap<RunId, (u64, Option<f64>)>,
    writes: u64,
}

struct Load {
    workers: JoinSet<Result<()>>,
    ledger: Arc<Mutex<Ledger>>,
}

async fn work(mut wire: Wire, ledger: Arc<Mutex<Ledger>>) -> Result<()> {
    loop {
        let run = wire.start(STUDY).await?.context("the budget is never reached")?;
        let note = |entry| {
            let mut ledger = ledger.lock().expect("no worker panics");
            ledger.runs.insert(run.run.id, entry);
            ledger.writes += 1;
        };
        // Long enough for some to fill a block.
        let reports = rand::random_range(1..400);
        for step in 0..reports {
            note((step, None));
            wire.ask(report(&run, step)).await?;
        }
        note((reports, None));
        let score = wire.finish(&run).await?;
        note((reports, Some(score)));
    }
}

impl Load {
    async fn on(daemon: &Daemon) -> Result<Self> {
        daemon.client()?.study(&spec(STUDY, 1_000_000, 0))?;
        let mut load = Self { workers: JoinSet::new(), ledger: Arc::default() };
        for _ in 0..WORKERS {
            load.workers.spawn(work(daemon.connect(false).await?, load.ledger.clone()));
        }
        Ok(load)
    }

    /// Waits until this many more writes are acknowledged.
    async fn advance(&mut self, writes: u64, daemon: &mut Daemon) -> Result<()> {
        let count = || self.ledger.lock().expect("no worker panics").writes;
        let goal = count() + writes;
        while count() < goal {
            daemon.check_alive()?;
            self.workers.try_join_next().transpose()?.transpose()?;
            sleep(Duration::from_millis(1)).await;
        }
        Ok(())
    }

    /// Kills the daemon, and checks that the next one has all that was acknowledged, once.
    async fn audit(mut self, daemon: &mut Daemon) -> Result<Ledger> {
        daemon.kill();
        self.workers.shutdown().await;
        daemon.start().await?;
        let (ledger, client) =
            (std::mem::take(&mut *self.ledger.lock().expect("none panics")), daemon.client()?);
        let study = client.join(STUDY)?;
        let runs = study.runs()?;
        for (&id, &(reports, score)) in &ledger.runs {
            ensure!(score.is_none() || runs[id.0].score == score, "run {id} lost its score");
            let steps: Vec<_> =
                study.reports(id)?.iter().map(|stored| stored.report.step).collect();
            let stored = steps.len() as u64;
            let is_whole =
                (reports..=reports + 1).contains(&stored) && steps.into_iter().eq(0..stored);
            ensure!(is_whole, "run {id} has {stored} reports, and {reports} were acknowledged");
        }
        ensure!(client.check()?.problems.is_empty(), "the store is damaged");
        Ok(ledger)
    }
}

pub async fn kills(rounds: u64) -> Result<()> {
    let mut daemon = Daemon::new(None)?;
    let mut slowest = daemon.start().await?;
    let mut load = Load::on(&daemon).await?;
    for round in 0..rounds {
        load.advance(rand::random_range(1..4000), &mut daemon).await?;
        daemon.kill();
        if round % 4 == 3 {
            daemon.launch()?;
            sleep(Duration::from_secs_f64(slowest * rand::random::<f64>() / 2.0)).await;
            daemon.kill();
        }
        slowest = slowest.max(daemon.start().await.with_context(|| format!("round {round}"))?);
    }
    let Ledger { writes, .. } = load.audit(&mut daemon).await?;
    println!(
        "kills: {rounds} under load and {} during start-up; none of {writes} acknowledged writes \
         lost; the slowest start took {slowest:.2} s",
        rounds / 4
    );
    Ok(())
}

fn fill(path: &Path) -> Result<()> {
    let mut file = File::create(path)?;
    while file.write_all(&[1; 1 << 16]).is_ok() {}
    Ok(())
}

/// It runs this program again, in a namespace that has a small disk of its own.
pub async fn full_disk(rounds: u64) -> Result<()> {
    let Some(disk) = std::env::var_os(SMALL_DISK) else {
        let (disk, mut command) = (tempfile::tempdir()?, Command::new("unshare"));
        let mount = format!(r#"mount -t tmpfs -o size=256m tmpfs "${SMALL_DISK}" && exec "$@""#);
        command
            .args(["--map-root-user", "--mount", "sh", "-c", &mount, "sh"])
            .env(SMALL_DISK, disk.path());
        command
            .arg(std::env::current_exe()?)
            .args(std::env::args().filter(|word| word == "--bench"));
        ensure!(command.arg("disk").status()?.success(), "the test on a full disk failed");
        return Ok(());
    };
    let (filler, mut exits) = (Path::new(&disk).join("filler"), 0);
    let mut daemon = Daemon::new(Some(&Path::new(&disk).join("data")))?;
    daemon.start().await?;
    let mut load = Load::on(&daemon).await?;
    for _ in 0..rounds {
        load.advance(3000, &mut daemon).await?;
        tokio::task::spawn_blocking({
            let filler = filler.clone();
            move || fill(&filler)
        })
        .await??;
        sleep(Duration::from_millis(400)).await;
        // The disk can fill between the daemon's look at it and its write.
        if let Err(ended) = daemon.check_alive() {
            ensure!(ended.to_string().contains("No space left"), "{ended}");
            drop(daemon.start().await);
            daemon.kill();
            fs::remove_file(&filler)?;
            exits += daemon.start().await.map(|_| 1)?;
            continue;
        }
        let client = daemon.client()?;
        ensure!(client.status()?.problems.concat().contains("is full"), "the status is silent");
        ensure!(client.join(STUDY)?.overview()?.running > 0, "reading fails");
        let refused = client.study(&spec("other", 1, 0));
        ensure!(
            matches!(refused, Err(dacd_client::Error::Refused(e)) if e.kind == RefusalKind::Full)
        );
        fs::remove_file(&filler)?;
    }
    load.advance(3000, &mut daemon).await?;
    let Ledger { writes, .. } = load.audit(&mut daemon).await?;

    println!(
        "disk: filled {rounds} times under load; the daemon waited for room {} times and exited \
         {exits}; none of {writes} acknowledged writes lost",
        rounds - exits
    );
    Ok(())
}
