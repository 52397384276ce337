//! TCP, which always takes keys.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use dacd_client::{Client, Report};

use crate::lab::{Lab, Process, succeed, trainer_study, unit_spec, until};

/// A daemon that accepts `worker.key`, and its endpoint.
fn serve_tcp(lab: &Lab) -> (Process, String) {
    lab.text("keys add worker");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let daemon = lab.spawn(&format!("serve --listen tcp://{address}"));
    until("the daemon listens", || TcpStream::connect(address).is_ok());
    (daemon, format!("tcp://{address}"))
}

#[test]
fn a_known_key_works_and_every_other_is_told_why_not() {
    let lab = Lab::new();
    let (_daemon, endpoint) = serve_tcp(&lab);
    lab.create(&trainer_study(2));
    lab.text("keys add late");
    let train = format!("train --task u --study quick --endpoint {endpoint} --key late.key");
    assert_eq!(lab.json(&train)["finished"], 2);

    lab.text("keys revoke late");
    lab.text("keys add foreign --data elsewhere");
    for (key, expected) in [
        ("", "needs a key"),
        ("--key late.key", "late.key as unknown"),
        ("--key foreign.key", "another daemon"),
        ("--key study.toml", "not a key file"),
    ] {
        let error = lab.error(&format!("studies --endpoint {endpoint} {key}"));
        assert!(error.contains(expected), "{key}: {error}");
    }
    assert_eq!(
        lab.json(&format!("studies --endpoint {endpoint} --key worker.key"))[0]["finished"],
        2
    );
}

#[test]
fn keys_are_secret_and_never_replace_a_file() {
    let lab = Lab::new();
    lab.text("keys add worker");
    for file in [
        lab.path("worker.key"),
        lab.data().join("keys/daemon.key"),
        lab.data().join("keys/accepted/worker"),
    ] {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert!(lab.error("keys add worker --out new.key").contains("already"));
    assert!(lab.error("keys add other --out worker.key").contains("exists"));
    assert!(lab.error("keys add ../daemon.key").contains("cannot name a key"));
    assert_eq!(lab.json("keys").as_array().unwrap().len(), 1);
    std::fs::set_permissions(lab.path("worker.key"), std::fs::Permissions::from_mode(0o644))
        .unwrap();
    assert!(
        lab.error("studies --endpoint tcp://127.0.0.1:0 --key worker.key").contains("chmod 600")
    );
}

#[test]
fn revoking_a_key_closes_its_connections_at_once_and_no_others() {
    let lab = Lab::new();
    let (_daemon, endpoint) = serve_tcp(&lab);
    lab.text("keys add other");
    let [client, other] = ["worker.key", "other.key"]
        .map(|key| Client::connect_with(endpoint.parse().ok(), Some(lab.path(key))).unwrap());
    let study = client.study(&unit_spec("s", 4)).unwrap();
    assert!(study.overview().is_ok());
    lab.text("keys revoke worker");
    assert!(study.start().unwrap_err().to_string().contains("revoked"));
    until("its connection is closed", || other.status().unwrap().connections == 1);
    assert!(lab.error("keys revoke worker").contains("no key"));
}

#[test]
fn a_workers_key_trains_and_reads_and_an_admins_does_the_rest() {
    let lab = Lab::new();
    let (_daemon, endpoint) = serve_tcp(&lab);
    lab.text("keys add boss --admin");
    lab.text("keys add other");
    let with =
        |key: &str, command: &str| format!("{command} --endpoint {endpoint} --key {key}.key");
    lab.write("study.toml", &trainer_study(4).replace("lease = 2", ""));
    lab.text(&with("worker", "create study.toml"));
    let [own, other] = ["worker.key", "other.key"].map(|key| {
        Client::connect_with(endpoint.parse().ok(), Some(lab.path(key)))
            .unwrap()
            .join("quick")
            .unwrap()
    });
    let mut run = own.start().unwrap().unwrap();
    assert!(other.resume(run.id()).unwrap_err().to_string().contains("belongs to another key"));
    run.report(Report::at(0)).unwrap();
    assert_eq!(lab.json(&with("other", "status"))["workers"][0]["key"], "worker");
    run.finish(0.0).unwrap();

    for command in [
        "create study.toml --update",
        "refine quick --apply",
        "pause quick",
        "extend quick 1",
        "keys",
        "keys add more --admin",
        "keys revoke other",
        "backup all",
        "check",
        "delete quick --yes",
    ] {
        assert!(lab.error(&with("worker", command)).contains("takes an admin's"), "{command}");
        lab.text(&with("boss", command));
    }
    assert!(lab.text("keys").contains("more    admin"));
}

#[test]
#[ignore = "needs a python3 with pyzmq; ./test sets one up"]
fn a_peer_cannot_take_over_the_answers_of_another() {
    let lab = Lab::new();
    let (_daemon, endpoint) = serve_tcp(&lab);
    let script = "import sys, tomllib, zmq, zmq.utils.monitor as m
keys = {k: v.encode() for k, v in tomllib.load(open('worker.key', 'rb')).items()}
s = zmq.Context().socket(zmq.DEALER)
s.curve_serverkey, s.curve_secretkey = keys['daemon_public_key'], keys['secret_key']
s.curve_publickey, s.identity = zmq.curve_public(keys['secret_key']), b'another'
events = s.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH)
s.connect(sys.argv[1])
print(m.recv_monitor_message(events)['event'] == zmq.EVENT_HANDSHAKE_FAILED_AUTH, flush=True)
import os; os._exit(0)";
    assert_eq!(succeed(lab.program("python3").args(["-c", script, &endpoint])), "True\n");
}

#[test]
#[ignore = "needs a python3 with pyzmq and msgpack; ./test sets one up"]
fn a_client_on_libzmq_gets_in_with_a_key() {
    let lab = Lab::new();
    let (_daemon, endpoint) = serve_tcp(&lab);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pyzmq_worker.py");
    succeed(lab.program("python3").args([script, &endpoint, "worker.key"]));
    assert_eq!(lab.json("studies")[0]["finished"], 30);
}
