//! A table, journal or export is refused, or else its runs can be exported and read back.

#![no_main]

use dacd_study::Direction;
use dacd_transfer::{Hints, read_text, to_json_lines};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (objective, direction) = (Some("value".into()), Some(Direction::Minimize));
    let hints = Hints { objective, direction, ..Hints::default() };
    if let Ok(found) = read_text(text, &hints).or_else(|_| read_text(text, &Hints::default())) {
        let export = to_json_lines(&found.spec, &Default::default(), &found.runs);
        let export = String::from_utf8(export).unwrap();
        assert_eq!(read_text(&export, &Hints::default()).unwrap().spec, found.spec);
    }
});
