//! The `dacd` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let program = std::env::current_exe().map_or_else(|_| arguments[0].clone(), Into::into);
    dacd::main(vec![program], arguments).into()
}
