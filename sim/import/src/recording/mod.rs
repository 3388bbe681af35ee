//! Recordings of real networks: reading them, summing them up, and replaying them on a link.
//!
//! A reader in `formats` only takes lines from a file. `judge` then leads them through `runs`, which
//! finds losses and repeats, `timing`, which finds when each probe was sent, and `probes`, which
//! finds outages.

mod arrivals;
mod cellular;
mod delays;
mod fit;
mod formats;
mod judge;
mod options;
mod probes;
mod reading;
mod runs;
mod shape;
mod stamps;
mod summary;
mod timing;

use std::path::Path;
use std::sync::Arc;

pub use fit::{Fit, USUAL_LATENCY};
pub use options::{Format, RecordingOptions, Unit};
pub use shape::JitterShape;
pub use summary::Summary;

pub use cellular::Cursor;
pub(crate) use stamps::{Stamps, ticks_of_date};

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Fields, Files, Loader, Problem, Spanned, Value};

use self::cellular::Cellular;
use self::delays::Delays;
use self::formats::capture::to_text;
use self::judge::{Judged, judge};

/// A recording of a real network.
#[derive(Clone, Debug)]
pub struct Recording {
    summary: Summary,
    replay: Replay,
}

/// How a link follows a recording. It goes round when it reaches the end.
#[derive(Clone, Debug, PartialEq)]
pub enum Replay {
    /// Sample by sample.
    Delays(Arc<Delays>),
    /// As a link with these settings, and with the recording's outages.
    Fitted(Arc<Fit>, Arc<Delays>),
    /// Sample by sample, on top of the link's own delay.
    Jitter(Arc<Delays>),
    /// As a queue that sends at the recorded moments.
    Cellular(Arc<Cellular>),
}

impl Replay {
    /// Whether it stands in for the link's own latency.
    pub fn has_delays(&self) -> bool {
        matches!(self, Replay::Delays(_) | Replay::Fitted(..))
    }

    /// Whether a packet sent at `now` meets an outage.
    pub fn is_out(&self, now: Time) -> bool {
        match self {
            Replay::Delays(trace) | Replay::Fitted(_, trace) | Replay::Jitter(trace) => {
                trace.is_out(now)
            }
            Replay::Cellular(_) => false,
        }
    }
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
        let Judged { recording, doubt, .. } = judge(file, options)?;
        doubt.map_or(Ok(recording), Err)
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
        let Judged { recording, doubt, is_summary_sure, .. } =
            judge(&text_of(files, path, options)?, options)?;
        doubt.filter(|_| !is_summary_sure).map_or(Ok(recording.summary), Err)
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
    let judged = loader.parsed(file, &options, || judge(file, &options))?;
    let Some(doubt) = &judged.doubt else { return Ok(judged.recording.clone()) };
    if !(loader.is_of_format_1 && judged.is_untimed) {
        loader.refuse(doubt.clone())?;
    }
    read(file, RecordingOptions { interval: Some(Time::from_secs(1)), ..options }, loader)
}
