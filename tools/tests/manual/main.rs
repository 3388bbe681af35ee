//! The manual's examples run as written, and its links lead somewhere.
//!
//! The guides to the two doors and to other languages have games of their own, and their own tests.

#[path = "../common/manual.rs"]
mod manual;
mod reference;

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use walkdir::WalkDir;

use self::manual::{assert_printed, blocks, root};

const GUIDES: [&str; 7] = [
    "real-match.md",
    "held-input.md",
    "server-authority.md",
    "godot.md",
    "your-game.md",
    "your-netcode.md",
    "any-language.md",
];

/// What these pages show as printed comes from planted bugs, and is held to them by their tests.
const OF_PLANTED_BUGS: [&str; 2] = ["desyncs.md", "explore.md"];

/// Each page's name and text.
fn pages() -> Vec<(String, String)> {
    let docs = WalkDir::new(root().join("docs"))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let paths = docs
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([root().join("README.md")]);
    paths
        .map(|path| {
            (
                path.file_name().unwrap().to_string_lossy().into_owned(),
                fs::read_to_string(&path).unwrap(),
            )
        })
        .collect()
}

/// A folder with a copy of the scenarios and their snapshots, as at the repository's root.
fn checkout() -> TempDir {
    let checkout = TempDir::new().unwrap();
    for entry in
        ["scenarios", "snapshots"].iter().flat_map(|folder| WalkDir::new(root().join(folder)))
    {
        let entry = entry.unwrap();
        let copy = checkout.path().join(entry.path().strip_prefix(root()).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy).unwrap();
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
    checkout
}

/// Gives `folder` an `sbatch` that accepts every job, and runs none.
#[cfg(unix)]
fn mock_slurm(folder: &Path) {
    // Another process writes it: one that forked while this held it open would keep it from running.
    let script = r"printf '#!/bin/sh\necho 41\n' >sbatch && chmod +x sbatch";
    assert!(
        Command::new("sh").args(["-c", script]).current_dir(folder).status().unwrap().success()
    );
}

/// What the command prints if it ends with `status`, and all that it says if not.
fn waylay(folder: &Path, arguments: &[String], status: i32) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_waylay"))
        .args(arguments)
        .current_dir(folder)
        // No real cluster is within its reach.
        .env("PATH", folder)
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    // Finding a difference is what `diff` is for.
    let is_fine = output.status.code() == Some(status)
        || arguments[0] == "diff" && output.status.code() == Some(1);
    if is_fine {
        Ok(said)
    } else {
        Err(format!("{said}{}", String::from_utf8_lossy(&output.stderr)))
    }
}

#[track_caller]
fn assert_none(failures: &[String], tried: usize) {
    assert!(
        tried > 5 && failures.is_empty(),
        "{} of {tried} failed:\n\n{}",
        failures.len(),
        failures.join("\n\n")
    );
}

#[test]
fn every_scenario_in_the_manual_passes() {
    let checkout = checkout();
    let (mut failures, mut tried) = (Vec::new(), 0);
    for (name, page) in pages().iter().filter(|(name, _)| !GUIDES.contains(&name.as_str())) {
        for block in blocks(page, "ron") {
            let first_word = block.lines().find(|line| !line.starts_with("//")).unwrap();
            let (text, command) = match first_word {
                start if start.starts_with("Scenario(") => {
                    (block.to_owned(), "run scenarios/example.ron")
                }
                start if start.starts_with("Experiment(") => (
                    block.to_owned(),
                    "sweep scenarios/experiments/example.ron --dry-run -o example.csv",
                ),
                _ => (
                    format!("Scenario(peers: [\"ana\", \"ben\", \"cy\"],\n{block})"),
                    "run scenarios/example.ron",
                ),
            };
            let arguments = shlex::split(command).unwrap();
            fs::write(checkout.path().join(&arguments[1]), text).unwrap();
            failures.extend(
                waylay(checkout.path(), &arguments, 0)
                    .err()
                    .map(|said| format!("{name}:\n{block}{said}")),
            );
            tried += 1;
        }
    }
    assert_none(&failures, tried);
}

#[test]
fn every_command_in_the_manual_succeeds_unless_it_says_that_it_fails() {
    let (mut failures, mut tried) = (Vec::new(), 0);
    for (name, page) in pages().iter().filter(|(name, _)| !GUIDES.contains(&name.as_str())) {
        let (checkout, mut printed) = (checkout(), String::new());
        #[cfg(unix)]
        mock_slurm(checkout.path());
        let script = blocks(page, "sh").concat().replace("\\\n", " ");
        let commands = script
            .lines()
            .filter_map(|line| line.strip_prefix("waylay ").or(line.strip_prefix("cargo run -- ")))
            .filter(|command| cfg!(unix) || !command.contains("--slurm"));
        for command in commands {
            let status = command.ends_with("# fails").into();
            match waylay(checkout.path(), &shlex::split(command).unwrap(), status) {
                Ok(said) => printed += &said,
                Err(said) => failures.push(format!("{name}: waylay {command}\n{said}")),
            }
            tried += 1;
        }
        if page.contains("```text printed") && !OF_PLANTED_BUGS.contains(&name.as_str()) {
            assert_printed(page, &printed);
        }
    }
    assert_none(&failures, tried);
}

#[test]
fn every_link_leads_to_a_page_and_its_heading() {
    let (mut failures, mut tried) = (Vec::new(), 0);
    for (name, page) in pages() {
        let folder = root().join(if name == "README.md" { "" } else { "docs" });
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = folder.join(if file.is_empty() { &name } else { file });
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
            };
            let has_heading = || {
                fs::read_to_string(&path)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            if !path.exists() || !anchor.is_empty() && !has_heading() {
                failures.push(format!("{name}: {target}"));
            }
            tried += 1;
        }
    }
    assert_none(&failures, tried);
}
