//! The decoder against messages built without it, good and bad.

use dacd_protocol::{MAX_MESSAGE_BYTES, Reply, Request, RequestId, decode_call, encode_call, page};
use dacd_study::{Declaration, Spec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const ID: &str = "0123456789abcdef";

fn call(request: Value) -> Vec<u8> {
    rmp_serde::to_vec(&json!({"version": 1, "id": ID, "request": request})).unwrap()
}

fn open(parameter: Value) -> Vec<u8> {
    call(json!({"open": {"spec": {"name": "s", "runs": 8, "space": {"x": parameter}}}}))
}

/// The refusal's text, and whether it carries the call's id.
fn refusal(bytes: &[u8]) -> (String, bool) {
    let answer = decode_call(bytes).unwrap_err();
    let Reply::Error(refusal) = answer.reply else { panic!("{answer:?}") };
    (refusal.message, answer.id.is_some())
}

#[test]
fn a_plain_map_is_a_call() {
    let spec = Box::new(Spec::new("s", 8).with("x", Declaration::float(0.0, 0.5)));
    let decoded = decode_call(&open(json!({"low": 0, "high": 0.5}))).unwrap();
    assert_eq!(decoded.request, Request::Open { spec, update: false });
}

#[test]
fn bad_messages_are_refused_with_their_cause() {
    let good = call(json!({"start": {"study": "s"}}));
    let future = rmp_serde::to_vec(&json!({"version": 2, "id": ID, "wish": 1})).unwrap();
    let short_id = rmp_serde::to_vec(&json!({"version": 1, "id": "1"})).unwrap();
    let huge = call(json!({"start": {"study": "s".repeat(MAX_MESSAGE_BYTES)}}));
    let wordy = vec!["c".repeat(1000); 600];
    for (bytes, expected, has_id) in [
        (Vec::new(), "malformed", false),
        ([&good[..], &[0]].concat(), "bytes after its end", false),
        (good[..good.len() - 1].to_vec(), "malformed", false),
        (vec![0x91; 100_000], "malformed", false),
        (vec![0xdd, 0xff, 0xff, 0xff, 0xff], "malformed", false),
        (short_id, "such as a UUID", false),
        (future, "protocol version 2", true),
        (huge, "the limit is 4194304", true),
        (open(json!({"choices": wordy})), "the study spec has", true),
        (call(json!({"launch": {}})), "unknown variant `launch`", true),
        (open(json!({"low": "small"})), "space.x.low", true),
    ] {
        let (message, id) = refusal(&bytes);
        assert!(message.contains(expected) && id == has_id, "{expected}: {message}, id {id}");
    }
}

#[test]
fn pages_fit_a_message_and_miss_nothing() {
    let items: Vec<String> = (0..3000).map(|index| format!("{index:01000}")).collect();
    let (mut read, mut from, mut pages) = (Vec::new(), Some(0), 0);
    while let Some(start) = from {
        let page = page(start, items[start..].iter().cloned());
        assert!(rmp_serde::to_vec_named(&page).unwrap().len() < MAX_MESSAGE_BYTES);
        read.extend(page.items);
        (from, pages) = (page.next, pages + 1);
    }
    assert!(read == items && pages > 1);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0), cases: 2000, ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_call_is_refused_or_read_as_one_that_round_trips(
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut bytes = open(json!({"choices": [1, "two", [3, 4], null], "dynamic": true}));
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        match decode_call(&bytes) {
            Ok(call) => {
                let again = encode_call(RequestId::new(0, 0), call.request.clone()).unwrap();
                prop_assert_eq!(decode_call(&again).unwrap().request, call.request);
            }
            Err(answer) => prop_assert!(matches!(answer.reply, Reply::Error(_))),
        }
    }
}
