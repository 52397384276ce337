//! Peers that misbehave, beside runs that do not, with the daemon's memory capped at 512 MB.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use dacd_protocol::{Request, RequestId, encode_call};

use crate::daemon::Daemon;
use crate::load::{connect, drive};
use crate::wire::{latencies, spec};

const RUNS: usize = 50;
/// Misbehaving connections of each kind. Each connects again whenever it is thrown out.
const PEERS: usize = 4;

/// A ZMTP 3.1 frame that claims a length.
fn frame(claimed: u64, body: &[u8]) -> Vec<u8> {
    [&[2], &claimed.to_be_bytes()[..], body].concat()
}

/// The handshake of a DEALER with the NULL mechanism, from ZeroMQ's RFC 37.
fn greet(socket: &mut UnixStream) -> std::io::Result<()> {
    let greeting = [&b"\xff\0\0\0\0\0\0\0\0\x7f\x03\x01NULL"[..], &[0; 48]].concat();
    socket.write_all(
        &[&greeting[..], b"\x04\x1c\x05READY\x0bSocket-Type\0\0\0\x06DEALER"].concat(),
    )?;
    socket.read_exact(&mut [0; 66])
}

/// What a peer sends next. It never reads.
type Habit = fn() -> Vec<u8>;

fn asking(request: Request) -> Vec<u8> {
    let bytes = encode_call(RequestId::new(rand::random(), 0), request).expect("it is small");
    frame(bytes.len() as u64, &bytes)
}

fn noise(length: usize) -> Vec<u8> {
    rand::random::<[u8; 32]>().repeat(length / 32)
}

/// A message of the greatest size whose every byte is another value.
fn crowded() -> Vec<u8> {
    let count = (4 << 20) - 64u32;
    let body = [&b"\x81\xa1x\xdd"[..], &count.to_be_bytes(), &vec![0; count as usize]].concat();
    frame(body.len() as u64, &body)
}

const HABITS: [(&str, bool, Habit); 7] = [
    ("asks for long lists and never reads", true, || {
        asking(Request::Runs { study: "long".into(), from: 0, deployed: false })
    }),
    ("asks for model fits and never reads", true, || {
        asking(Request::Explain { study: "long".into() })
    }),
    ("speaks no ZeroMQ", false, || noise(4096)),
    ("sends small garbage messages", true, || frame(64, &noise(64))),
    ("sends 8 MB garbage messages", true, || frame(8_000_000, &noise(8_000_000))),
    ("sends 4 million values a message", true, crowded),
    ("claims a 1 TiB frame", true, || frame(1 << 40, &noise(4096))),
];

fn misbehave(path: &Path, greets: bool, habit: Habit, done: &AtomicBool) {
    while !done.load(Ordering::Relaxed) {
        let session = || {
            let mut socket = UnixStream::connect(path)?;
            socket.set_write_timeout(Some(Duration::from_secs(1)))?;
            greets.then(|| greet(&mut socket)).transpose()?;
            while !done.load(Ordering::Relaxed) {
                socket.write_all(&habit())?;
            }
            std::io::Result::Ok(())
        };
        drop(session());
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub async fn hostile(seconds: f64) -> Result<()> {
    let mut daemon = Daemon::new(None)?;
    daemon.cap = "500000";
    daemon.start().await?;
    daemon.client()?.study(&spec("long", 500, 0))?;
    daemon.connect(false).await?.work("long", 1).await?;
    let mut runs = connect(&daemon, RUNS, false).await?;
    println!("hostile: no bad peer: {}", latencies(&drive(&mut runs, seconds, Some(0.05)).await?));
    for (what, greets, habit) in HABITS {
        let path = daemon.local.path().context("it is a local socket")?.to_owned();
        let done = std::sync::Arc::new(AtomicBool::new(false));
        let peers = [(); PEERS].map(|()| {
            let (path, done) = (path.clone(), done.clone());
            std::thread::spawn(move || misbehave(&path, greets, habit, &done))
        });
        let patience = Duration::from_secs_f64(seconds + 60.0);
        let times = tokio::time::timeout(patience, drive(&mut runs, seconds, Some(0.05))).await;
        done.store(true, Ordering::Relaxed);
        peers.into_iter().for_each(|peer| drop(peer.join()));
        daemon.check_alive()?;
        println!(
            "hostile: {what}: {}; peak memory {:.0} MB",
            latencies(&times??),
            daemon.peak_memory()?
        );
    }
    Ok(())
}
