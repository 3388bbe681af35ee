//! What an unmodified program is started with: from `--exec`, or from an `--exec-file`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use waylay::value::{DataFile, Files, MemoryFiles, Problem, Sources, Spanned, Value};
use waylay_exec::PRIVATE;

use crate::cast::Part;

/// One command, with its placeholders still in it.
pub struct Command {
    pub part: Part,
    /// Where it starts. A relative path to its program is from here.
    pub folder: PathBuf,
    /// What its home folder is filled from.
    pub home: Option<PathBuf>,
    pub environment: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    peer: Option<String>,
    command: Spanned<String>,
    folder: Option<Spanned<String>>,
    home: Option<Spanned<String>>,
    #[serde(default)]
    env: BTreeMap<String, Spanned<String>>,
}

impl Command {
    /// One that runs in `folder`, with nothing added.
    pub fn plain(part: Part, folder: &Path) -> Command {
        Command { part, folder: folder.to_owned(), home: None, environment: BTreeMap::new() }
    }

    /// Reads a list of commands. Its paths are from its own folder.
    pub fn read_all(files: &dyn Files, path: &Path) -> Result<Vec<Command>, Problem> {
        let (file, mut sources) = (DataFile::read(files, path)?, Sources::default());
        let beside = std::path::absolute(path).map_err(|error| file.problem(error))?;
        let beside = beside.parent().unwrap_or(&beside);
        let tree = Value::parse(&file.text, sources.add(&file.path, &file.text, beside));
        let commands = tree.and_then(|tree| {
            let entries: Vec<Entry> = tree.read().map_err(|problem| match tree.items() {
                Ok(_) => problem,
                Err(_) => {
                    problem.hint(r#"write a list, like [(peer: "server", command: "./game")]"#)
                }
            })?;
            entries.first().ok_or_else(|| Problem::at(tree.span, "this list has no command"))?;
            entries.into_iter().map(|entry| entry.check(beside)).collect()
        });
        commands.map_err(|problem| problem.locate(&sources))
    }
}

impl Entry {
    fn check(self, beside: &Path) -> Result<Command, Problem> {
        let folder = |name: Spanned<String>| match beside.join(&*name) {
            path if path.is_dir() => Ok(path),
            path => Err(Problem::at(name.span, format!("there is no folder {}", path.display()))),
        };
        let start = |name: Spanned<String>| match name.as_str() {
            "~" => Ok(Path::new(PRIVATE).join("home")),
            _ => folder(name),
        };
        let variable = |(name, value): (String, Spanned<String>)| match name.is_empty()
            || name.contains(['=', '\0'])
            || value.contains('\0')
        {
            true => {
                Err(Problem::at(value.span, format!("a variable {name:?} cannot be set to this")))
            }
            false => Ok((name, value.value)),
        };
        Ok(Command {
            part: Part::new(self.peer.as_deref(), &self.command)
                .map_err(|reason| Problem::at(self.command.span, reason))?,
            folder: self.folder.map_or(Ok(beside.to_owned()), start)?,
            home: self.home.map(folder).transpose()?,
            environment: self.env.into_iter().map(variable).collect::<Result<_, _>>()?,
        })
    }
}

/// Reads `bytes` as an `--exec-file`, and starts nothing: the way in for a fuzzer.
pub fn read_commands(bytes: &[u8]) -> Result<(), Problem> {
    let files = MemoryFiles::from_iter([("programs.ron", bytes)]);
    Command::read_all(&files, Path::new("programs.ron")).map(drop)
}
