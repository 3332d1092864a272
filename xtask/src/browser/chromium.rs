//! Headless Chromium, with WebGPU on its software adapter.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{self, Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail};

use crate::cross;
use crate::vulkan::System;

/// Names a browser that is not on `PATH`.
const VARIABLE: &str = "RHI_CHROMIUM";
const NAMES: [&str; 5] = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];

const FLAGS: &[&str] = &[
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    // Without it the adapter has no name, which reports and known faults go by.
    "--enable-webgpu-developer-features",
    // A canvas shares its images with the compositor, which must then be on SwiftShader too.
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
    // The runner has a limit of its own for hangs, and a software adapter is slow.
    "--disable-gpu-watchdog",
    // Containers have little of /dev/shm.
    "--disable-dev-shm-usage",
    // It has no business with any host but the page's.
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// The browser's program, or an error that says how to install it.
pub fn find() -> Result<PathBuf> {
    if let Some(named) = env::var_os(VARIABLE).filter(|named| !named.is_empty()) {
        return which::which(&named).with_context(|| format!("{VARIABLE} is {named:?}, which is not a program"));
    }
    NAMES.iter().find_map(|name| which::which(name).ok()).with_context(|| {
        let install = match System::detect() {
            System::Debian => "sudo apt-get install chromium",
            System::Fedora => "sudo dnf install chromium",
            System::Arch => "sudo pacman -S chromium",
            System::Suse => "sudo zypper install chromium",
            System::Alpine => "sudo apk add chromium chromium-swiftshader",
            System::MacOs => "brew install --cask chromium",
            System::Windows => "winget install Google.Chrome",
            System::Other => "install your system's package of Chromium",
        };
        format!("Chromium is not on PATH. Run:\n\n    {install}\n\nor set {VARIABLE} to its program, or to Chrome's.")
    })
}

/// Shows the page at `url` until `ending` has a result for it, and then stops the browser.
pub fn show<T>(url: &str, ending: &Receiver<Result<T>>) -> Result<T> {
    let mut browser = Browser::start(url)?;
    loop {
        match ending.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) => {}
            result => return result?,
        }
        if let Some(status) = browser.child.try_wait()? {
            bail!("Chromium ended with {status}:\n{}", fs::read_to_string(browser.profile.join("log"))?);
        }
    }
}

struct Browser {
    child: Child,
    profile: PathBuf,
}

impl Browser {
    fn start(url: &str) -> Result<Self> {
        let (program, profile) = (find()?, cross::folder()?.join("profiles").join(process::id().to_string()));
        fs::create_dir_all(&profile)?;
        let mut command = Command::new(&program);
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.display()));
        // Chromium refuses to start its sandbox as root. The new folder belongs to whoever this is.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&fs::metadata(&profile)?) == 0 {
            command.arg("--no-sandbox");
        }
        command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(profile.join("log"))?);
        Ok(Self { child: command.spawn().with_context(|| format!("cannot run {}", program.display()))?, profile })
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        // Its other processes notice a moment later, and write to the profile until then.
        for _ in 0..20 {
            thread::sleep(Duration::from_millis(100));
            if fs::remove_dir_all(&self.profile).is_ok() {
                break;
            }
        }
    }
}
