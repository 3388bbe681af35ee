//! A program's output, cut into lines.

use std::collections::VecDeque;

use waylay::kernel::{Failure, Time};

use crate::stderr;

/// A longer line is cut into several.
const MAX_LINE: usize = 1 << 20;

/// How many lines, and how much of each, are quoted when a program fails.
const LAST_LINES: usize = 12;
const QUOTED: usize = 300;

/// More lines than this, with no time passing, are taken for an endless loop.
const MAX_LINES_AT_ONCE: usize = 500_000;

/// The stream of standard error, and how long before a program's end a line of it may explain that.
const ERRORS: usize = 1;
const RECENT: Time = Time::from_secs(1);

#[derive(Default)]
pub struct Output {
    /// The uptime of the last output, and how many lines have ended at it.
    now: Time,
    lines_now: usize,
    last_errors: VecDeque<(Time, String)>,
    /// Of standard output and standard error: the line that has not ended yet.
    open: [Vec<u8>; 2],
    last_lines: VecDeque<String>,
    refusals: Vec<String>,
}

impl Output {
    /// Takes bytes that were written to a stream, and returns the lines that they end.
    pub fn add(&mut self, uptime: Time, stream: usize, bytes: &[u8]) -> Vec<String> {
        if std::mem::replace(&mut self.now, uptime) != uptime {
            self.lines_now = 0;
        }
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.open[stream].extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.open[stream].len() >= MAX_LINE {
                lines.push(self.end_line(stream));
            }
        }
        lines
    }

    /// Fails if it prints without end.
    pub fn check_pace(&self) -> Result<(), Failure> {
        match self.lines_now {
            ..=MAX_LINES_AT_ONCE => Ok(()),
            _ => Err(self.explain(format!(
                "the program has printed over {MAX_LINES_AT_ONCE} lines with no time passing: it spins"
            ))),
        }
    }

    /// The start of a line that has not ended yet, if there is more to it than a prompt.
    pub fn unended(&self) -> Option<String> {
        let mut starts = self.open.iter().map(|open| as_text(&open[..open.len().min(QUOTED)]));
        starts.find(|start| start.contains(char::is_alphanumeric))
    }

    /// What it has said on standard error that may explain an end at `uptime`.
    pub fn reason_for_end(&self, uptime: Time) -> Option<String> {
        let recent = self.last_errors.iter().filter(|(time, _)| uptime - *time <= RECENT);
        stderr::reason(&Vec::from_iter(recent.map(|(_, line)| line.clone())))
    }

    /// The lines that were never ended.
    pub fn finish(&mut self) -> Vec<String> {
        let unended = Vec::from_iter((0..2).filter(|&stream| !self.open[stream].is_empty()));
        unended.into_iter().map(|stream| self.end_line(stream)).collect()
    }

    fn end_line(&mut self, stream: usize) -> String {
        let line = as_text(&self.open[stream]);
        self.open[stream].clear();
        self.lines_now += 1;
        let quoted = &line[..line.floor_char_boundary(QUOTED)];
        keep_last(LAST_LINES, &mut self.last_lines, quoted.to_owned());
        if stream == ERRORS {
            keep_last(stderr::MAX_LINES, &mut self.last_errors, (self.now, quoted.to_owned()));
        }
        line
    }

    /// Keeps something that the program asked for in vain, in case it goes on to fail.
    pub fn note_refusal(&mut self, what: String) {
        if self.refusals.len() < LAST_LINES && !self.refusals.contains(&what) {
            self.refusals.push(what);
        }
    }

    /// A failure for `reason`, with all that may help to explain it.
    pub fn explain(&self, reason: String) -> Failure {
        let refused = (!self.refusals.is_empty())
            .then(|| format!("it had been refused {}", self.refusals.join(", and ")));
        let quoted = self.last_lines.iter().map(|line| format!("| {line}"));
        Failure::new(Vec::from_iter([reason].into_iter().chain(refused).chain(quoted)).join("\n"))
    }
}

/// A line with its end and its colours taken out.
fn as_text(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line);
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\n', '\r']);
    anstream::adapter::strip_str(text).to_string()
}

fn keep_last<T>(most: usize, kept: &mut VecDeque<T>, item: T) {
    if kept.len() == most {
        kept.pop_front();
    }
    kept.push_back(item);
}
