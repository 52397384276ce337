//! A worker that speaks the protocol itself, on the `zeromq` crate and with none of dacd's code
//! (see `docs/protocol.md`).
//!
//! ```sh
//! cargo run --example zeromq_worker -- ipc:///path/to/dacd.sock
//! ```

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use zeromq::{DealerSocket, Socket, SocketRecv, SocketSend};

/// Sends a request, and returns the reply.
async fn call(socket: &mut DealerSocket, request: Value) -> Result<Value> {
    let id = format!("{:032x}", rand::random::<u128>());
    let message = json!({ "version": 1, "id": id, "request": request });
    socket.send(rmp_serde::to_vec(&message)?.into()).await?;
    let answer: Value = rmp_serde::from_slice(socket.recv().await?.get(0).context("no frame")?)?;
    if let Some(error) = answer["reply"].get("error") {
        bail!("{}", error["message"]);
    }
    Ok(answer["reply"].clone())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut socket = DealerSocket::new();
    socket.connect(&std::env::args().nth(1).context("give the daemon's endpoint")?).await?;
    let space = json!({ "x": { "low": -5, "high": 5 } });
    let spec = json!({ "name": "zeromq", "runs": 30, "direction": "minimize", "space": space });
    call(&mut socket, json!({ "open": { "spec": spec } })).await?;
    loop {
        let reply = call(&mut socket, json!({ "start": { "study": "zeromq" } })).await?;
        if reply.get("over").is_some() {
            break;
        }
        let Some(assignment) = reply.get("run") else { continue };
        let run = &assignment["run"];
        let reply =
            call(&mut socket, json!({ "report": { "run": run, "report": { "step": 0 } } })).await?;
        let x = reply["values"]["config"]["x"].as_f64().context("x is a number")?;
        let ending = json!({ "finished": { "score": (x - 2.0).powi(2) } });
        call(&mut socket, json!({ "end": { "run": run, "ending": ending } })).await?;
    }
    let reply = call(&mut socket, json!({ "show": { "study": "zeromq" } })).await?;
    println!("{}", reply["summary"]["best"]);
    Ok(())
}
