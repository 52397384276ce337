//! The limits on connections and requests.

use dacd_client::{Client, Report};
use serde_json::{Value, json};
use zeromq::{DealerSocket, Socket, SocketRecv, SocketSend};

use crate::lab::{Lab, unit_spec, until};

fn limited(limit: &str) -> (Lab, crate::lab::Process) {
    let lab = Lab::new();
    lab.write("dacd.toml", &format!("limits.{limit}"));
    let daemon = lab.serve_with("--config dacd.toml");
    (lab, daemon)
}

/// The refusals among the answers to many requests sent at once.
async fn refusals(lab: &Lab, count: usize, request: Value) -> Vec<Value> {
    let mut socket = DealerSocket::new();
    socket.connect(&lab.endpoint()).await.unwrap();
    for index in 0..count {
        let call = json!({ "version": 1, "id": format!("{index:016}"), "request": request });
        socket.send(rmp_serde::to_vec(&call).unwrap().into()).await.unwrap();
    }
    let mut refusals = Vec::new();
    for _ in 0..count {
        let answer: Value =
            rmp_serde::from_slice(socket.recv().await.unwrap().get(0).unwrap()).unwrap();
        refusals.extend(answer["reply"].get("error").cloned());
    }
    refusals
}

#[tokio::test]
async fn too_many_requests_are_refused_by_name_and_a_client_loses_none() {
    let (lab, _daemon) = limited("requests_per_second = 20");
    let refused = refusals(&lab, 1000, json!({ "status": {} })).await;
    assert!((1..=980).contains(&refused.len()));
    let message = "the limit of 20 requests a second on one connection is reached";
    assert!(
        refused.iter().all(|refusal| *refusal == json!({ "kind": "busy", "message": message }))
    );

    let study = lab.client().study(&unit_spec("s", 1)).unwrap();
    let mut run = study.start().unwrap().unwrap();
    let id = run.id();
    (0..50).for_each(|step| _ = run.report(Report::at(step)).unwrap());
    run.finish(1.0).unwrap();
    until("all is delivered", || study.reports(id).unwrap().len() == 50);
}

#[tokio::test]
async fn a_connection_may_leave_only_so_many_requests_waiting() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let study = lab.client().study(&unit_spec("s", 40)).unwrap();
    study.iter().take(30).for_each(|run| run.unwrap().finish(rand::random()).unwrap());
    let refused = refusals(&lab, 200, json!({ "explain": { "study": "s" } })).await;
    assert!(refused[0]["message"].as_str().unwrap().contains("8 unanswered questions"));
    lab.text("pause s");
    let refused = refusals(&lab, 3000, json!({ "start": { "study": "s" } })).await;
    assert!(refused[0]["message"].as_str().unwrap().contains("1024 unanswered requests"));
}

#[test]
fn a_connection_too_many_waits_until_another_closes() {
    let (lab, _daemon) = limited("connections = 2");
    let (first, _second) = (lab.client(), lab.client());
    let error = Client::connect_to(lab.endpoint().parse().unwrap()).unwrap_err();
    assert!(error.to_string().contains("limit of connections"), "{error}");
    assert!(first.metrics().unwrap().contains("too_many_connections"));
    drop(first);
    assert_eq!(lab.client().status().unwrap().connections, 2);
}
