//! `dacd._native`: the Rust client and the `dacd` command, for the Python package around it.
//!
//! Every call that may wait releases the GIL, and looks for Ctrl-C while it does.

mod client;
mod convert;
mod policy;
mod run;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `dacd` command, and returns its exit code. `program` starts another copy of it.
#[pyfunction]
fn main(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| dacd::main(program, arguments))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_class::<client::Client>()?;
    module.add_class::<client::Study>()?;
    module.add_class::<policy::Policy>()?;
    module.add_class::<policy::Pilot>()?;
    module.add_class::<run::Run>()
}
