//! Running the daemon: by hand, and as a systemd service.

mod config;
mod install;
mod serve;
mod unit;

pub use self::install::{Action, service};
pub use self::serve::{Serve, serve};
