//! The log as bytes: a preamble, then chunks of records, each compressed and checksummed.
//!
//! Each checksum is seeded with the one before, so chunks cannot be dropped or swapped. Only a log
//! whose last record is its end, with no byte after it, is whole. A recording is written
//! as its match goes on, so it may stop anywhere.

use std::io::{self, Read, Write};

use waylay_core::kernel::{Moment, Time, wire};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Header, Record, Sink, Start};

/// The version of the format that is written, and the newest that can be read.
pub const FORMAT_VERSION: u16 = 2;

/// The method of the checksums in a log of version 1, which does not name it.
const VERSION_1_CHECKSUM: &str = "serde-xxh3";

/// The line ending and the end-of-file code show up a transfer that treated the log as text.
const MAGIC: &[u8; 10] = b"WAYLAY\r\n\x1a\0";

/// A chunk is written once it has this many bytes of records.
const CHUNK: usize = 64 * 1024;

/// The most that one chunk unpacks to: 1 GiB.
const MAX_CHUNK: usize = 1 << 30;

/// Why a log cannot be read, or read further.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    /// It does not start as a log does.
    #[error("this is not a Waylay log")]
    NotALog,
    /// A later release wrote it.
    #[error(
        "this log has format version {0}, and this waylay reads up to version {FORMAT_VERSION}"
    )]
    Newer(u16),
    /// It stops before its end record.
    #[error("the log is cut short at byte {offset}, after {reached} of the run")]
    CutShort {
        /// Where the part that could be read ends.
        offset: u64,
        /// The time of the last record read.
        reached: Time,
    },
    /// A checksum or a record is wrong.
    #[error("the log is damaged from byte {offset}, after {reached} of the run")]
    Damaged {
        /// Where the part that could be read ends.
        offset: u64,
        /// The time of the last record read.
        reached: Time,
    },
    /// The bytes could not be read.
    #[error("cannot read the log: {0}")]
    Io(#[from] io::Error),
}

/// Whether a file that starts with these bytes is a log.
pub fn is_log(start: &[u8]) -> bool {
    start.starts_with(MAGIC)
}

fn preamble(version: u16) -> Vec<u8> {
    let start = [MAGIC.as_slice(), &version.to_le_bytes()].concat();
    [start.as_slice(), &(xxh3_64(&start) as u32).to_le_bytes()].concat()
}

/// Streams records to a log, in constant memory.
pub struct Writer<W: Write> {
    out: W,
    records: Vec<u8>,
    frame: Vec<u8>,
    checksum: u64,
    /// The first error. Nothing is written after it.
    result: io::Result<()>,
}

impl<W: Write> Writer<W> {
    /// Starts a log.
    pub fn new(mut out: W) -> Writer<W> {
        let preamble = preamble(FORMAT_VERSION);
        let result = out.write_all(&preamble);
        Writer { out, records: Vec::new(), frame: Vec::new(), checksum: xxh3_64(&preamble), result }
    }

    /// Writes what is left, and reports any error since the start.
    pub fn finish(mut self) -> io::Result<W> {
        self.flush_chunk();
        self.result.and_then(|()| self.out.flush()).map(|()| self.out)
    }

    /// Writes all that it has been given, so that it outlasts this process. Returns false once
    /// there has been an error, which [`finish`](Writer::finish) gives.
    pub fn flush(&mut self) -> bool {
        self.flush_chunk();
        if self.result.is_ok() {
            self.result = self.out.flush();
        }
        self.result.is_ok()
    }

    fn flush_chunk(&mut self) {
        if self.result.is_ok() && !self.records.is_empty() {
            self.result = self.write_chunk();
        }
        self.records.clear();
    }

    fn write_chunk(&mut self) -> io::Result<()> {
        if self.records.len() > MAX_CHUNK {
            return Err(io::Error::other("a record is larger than 1 GiB"));
        }
        self.frame.resize(8 + lz4_flex::block::get_maximum_output_size(self.records.len()), 0);
        let packed = lz4_flex::block::compress_into(&self.records, &mut self.frame[8..])
            .map_err(io::Error::other)?;
        self.frame[..8].copy_from_slice(
            [packed as u32, self.records.len() as u32].map(u32::to_le_bytes).as_flattened(),
        );
        self.frame.truncate(8 + packed);
        self.checksum = xxh3_64_with_seed(&self.frame, self.checksum);
        self.frame.extend_from_slice(&self.checksum.to_le_bytes());
        self.out.write_all(&self.frame)
    }
}

impl<W: Write> Sink for Writer<W> {
    fn record(&mut self, record: &Record) {
        wire::put(&mut self.records, record);
        // The header has a chunk to itself, so that even a very short stump says what was run.
        if self.records.len() >= CHUNK || matches!(record, Record::Header(_)) {
            self.flush_chunk();
        }
    }
}

/// Reads a log's records after its header, in constant memory.
///
/// If the log is not whole, it gives every record that it can vouch for, and then one error. A
/// recording that only stops short, as after `kill -9`, gives none.
pub struct Reader<R: Read> {
    input: R,
    header: Header,
    records: Vec<u8>,
    taken: usize,
    checksum: u64,
    offset: u64,
    reached: Time,
    is_done: bool,
    /// The record after the header, until it is taken, and how it starts a recording if it does.
    first: Option<Result<Record, LogError>>,
    start: Option<(Moment, Start)>,
}

impl<R: Read> Reader<R> {
    /// Opens a log and reads its header.
    pub fn new(mut input: R) -> Result<Reader<R>, LogError> {
        let mut start = Vec::new();
        input.by_ref().take(16).read_to_end(&mut start)?;
        let (offset, reached) = (0, Time::ZERO);
        let version = match start.strip_prefix(MAGIC) {
            Some(&[low, high, _, _, _, _]) => u16::from_le_bytes([low, high]),
            Some(_) => return Err(LogError::CutShort { offset, reached }),
            None if MAGIC.starts_with(&start) => {
                return Err(LogError::CutShort { offset, reached });
            }
            None => return Err(LogError::NotALog),
        };
        if start != preamble(version) {
            return Err(LogError::Damaged { offset, reached });
        } else if version > FORMAT_VERSION {
            return Err(LogError::Newer(version));
        }
        let (header, records, checksum) = (Header::default(), Vec::new(), xxh3_64(&start));
        let mut reader = Reader {
            input,
            header,
            records,
            taken: 0,
            checksum,
            offset: 16,
            reached,
            is_done: false,
            first: None,
            start: None,
        };
        if version == 1 {
            // Its header has a chunk to itself, and lacks only the last field.
            reader.read_chunk()?;
            wire::put(&mut reader.records, &VERSION_1_CHECKSUM);
        }
        let Record::Header(header) = reader.read_record()? else { return Err(reader.damaged()) };
        reader.header = *header;
        reader.first = Some(reader.next_record());
        if let Some(Ok(Record::Started(at, start))) = &reader.first {
            reader.start = Some((*at, start.clone()));
        }
        Ok(reader)
    }

    /// What was run.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// If this is a recording of a real match: whose it is, and when and how that peer started.
    pub fn recording(&self) -> Option<&(Moment, Start)> {
        self.start.as_ref()
    }

    fn damaged(&self) -> LogError {
        LogError::Damaged { offset: self.offset, reached: self.reached }
    }

    fn read_record(&mut self) -> Result<Record, LogError> {
        if self.taken == self.records.len() {
            self.read_chunk()?;
        }
        let mut rest = &self.records[self.taken..];
        let record: Record = wire::take(&mut rest).map_err(|_| self.damaged())?;
        self.taken = self.records.len() - rest.len();
        self.reached = record.time().unwrap_or(self.reached);
        Ok(record)
    }

    fn read_chunk(&mut self) -> Result<(), LogError> {
        let mut frame = Vec::new();
        self.read_more(&mut frame, 8)?;
        let [packed, unpacked] = [0, 4].map(|at| {
            u32::from_le_bytes([frame[at], frame[at + 1], frame[at + 2], frame[at + 3]]) as usize
        });
        // LZ4 packs no tighter than this, which keeps a small file from asking for much memory.
        if unpacked > MAX_CHUNK || unpacked / 256 > packed || packed > 2 * unpacked + 64 {
            return Err(self.damaged());
        }
        self.read_more(&mut frame, packed + 8)?;
        let (body, checksum) = frame.split_at(8 + packed);
        self.checksum = xxh3_64_with_seed(body, self.checksum);
        if checksum != self.checksum.to_le_bytes() {
            return Err(self.damaged());
        }
        self.records.resize(unpacked, 0);
        if !lz4_flex::block::decompress_into(&body[8..], &mut self.records)
            .is_ok_and(|bytes| bytes == unpacked)
        {
            return Err(self.damaged());
        }
        self.taken = 0;
        self.offset += frame.len() as u64;
        Ok(())
    }

    fn read_more(&mut self, frame: &mut Vec<u8>, bytes: usize) -> Result<(), LogError> {
        let read = self.input.by_ref().take(bytes as u64).read_to_end(frame)?;
        if read == bytes {
            Ok(())
        } else {
            Err(LogError::CutShort { offset: self.offset, reached: self.reached })
        }
    }

    fn next_record(&mut self) -> Result<Record, LogError> {
        match self.read_record()? {
            Record::Header(_) => Err(self.damaged()),
            Record::End(_) if self.taken < self.records.len() || self.input.read(&mut [0])? > 0 => {
                Err(self.damaged())
            }
            record => Ok(record),
        }
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Record, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_done {
            return None;
        }
        let record = self.first.take().unwrap_or_else(|| self.next_record());
        self.is_done = matches!(record, Ok(Record::End(_)) | Err(_));
        let has_stopped = self.start.is_some() && matches!(record, Err(LogError::CutShort { .. }));
        (!has_stopped).then_some(record)
    }
}
