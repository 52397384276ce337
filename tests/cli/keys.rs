//! TCP, which always takes keys.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use crate::lab::{Lab, Process, succeed, trainer_study, until};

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

    lab.text("keys remove late");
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
    for file in [lab.path("worker.key"), lab.data().join("keys/daemon.key")] {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert!(lab.error("keys add worker --out new.key").contains("already"));
    assert!(lab.error("keys add other --out worker.key").contains("exists"));
    assert!(lab.error("keys add ../daemon.key").contains("cannot name a key"));
    assert_eq!(lab.json("keys").as_array().unwrap().len(), 1);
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
