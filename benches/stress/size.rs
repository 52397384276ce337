//! What the daemon takes with no history, and with a long one.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::task::JoinSet;

use crate::daemon::{DACD, Daemon};
use crate::wire::spec;

const WORKERS: usize = 8;

pub async fn idle(seconds: f64) -> Result<()> {
    let mut daemon = Daemon::new(None)?;
    let ready = daemon.start().await?;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let before = daemon.cpu_time()?;
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
    let (cpu, memory) = (daemon.cpu_time()? - before, daemon.peak_memory()?);
    println!("idle: ready in {ready:.3} s; {memory:.0} MB; {cpu:.2} ms of CPU in {seconds} s");
    Ok(())
}

/// Half of the runs are in one study, and the rest in studies of 250. Every tenth of those learns
/// a policy.
pub async fn large(thousands: u64, reports: u64) -> Result<()> {
    let mut daemon = Daemon::new(None)?;
    daemon.start().await?;
    let (client, mut workers) = (daemon.client()?, JoinSet::new());
    let mut specs = vec![spec("long", 500 * thousands, 0)];
    let small = |index| spec(&format!("short-{index}"), 250, if index % 10 == 0 { 4 } else { 0 });
    specs.extend((0..2 * thousands).map(small));
    specs.iter().try_for_each(|spec| client.study(spec).map(drop))?;
    for _ in 0..WORKERS {
        let (mut wire, specs) = (daemon.connect(false).await?, specs.clone());
        workers.spawn(async move {
            for spec in specs {
                wire.work(&spec.name, reports).await?;
            }
            anyhow::Ok(())
        });
    }
    workers.join_all().await.into_iter().collect::<Result<()>>()?;
    let (bytes, memory) = (client.status()?.disk.history as f64 / 1e6, daemon.peak_memory()?);
    println!(
        "large: the history takes {bytes:.0} MB on disk; filling it took {memory:.0} MB of memory"
    );
    drop(client);
    for start in ["first", "second"] {
        daemon.kill();
        let ready = daemon.start().await?;
        println!(
            "large: {start} start after kill -9: ready in {ready:.2} s, with {:.0} MB",
            daemon.peak_memory()?
        );
    }
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let data = daemon.data.display();
    for (arguments, folder) in [
        ("studies", &*data.to_string()),
        ("backup all", &data.to_string()),
        ("restore all", "copy"),
    ] {
        let (began, mut command) = (Instant::now(), Command::new(DACD));
        let output = command
            .args(arguments.split(' '))
            .args(["--data", folder])
            .current_dir(&scratch)
            .output()?;
        ensure!(output.status.success(), "{output:?}");
        let said = String::from_utf8_lossy(&output.stdout);
        let said = said.split_once(": ").map_or("", |(_, counts)| counts.trim());
        println!("large: `dacd {arguments}` took {:.2} s. {said}", began.elapsed().as_secs_f64());
    }
    let bytes = scratch.path().join("all").metadata()?.len() as f64 / 1e6;
    println!("large: the backup takes {bytes:.0} MB; peak memory {:.0} MB", daemon.peak_memory()?);
    Ok(())
}
