//! Checks the hex rules against answers recorded from the Wesnoth engine.
//!
//! `conformance DIR` reads every `.jsonl` file in DIR, one case to a line, and compares each field
//! under `expect` with what the rules give. A field that the rules do not answer is a failure.

mod answer;
mod case;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use serde_json::Value as Json;

/// How far a probability may be from the engine's.
const TOLERANCE: f64 = 1e-9;

fn main() -> ExitCode {
    let Some(folder) = env::args_os().nth(1).map(PathBuf::from) else {
        eprintln!("usage: conformance DIR");
        return ExitCode::from(2);
    };
    match check_folder(&folder) {
        Ok((0, 0)) => {
            eprintln!("error: there are no cases (*.jsonl) in {}", folder.display());
            ExitCode::from(2)
        }
        Ok((passed, failed)) => {
            println!("{passed} passed, {failed} failed");
            ExitCode::from(u8::from(failed > 0))
        }
        Err(error) => {
            eprintln!("error: cannot read the cases in {}: {error}", folder.display());
            ExitCode::from(2)
        }
    }
}

fn check_folder(folder: &Path) -> io::Result<(u32, u32)> {
    let mut files = fs::read_dir(folder)?.map(|e| Ok(e?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    files.sort();

    let (mut passed, mut failed) = (0, 0);
    for file in files {
        let text = fs::read_to_string(&file)?;
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
            match check(line) {
                Ok(()) => passed += 1,
                Err(error) => {
                    println!("{}:{number}: {error}", file.display());
                    failed += 1;
                }
            }
        }
    }
    Ok((passed, failed))
}

fn check(line: &str) -> Result<(), Box<dyn std::error::Error>> {
    let case: Json = serde_json::from_str(line)?;
    let id = case["id"].as_str().unwrap_or("a case with no id");
    let expected = case["expect"].as_object().filter(|fields| !fields.is_empty());
    let expected = expected.ok_or_else(|| format!("{id} expects nothing"))?;
    let ours = answer::of(&case).map_err(|error| format!("{id}: {error}"))?;
    for (name, expected) in expected {
        if !agrees(expected, &ours[name]) {
            return Err(format!("{id}: {name} is {}, and should be {expected}", ours[name]).into());
        }
    }
    Ok(())
}

fn agrees(expected: &Json, ours: &Json) -> bool {
    match (expected, ours) {
        (Json::Number(a), Json::Number(b)) => {
            a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE)
        }
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agrees(a, b))
        }
        (Json::Object(fields), _) => fields.iter().all(|(name, a)| agrees(a, &ours[name])),
        _ => expected == ours,
    }
}
