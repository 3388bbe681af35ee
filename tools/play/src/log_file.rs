//! A recording on its way to a file, which is never more than half a second behind.

use std::io::{self, Write};

use waylay_core::kernel::Time;
use waylay_log::{Record, Sink, Writer};

const FLUSH_EVERY: Time = Time::from_millis(500);

/// With no file, it takes records and keeps none.
pub(crate) struct LogFile {
    writer: Option<Writer<Box<dyn Write + Send>>>,
    next_flush: Time,
    has_failed: bool,
}

impl LogFile {
    pub fn new(out: Option<Box<dyn Write + Send>>) -> LogFile {
        LogFile { writer: out.map(Writer::new), next_flush: -Time::NEVER, has_failed: false }
    }

    /// Writes what it holds, if that is due. After an error it writes no more.
    pub fn poll(&mut self, now: Time) -> io::Result<()> {
        let Some(writer) = self.writer.as_mut().filter(|_| now >= self.next_flush) else {
            return Ok(());
        };
        self.next_flush = now + FLUSH_EVERY;
        if writer.flush() {
            return Ok(());
        }
        let result = self.close();
        self.has_failed = true;
        result
    }

    pub fn close(&mut self) -> io::Result<()> {
        match self.writer.take() {
            Some(writer) => writer.finish().map(drop),
            None if self.has_failed => Err(io::Error::other("an earlier write failed")),
            None => Ok(()),
        }
    }
}

/// A panic then leaves all that led up to it.
impl Drop for LogFile {
    fn drop(&mut self) {
        drop(self.close());
    }
}

impl Sink for LogFile {
    fn record(&mut self, record: &Record) {
        self.writer.iter_mut().for_each(|writer| writer.record(record));
    }

    fn wants_story(&self) -> bool {
        self.writer.is_some()
    }

    fn wants_everything(&self) -> bool {
        self.writer.is_some()
    }
}
