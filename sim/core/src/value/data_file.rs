//! From the bytes of a file to its text: unpacking it, decoding it, and refusing what is no text.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use super::Problem;

/// The largest data file that is read, before and after it is unpacked: 256 MiB.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// How many bytes at the start of a file are searched for control codes.
const SAMPLE: usize = 1024;

/// A text file that has been read.
#[derive(Clone, Debug)]
pub struct DataFile {
    /// Its path, for messages.
    pub path: String,
    /// Its text, with every line ending as `\n`.
    pub text: Arc<String>,
}

/// `bytes`, or what they hold if they are gzip's.
pub(super) fn unpacked(bytes: Vec<u8>) -> std::io::Result<Vec<u8>> {
    if !bytes.starts_with(b"\x1f\x8b") {
        return Ok(bytes);
    }
    let mut contents = Vec::new();
    let size = MultiGzDecoder::new(&bytes[..]).take(MAX_FILE_BYTES + 1).read_to_end(&mut contents);
    let flaw = match size {
        Ok(size) if size as u64 <= MAX_FILE_BYTES => return Ok(contents),
        Ok(_) => format!("it unpacks to more than the limit of {} MiB", MAX_FILE_BYTES >> 20),
        Err(error) => format!("this gzip file is damaged or cut short ({error})"),
    };
    Err(std::io::Error::other(flaw))
}

impl DataFile {
    /// A file with the given text.
    pub fn new(path: &str, text: impl Into<String>) -> DataFile {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
            text = text.replace('\r', "\n");
        }
        DataFile { path: path.to_owned(), text: text.into() }
    }

    /// Takes `bytes` as UTF-8, or as UTF-16 if they start with that byte-order mark. Bytes that are
    /// neither become U+FFFD.
    #[doc(hidden)]
    pub fn decode(path: &str, bytes: Vec<u8>) -> DataFile {
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| encoding_rs::UTF_8.decode(error.as_bytes()).0.into());
        DataFile::new(path, text)
    }

    /// Refuses a file that has a zero byte, or more control codes than a terminal's output has.
    #[doc(hidden)]
    pub fn check_text(&self) -> Result<(), Problem> {
        let start = &self.text.as_bytes()[..self.text.len().min(SAMPLE)];
        let is_code = |byte: &&u8| byte.is_ascii_control() && !b"\t\n\x0c\x1b".contains(byte);
        let has_codes = start.iter().filter(is_code).count() > 1 + start.len() / 32;
        let flaw = match self.text.find('\0') {
            Some(at) if !has_codes => {
                format!("line {} has a zero byte", self.text[..at].split('\n').count())
            }
            None if !has_codes => return Ok(()),
            _ => "it is binary".to_owned(),
        };
        Err(self
            .problem(format_args!("this is not a text file: {flaw}"))
            .hint("save it as UTF-8 text, such as CSV; of archives, only gzip's are unpacked"))
    }

    /// A problem with the file as a whole.
    pub fn problem(&self, message: impl std::fmt::Display) -> Problem {
        Problem::new(format!("{}: {message}", self.path))
    }

    /// A problem with the line that starts at byte `start`.
    pub fn problem_at(&self, start: usize, message: impl Into<String>) -> Problem {
        Problem::in_text(&self.path, &self.text, start..self.text.len(), message)
    }

    /// A problem with `part`, which is a slice of this file's text.
    pub fn problem_with(&self, part: &str, message: impl Into<String>) -> Problem {
        Problem::in_text(&self.path, &self.text, self.range_of(part), message)
    }

    #[doc(hidden)]
    pub fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }
}
