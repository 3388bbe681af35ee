//! A game whose figures can be worked out by hand, and that fails on the seeds that it is told to.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use waylay::checks::Vocabulary;
use waylay::kernel::Lobby;
use waylay::lockstep::{Game, Step};
use waylay::value::{Loader, Problem, Spanned, Value};

use crate::common::Project;

/// A project with `rig.ron`.
pub fn project() -> Project {
    Project::planted(&[("rig.ron", r#"(peers: ["ana"], duration: "100ms")"#)])
}

/// The cells of one column.
pub fn column(project: &Project, file: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(project.path(file)).unwrap();
    let at = reader.headers().unwrap().iter().position(|other| other == name).unwrap();
    reader.records().map(|row| row.unwrap()[at].to_owned()).collect()
}

#[derive(Serialize, Deserialize)]
pub struct Rig {
    seed: u64,
    salt: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Setup {
    x: f64,
    y: f64,
    /// How much of the seed's square goes into the error.
    wobble: f64,
    /// On these seeds the error is 500 more.
    freezes: Vec<u64>,
    /// On these it records nothing.
    silent: Vec<u64>,
    /// It changes the digest, and no figure.
    salt: u64,
    /// A file that holds a number to add to the score.
    data: Option<Spanned<String>>,
    #[serde(skip)]
    bonus: f64,
    #[serde(rename = "label")]
    _label: Option<String>,
    sleeps_ms: u64,
    /// Whether it breaks an invariant whose name looks like a formula.
    breaks: bool,
    panics: Vec<u64>,
    hangs: Vec<u64>,
    /// These go no further while the working folder has a file called `gate`.
    waits: Vec<u64>,
    aborts: Vec<u64>,
    exits: Vec<u64>,
    /// With this, it panics, hangs and aborts for that `x` alone.
    only_at_x: Option<f64>,
    aborts_on_loading: bool,
    /// Whether the first run in the working folder aborts.
    aborts_once: bool,
    /// Whether each run is announced on standard error.
    tells: bool,
}

impl Game for Rig {
    const NAME: &'static str = "rig";

    type Setup = Setup;
    type Command = ();
    type Event = ();

    fn setup(section: &Value, _: &Lobby, loader: &mut Loader<'_>) -> Result<Setup, Problem> {
        let mut setup: Setup = section.read()?;
        if setup.aborts_on_loading {
            std::process::abort();
        } else if setup.only_at_x.is_some_and(|x| x != setup.x) {
            (setup.panics, setup.hangs, setup.aborts) = Default::default();
        }
        if let Some(name) = &setup.data {
            let file = loader.read(name)?;
            setup.bonus = *loader.parsed(&file, &(), || {
                eprintln!("parsing {}", file.path);
                file.text.trim().parse().map_err(|error| file.problem(error))
            })?;
        }
        Ok(setup)
    }

    fn declare(_: &Setup, vocabulary: &mut Vocabulary) {
        vocabulary.metrics.lower_is_better().gauge("rig.error");
        vocabulary.metrics.gauge("rig.score");
    }

    fn new(setup: &Setup, _: &Lobby, seed: u64) -> Rig {
        if setup.tells {
            eprintln!("running x = {} on seed {seed}", setup.x);
        }
        assert!(!setup.panics.contains(&seed), "=seed {seed} is unlucky");
        let is_first = || std::fs::File::create_new("aborted").is_ok();
        if setup.aborts.contains(&seed) || setup.aborts_once && is_first() {
            std::process::abort();
        } else if setup.exits.contains(&seed) {
            std::process::exit(0);
        }
        while setup.waits.contains(&seed) && std::path::Path::new("gate").exists() {
            std::thread::sleep(Duration::from_millis(5));
        }
        let sleep = if setup.hangs.contains(&seed) { 60_000 } else { setup.sleeps_ms };
        std::thread::sleep(Duration::from_millis(sleep));
        Rig { seed, salt: setup.salt }
    }

    fn step(&mut self, step: &mut Step<'_, Rig>) {
        let (Setup { x, y, wobble, bonus, .. }, seed) = (step.setup, self.seed as f64);
        step.require(!step.setup.breaks, "=2+2", "it was told to");
        if step.tick.0 == 0 && !step.setup.silent.contains(&self.seed) {
            if step.setup.freezes.contains(&self.seed) {
                step.count("rig.error", 500.0);
            }
            step.count("rig.error", seed + x * x + y * y + wobble * (seed * seed % 7.0 - 2.0));
            step.count("rig.score", x + y + bonus - wobble * seed);
        }
    }
}
