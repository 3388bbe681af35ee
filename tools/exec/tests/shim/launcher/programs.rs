//! Static programs and scripts, and what is left of them afterwards.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use waylay_exec::Report;

use crate::host::{Run, SECOND, guest};

guests! { greet }

tests! {
    a_static_program_runs_on_virtual_time,
    a_static_program_that_can_lie_anywhere_runs_on_virtual_time,
    a_script_runs_its_children_and_then_becomes_the_program,
    a_script_can_limit_a_child_and_log_through_another,
    a_process_left_in_the_background_is_named,
    a_file_that_is_no_program_is_named,
    no_process_outlives_its_peer,
    a_system_made_while_a_program_runs_removes_its_folder,
}

const SLEEPER: &str = r#"fn main() {
    std::thread::spawn(|| std::thread::sleep(std::time::Duration::from_secs(90))).join().unwrap();
    println!("{:?}", std::time::UNIX_EPOCH.elapsed().unwrap());
}"#;

/// `kind` is what the ELF header calls the file.
fn run_static(model: &str, kind: u8) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(folder.path().join("sleeper.rs"), SLEEPER).unwrap();
    let program = folder.path().join("sleeper");
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args([
        "-Ctarget-feature=+crt-static",
        "-Cstrip=symbols",
        &format!("-Crelocation-model={model}"),
    ]);
    let built = rustc.arg(program.with_extension("rs")).arg("-o").arg(&program).status().unwrap();
    assert!(
        built.success(),
        "linking it needs the static C library, such as Fedora's glibc-static"
    );
    assert_eq!(fs::read(&program).unwrap()[16], kind);

    let run = Run::of(&[program.to_str().unwrap().to_owned()], 1);

    assert_eq!(run.output(), "1500000090s\n");
    assert!(!run.history().contains(".so"), "it has loaded a library:\n{}", run.history());
}

fn a_static_program_runs_on_virtual_time() {
    run_static("static", 2);
}

fn a_static_program_that_can_lie_anywhere_runs_on_virtual_time() {
    run_static("pie", 3);
}

/// Runs an executable file that holds `text`.
fn run_file(text: &str, arguments: &[String]) -> Run {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = folder.path().join("launch");
    fs::write(&path, text).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    Run::of(&[&[path.to_str().unwrap().to_owned()], arguments].concat(), 1)
}

fn greet() {
    let [words, shell] = ["WORDS", "SHELL_ID"].map(|name| std::env::var(name).unwrap());
    assert_eq!(shell, std::process::id().to_string());
    println!("{words} at {:?}", std::time::UNIX_EPOCH.elapsed().unwrap());
}

fn a_script_runs_its_children_and_then_becomes_the_program() {
    let script = r#"#!/bin/sh
set -e
mkdir -p saves && cd "$(dirname "$PWD/saves/slot")"
export WORDS="$(printf 'b\na\n' | sort | tr -d '\n') $(yes | head -n 1) $(uname -n)" SHELL_ID=$$
cat > settings <<END
started $(date +%s) in $PWD
END
sleep 2 & sleep 3
wait
exec "$@"
"#;
    let run = run_file(script, &guest(&name_of!(greet)));

    assert_eq!(run.output(), "ab y ana at 1500000003s\n");
    let settings = fs::read_to_string(run.home().join("saves/settings")).unwrap();
    assert_eq!(settings, "started 1500000000 in /waylay/home/saves\n");
}

fn a_script_can_limit_a_child_and_log_through_another() {
    let script = "#!/bin/sh\n{ timeout 2 sleep 50; echo $?; } | tee log\nsleep 50 &\nkill $!\n";
    let run = run_file(script, &[]);

    assert_eq!(run.output(), "124\n");
    assert!(matches!(run.ending(), Some(&(time, _)) if time == 2 * SECOND));
}

fn a_process_left_in_the_background_is_named() {
    assert!(run_file("#!/bin/sh\nsleep 5 &\n", &[]).failure().contains("in the background"));
    let failing = run_file("#!/bin/sh\nsleep 5 &\nexit 3\n", &[]);
    assert!(matches!(failing.ending(), Some((0, Report::Exited(3)))));
}

fn a_file_that_is_no_program_is_named() {
    assert!(run_file("echo\n", &[]).failure().contains("neither an ELF file nor a script"));
    assert!(run_file("#!/missing\n", &[]).failure().contains("interpreter is missing"));
}

/// The real processes in a group that have not ended.
fn members(group: u32) -> usize {
    let is_member = |folder: &Path| {
        let status = fs::read_to_string(folder.join("stat")).ok()?;
        let fields = Vec::from_iter(status.rsplit_once(") ")?.1.split(' '));
        Some(fields[0] != "Z" && fields[2] == group.to_string())
    };
    let entries = fs::read_dir("/proc").unwrap().flatten();
    entries.filter(|entry| is_member(&entry.path()) == Some(true)).count()
}

fn no_process_outlives_its_peer() {
    let script = "(setsid sleep 50 & wait) & sleep 50; wait";
    let mut run = Run::start(&["/bin/sh", "-c", script].map(String::from), 1);
    let (group, home) = (run.process.id(), run.home());
    run.until(SECOND);
    assert_eq!(members(group), 4);

    drop(run);

    assert!(!home.exists());
    // A process that has been killed takes a moment to go.
    let is_gone = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        members(group) == 0
    };
    assert!((0..60_000).any(is_gone));
}

fn a_system_made_while_a_program_runs_removes_its_folder() {
    let _first = Run::of(&guest(&name_of!(greet)), 1);
    let second = Run::of(&guest(&name_of!(greet)), 1);
    let root = second.home().ancestors().nth(2).unwrap().to_owned();
    assert!(root.is_dir());

    drop(second);

    assert!(!root.exists(), "{} is left", root.display());
}
