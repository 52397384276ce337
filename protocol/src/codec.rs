//! Messages as MessagePack, with the limits that keep a bad one harmless.

use std::io::Cursor;

use rmp_serde::decode::{Deserializer, ReadReader};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Answer, Call, Page, Refusal, RefusalKind, Reply, Request, RequestId, VERSION};

/// The largest message in either direction.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// The largest study spec. A summary holds it several times over and must still fit a message.
const MAX_SPEC_BYTES: usize = MAX_MESSAGE_BYTES / 8;
/// A page ends once it is this large, so that making one holds no report up for long.
const PAGE_BYTES: usize = MAX_MESSAGE_BYTES / 16;
/// The deepest nesting. Real messages reach 8.
const MAX_DEPTH: usize = 32;
/// A decoder's complaint may quote its input, so it is cut to this many bytes.
const MAX_COMPLAINT_BYTES: usize = 1000;

fn encode(message: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(message).expect("messages are plain data")
}

fn check_size(what: &str, bytes: usize, limit: usize) -> Result<(), Refusal> {
    dacd_study::require!(bytes <= limit, "the {what} has {bytes} bytes; the limit is {limit}");
    Ok(())
}

fn decode_with<T, E: ToString>(
    bytes: &[u8],
    read: impl FnOnce(&mut Deserializer<ReadReader<Cursor<&[u8]>>>) -> Result<T, E>,
) -> Result<T, Refusal> {
    let mut decoder = Deserializer::new(Cursor::new(bytes));
    decoder.set_max_depth(MAX_DEPTH);
    let complaint = match read(&mut decoder) {
        Ok(message) if decoder.position() == bytes.len() as u64 => return Ok(message),
        Ok(_) => "there are bytes after its end".to_string(),
        Err(error) => error.to_string(),
    };
    let complaint = &complaint[..complaint.floor_char_boundary(MAX_COMPLAINT_BYTES)];
    Err(RefusalKind::Invalid.because(format!("malformed message: {complaint}")))
}

/// Reads what a user's client wrote, so a complaint names the field at fault.
fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    decode_with(bytes, |decoder| serde_path_to_error::deserialize(decoder))
}

/// A call's bytes, unless it is too large.
pub fn encode_call(id: RequestId, request: Request) -> Result<Vec<u8>, Refusal> {
    let bytes = encode(&Call { version: VERSION, id, request });
    check_size("message", bytes.len(), MAX_MESSAGE_BYTES)?;
    Ok(bytes)
}

/// Reads a call, or gives the answer that says why not.
pub fn decode_call(bytes: &[u8]) -> Result<Call, Box<Answer>> {
    /// What every version's calls begin with.
    #[derive(Deserialize)]
    struct Header {
        version: Option<u32>,
        id: Option<RequestId>,
    }

    let call = check_size("message", bytes.len(), MAX_MESSAGE_BYTES).and_then(|()| {
        let call: Call = decode(bytes)?;
        match &call.request {
            Request::Open { .. } => check_size("study spec", bytes.len(), MAX_SPEC_BYTES)?,
            Request::Import { spec, .. } => {
                check_size("study spec", encode(spec).len(), MAX_SPEC_BYTES)?
            }
            _ => {}
        }
        Ok(call)
    });
    let (version, id, refusal) = match call {
        Ok(call) if call.version == VERSION => return Ok(call),
        Ok(call) => (Some(call.version), Some(call.id), None),
        Err(refusal) => match decode::<Header>(bytes) {
            Ok(header) => (header.version, header.id, Some(refusal)),
            Err(_) => (None, None, Some(refusal)),
        },
    };
    let version = version.unwrap_or(VERSION);
    let refusal = refusal.filter(|_| version == VERSION).unwrap_or_else(|| {
        RefusalKind::Invalid.because(format!(
            "the client speaks protocol version {version} and the daemon {VERSION}; upgrade the older"
        ))
    });
    Err(Box::new(Answer { id, reply: Reply::Error(refusal) }))
}

/// An answer's bytes, or those of a refusal if it is too large.
pub fn encode_answer(answer: &Answer) -> Vec<u8> {
    let bytes = encode(answer);
    match check_size("reply", bytes.len(), MAX_MESSAGE_BYTES) {
        Ok(()) => bytes,
        Err(refusal) => encode(&Answer { id: answer.id.clone(), reply: Reply::Error(refusal) }),
    }
}

/// Reads an answer. It keeps no track of fields, which would slow down long lists, and the build.
pub fn decode_answer(bytes: &[u8]) -> Result<Answer, Refusal> {
    decode_with(bytes, |decoder| Answer::deserialize(decoder))
}

/// As much of a list as fits one message. `rest` is the list from position `from` on.
pub fn page<T: Serialize>(from: usize, rest: impl Iterator<Item = T>) -> Page<T> {
    let (mut items, mut bytes) = (Vec::new(), 0);
    for item in rest {
        if bytes >= PAGE_BYTES {
            return Page { next: Some(from + items.len()), items };
        }
        bytes += encode(&item).len();
        items.push(item);
    }
    Page { items, next: None }
}
