//! See `call` in `daemon/tests/engine/inputs.rs`, which the tests share.

#![no_main]

#[expect(dead_code, reason = "the other target uses the rest")]
#[path = "../../daemon/tests/engine/inputs.rs"]
mod inputs;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../daemon/tests/engine/simulator.rs"]
mod simulator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| inputs::call(bytes));
