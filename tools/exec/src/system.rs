//! What all processes share: the shim, and a temporary folder that outlives no Waylay.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use rustix::fs::{MemfdFlags, memfd_create};
use tempfile::TempDir;

use crate::protocol::PRIVATE;
use crate::{Machine, Process, Program, counter, fixed_files};

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim"));

/// It waits for its input to close, as any end of Waylay makes it. A program that is dying may
/// still write a file, so it tries twice.
const JANITOR: &str = r#"trap '' HUP INT TERM; read -r line
rm -rf -- "$1" || { sleep 1; chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }"#;

/// What starts processes. Any number of threads can share it.
pub struct System {
    shim: File,
    root: PathBuf,
    janitor: Child,
    /// The folder of fixed files for each list of peers.
    fixed: Mutex<BTreeMap<Vec<String>, PathBuf>>,
}

/// A peer's own files, which it finds in [`PRIVATE`]. They are removed when this is dropped.
pub struct Folder(TempDir);

impl AsRef<Path> for Folder {
    fn as_ref(&self) -> &Path {
        self.0.path()
    }
}

impl System {
    /// Fails, with the reason, on a machine that cannot run the shim.
    pub fn new() -> io::Result<System> {
        check_machine().map_err(io::Error::other)?;
        let mut shim = File::from(memfd_create("waylay-shim", MemfdFlags::CLOEXEC)?);
        shim.write_all(SHIM)?;
        // Linux runs no file that is open for writing.
        let shim = File::open(path_of(&shim))?;
        let folder = TempDir::with_prefix("waylay-exec-")?;
        let root = folder.path().canonicalize()?;
        counter::release();
        let mut janitor = Command::new("/bin/sh");
        janitor.args(["-c", JANITOR, "waylay-janitor"]).arg(&root).process_group(0);
        let janitor =
            janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        drop(folder.keep());
        Ok(System { shim, root, janitor, fixed: Mutex::default() })
    }

    /// A fresh folder. Its home is a copy of `home`, or else empty.
    pub fn folder(&self, home: Option<&Path>) -> io::Result<Folder> {
        counter::release();
        let folder = TempDir::new_in(&self.root)?;
        // The shim takes whatever is no older than this folder to have been made by the run.
        for name in ["tmp", "dev/shm", "home"] {
            fs::create_dir_all(folder.path().join(name))?;
        }
        home.map_or(Ok(()), |home| copy_contents(home, &folder.path().join("home")))?;
        Ok(Folder(folder))
    }

    /// Starts `program`, which does nothing until its first turn. It ends with this thread.
    pub fn start(&self, program: &Program, machine: &Machine<'_>) -> io::Result<Process> {
        let mut command = Command::new(path_of(&self.shim));
        let within = program.folder.strip_prefix(PRIVATE);
        command.current_dir(within.map_or(program.folder.clone(), |it| machine.private.join(it)));
        command.arg0(&program.arguments[0]).args(&program.arguments[1..]);
        command.env_clear().envs(program.environment.iter().cloned());
        Process::start(command, machine, [&self.fixed_files(machine.peers)?, &program.path])
    }

    fn fixed_files(&self, peers: &[&str]) -> io::Result<PathBuf> {
        let mut known = self.fixed.lock().expect("no thread panics while it holds this");
        let key = Vec::from_iter(peers.iter().map(|&name| name.to_owned()));
        if !known.contains_key(&key) {
            let folder = self.root.join(format!("machine-{}", known.len()));
            fixed_files::write(&folder, peers)?;
            known.insert(key.clone(), folder);
        }
        Ok(known[&key].clone())
    }
}

impl Drop for System {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.janitor.wait();
    }
}

fn path_of(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

fn check_machine() -> Result<(), &'static str> {
    const HAS_FSGSBASE: usize = 2;
    if !Path::new("/proc/self/fd").is_dir() {
        Err("it needs /proc to be mounted")
    } else if !crate::dispatch::is_offered() {
        Err(
            "it needs syscall user dispatch, which is in Linux 5.11 and later, and not in gVisor or an emulator",
        )
    } else if !is_x86_feature_detected!("xsave")
        || rustix::param::linux_hwcap().1 & HAS_FSGSBASE == 0
    {
        Err("it needs a processor with XSAVE and FSGSBASE")
    } else {
        Ok(())
    }
}

/// Links are followed, so that nothing which a program writes can reach the original.
fn copy_contents(from: &Path, to: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(from).follow_links(true).min_depth(1).sort_by_file_name() {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
