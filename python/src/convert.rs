//! Data, errors and interruptions on their way between Python and Rust.

use std::cell::RefCell;

use dacd_client::{Error, RefusalKind};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

mod errors {
    pyo3::import_exception!(dacd.errors, Error);
    pyo3::import_exception!(dacd.errors, AccessError);
    pyo3::import_exception!(dacd.errors, ConflictError);
    pyo3::import_exception!(dacd.errors, InvalidError);
    pyo3::import_exception!(dacd.errors, NotFoundError);
    pyo3::import_exception!(dacd.errors, NotReadyError);
    pyo3::import_exception!(dacd.errors, UnreachableError);
}

thread_local! {
    /// What a signal handler raised while this thread waited.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Runs Python's signal handlers, and says whether one raised.
pub fn is_interrupted() -> bool {
    let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
    RAISED.with_borrow_mut(|slot| {
        *slot = raised;
        slot.is_some()
    })
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Interrupted => RAISED.take().unwrap_or_else(|| errors::Error::new_err(message)),
        Error::Unreachable(_) | Error::Silent(_) => errors::UnreachableError::new_err(message),
        Error::Denied(_) => errors::AccessError::new_err(message),
        Error::Refused(refusal) => match refusal.kind {
            RefusalKind::Invalid => errors::InvalidError::new_err(message),
            RefusalKind::NotFound => errors::NotFoundError::new_err(message),
            RefusalKind::Conflict => errors::ConflictError::new_err(message),
            RefusalKind::NotReady => errors::NotReadyError::new_err(message),
            RefusalKind::Denied => errors::AccessError::new_err(message),
            RefusalKind::Busy | RefusalKind::Full | RefusalKind::Internal => {
                errors::Error::new_err(message)
            }
        },
        Error::Daemon(_) | Error::OtherHost(_) | Error::Client(_) => {
            errors::Error::new_err(message)
        }
    }
}

/// Makes a client call without the GIL.
pub fn wait<T: Send>(py: Python, call: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    py.detach(call).map_err(exception)
}

/// The same, with the result as dicts and lists.
pub fn fetch<'py, T: Serialize + Send>(
    py: Python<'py>,
    call: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize(py, &wait(py, call)?)?)
}

/// Reads dicts and lists, naming the place of a fault.
pub fn read<T: DeserializeOwned>(data: &Bound<PyAny>) -> PyResult<T> {
    serde_path_to_error::deserialize(&mut pythonize::Depythonizer::from_object(data))
        .map_err(|error| errors::InvalidError::new_err(error.to_string()))
}

/// An error of the command line's library, as the client would have it.
pub fn plain(error: anyhow::Error) -> Error {
    error
        .downcast()
        .unwrap_or_else(|error| RefusalKind::Invalid.because(format!("{error:#}")).into())
}
