//! The fuzzers' seeds and findings, in `fuzz/kept`.

use std::fs;
use std::path::Path;

use crate::inputs;

fn replay(target: &str, check: fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/kept").join(target);
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let bytes = fs::read(&path).unwrap();
        assert!(std::panic::catch_unwind(|| check(&bytes)).is_ok(), "{}", path.display());
    }
}

#[test]
fn no_kept_message_harms_the_engine() {
    replay("call", inputs::call);
}

#[test]
fn no_kept_study_file_harms_the_engine() {
    replay("study_file", inputs::study_file);
}
