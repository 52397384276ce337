//! A worker with no thread and no spool, so that one process can be a thousand of them and knows
//! exactly what was acknowledged.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use dacd_client::{Assignment, Config, Declaration, Endpoint, RefusalKind, Report, Spec};
use dacd_protocol::{
    Credentials, Dealer, DealerEvent, Ending, Reply, Request, RequestId, decode_answer, encode_call,
};
use dacd_study::SamplerName;

pub struct Wire {
    dealer: Dealer,
    is_connected: bool,
    client: u64,
    sent: u64,
}

impl Wire {
    pub async fn connect(endpoint: &Endpoint, key: &Credentials) -> Result<Self> {
        let dealer = Dealer::connect(endpoint, Some(key)).await?;
        Ok(Self { dealer, is_connected: false, client: rand::random(), sent: 0 })
    }

    /// Sends requests at once, and again after an outage, until all are answered. Returns the last reply.
    pub async fn ask_all(&mut self, requests: impl IntoIterator<Item = Request>) -> Result<Reply> {
        let mut open = BTreeMap::new();
        for request in requests {
            self.sent += 1;
            let id = RequestId::new(self.client, self.sent);
            open.insert(id.clone(), encode_call(id, request)?);
        }
        let mut is_sent = false;
        loop {
            if self.is_connected && !std::mem::replace(&mut is_sent, true) {
                open.values().for_each(|bytes| _ = self.dealer.send(bytes));
            }
            let answer = match self.dealer.next().await? {
                DealerEvent::Message(bytes) => decode_answer(&bytes)?,
                event => {
                    (self.is_connected, is_sent) = (matches!(event, DealerEvent::Connected), false);
                    continue;
                }
            };
            let Some(id) = answer.id.filter(|id| open.contains_key(id)) else { continue };
            match answer.reply {
                Reply::Error(e) if matches!(e.kind, RefusalKind::Busy | RefusalKind::Full) => {
                    tokio::time::sleep(std::time::Duration::from_millis(20)).await;
                    self.dealer.send(&open[&id]);
                }
                Reply::Error(refusal) => bail!(refusal),
                reply if open.remove(&id).is_some() && open.is_empty() => return Ok(reply),
                _ => {}
            }
        }
    }

    pub async fn ask(&mut self, request: Request) -> Result<Reply> {
        self.ask_all([request]).await
    }

    pub async fn start(&mut self, study: &str) -> Result<Option<Assignment>> {
        loop {
            match self.ask(Request::Start { study: study.into() }).await? {
                Reply::Run(run) => return Ok(Some(run)),
                Reply::Wait {} => {}
                _ => return Ok(None),
            }
        }
    }

    pub async fn finish(&mut self, run: &Assignment) -> Result<f64> {
        let score = objective(&run.config) + 0.1 * rand::random::<f64>();
        let ending = Ending::Finished { score, reward: None };
        self.ask(Request::End { run: run.run.clone(), ending }).await.map(|_| score)
    }

    /// Works for a study until it is over, with this many reports a run. Returns its runs.
    pub async fn work(&mut self, study: &str, reports: u64) -> Result<u64> {
        let mut runs = 0;
        while let Some(run) = self.start(study).await? {
            self.ask_all((0..reports).map(|step| report(&run, step))).await?;
            runs += self.finish(&run).await.map(|_| 1)?;
        }
        Ok(runs)
    }
}

fn objective(config: &Config) -> f64 {
    let terms = config.values().filter_map(|value| value.as_f64()).zip(1..);
    -terms.map(|(x, rank)| (x - 0.3).powi(2) / f64::from(rank)).sum::<f64>()
}

/// A report with a score and five metrics, all random, so that none of them compress.
pub fn report(run: &Assignment, step: u64) -> Request {
    let names = ["success_rate", "critic_loss", "entropy", "goal_distance", "likelihood"];
    let report = Report::at(step).score(rand::random());
    let report = names.into_iter().fold(report, |report, name| report.metric(name, rand::random()));
    Request::Report { run: run.run.clone(), report }
}

/// A study of 18 parameters. Unless some are dynamic, its runs are drawn at random, which is quick.
pub fn spec(name: &str, runs: u64, dynamic: usize) -> Spec {
    let mut spec = Spec { refine: false, ..Spec::new(name, runs) };
    let declare = |index| Declaration { dynamic: index < dynamic, ..Declaration::float(0.0, 1.0) };
    spec.space.extend((0..18).map(|index| (format!("parameter_{index:02}"), declare(index))));
    Spec { sampler: if dynamic > 0 { spec.sampler } else { SamplerName::Random }, ..spec }
}

/// The median, the 99th percentile and the greatest of some seconds, in words.
pub fn latencies(seconds: &[f64]) -> String {
    let sorted = dacd_models::stats::sorted(seconds);
    let [median, p99, most] =
        [0.5, 0.99, 1.0].map(|q| 1e3 * dacd_models::stats::quantile(&sorted, q));
    format!("median {median:.1} ms, p99 {p99:.1} ms, longest {most:.0} ms")
}
