//! Downloads Debian packages as any user, with lists and a cache of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use anyhow::{Context, Result, ensure};

/// Read after the system's configuration, whose sources and proxies stay in force. Its hooks do
/// not, because they write to the system.
const CONFIGURATION: &str = r#"
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
#clear APT::Install::Pre-Invoke;
#clear APT::Install::Post-Invoke-Success;
#clear AptCli::Hooks;
Debug::NoLocking "true";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::Retries "3";
"#;

/// Downloads `packages`, and whatever they need that is not installed, into the empty `scratch`.
pub fn download(packages: &[&str], scratch: &Path) -> Result<Vec<PathBuf>> {
    let archives = scratch.join("archives");
    for folder in [archives.join("partial"), scratch.join("lists/partial"), scratch.join("cache"), scratch.join("log")]
    {
        fs::create_dir_all(folder)?;
    }
    fs::write(scratch.join("apt.conf"), CONFIGURATION)?;

    // One unreachable source fails the update, though the others may hold all that is needed.
    if let Err(error) = run(apt_get(scratch).arg("update")) {
        eprintln!("xtask: {error:#}; going on with the lists that arrived");
    }
    let options = ["install", "--download-only", "--reinstall", "--no-install-recommends", "--yes"];
    run(apt_get(scratch).args(options).args(packages))?;

    let mut files = fs::read_dir(archives)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "deb"));
    Ok(files)
}

/// Unpacks a package's files under `root`, without running its scripts.
pub fn unpack(package: &Path, root: &Path) -> Result<()> {
    run(Command::new("dpkg-deb").arg("--extract").arg(package).arg(root))
}

fn apt_get(scratch: &Path) -> Command {
    let mut command = Command::new("apt-get");
    command.arg("-qq").arg("--config-file").arg(scratch.join("apt.conf"));
    let folders = [("State::lists", "lists"), ("Cache", "cache"), ("Cache::archives", "archives"), ("Log", "log")];
    for (key, folder) in folders {
        let mut option = OsString::from(format!("Dir::{key}="));
        option.push(scratch.join(folder));
        command.arg("--option").arg(option);
    }
    command
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.stdin(Stdio::null()).stdout(io::stderr()).status();
    let status = status.with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}
