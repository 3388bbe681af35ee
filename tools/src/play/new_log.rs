//! The file of a recording, which is written in place so that it outlasts `kill -9`.

use std::fs::{self, File};
use std::path::PathBuf;

use waylay::value::plain;

use crate::disk::{cannot_write, is_recording};
use crate::output_kind::OutputKind;
use crate::terminal::say;
use crate::{Disk, Error};

/// If no match begins, the file is removed.
pub struct NewLog {
    path: PathBuf,
    file: File,
}

impl NewLog {
    /// A real match cannot be played again, so an earlier recording at `path` is given another name.
    pub fn create(path: PathBuf, disk: &Disk) -> Result<NewLog, Error> {
        if is_recording(&path) {
            let extension = path.extension().unwrap_or("waylog".as_ref()).to_string_lossy();
            let mut names =
                (1u32..).map(|number| path.with_extension(format!("{number}.{extension}")));
            let free = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
            fs::rename(&path, &free).map_err(|error| cannot_write(&free, error))?;
            say(format_args!(
                "note: the earlier recording is now {}",
                plain(&free.to_string_lossy())
            ));
        }
        disk.check_output(&path, OutputKind::Log)?;
        let file =
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(&path));
        Ok(NewLog { file: file.map_err(|error| cannot_write(&path, error))?, path })
    }

    pub fn file(&self) -> Result<File, Error> {
        self.file.try_clone().map_err(|error| cannot_write(&self.path, error))
    }
}

impl Drop for NewLog {
    fn drop(&mut self) {
        if self.path.is_file() && !is_recording(&self.path) {
            drop(fs::remove_file(&self.path));
        }
    }
}
