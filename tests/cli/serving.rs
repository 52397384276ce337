//! `dacd serve`: its sockets, its folder, and bad messages.

use std::os::unix::fs::PermissionsExt;

use dacd_client::{Report, Spec};
use rustix::process::Signal;
use serde_json::{Value, json};
use zeromq::{DealerSocket, Socket, SocketRecv, SocketSend};

use crate::lab::{Lab, unit_spec, until};

fn message(request: Value) -> Vec<u8> {
    rmp_serde::to_vec(&json!({ "version": 1, "id": "0123456789abcdef", "request": request }))
        .unwrap()
}

#[tokio::test]
async fn bad_messages_get_their_cause_and_the_daemon_loses_nothing() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let study = lab.client().study(&unit_spec("kept", 5)).unwrap();
    let mut run = study.start().unwrap().unwrap();

    let mut socket = DealerSocket::new();
    socket.connect(&lab.endpoint()).await.unwrap();
    let impossible =
        json!({ "name": "s", "runs": 8, "space": { "q": { "low": 0.9, "high": 0.8 } } });
    for (bytes, expected) in [
        (b"hello".to_vec(), "malformed message"),
        (vec![0x81; 100_000], "malformed message"),
        (vec![0; 5 << 20], "the limit is 4194304"),
        (
            message(json!({ "open": { "spec": impossible } })),
            "space.q: low (0.9) is above high (0.8)",
        ),
        (message(json!({ "start": { "study": "other" } })), "no study \"other\" (studies: kept)"),
        (message(json!({ "start": {} })), "missing field `study`"),
    ] {
        socket.send(bytes.into()).await.unwrap();
        let answer: Value =
            rmp_serde::from_slice(socket.recv().await.unwrap().get(0).unwrap()).unwrap();
        assert!(
            answer["reply"]["error"]["message"].as_str().unwrap().contains(expected),
            "{answer}"
        );
    }
    // Far past the limit, the connection is closed unread.
    drop(socket.send(vec![0; 40 << 20].into()).await);

    run.report(Report::at(1)).unwrap();
    run.finish(1.0).unwrap();
    assert_eq!(
        lab.client().studies().unwrap().iter().map(|study| study.finished).collect::<Vec<_>>(),
        [1]
    );
}

#[tokio::test]
async fn a_peer_that_never_reads_holds_up_nobody() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let study = lab.client().study(&unit_spec("s", 5)).unwrap();
    let mut deaf = DealerSocket::new();
    deaf.connect(&lab.endpoint()).await.unwrap();
    for _ in 0..20_000 {
        drop(deaf.send(message(json!({ "studies": {} })).into()).await);
    }
    assert!(study.start().unwrap().is_some());
}

#[test]
fn a_second_daemon_names_the_first_and_takes_nothing_from_it() {
    let lab = Lab::new();
    let mut first = lab.serve();
    assert!(lab.error("serve").contains(&format!("process {}", first.0.id())));
    let same_socket = format!("serve --data other --listen {}", lab.endpoint());
    assert!(lab.error(&same_socket).contains("another program listens there"));
    assert_eq!(lab.client().studies().unwrap(), []);
    first.signal(Signal::TERM);
    assert_eq!(first.exit_code(), Some(0));
    assert!(!lab.path("dacd.sock").exists());
}

#[test]
fn only_the_owner_can_reach_the_sockets_and_the_data() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    lab.client();
    for path in
        [lab.data(), lab.data().join("run"), lab.data().join("history"), lab.path("dacd.sock")]
    {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn listening_never_replaces_a_file_and_never_takes_tcp_without_keys() {
    let lab = Lab::new();
    lab.write("notes.txt", "precious");
    assert!(lab.error("serve --listen ipc://notes.txt").contains("not a socket"));
    assert_eq!(std::fs::read_to_string(lab.path("notes.txt")).unwrap(), "precious");
    assert!(lab.error("serve --listen tcp://127.0.0.1:0").contains("dacd keys add"));
    assert!(
        lab.error(&format!("serve --listen ipc:///{}", "x".repeat(120))).contains("longer than")
    );
}

#[test]
fn sigterm_answers_what_was_asked_before_it_ends() {
    let lab = Lab::new();
    let mut daemon = lab.serve();
    let client = lab.client();
    let mut spec = unit_spec("s", 10_000);
    spec.sampler = dacd_study::SamplerName::Random;
    let study = client.study(&Spec { refine: false, ..spec }).unwrap();
    study.iter().take(400).for_each(|run| run.unwrap().finish(rand::random()).unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let mut socket = DealerSocket::new();
        socket.connect(&lab.endpoint()).await.unwrap();
        for request in [json!({ "refine": { "study": "s" } }), json!({ "status": {} })] {
            socket.send(message(request).into()).await.unwrap();
        }
        // The second answer shows that the first request has been read.
        let mut answers = vec![socket.recv().await.unwrap()];
        daemon.signal(Signal::TERM);
        answers.push(socket.recv().await.unwrap());
        let mut answers =
            answers.iter().map(|answer| rmp_serde::from_slice::<Value>(answer.get(0).unwrap()));
        assert!(answers.any(|answer| answer.unwrap()["reply"]["proposals"].is_array()));
    });
    assert_eq!(daemon.exit_code(), Some(0));
}

#[test]
fn a_frozen_daemon_does_not_blame_its_workers() {
    let lab = Lab::new();
    let daemon = lab.serve();
    let study = lab.client().study(&Spec { lease: 2.0, ..unit_spec("s", 5) }).unwrap();
    let silent = lab.client();
    let _run = silent.join("s").unwrap().start().unwrap();
    silent.close();
    daemon.signal(Signal::STOP);
    std::thread::sleep(std::time::Duration::from_secs(3));
    daemon.signal(Signal::CONT);
    let running = || study.overview().unwrap().running;
    assert_eq!([running(), running(), running()], [1; 3]);
    until("the lease runs out", || running() == 0);
}
