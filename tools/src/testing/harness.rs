//! Each scenario file as a test of its own under `cargo test`, with insta's own review.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::ProgressBar;
use libtest_mimic::{Arguments, Failed, Trial};
use waylay::run::Model;

use super::snapshot::SnapshotResult;
use super::{Snapshot, Tester, find_scenarios, labels};
use crate::failure::catch_panic;
use crate::guard::Guard;
use crate::model::AnyModel;
use crate::overrides::Overrides;
use crate::{Disk, terminal};

/// Makes a test of each scenario in a folder, which is `scenarios` unless another is given.
///
/// It is the whole of a test target that has `harness = false`:
///
/// ```no_run
/// waylay_cli::scenario_tests!(waylay::coop::Coop);
/// ```
#[macro_export]
macro_rules! scenario_tests {
    ($model:ty) => {
        $crate::scenario_tests!($model, "scenarios");
    };
    ($model:ty, $folder:expr) => {
        fn main() -> ::std::process::ExitCode {
            $crate::testing::run_scenario_tests::<$model>(
                &::std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join($folder),
                |name, story| $crate::testing::insta::assert_snapshot!(name, story),
            )
        }
    };
}

/// The body of [`scenario_tests!`]. `assert_snapshot` is insta's macro, expanded in the caller's
/// crate, and the logs of failed runs go to `waylay-artifacts` beside `folder`.
pub fn run_scenario_tests<M: Model>(folder: &Path, assert_snapshot: fn(&str, &str)) -> ExitCode {
    run_tests(AnyModel::of::<M>(), folder, assert_snapshot)
}

fn run_tests(model: AnyModel, folder: &Path, assert_snapshot: fn(&str, &str)) -> ExitCode {
    let folder = std::fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let artifacts = folder.with_file_name("waylay-artifacts");
    let trial = |(label, path): (String, PathBuf)| {
        let artifacts = artifacts.clone();
        Trial::test(label.clone(), move || test(model, &path, &label, &artifacts, assert_snapshot))
    };
    let trials =
        |paths: Vec<_>| Ok(labels(&paths, true)?.into_iter().zip(paths).map(trial).collect());
    match find_scenarios(&[folder]).and_then(trials) {
        Ok(trials) => libtest_mimic::run(&Arguments::from_args(), trials).exit_code(),
        Err(error) => {
            terminal::say(error);
            ExitCode::from(2)
        }
    }
}

fn test(
    model: AnyModel,
    path: &Path,
    label: &str,
    artifacts: &Path,
    assert_snapshot: fn(&str, &str),
) -> Result<(), Failed> {
    let check = |snapshot: &Snapshot, story: &str| {
        if snapshot.matches_after_bom(story) {
            return Ok(SnapshotResult::default());
        }
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(&snapshot.folder);
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        let message =
            catch_panic(|| settings.bind(|| assert_snapshot(&snapshot.name, story))).err();
        Ok(SnapshotResult { was_written: false, message })
    };
    let (disk, overrides, progress) =
        (&Disk::default(), &Overrides::default(), &ProgressBar::hidden());
    let (program, guard) = (&["cargo", "run", "--"], &Guard::default());
    let tester =
        Tester { model, disk, overrides, artifacts, program, progress, guard, is_portable: false };
    let tested = tester.once(path, label, &check)?;
    tested.note_lines().iter().for_each(|line| terminal::say(format_args!("{label}: {line}")));
    tested.failure_message().map_or(Ok(()), |message| Err(message.into()))
}
