//! What must hold for any bytes at all. The fuzzers run this, and the tests run it on what they kept.

use dacd_protocol::{
    Answer, Call, RefusalKind, Reply, Request, RequestId, VERSION, decode_answer, decode_call,
    encode_answer,
};
use dacd_study::{Report, Spec};

use crate::simulator::{STUDY, Simulator};

/// Its answer can be sent and read, and no fit panicked on the way.
fn ask(simulator: &mut Simulator, call: &Call) -> Reply {
    let answer = Answer { id: Some(call.id.clone()), reply: simulator.exchange(call) };
    assert!(
        !matches!(&answer.reply, Reply::Error(e) if e.kind == RefusalKind::Internal),
        "{answer:?}"
    );
    decode_answer(&encode_answer(&answer)).unwrap().reply
}

/// A message is refused, or else the engine answers it and can start again from what it stored.
/// Run 0 of the study `s` is open, with the key `0000000000000000`.
pub fn call(bytes: &[u8]) {
    let call = match decode_call(bytes) {
        Ok(call) => call,
        Err(answer) => return drop(decode_answer(&encode_answer(&answer)).unwrap()),
    };
    let mut simulator = Simulator::with(
        "runs = 9\nconstraints = ['x < y']\nspace.x = { low = 0, high = 1, dynamic = true }
        space.y = { low = 0, high = 2, integer = true, dynamic = true }",
    );
    let id = RequestId::try_from("0".repeat(16)).unwrap();
    let start = Call { version: VERSION, id, request: Request::Start { study: STUDY.into() } };
    let Reply::Run(run) = ask(&mut simulator, &start) else { panic!() };
    ask(&mut simulator, &call);
    simulator.restart(1.0);
    let study = call.request.study().unwrap_or(STUDY).to_string();
    for request in
        [Request::Report { run: run.run, report: Report::at(1) }, Request::Start { study }]
    {
        let call = simulator.call(request);
        ask(&mut simulator, &call);
    }
}

/// A study file is refused, or else its study hands out runs that its own space allows.
pub fn study_file(bytes: &[u8]) {
    let Some(spec) = str::from_utf8(bytes).ok().and_then(|text| Spec::from_toml(text).ok()) else {
        return;
    };
    let Ok(space) = spec.check() else { return };
    let (spec, mut simulator) =
        (Spec { name: STUDY.into(), start_from: None, ..spec }, Simulator::default());
    simulator.open(&spec, false).unwrap();
    simulator.restart(0.0);
    simulator.open(&spec, false).unwrap();
    for _ in 0..12 {
        let start = simulator.call(Request::Start { study: STUDY.into() });
        let Reply::Run(run) = ask(&mut simulator, &start) else { break };
        let values = simulator.report(&run, Report::at(1).metric("m", run.seed as f64));
        assert!(space.allows(&run.config) && space.allows(&values), "{run:?} {values:?}");
        simulator.finish(&run, (run.seed % 10) as f64);
    }
}
