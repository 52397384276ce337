//! `dacd dashboard` and `dacd report`, over plain HTTP. `python/tests` has those in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use dacd_client::{Checkpoint, Client, Declaration, Direction, LearnerName, Report, Spec};
use rustix::process::Signal;
use serde_json::Value;

use crate::lab::{Lab, Process, unit_spec, until};

struct Site {
    address: String,
    token: String,
}

struct Response {
    status: u16,
    headers: String,
    body: String,
}

impl Site {
    fn at(link: &str) -> Self {
        let address = link.split('/').nth(2).unwrap().into();
        Self { address, token: link.trim().rsplit_once("token=").unwrap().1.into() }
    }

    fn of(lab: &Lab) -> Self {
        Self::at(lab.json("dashboard")["url"].as_str().unwrap())
    }

    fn send(&self, request: &str, headers: &str) -> Response {
        let (mut stream, mut text) = (TcpStream::connect(&self.address).unwrap(), String::new());
        stream.write_all(format!("{request} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut text).unwrap();
        let (headers, body) = text.split_once("\r\n\r\n").unwrap();
        Response {
            status: headers[9..12].parse().unwrap(),
            headers: headers.into(),
            body: body.into(),
        }
    }

    fn get(&self, view: &str) -> Response {
        self.send(
            &format!("GET /{view}"),
            &format!("Host: localhost\r\nAuthorization: Bearer {}", self.token),
        )
    }

    fn json(&self, view: &str) -> Value {
        serde_json::from_str(&self.get(view).body).unwrap()
    }
}

/// A finished study, with a dynamic choice that a spreadsheet would take for a formula.
fn finished(client: &Client) {
    let choice = Declaration::choice(["=1+1", "@two"]).dynamic();
    let study = client.study(&unit_spec("s", 24).with("=c", choice)).unwrap();
    for run in study.iter() {
        let mut run = run.unwrap();
        let x = run.config()["x"].as_f64().unwrap();
        (0..3).for_each(|step| _ = run.report(Report::at(step).score(x).metric("m", x)).unwrap());
        run.finish(x).unwrap();
    }
}

#[test]
fn only_reading_with_the_token_and_a_local_host_name_gets_in() {
    let lab = Lab::new();
    let log = std::fs::File::create(lab.path("log")).unwrap();
    let mut serve = lab.command("serve --dashboard 127.0.0.1:0");
    let _daemon = Process(serve.env("DACD_LOG", "trace").stderr(log).spawn().unwrap());
    let log = || std::fs::read_to_string(lab.path("log")).unwrap();
    until("it serves", || log().contains("serving the dashboard"));
    let site = Site::of(&lab);
    assert!(site.address.starts_with("127.0.0.1:") && site.token == Site::of(&lab).token);
    let token = &site.token;
    for (request, host, status) in [
        (format!("GET /?token={token}"), "127.0.0.1", 200),
        (format!("HEAD /?token={token}"), "LOCALHOST:9999", 200),
        (format!("GET /studies.json?token={token}"), "[::1]:80", 200),
        (format!("GET /?token={token}"), "localhost.other.example", 403),
        (format!("GET /?token={token}"), "", 403),
        (format!("POST /?token={token}"), "localhost", 405),
        (format!("GET /?token={}", &token[1..]), "localhost", 403),
        ("GET /studies.json?token=".into(), "localhost", 403),
        ("GET /".into(), "localhost", 403),
        (format!("GET /nowhere?token={token}"), "localhost", 404),
    ] {
        let response = site.send(&request, &format!("Host: {host}"));
        assert_eq!(response.status, status, "{request} at {host}");
        assert!(status != 403 || !response.body.contains(token));
        for header in ["default-src 'none'", "frame-ancestors 'none'", "nosniff", "no-referrer"] {
            assert!(response.headers.contains(header), "{header}");
        }
        assert!(!response.headers.contains("unsafe-") && !response.headers.contains("cookie"));
    }
    assert!(!log().contains(token) && !lab.text("status --json").contains(token));
}

#[test]
fn the_json_sources_agree_with_the_commands() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    finished(&lab.client());
    let (site, runs) = (Site::of(&lab), lab.json("runs s"));
    assert_eq!(site.json("overview.json?study=s")["summary"], lab.json("show s"));
    assert_eq!(site.json("schedule.json?study=s")["schedule"], lab.json("schedule s"));
    assert_eq!(
        site.json("explain.json?study=s")["importance"],
        lab.json("explain s")["importance"]
    );
    assert_eq!(site.json("runs.json?study=s&order=asc")["runs"], runs);
    let run = site.json("run.json?study=s&run=2");
    assert!(run["run"] == runs[2] && run["metrics"]["m"][2][1] == runs[2]["score"]);
    let scores = runs.as_array().unwrap().iter().filter_map(|run| run["score"].as_f64());
    assert_eq!(
        site.json("studies.json")["studies"][0]["best_score"].as_f64(),
        scores.reduce(f64::max)
    );

    let csv = site.get("schedule.csv?study=s").body;
    assert!(csv.starts_with("progress,step,'=c\n") && !csv.contains(",=") && !csv.contains(",@"));
    for (view, status, cause) in [
        ("run.json?study=s&run=99", 404, "has no run 99"),
        ("run?study=s&run=x", 400, "is not a whole number"),
        ("schedule?study=s&version=999", 404, "no policy version 999"),
        ("runs.json?study=s&sort=y", 400, "has no column"),
        ("overview", 400, "names none"),
    ] {
        let response = site.get(view);
        assert!(response.status == status && response.body.contains(cause), "{view}");
    }
    assert!(lab.error("dashboard t").contains("\"t\"") && lab.error("report t").contains("\"t\""));
}

#[test]
fn a_populations_generations_are_shown_together_and_for_each_member() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let spec = Spec {
        steps: Some(4),
        generations: 4,
        learner: LearnerName::Pbt,
        direction: Direction::Minimize,
        ..Spec::new("s", 30).with("x", Declaration::float(0.0, 1.0).dynamic())
    };
    let study = lab.client().study(&spec).unwrap();
    // Later runs do worse, so the first member leads and later ones load.
    let (mut members, mut loads) = (Vec::new(), Vec::new());
    for mut run in study.iter().map(Result::unwrap) {
        let id = run.id().0;
        members.extend(run.is_member().then_some(id));
        for step in 0..4 {
            run.report(Report::at(step).score((id * 10) as f64 + step as f64)).unwrap();
            if let Some(checkpoint) = run.checkpoint() {
                loads.extend(matches!(checkpoint, Checkpoint::Load(_)).then_some((id, step)));
                run.checkpointed().unwrap();
            }
        }
        run.finish(id as f64).unwrap();
    }
    let site = Site::of(&lab);
    let generations = &site.json("schedule.json?study=s")["generations"];
    assert_eq!(generations.as_array().unwrap().len(), 3);
    let (first, last) = (members[0], members[members.len() - 1]);
    for (shown, step) in generations.as_array().unwrap().iter().zip(1u64..) {
        assert!(shown["number"] == step && shown["members"] == members.len(), "{shown}");
        assert_eq!(shown["best_run"], first);
        assert_eq!(shown["best_score"], (first * 10) as f64 + step as f64);
        assert_eq!(shown["median_score"], ((first + last) * 5) as f64 + step as f64);
        assert_eq!(shown["loaded"], loads.iter().filter(|load| load.1 == step).count());
    }
    let page = site.get("schedule?study=s").body;
    assert!(page.contains("<h2>The population") && page.contains("The winning lineage"));
    let page = site.get(&format!("run?study=s&run={}", loads[0].0)).body;
    let own = loads.iter().filter(|load| load.0 == loads[0].0);
    assert_eq!(page.matches("loaded from ").count(), own.count());
    assert!(!site.get("run?study=s&run=0").body.contains("Its generations"));
}

#[test]
fn a_view_is_sent_again_only_once_its_study_has_changed() {
    let lab = Lab::new();
    let _daemon = lab.serve();
    let [own, other] =
        ["own", "other"].map(|name| lab.client().study(&unit_spec(name, 9)).unwrap());
    let site = Site::of(&lab);
    // By its reply, the commits before it have been noted.
    other.start().unwrap().unwrap().finish(1.0).unwrap();
    let headers = site.get("runs?study=own").headers;
    let tag = headers.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
    let request = format!("GET /runs?study=own&token={}", site.token);
    let poll = || site.send(&request, &format!("Host: localhost\r\nIf-None-Match: {tag}")).status;
    other.start().unwrap().unwrap().finish(1.0).unwrap();
    assert_eq!(poll(), 304);
    own.start().unwrap().unwrap().finish(1.0).unwrap();
    assert_eq!(poll(), 200);
}

#[test]
fn without_a_service_the_command_stays_and_outlives_the_client_that_held_the_folder() {
    let lab = Lab::new();
    let client = Client::local(lab.data()).unwrap();
    finished(&client);
    let mut command = Process(lab.command("dashboard s").stdout(Stdio::piped()).spawn().unwrap());
    let mut links = BufReader::new(command.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = links.next().unwrap();
    assert!(first.contains("/overview?study=s&") && Site::at(&first).get("").status == 200);
    drop(client);
    let second = Site::at(&links.next().unwrap());
    assert!(second.get("").status == 200 && !first.contains(&second.token));
    command.signal(Signal::INT);
    assert_eq!(command.exit_code(), Some(0));
}

#[test]
fn a_report_is_one_file_that_refers_to_no_other() {
    let lab = Lab::new();
    finished(&Client::local(lab.data()).unwrap());
    assert_eq!(lab.json("report s")["file"], "s.html");
    let report = std::fs::read_to_string(lab.path("s.html")).unwrap();
    assert!(
        report.contains("connect-src 'none'")
            && !report.contains("token")
            && !report.contains(" src=")
    );
    assert!(
        report.split(" href=\"").skip(1).all(|to| to.starts_with('#') || to.starts_with("data:"))
    );
    assert!(lab.error("report s --out no/such/folder.html").contains("cannot write"));
}

#[test]
fn revoking_a_key_ends_the_links_from_before() {
    let lab = Lab::new();
    let log = std::fs::File::create(lab.path("log")).unwrap();
    let mut serve = lab.command("serve --dashboard 127.0.0.1:0");
    let _daemon = Process(serve.env("DACD_LOG", "info").stderr(log).spawn().unwrap());
    let log = || std::fs::read_to_string(lab.path("log")).unwrap();
    until("it serves", || log().contains("serving the dashboard"));
    let old = Site::of(&lab);
    lab.text("keys add guest --admin");
    assert_eq!(old.get("").status, 200);
    lab.text("keys revoke guest");
    let new = Site::of(&lab);
    assert_eq!((old.get("").status, new.get("").status, &new.address), (403, 200, &old.address));
}
