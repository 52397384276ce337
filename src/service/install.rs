//! `dacd service`: installing the daemon under systemd, and taking it out again.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use dacd_client::{SERVICE_SOCKET, default_folder};
use dacd_daemon::Folder;
use serde_json::json;

use super::config;
use super::unit::{SYSTEM_DATA, unit};
use crate::cli::Common;

const NAME: &str = "dacd.service";
const SYSUSERS: [&str; 2] =
    ["/etc/sysusers.d/dacd.conf", include_str!("../../packaging/sysusers.conf")];
/// The system's service cannot see into these.
const HIDDEN: [&str; 5] = ["/home", "/root", "/run/user", "/tmp", "/var/tmp"];
/// Where it gets a copy of a program that is there.
const COPY: &str = "/usr/local/libexec/dacd";

#[derive(Debug, Subcommand)]
pub enum Action {
    /// Install the service, and start it now and at every boot; --data chooses its folder
    Install {
        /// For this user alone, without root
        #[arg(long)]
        user: bool,
        /// Show the unit, and change nothing
        #[arg(long)]
        print: bool,
        /// The path that the unit runs dacd by, for packages
        #[arg(long, value_name = "PATH", requires = "print")]
        program: Option<OsString>,
    },
    /// Stop the service and remove it; its history and configuration stay
    Uninstall {
        /// This user's service
        #[arg(long)]
        user: bool,
    },
}

/// Where a service's files go.
struct Layout {
    is_user: bool,
    unit: PathBuf,
    config: PathBuf,
    data: PathBuf,
}

pub fn service(common: &Common, action: Action) -> Result<()> {
    ensure!(
        common.endpoint.is_none(),
        "a service is installed on this machine; leave --endpoint out"
    );
    match action {
        Action::Install { user, print: true, program } => {
            let layout = Layout::new(common, user)?;
            let program = program.map_or_else(|| layout.program(common), |path| Ok(vec![path]))?;
            let unit = unit(user, &program, &layout.config, &layout.data)?;
            common.print(&json!({ "unit": unit }), |_| unit.clone())
        }
        Action::Install { user, .. } => Layout::new(common, user)?.install(common),
        Action::Uninstall { user } => Layout::new(common, user)?.uninstall(common),
    }
}

fn is_hidden(path: &Path) -> bool {
    HIDDEN.iter().any(|hidden| path.starts_with(hidden))
}

impl Layout {
    fn new(common: &Common, is_user: bool) -> Result<Self> {
        let data = common.data.as_ref().map(std::path::absolute).transpose()?;
        if is_user {
            let config = config::usual_path().context("there is no home folder")?;
            let unit = dirs::config_dir().unwrap_or_default().join("systemd/user").join(NAME);
            return Ok(Self { is_user, unit, config, data: data.map_or_else(default_folder, Ok)? });
        }
        let data = data.unwrap_or(SYSTEM_DATA.into());
        ensure!(
            !is_hidden(&data),
            "the system's service cannot see {}; choose another folder, or add --user",
            data.display()
        );
        let unit = Path::new("/etc/systemd/system").join(NAME);
        Ok(Self { is_user, unit, config: "/etc/dacd/dacd.toml".into(), data })
    }

    /// The command line by which the service runs dacd.
    fn program(&self, common: &Common) -> Result<Vec<OsString>> {
        match &common.program[..] {
            words if self.is_user || !words.iter().any(|word| is_hidden(word.as_ref())) => {
                Ok(words.into())
            }
            [_] => Ok(vec![COPY.into()]),
            _ => anyhow::bail!(
                "the system's service cannot see this Python environment; add --user, or install \
                 dacd under /opt or from its Debian package"
            ),
        }
    }

    fn check_rights(&self) -> Result<()> {
        let is_root = rustix::process::geteuid().is_root();
        ensure!(
            self.is_user || is_root,
            "the system's service takes root; use sudo, or add --user"
        );
        Ok(())
    }

    fn systemctl(&self, arguments: &[&str]) -> Result<()> {
        run(Command::new("systemctl").args(self.is_user.then_some("--user")).args(arguments))
    }

    fn install(&self, common: &Common) -> Result<()> {
        self.check_rights()?;
        let program = self.program(common)?;
        let text = unit(self.is_user, &program, &self.config, &self.data)?;
        self.systemctl(&["daemon-reload"]).context(
            "systemd does not answer; without it, run `dacd serve` under any supervisor",
        )?;
        if program != common.program {
            write(COPY.as_ref(), &fs::read(&common.program[0])?, 0o755)?;
        }
        if !self.config.exists() {
            write(&self.config, config::TEMPLATE.as_bytes(), 0o644)?;
        }
        config::Config::read(Some(&self.config))?;
        if !self.is_user {
            write(SYSUSERS[0].as_ref(), SYSUSERS[1].as_bytes(), 0o644)?;
            run(Command::new("systemd-sysusers").arg(SYSUSERS[0]))?;
            let is_empty = self.data.read_dir().map_or(true, |mut files| files.next().is_none());
            if is_empty {
                run(Command::new("install")
                    .args(["-d", "-m", "0700", "-o", "dacd", "-g", "dacd"])
                    .arg(&self.data))?;
            }
            let mut owner = Command::new("find");
            let foreign =
                owner.arg(&self.data).args(["-maxdepth", "0", "!", "-user", "dacd"]).output()?;
            ensure!(
                foreign.stdout.is_empty(),
                "{0} does not belong to the user dacd; choose an empty folder, or run `chown -R dacd: {0}`",
                self.data.display()
            );
        } else {
            Folder::create(&self.data)?;
        }
        write(&self.unit, text.as_bytes(), 0o644)?;
        self.systemctl(&["daemon-reload"])?;
        self.systemctl(&["enable", NAME])?;
        self.systemctl(&["restart", NAME])?;
        let advice = match self.is_user {
            true => "To keep it running while you are logged out: loginctl enable-linger",
            false => "To let a user in, from their next login: sudo usermod -aG dacd USER",
        };
        let Self { unit, config, data, .. } = self;
        common.print(&json!({ "unit": unit, "config": config, "data": data }), |_| {
            let [config, data] = [config, data].map(|path| path.display());
            format!(
                "dacd is running. Its history is in {data}, and its settings in {config}.\n{advice}"
            )
        })
    }

    fn uninstall(&self, common: &Common) -> Result<()> {
        self.check_rights()?;
        ensure!(self.unit.exists(), "there is no service at {}", self.unit.display());
        self.systemctl(&["disable", "--now", NAME])?;
        let mut files = vec![self.unit.as_path()];
        files.extend([COPY, SYSUSERS[0]].map(Path::new).into_iter().filter(|_| !self.is_user));
        for file in files {
            gone(file, fs::remove_file(file))?;
        }
        let runtime = if self.is_user { dirs::runtime_dir() } else { Some("/run".into()) };
        if let Some(socket) = runtime.map(|folder| folder.join(SERVICE_SOCKET)) {
            gone(&socket, fs::remove_file(&socket))?;
            socket.parent().map(|folder| gone(folder, fs::remove_dir(folder))).transpose()?;
        }
        self.systemctl(&["daemon-reload"])?;
        common.print(&json!({ "removed": self.unit }), |_| {
            "The service is removed. Its history and settings are left as they were.".into()
        })
    }
}

fn run(command: &mut Command) -> Result<()> {
    let output =
        command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {}", complaint.trim());
    Ok(())
}

/// Replaces a file in one step, so a program that is running from it goes on. Its folders are open
/// to the service's user whatever the umask.
fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let draft = path.with_extension("new");
    let write = || {
        rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(&draft, bytes)?;
        fs::set_permissions(&draft, Permissions::from_mode(mode))?;
        fs::rename(&draft, path)
    };
    write().with_context(|| path.display().to_string())
}

fn gone(path: &Path, removal: std::io::Result<()>) -> Result<()> {
    match removal {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removal => removal.with_context(|| path.display().to_string()),
    }
}
