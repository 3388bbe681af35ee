//! `waylay new`

#[path = "../../templates/game/src/lib.rs"]
mod starter_game;
#[path = "../../templates/rollback/src/lib.rs"]
mod starter_rollback;
#[path = "../../templates/shooter/src/lib.rs"]
mod starter_shooter;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;
use waylay::log::Story;
use waylay::run::{GameModel, Model, Scenario};
use waylay::value::plain;

use super::{Held, Shell};
use crate::Error;
use crate::disk::cannot_write;
use crate::terminal::{command_line, operand, print_json};
use crate::testing::snapshot_text;

/// Write a starter folder of scenarios, or a starter Rust crate
///
/// No file is ever overwritten. With neither --waylay-path nor --waylay-git, a crate depends on
/// the source that this command was built from if that is still there, and else on the release
/// of the same version.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("crate").multiple(true),
    after_help = "Examples:\n  waylay new demo && waylay run demo/scenarios/ambush.ron\n  waylay new my-game --game && cd my-game && cargo test\n  waylay new arena --client-server"
)]
pub struct Arguments {
    /// The folder to write, which need not be new
    dir: PathBuf,
    /// Write a crate with a lockstep game of its own, its scenarios and their tests
    #[arg(long, group = "crate")]
    game: bool,
    /// The same, with a game of held buttons under rollback
    #[arg(long, group = "crate", conflicts_with = "client_server")]
    rollback: bool,
    /// The same, with a shooter that has an authoritative server and netcode of its own
    #[arg(long, group = "crate")]
    client_server: bool,
    /// The crate depends on this checkout of Waylay
    #[arg(long, value_name = "PATH", requires = "crate")]
    waylay_path: Option<PathBuf>,
    /// The crate depends on this git repository of Waylay
    #[arg(long, value_name = "URL", requires = "crate", conflicts_with = "waylay_path")]
    waylay_git: Option<String>,
}

/// A path in the new folder, and what to write there.
type Entry = (String, String);

/// The files of one template, under the names that they have in it.
macro_rules! template {
    ($folder:literal: $($path:literal),+) => {
        vec![$(($path.to_owned(), include_str!(concat!("../../templates/", $folder, "/", $path)).to_owned())),+]
    };
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let dir = &arguments.dir;
    let is_crate = arguments.game || arguments.rollback || arguments.client_server;
    let library = is_crate.then(|| Library::of(&arguments)).transpose()?;
    let mut files = match &library {
        Some(library) => [vec![manifest(&package_name(dir), library)], game(&arguments)?].concat(),
        None => scenarios()?,
    };
    if !is_taken(&dir.join(".gitignore")) {
        files.push((".gitignore".into(), include_str!("../../templates/gitignore").into()));
    }
    write_all(dir, &files)?;

    let paths = files.iter().map(|(path, _)| dir.join(path).to_string_lossy().into_owned());
    let next = next_steps(dir, is_crate, &files);
    if shell.json {
        print_json(shell.out, &json!({ "files": Vec::from_iter(paths), "next": next }))?;
        return Ok(true);
    }
    for path in paths {
        writeln!(shell.out, "wrote  {}", plain(&path))?;
    }
    if let Some(library) = library {
        writeln!(shell.out, "\n{}", plain(&library.describe()))?;
    }
    writeln!(shell.out, "\nNext:\n  {}", next.join("\n  "))?;
    Ok(true)
}

#[cfg(feature = "coop")]
fn scenarios() -> Result<Vec<Entry>, Error> {
    with_snapshots::<waylay::coop::Coop>(template!("starter": "scenarios/ambush.ron"))
}

#[cfg(not(feature = "coop"))]
fn scenarios() -> Result<Vec<Entry>, Error> {
    let problem = waylay::value::Problem::new("the starter scenarios are of the built-in game");
    Err(problem.hint("write them with the `waylay` command itself, or give --game").into())
}

fn manifest(name: &str, library: &Library) -> Entry {
    // Under its own name, cargo would take the template for a crate, and leave it out of a package.
    let manifest = include_str!("../../templates/Cargo.toml.in")
        .replace("{name}", name)
        .replace("{waylay}", &library.dependency("sim"))
        .replace("{waylay-cli}", &library.dependency("tools"))
        .replace("{waylay-play}", &library.dependency("tools/play"));
    ("Cargo.toml".into(), manifest)
}

/// The last scenario of each is the one to run first.
fn game(arguments: &Arguments) -> Result<Vec<Entry>, Error> {
    if arguments.client_server {
        with_snapshots::<starter_shooter::Shooter>(
            template!("shooter": "src/lib.rs", "src/rules.rs",
            "src/server.rs", "src/client.rs", "src/main.rs", "tests/scenarios.rs",
            "scenarios/comings_and_goings.ron", "scenarios/duel.ron"),
        )
    } else if arguments.rollback {
        with_snapshots::<GameModel<starter_rollback::Sumo>>(template!("rollback": "src/lib.rs",
            "src/main.rs", "tests/scenarios.rs", "scenarios/brawl.ron", "scenarios/shove.ron"))
    } else {
        with_snapshots::<GameModel<starter_game::Orchard>>(template!("game": "src/lib.rs",
            "src/main.rs", "tests/scenarios.rs", "scenarios/harvest.ron", "scenarios/last_apple.ron"))
    }
}

/// Runs each scenario for its snapshot, which therefore suits this very version.
fn with_snapshots<M: Model>(mut files: Vec<Entry>) -> Result<Vec<Entry>, Error> {
    for (path, text) in files.clone() {
        let name = path.strip_prefix("scenarios/").and_then(|name| name.strip_suffix(".ron"));
        let Some(name) = name else { continue };
        let scenario = Scenario::<M>::parse(&text)?;
        let mut story = Story::default();
        scenario.run(scenario.settings.seed, &mut story);
        files.push((format!("snapshots/{name}.snap"), snapshot_text(&path, &story.to_string())));
    }
    Ok(files)
}

/// A link to nowhere is in the way too.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Writes every file or, if one is in the way or cannot be written, none.
fn write_all(dir: &Path, files: &[Entry]) -> Result<(), Error> {
    let paths = Vec::from_iter(files.iter().map(|(path, _)| dir.join(path)));
    if let Some(taken) = paths.iter().find(|path| is_taken(path)) {
        return Err(Error::file(
            taken,
            "it exists already, so nothing was written; choose another folder",
        ));
    }
    let mut written = Vec::new();
    for (path, (_, text)) in paths.iter().zip(files) {
        let result = fs::create_dir_all(path.parent().unwrap_or(dir))
            .and_then(|()| File::create_new(path))
            .inspect(|_| written.push(path))
            .and_then(|mut file| file.write_all(text.as_bytes()));
        if let Err(error) = result {
            written.iter().for_each(|path| drop(fs::remove_file(path)));
            return Err(cannot_write(path, error));
        }
    }
    Ok(())
}

fn next_steps(dir: &Path, is_crate: bool, files: &[Entry]) -> Vec<String> {
    let scenario = files.iter().rfind(|(path, _)| path.ends_with(".ron")).map_or("", |it| &it.0);
    let steps = match is_crate {
        true => ["cargo test".to_owned(), format!("cargo run -- run {scenario}")],
        false => [format!("waylay run {scenario}"), "waylay test scenarios".to_owned()],
    };
    [command_line(["cd", &operand(dir)])].into_iter().chain(steps).collect()
}

/// The folder's name, as one that cargo takes for a package and its program.
fn package_name(dir: &Path) -> String {
    const TAKEN: [&str; 6] = ["build", "deps", "examples", "incremental", "serde", "waylay"];

    let dir = fs::canonicalize(dir).unwrap_or_else(|_| dir.to_owned());
    let name = dir.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    match name.chars().next() {
        None => "my-game".to_owned(),
        Some(first)
            if first.is_ascii_digit() || TAKEN.contains(&&*name) || name.starts_with("waylay-") =>
        {
            format!("game-{name}")
        }
        Some(_) => name,
    }
}

/// Where a new crate finds Waylay.
enum Library {
    Checkout(PathBuf),
    Git(String),
    Release,
}

impl Library {
    fn of(arguments: &Arguments) -> Result<Library, Error> {
        let built_from = Path::new(env!("CARGO_MANIFEST_DIR"));
        match (&arguments.waylay_path, &arguments.waylay_git) {
            (Some(path), _) => Library::checkout(path),
            (_, Some(url)) if url.contains("://") => Ok(Library::Git(url.clone())),
            (_, Some(url)) => Err(Error::file(
                Path::new(url),
                "cargo needs a whole URL, starting with https://, ssh:// or file://",
            )),
            (None, None) => Ok(Library::checkout(built_from).unwrap_or(Library::Release)),
        }
    }

    /// `path` is a checkout, or either of the crates in one.
    fn checkout(path: &Path) -> Result<Library, Error> {
        let found = dunce::canonicalize(path).map_err(|error| Error::file(path, error))?;
        let has_crates = |root: &&Path| {
            ["sim", "tools"].iter().all(|folder| root.join(folder).join("Cargo.toml").is_file())
        };
        let root = found.ancestors().take(2).find(has_crates).ok_or_else(|| {
            Error::file(path, "this is not a checkout of Waylay, which has sim/ and tools/ in it")
        })?;
        Ok(Library::Checkout(root.to_owned()))
    }

    /// The inside of the dependency's table, for the crate in a checkout's `folder`.
    fn dependency(&self, folder: &str) -> String {
        let (key, value) = match self {
            Library::Checkout(root) => ("path", root.join(folder).to_string_lossy().into_owned()),
            Library::Git(url) => ("git", url.clone()),
            Library::Release => ("version", env!("CARGO_PKG_VERSION").to_owned()),
        };
        // JSON's strings are also TOML's.
        format!("{key} = {}", json!(value))
    }

    fn describe(&self) -> String {
        match self {
            Library::Checkout(root) => format!("It depends on Waylay at {}", root.display()),
            Library::Git(url) => format!("It depends on Waylay at {url}"),
            Library::Release => format!(
                "It depends on Waylay {} from the registry. If cargo finds none there, make the \
                 crate again with --waylay-path or --waylay-git.",
                env!("CARGO_PKG_VERSION")
            ),
        }
    }
}
