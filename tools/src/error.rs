//! Why a command could not do its job. All of these give exit status 2.

use std::io;
use std::path::{Path, PathBuf};

use waylay::value::{Problem, plain};

/// The input or the usage was wrong. It displays as it is printed, starting with `error:`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something is wrong in a scenario or a data file, or on the command line.
    #[error("{}", Vec::from_iter(.0.to_string().lines().map(plain)).join("\n"))]
    Problem(#[from] Problem),
    /// Something is wrong with a file as a whole.
    #[error("error: {}: {}", plain(&path.to_string_lossy()), plain(reason))]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// Standard output could not be written.
    #[error("error: cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    /// An error with the file at `path`.
    pub fn file(path: &Path, reason: impl std::fmt::Display) -> Error {
        Error::File { path: path.to_owned(), reason: reason.to_string() }
    }
}
