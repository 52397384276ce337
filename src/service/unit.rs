//! The text of a systemd unit.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result};
use dacd_client::SERVICE_SOCKET;

const UNIT: &str = include_str!("../../packaging/dacd.service");
/// What only the system's manager can set up.
const SYSTEM: &str = include_str!("../../packaging/system.conf");
pub const SYSTEM_DATA: &str = "/var/lib/dacd";

/// A word as systemd reads it back, whatever is in it.
fn quoted(word: impl AsRef<OsStr>) -> Result<String> {
    let word = word.as_ref();
    let text = word.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.with_context(|| format!("{word:?} cannot be written in a systemd unit"))?;
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.+".contains(c));
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
    Ok(if is_plain { escaped } else { format!("\"{escaped}\"") })
}

/// `program` is the command line that runs dacd.
pub fn unit(
    is_user: bool,
    program: &[impl AsRef<OsStr>],
    config: &Path,
    data: &Path,
) -> Result<String> {
    let (program, arguments) = program.split_first().context("there is no program to run")?;
    let serve = [
        "serve".as_ref(),
        "--config".as_ref(),
        config.as_os_str(),
        "--data".as_ref(),
        data.as_os_str(),
    ];
    // In arguments, but not in the program's name, `$` begins a variable.
    let arguments = arguments.iter().map(AsRef::as_ref).chain(serve);
    let arguments = arguments.map(|word| Ok(quoted(word)?.replace('$', "$$")));
    let command =
        [quoted(program)].into_iter().chain(arguments).collect::<Result<Vec<_>>>()?.join(" ");
    let mut order = format!("RequiresMountsFor={}", quoted(data)?);
    let (flag, scope, target) = match is_user {
        true => ("--listen", "RuntimeDirectoryMode=0700".into(), "default.target"),
        false => {
            order += "\nAfter=network.target";
            let mut scope = SYSTEM.trim_end().to_string();
            if data != Path::new(SYSTEM_DATA) {
                scope += &format!("\nReadWritePaths={}", quoted(data)?);
            }
            ("--share", scope, "multi-user.target")
        }
    };
    let line = |line| match line {
        "@ORDER@" => format!("{order}\n"),
        "ExecStart=@COMMAND@" => format!("ExecStart={command} {flag} ipc://%t/{SERVICE_SOCKET}\n"),
        "@SCOPE@" => format!("{scope}\n"),
        _ => line.replace("@TARGET@", target) + "\n",
    };
    Ok(UNIT.lines().map(line).collect())
}
