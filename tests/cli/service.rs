//! dacd under systemd: its unit, its notifications, its configuration, and being found.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixDatagram;
use std::process::{Command, Stdio};
use std::time::Duration;

use dacd_client::Report;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::lab::{Lab, Process, succeed, unit_spec, until};

/// A daemon, with the socket on which it notifies its manager.
struct Managed(Process, UnixDatagram);

impl Managed {
    fn start(lab: &Lab, command: &mut Command) -> Self {
        let socket = UnixDatagram::bind(lab.path("notify")).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        let managed = Self(
            Process(command.env("NOTIFY_SOCKET", lab.path("notify")).spawn().unwrap()),
            socket,
        );
        assert_eq!(managed.next(), "READY=1");
        managed
    }

    fn next(&self) -> String {
        let mut buffer = [0; 256];
        let length = self.1.recv(&mut buffer).unwrap();
        String::from_utf8_lossy(&buffer[..length]).lines().next().unwrap().into()
    }

    fn reload(&self) {
        self.0.signal(Signal::HUP);
        assert_eq!([self.next(), self.next()], ["RELOADING=1", "READY=1"]);
    }
}

#[test]
fn it_says_when_it_is_ready_alive_and_stopping() {
    let lab = Lab::new();
    let mut serve = lab.command(&format!("serve --listen {}", lab.endpoint()));
    let mut daemon =
        Managed::start(&lab, serve.env("WATCHDOG_USEC", "400000").stderr(Stdio::null()));
    std::os::unix::net::UnixStream::connect(lab.path("dacd.sock")).unwrap();
    assert_eq!([(); 3].map(|()| daemon.next()), ["WATCHDOG=1"; 3]);
    daemon.0.signal(Signal::TERM);
    until("it says that it stops", || daemon.next() == "STOPPING=1");
    assert_eq!(daemon.0.exit_code(), Some(0));
}

#[test]
fn sighup_takes_up_keys_and_the_log_level_and_survives_a_bad_file() {
    let lab = Lab::new();
    lab.text("keys add worker");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let config =
        |level| format!("listen = ['tcp://{address}']\nlog_format = 'json'\nlog_level = '{level}'");
    lab.write("dacd.toml", &config("warn"));
    let log = fs::File::create(lab.path("log")).unwrap();
    let daemon = Managed::start(&lab, lab.command("serve --config dacd.toml").stderr(log));
    let key = Some(lab.path("worker.key"));
    let client =
        dacd_client::Client::connect_with(format!("tcp://{address}").parse().ok(), key).unwrap();
    client.study(&unit_spec("unlogged", 1)).unwrap();

    lab.write("dacd.toml", &config("info"));
    daemon.reload();
    lab.write("dacd.toml", "log_level = 'loud'");
    daemon.reload();
    client.study(&unit_spec("a \"quoted\" name", 1)).unwrap();
    fs::remove_file(lab.data().join("keys/accepted/worker")).unwrap();
    daemon.reload();
    assert!(client.studies().unwrap_err().to_string().contains("revoked"));

    let log = BufReader::new(fs::File::open(lab.path("log")).unwrap()).lines();
    let log: Vec<Value> = log.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    let studies: Vec<_> = log.iter().filter_map(|line| line["study"].as_str()).collect();
    assert_eq!(studies, ["a \"quoted\" name"]);
    assert!(
        log.iter()
            .any(|line| line["level"] == "ERROR" && line["message"].to_string().contains("loud"))
    );
}

#[test]
fn a_faulty_configuration_names_its_fault() {
    let lab = Lab::new();
    for (text, expected) in [
        ("lisen = []", "unknown field `lisen`"),
        ("[limits]\nconection = 1", "unknown field `conection`"),
        ("limits.connections = 0", "nonzero"),
        ("listen = ['localhost:5555']", "is no endpoint"),
        ("log_format = 'xml'", "expected `text` or `json`"),
    ] {
        lab.write("dacd.toml", text);
        let error = lab.error("serve --config dacd.toml");
        assert!(error.contains("dacd.toml") && error.contains(expected), "{error}");
    }
    assert!(lab.error("serve --config missing.toml").contains("missing.toml"));
}

#[test]
fn clients_find_the_users_service_and_wait_for_it_while_it_is_down() {
    let lab = Lab::new();
    fs::create_dir_all(lab.path("run/dacd")).unwrap();
    let socket = format!("ipc://{}", lab.path("run/dacd/dacd.sock").display());
    let found = |arguments| {
        let mut command = lab.command(arguments);
        command.env_remove("DACD_DATA").env("XDG_RUNTIME_DIR", lab.path("run")).output().unwrap()
    };
    let mut serve = lab.command(&format!("serve --data elsewhere --share {socket}"));
    let daemon = Managed::start(&lab, serve.stderr(Stdio::null()));
    assert_eq!(
        lab.path("run/dacd/dacd.sock").metadata().unwrap().permissions().mode() & 0o777,
        0o660
    );
    let status: Value = serde_json::from_slice(&found("status --json").stdout).unwrap();
    assert_eq!(status["pid"], daemon.0.0.id());
    drop(daemon);
    assert!(String::from_utf8_lossy(&found("studies").stderr).contains("no daemon answers"));
    assert!(!lab.data().exists());
}

#[test]
#[ignore = "needs a python3 with prometheus_client; ./test sets one up"]
fn prometheus_own_parser_reads_the_metrics() {
    let lab = Lab::new();
    let _daemon = lab.serve_with("--metrics 127.0.0.1:0");
    let name = "a\"} 1 \\ <b>";
    let mut run = lab.client().study(&unit_spec(name, 7)).unwrap().start().unwrap().unwrap();
    (0..3).for_each(|step| _ = run.report(Report::at(step)).unwrap());
    let url = lab.json("status")["endpoints"].as_array().unwrap().last().unwrap().clone();
    let get = |path: &str| {
        let mut stream =
            TcpStream::connect(url.as_str().unwrap().split('/').nth(2).unwrap()).unwrap();
        write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    };
    assert!(get("/").starts_with("HTTP/1.1 404"));
    let script = "import json, sys
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse
print(json.dumps([s[:3] for f in parse(sys.argv[1]) for s in f.samples]))";
    for text in [get("/metrics").split_once("\r\n\r\n").unwrap().1, &lab.text("status --metrics")] {
        let samples = succeed(lab.program("python3").args(["-c", script, text]));
        let samples: Vec<(String, Value, f64)> = serde_json::from_str(&samples).unwrap();
        for (name, labels, value) in [
            ("dacd_study_budget", json!({ "study": name }), 7.0),
            ("dacd_request_seconds_count", json!({ "request": "report" }), 3.0),
            ("dacd_running_runs", json!({}), 1.0),
        ] {
            assert!(samples.contains(&(name.into(), labels, value)), "{name}: {text}");
        }
    }
}

#[test]
#[ignore = "needs systemd-analyze"]
fn systemd_accepts_the_units_and_rates_the_systems_as_safe() {
    let lab = Lab::new();
    let analyze = |arguments: &str| {
        let mut command = lab.program("systemd-analyze");
        let output =
            command.args(arguments.split(' ')).arg(lab.path("dacd.service")).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    };
    for options in ["--user --data '/srv/a \"b\" 100% $c'", "--data '/srv/a b'", ""] {
        lab.write(
            "dacd.service",
            &lab.text(&format!("service install --print --program /bin/true {options}")),
        );
        analyze("verify --recursive-errors=no");
    }
    analyze("security --offline=true --threshold=20");
    assert!(lab.error("service install --print --data /home/me").contains("cannot see"));
    assert!(
        lab.error("service install --print --data '/srv/a\nUser=root'")
            .contains("cannot be written")
    );
}

#[test]
fn completions_and_man_pages_know_the_commands() {
    let lab = Lab::new();
    lab.write("dacd.bash", &lab.text("completions bash"));
    let script = "source dacd.bash; COMP_WORDS=(dacd keys re) COMP_CWORD=2; _dacd dacd re keys; echo $COMPREPLY";
    assert_eq!(succeed(lab.program("bash").args(["-c", script])), "revoke\n");
    assert!(lab.text("man").contains(".TH dacd 1"));
    lab.text("man --out pages");
    let page = fs::read_to_string(lab.path("pages/dacd-service-install.1")).unwrap();
    assert!(page.contains(r"\-\-user"));
}
