//! A program's output, cut into lines.

use std::collections::VecDeque;

use waylay::kernel::Failure;

/// A longer line is cut into several.
const MAX_LINE: usize = 1 << 20;

/// How many lines, and how much of each, are quoted when a program fails.
const LAST_LINES: usize = 12;
const QUOTED: usize = 300;

#[derive(Default)]
pub struct Output {
    /// Of standard output and standard error: the line that has not ended yet.
    open: [Vec<u8>; 2],
    last_lines: VecDeque<String>,
    refusals: Vec<String>,
}

impl Output {
    /// Takes bytes that were written to a stream, and returns the lines that they end.
    pub fn add(&mut self, stream: usize, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.open[stream].extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.open[stream].len() >= MAX_LINE {
                lines.push(self.end_line(stream));
            }
        }
        lines
    }

    /// The lines that were never ended.
    pub fn finish(&mut self) -> Vec<String> {
        let unended = Vec::from_iter((0..2).filter(|&stream| !self.open[stream].is_empty()));
        unended.into_iter().map(|stream| self.end_line(stream)).collect()
    }

    /// Its colours are taken out.
    fn end_line(&mut self, stream: usize) -> String {
        let text = String::from_utf8_lossy(&self.open[stream]);
        let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\n', '\r']);
        let line = anstream::adapter::strip_str(text).to_string();
        self.open[stream].clear();
        if self.last_lines.len() == LAST_LINES {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(line[..line.floor_char_boundary(QUOTED)].to_owned());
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
