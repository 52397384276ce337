//! The daemon under stress, as a real process on loopback: `cargo bench --bench stress [-- PART...]`.
//! `cargo test --bench stress` runs a short form. Either fails on a lost write or a wrong answer;
//! times and sizes are only printed.

mod daemon;
mod faults;
mod hostile;
mod load;
mod size;
mod wire;

use anyhow::{Context, Result, ensure};

const PARTS: [&str; 6] = ["kills", "disk", "hostile", "load", "idle", "large"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (flags, parts): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|w| w.starts_with('-'));
    let is_full = flags.iter().any(|flag| flag == "--bench");
    ensure!(parts.iter().all(|part| PARTS.contains(&&**part)), "the parts are {PARTS:?}");
    // Each connection takes a file descriptor.
    let maximum = rustix::process::getrlimit(rustix::process::Resource::Nofile).maximum;
    let limit = rustix::process::Rlimit { current: maximum, maximum };
    rustix::process::setrlimit(rustix::process::Resource::Nofile, limit)?;
    for part in PARTS.into_iter().filter(|part| parts.is_empty() || parts.iter().any(|p| p == part))
    {
        let work = async {
            match part {
                "kills" => faults::kills(if is_full { 200 } else { 12 }).await,
                "disk" => faults::full_disk(if is_full { 20 } else { 3 }).await,
                "hostile" => hostile::hostile(if is_full { 10.0 } else { 1.0 }).await,
                "load" => {
                    load::load(if is_full { 1000 } else { 50 }, if is_full { 20.0 } else { 1.0 })
                        .await
                }
                "idle" => size::idle(if is_full { 30.0 } else { 1.0 }).await,
                _ => size::large(if is_full { 50 } else { 1 }, if is_full { 100 } else { 3 }).await,
            }
        };
        // The limit only keeps a broken daemon from hanging the run.
        let limit = std::time::Duration::from_secs(if is_full { 1800 } else { 180 });
        tokio::time::timeout(limit, work).await.with_context(|| format!("{part} hangs"))??;
    }
    Ok(())
}
