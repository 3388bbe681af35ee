//! Recordings of real networks: reading them, summing them up, and replaying them on a link.
//!
//! A reader in `formats` only takes `samples` from a file, into `flows`. `analysis` does the rest,
//! in one way for every format: `clock` finds the unit of the stamps, `sequence` and `runs` find
//! losses and repeats, `timing` finds when each probe was sent, and `probes` finds outages.

mod analysis;
mod arrivals;
mod cellular;
mod clock;
mod fit;
mod flows;
mod formats;
mod options;
mod probes;
mod replay;
mod runs;
mod samples;
mod sequence;
mod shape;
mod summary;
mod timing;

pub use cellular::Cursor;
pub use fit::{Fit, USUAL_LATENCY};
pub use options::{Format, RecordingOptions};
pub use replay::Replay;
pub use shape::JitterShape;
pub use summary::Summary;

pub use crate::stamps::Unit;

use std::path::Path;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Fields, Files, Loader, Problem, Spanned, Value};

use self::analysis::{Analysis, analyse};
use self::formats::to_text;

/// A recording of a real network.
///
/// ```
/// # mod waylay { pub use waylay_core::value; pub use waylay_import::recording as net; }
/// use waylay::net::{Recording, RecordingOptions};
/// use waylay::value::DataFile;
///
/// let file = DataFile::new("pings.csv", "time_ms,rtt\n0,30\n50,timeout\n100,40\n150,50");
/// let recording = Recording::read(&file, &RecordingOptions::default())?;
/// assert_eq!(recording.summary().rtt_median_ms, Some(40.0));
/// assert_eq!(recording.summary().loss, Some(0.25));
/// # Ok::<(), waylay::value::Problem>(())
/// ```
#[derive(Clone, Debug)]
pub struct Recording {
    summary: Summary,
    replay: Replay,
}

impl Recording {
    /// Reads the file at `path`, which may be of any [`Format`].
    pub fn open(
        files: &dyn Files,
        path: &Path,
        options: &RecordingOptions,
    ) -> Result<Recording, Problem> {
        Recording::read(&text_of(files, path, options)?, options)
    }

    /// Reads a recording that is text.
    pub fn read(file: &DataFile, options: &RecordingOptions) -> Result<Recording, Problem> {
        let Analysis { summary, replay, doubt } = analyse(file, options)?;
        doubt.map_or(Ok(Recording { summary, replay }), |doubt| Err(doubt.problem))
    }

    /// Reads a scenario's `trace`: a file's name, or `(file: ..., ...)` with [`RecordingOptions`].
    ///
    /// It is `None` in an old log whose file is now refused, and the link then keeps its own settings.
    pub fn load(setting: &Value, loader: &mut Loader<'_>) -> Result<Option<Recording>, Problem> {
        let (name, options): (Spanned<String>, RecordingOptions) = match setting.as_str() {
            Some(_) => (setting.read()?, RecordingOptions::default()),
            None => {
                let mut fields = Fields::of(setting)?;
                (fields.required("file")?, fields.rest()?)
            }
        };
        // The text depends on no other option, so a sweep over one of those keeps one copy of it.
        let how = (options.format, &options.flow, options.are_of_a_table());
        let file = loader.convert(&name, &how, |path, bytes| to_text(path, bytes, &options));
        let recording = match file.and_then(|file| read(&file, options, loader)) {
            Ok(recording) => recording,
            Err(problem) => return loader.refuse(problem.or_at(name.span)).map(|()| None),
        };
        loader.note(&name, recording.summary.note());
        Ok(Some(recording))
    }

    /// Its figures, and how it was read.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    #[doc(hidden)]
    pub fn replay(&self) -> Replay {
        self.replay.clone()
    }
}

impl Summary {
    /// Sums up the file at `path`. Unlike [`Recording::open`], it takes a file that does not give
    /// the time between its probes, if the other figures do not depend on that.
    pub fn open(
        files: &dyn Files,
        path: &Path,
        options: &RecordingOptions,
    ) -> Result<Summary, Problem> {
        let Analysis { summary, doubt, .. } = analyse(&text_of(files, path, options)?, options)?;
        doubt.filter(|doubt| doubt.changes_summary).map_or(Ok(summary), |doubt| Err(doubt.problem))
    }
}

fn text_of(
    files: &dyn Files,
    path: &Path,
    options: &RecordingOptions,
) -> Result<DataFile, Problem> {
    DataFile::convert(files, path, options, |path, bytes| {
        let file = to_text(path, bytes, options)?;
        file.check_text().map(|()| file)
    })
}

/// Reads a scenario's recording. In format 1 and in old logs, probes with no times are 1 s apart.
fn read(
    file: &DataFile,
    options: RecordingOptions,
    loader: &mut Loader<'_>,
) -> Result<Recording, Problem> {
    let analysis = match loader.parsed(file, &options, || analyse(file, &options)) {
        // An old log's table was read without the columns that it may now be refused for.
        Err(problem) if options.column.is_none() => {
            loader.refuse(problem)?;
            let column = Some("status=none,flow=none".to_owned());
            return read(file, RecordingOptions { column, ..options }, loader);
        }
        analysis => analysis?,
    };
    let Analysis { summary, replay, doubt } = &*analysis;
    let Some(doubt) = doubt else {
        return Ok(Recording { summary: summary.clone(), replay: replay.clone() });
    };
    if !(loader.is_of_format_1 && doubt.is_untimed) {
        loader.refuse(doubt.problem.clone())?;
    }
    read(file, RecordingOptions { interval: Some(Time::from_secs(1)), ..options }, loader)
}
