//! Drives an engine as the server would, in memory.

use std::collections::{BTreeMap, HashMap};

use dacd_daemon::engine::{
    Archive, Caller, Effect, Engine, Event, Exchanges, Inquiry, Job, Record, Ticket, Time, Write,
};
use dacd_policies::Policy;
use dacd_protocol::{
    Assignment, Call, Ending, Overview, Refusal, Reply, Request, RequestId, Summary, VERSION,
};
use dacd_study::{Config, Exchange, Report, Run, RunId, Spec};

/// Records are kept as bytes, so that a restart sees only what would really have been stored.
#[derive(Default)]
struct Disk {
    records: BTreeMap<(String, u8, usize), Vec<u8>>,
    exchanges: BTreeMap<(String, RunId), BTreeMap<(u64, RequestId), Exchange>>,
    /// A study whose jobs panic when they read a report.
    cursed: Option<String>,
}

impl Archive for Disk {
    fn exchanges(&self, study: &str, run: RunId, from: usize) -> Exchanges {
        assert!(self.cursed.as_deref() != Some(study), "a fit panics, as the test asked");
        let exchanges = self.exchanges.get(&(study.into(), run)).into_iter().flatten().skip(from);
        Box::new(
            exchanges.map(|(_, exchange)| Ok(exchange.clone())).collect::<Vec<_>>().into_iter(),
        )
    }
}

#[derive(Default)]
pub struct Simulator {
    engine: Engine,
    disk: Disk,
    seconds: f64,
    sent: u64,
    replies: HashMap<Ticket, Reply>,
    jobs: Vec<Job>,
    /// Jobs pile up while this is set, as if models were slow to fit.
    pub jobs_paused: bool,
    /// How many effects the engine has had.
    pub effects: usize,
    /// Who makes the calls, if not a local client.
    pub caller: Option<Caller>,
    /// While this is set, writes are lost, as in the moment before a crash.
    pub is_dying: bool,
}

pub const STUDY: &str = "s";

/// The spec of [`STUDY`], from the TOML that follows its name.
pub fn spec(toml: &str) -> Spec {
    Spec::from_toml(&format!("name = '{STUDY}'\n{toml}")).unwrap()
}

pub fn number(config: &Config, name: &str) -> f64 {
    config[name].as_f64().unwrap()
}

impl Simulator {
    pub fn with(toml: &str) -> Self {
        let mut simulator = Self::default();
        simulator.open(&spec(toml), false).unwrap();
        simulator
    }

    fn now(&self) -> Time {
        Time { wall: self.seconds, steady: self.seconds }
    }

    fn handle(&mut self, event: Event) {
        for effect in self.engine.handle(self.now(), event) {
            self.effects += 1;
            match effect {
                _ if self.is_dying => {}
                Effect::Reply(ticket, reply) => {
                    assert!(self.replies.insert(ticket, reply).is_none())
                }
                Effect::Job(job) => self.jobs.push(job),
                Effect::Write(Write::Exchange(study, run, id, exchange)) => {
                    let exchanges = self.disk.exchanges.entry((study, run)).or_default();
                    exchanges.entry((exchange.report.step, id)).or_insert(exchange);
                }
                Effect::Write(Write::Rewind(study, run, from)) => {
                    self.disk
                        .exchanges
                        .entry((study, run))
                        .or_default()
                        .retain(|(step, _), _| *step < from);
                }
                Effect::Write(Write::Delete(name)) => {
                    self.disk.records.retain(|(study, ..), _| *study != name);
                    self.disk.exchanges.retain(|(study, _), _| *study != name);
                }
                Effect::Write(Write::Record(study, record)) => {
                    let (kind, id) = record.place();
                    self.disk
                        .records
                        .insert((study, kind, id), rmp_serde::to_vec_named(&record).unwrap());
                }
            }
        }
        self.run_jobs();
    }

    pub fn run_jobs(&mut self) {
        while !self.jobs_paused && !self.jobs.is_empty() {
            self.run_job();
        }
    }

    /// Runs the latest job, paused or not.
    pub fn run_job(&mut self) {
        let finished = self.jobs.pop().unwrap().run(&self.disk);
        self.handle(Event::Finished(finished));
    }

    /// Stores copies of the first run until there are this many, and starts again from them.
    pub fn multiply(&mut self, runs: usize) {
        let first = rmp_serde::from_slice(&self.disk.records[&(STUDY.into(), 2, 0)]).unwrap();
        let Record::Run(run, claim) = first else { panic!() };
        for id in 1..runs {
            let copy = Record::Run(Run { id: RunId(id), ..Run::clone(&run) }.into(), claim.clone());
            self.disk
                .records
                .insert((STUDY.into(), 2, id), rmp_serde::to_vec_named(&copy).unwrap());
        }
        self.restart(0.0);
    }

    /// Makes a study's jobs panic, or none.
    pub fn curse(&mut self, study: Option<&str>) {
        self.disk.cursed = study.map(String::from);
    }

    pub fn pass(&mut self, seconds: f64) {
        self.seconds += seconds;
        self.handle(Event::Tick);
    }

    /// Kills the daemon, and starts it again later.
    pub fn restart(&mut self, seconds: f64) {
        self.seconds += seconds;
        self.jobs.clear();
        self.is_dying = false;
        let read = |((study, ..), bytes): (&(String, u8, usize), &Vec<u8>)| {
            (study.clone(), rmp_serde::from_slice::<Record>(bytes).unwrap())
        };
        self.engine = Engine::restore(self.now(), self.disk.records.iter().map(read)).unwrap();
        self.pass(0.0);
    }

    pub fn call(&mut self, request: Request) -> Call {
        self.sent += 1;
        Call { version: VERSION, id: RequestId::new(0, self.sent), request }
    }

    pub fn send(&mut self, call: &Call) -> Ticket {
        self.sent += 1;
        let caller = self.caller.clone().unwrap_or(Caller::LOCAL);
        self.handle(Event::Call(Inquiry { ticket: Ticket(self.sent), caller, call: call.clone() }));
        Ticket(self.sent)
    }

    pub fn reply(&mut self, ticket: Ticket) -> Option<Reply> {
        self.replies.remove(&ticket)
    }

    /// Sends a call and, if need be, waits out the daemon's patience.
    pub fn exchange(&mut self, call: &Call) -> Reply {
        let ticket = self.send(call);
        if !self.replies.contains_key(&ticket) {
            self.pass(1.0);
        }
        self.reply(ticket).unwrap()
    }

    pub fn ask(&mut self, request: Request) -> Reply {
        let call = self.call(request);
        self.exchange(&call)
    }

    pub fn open(&mut self, spec: &Spec, update: bool) -> Result<(), Refusal> {
        match self.ask(Request::Open { spec: Box::new(spec.clone()), update }) {
            Reply::Error(refusal) => Err(refusal),
            _ => Ok(()),
        }
    }

    pub fn try_start(&mut self) -> Reply {
        self.ask(Request::Start { study: STUDY.into() })
    }

    pub fn start(&mut self) -> Assignment {
        let Reply::Run(run) = self.try_start() else { panic!("no run") };
        run
    }

    pub fn deploy(&mut self, seed: u64) -> Assignment {
        let Reply::Run(run) =
            self.ask(Request::Deploy { study: STUDY.into(), seed, instance: None })
        else {
            panic!("no run")
        };
        run
    }

    pub fn report(&mut self, run: &Assignment, report: Report) -> Config {
        match self.ask(Request::Report { run: run.run.clone(), report }) {
            Reply::Values { config, .. } => config,
            other => panic!("{other:?}"),
        }
    }

    pub fn end(&mut self, run: &Assignment, ending: Ending) -> Reply {
        self.ask(Request::End { run: run.run.clone(), ending })
    }

    pub fn finish(&mut self, run: &Assignment, score: f64) {
        assert_eq!(self.end(run, Ending::Finished { score, reward: None }), Reply::Done {});
    }

    /// Works as the only worker, for `most` runs or until the study is over.
    pub fn work(&mut self, most: usize, mut train: impl FnMut(&mut Self, &Assignment) -> f64) {
        for _ in 0..most {
            let run = match self.try_start() {
                Reply::Run(run) => run,
                reply => return assert_eq!(reply, Reply::Over {}),
            };
            let score = train(self, &run);
            self.finish(&run, score);
        }
    }

    pub fn overview(&mut self) -> Overview {
        let Reply::Overview(overview) = self.ask(Request::Overview { study: STUDY.into() }) else {
            panic!()
        };
        overview
    }

    pub fn summary(&mut self) -> Summary {
        let Reply::Summary(summary) = self.ask(Request::Show { study: STUDY.into() }) else {
            panic!()
        };
        *summary
    }

    pub fn winner(&mut self) -> Policy {
        match self.ask(Request::Policy { study: STUDY.into(), version: None }) {
            Reply::Policy { policy, .. } => *policy,
            other => panic!("{other:?}"),
        }
    }

    pub fn runs(&mut self) -> Vec<Run> {
        // Only the job that lists them is run, whatever others wait.
        let waiting = (std::mem::take(&mut self.jobs), std::mem::take(&mut self.jobs_paused));
        let (mut runs, mut next) = (Vec::new(), Some(0));
        while let Some(from) = next {
            let Reply::Runs(page) =
                self.ask(Request::Runs { study: STUDY.into(), from, deployed: false })
            else {
                panic!()
            };
            runs.extend(page.items);
            next = page.next;
        }
        (self.jobs, self.jobs_paused) = waiting;
        runs
    }

    pub fn reports(&mut self, run: RunId) -> Vec<Exchange> {
        let Reply::Reports(page) = self.ask(Request::Reports { study: STUDY.into(), run, from: 0 })
        else {
            panic!()
        };
        page.items
    }
}
