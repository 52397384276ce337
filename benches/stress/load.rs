//! Many connected runs: how many durable reports a second, and how long one takes beside model fits.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use dacd_client::Assignment;
use dacd_protocol::{Reply, Request};
use tokio::task::JoinSet;

use crate::daemon::Daemon;
use crate::wire::{Wire, latencies, report, spec};

/// A connection with a run of its own, and its next step.
pub type Reporter = (Wire, Assignment, u64);

/// Connects runs that a learned policy steers, which are the costliest to answer.
pub async fn connect(daemon: &Daemon, count: usize, over_tcp: bool) -> Result<Vec<Reporter>> {
    let mut steered = spec("steered", 24, 4);
    steered.steps = Some(1000);
    let study = daemon.client()?.study(&steered)?;
    let mut wire = daemon.connect(false).await?;
    // The policy wins, since only its runs score.
    while let Some(run) = wire.start("steered").await? {
        wire.ask_all((0..10).map(|step| report(&run, 100 * step))).await?;
        let score = f64::from(run.policy.is_some()) + 0.1 * rand::random::<f64>();
        wire.ask(Request::End {
            run: run.run,
            ending: dacd_protocol::Ending::Finished { score, reward: None },
        })
        .await?;
    }
    let mut connecting = JoinSet::new();
    for seed in 0..count as u64 {
        let (mut wire, study) = (daemon.connect(over_tcp).await?, study.name().to_string());
        connecting.spawn(async move {
            match wire.ask(Request::Deploy { study, seed, instance: None }).await? {
                Reply::Run(run) if run.policy.is_some() => Ok((wire, run, 0)),
                other => bail!("{other:?}"),
            }
        });
    }
    connecting.join_all().await.into_iter().collect()
}

/// Has each run report for a while, every `interval` or else as fast as it is answered. Returns
/// each report's seconds.
pub async fn drive(
    runs: &mut Vec<Reporter>,
    seconds: f64,
    interval: Option<f64>,
) -> Result<Vec<f64>> {
    let (began, mut reporting, mut all) = (Instant::now(), JoinSet::new(), Vec::new());
    for (mut wire, run, mut step) in runs.drain(..) {
        reporting.spawn(async move {
            let (mut times, mut due) =
                (Vec::new(), interval.unwrap_or(0.0) * rand::random::<f64>());
            while due.max(began.elapsed().as_secs_f64()) < seconds {
                if let Some(interval) = interval {
                    tokio::time::sleep_until((began + Duration::from_secs_f64(due)).into()).await;
                    due += interval;
                }
                let sent = Instant::now();
                step += wire.ask(report(&run, step)).await.map(|_| 1)?;
                times.push(sent.elapsed().as_secs_f64());
            }
            anyhow::Ok(((wire, run, step), times))
        });
    }
    for result in reporting.join_all().await {
        let (run, times) = result?;
        runs.push(run);
        all.extend(times);
    }
    Ok(all)
}

pub async fn load(count: usize, seconds: f64) -> Result<()> {
    for (over_tcp, kind) in [(false, "a local socket"), (true, "encrypted TCP")] {
        let mut daemon = Daemon::new(None)?;
        daemon.start().await?;
        let mut runs = connect(&daemon, count, over_tcp).await?;
        let began = Instant::now();
        let times = drive(&mut runs, seconds, None).await?;
        let rate = times.len() as f64 / began.elapsed().as_secs_f64();
        println!(
            "load: {count} runs on {kind}, flat out: {rate:.0} durable reports a second; {}",
            latencies(&times)
        );

        let (client, mut busy) = (daemon.client()?, JoinSet::<Result<()>>::new());
        let (mut asker, mut worker) = (daemon.connect(false).await?, daemon.connect(false).await?);
        client.study(&spec("explained", 2 * count as u64, 0))?;
        asker.work("explained", 1).await?;
        let mut fitted = spec("fitted", 100_000, 4);
        (fitted.steps, fitted.shares.search) = (Some(10), 0.0004);
        let fitted = client.study(&fitted)?;
        busy.spawn(async move { worker.work("fitted", 10).await.map(drop) });
        busy.spawn(async move {
            loop {
                asker.ask(Request::Explain { study: "explained".into() }).await?;
            }
        });
        while fitted.overview()?.finished < 80 {
            busy.try_join_next().transpose()?.transpose()?;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        let times = drive(&mut runs, seconds, Some(1.0)).await?;
        busy.try_join_next().transpose()?.transpose()?;
        println!(
            "load: one report a second each, beside `explain` and {} policy fits: {}; peak memory {:.0} MB",
            fitted.overview()?.finished - 80,
            latencies(&times),
            daemon.peak_memory()?
        );
    }
    Ok(())
}
