//! The store against a plain map, through reopenings.

use dacd_models::stream;
use dacd_study::{Config, Exchange, Report};
use rand::RngExt;

use super::*;

fn exchange(step: u64, mark: u64, metrics: usize) -> Exchange {
    let report = (0..metrics).fold(Report::at(step), |report, index| {
        report.metric(format!("{index:064}"), (mark * 31 + index as u64) as f64)
    });
    Exchange { report: report.score(mark as f64), sent: Config::new() }
}

#[test]
fn it_holds_what_a_map_would_through_repeats_rewinds_deletions_and_restarts() {
    for seed in 0..3 {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), stream(seed, 0));
        let mut store = Store::open(folder.path()).unwrap();
        let mut expected = BTreeMap::<_, BTreeMap<_, Exchange>>::new();
        for commit in 0..300 {
            let mut writes = Vec::new();
            for _ in 0..random.random_range(0..40) {
                let study = ["a", "ab"][random.random_range(0..2)].to_string();
                let run = RunId(random.random_range(0..3));
                let late = random.random_bool(0.2);
                let step = if late { random.random_range(0..=commit) } else { commit };
                let reports = expected.entry((study.clone(), run)).or_default();
                match random.random_range(0..1000) {
                    0 => {
                        expected.retain(|(name, _), _| *name != study);
                        writes.push(Write::Delete(study));
                    }
                    1..15 => {
                        reports.retain(|(at, _), _| *at < step);
                        writes.push(Write::Rewind(study, run, step));
                    }
                    _ => {
                        let id = format!("{:016}{}", 0, "\0".repeat(random.random_range(0..6)));
                        let id = RequestId::try_from(id).unwrap();
                        let new = exchange(step, commit, random.random_range(0..80));
                        reports.entry((step, id.clone())).or_insert(new.clone());
                        writes.push(Write::Exchange(study, run, id, new));
                    }
                }
            }
            store.commit(writes).unwrap();
            if commit % 60 == 59 {
                drop(store);
                store = Store::open(folder.path()).unwrap();
                assert!(store.audit().unwrap());
            }
            for ((study, run), reports) in expected.iter().filter(|_| commit % 20 == 19) {
                let found = store.exchanges(study, *run, 1).map(Result::unwrap);
                assert!(
                    found.eq(reports.values().skip(1).cloned()),
                    "{seed} {commit} {study} {run}"
                );
            }
        }
    }
}

#[test]
fn a_deleted_study_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let report =
        |at| Write::Exchange("s".into(), RunId(0), RequestId::new(0, at), exchange(at, at, 99));
    store.commit((0..500).map(report)).unwrap();
    store.commit([Write::Delete("s".into())]).unwrap();
    while store.has_garbage() {
        store.commit([]).unwrap();
    }
    store.commit([]).unwrap();
    assert_eq!(store.disk.range(b"a".into()..b"z".into()).count(), 0);
}

#[test]
fn slow_runs_do_not_keep_the_journal_growing_and_audits_hold_meanwhile() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let report = |run, at| {
        Write::Exchange("s".into(), RunId(run), RequestId::new(0, at), exchange(at, at, 250))
    };
    store.commit([report(0, 0)]).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for commit in 0..100 {
                store.commit((0..20).map(|index| report(1, 20 * commit + index))).unwrap();
            }
        });
        while !writer.is_finished() {
            assert!(store.audit().unwrap());
        }
    });
    let pages = store.disk.range(keys::under(keys::JOURNAL));
    assert!(pages.map(|page| page.unwrap().1.len()).sum::<usize>() < 17 << 20);
    assert_eq!([0, 1].map(|run| store.exchanges("s", RunId(run), 0).count()), [1, 2000]);
}
