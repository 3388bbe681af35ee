//! Passing a program's standard error on, and finding in it why the program ended.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How many of the last lines are searched, and the length at which a line is split.
pub const MAX_LINES: usize = 200;
const MAX_LINE: u64 = 4096;

/// Copies `errors` to standard error until it closes. The thread then gives the [`reason`] in it.
pub fn forward(errors: impl Read + Send + 'static) -> io::Result<JoinHandle<Option<String>>> {
    thread::Builder::new().spawn(move || {
        let (mut errors, mut line, mut lines) = (BufReader::new(errors), vec![], VecDeque::new());
        while (&mut errors).take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
            let _ = io::stderr().write_all(&line);
            lines.push_back(String::from_utf8_lossy(&line).trim_end().to_owned());
            lines.drain(..lines.len().saturating_sub(MAX_LINES));
            line.clear();
        }
        reason(lines.make_contiguous())
    })
}

/// Waits for the thread of a program that has been killed. It is given a second at most, since a
/// process that has left the program's group may still hold the pipe.
pub fn finish(forwarder: JoinHandle<Option<String>>) -> Option<String> {
    let start = Instant::now();
    while !forwarder.is_finished() && start.elapsed() < Duration::from_secs(1) {
        thread::sleep(Duration::from_micros(50) + start.elapsed() / 8);
    }
    forwarder.is_finished().then(|| forwarder.join().ok()?)?
}

/// The last line that names an exception, or else the last of all.
///
/// It goes into the log, so it must be the same in every run. Addresses are taken out, and so is any
/// line that does not start with a letter, as a stack frame or a line with a timestamp does.
pub fn reason(lines: &[String]) -> Option<String> {
    let is_prose = |at: &usize| lines[*at].starts_with(char::is_alphabetic);
    let prose = || (0..lines.len()).rev().filter(is_prose);
    let is_error = |at: &usize| {
        let line = lines[*at].to_lowercase();
        ["error", "exception", "panic"].iter().any(|word| line.contains(word))
    };
    let at = prose().find(is_error).or(prose().next())?;
    // Rust gives the place of a panic on one line, and its message on the next.
    let line = lines.get(at + 1).filter(|_| lines[at].ends_with(':')).unwrap_or(&lines[at]);
    let words = line.split_whitespace().filter(|word| !word.contains("0x"));
    Some(Vec::from_iter(words).join(" ").chars().take(200).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reason_is_the_exception_in_the_ways_that_runtimes_print_one() {
        for (printed, due) in [
            ("Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 'x'", "KeyError: 'x'"),
            (
                "/a.js:1\n^\n\nTypeError: no x\n    at f (/a.js:1:7)\n\nNode.js v20",
                "TypeError: no x",
            ),
            ("thread 'main' (71) panicked at a.rs:2:5:\nno x\nnote: run with", "no x"),
            ("panic: no x\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:4 +0x25", "panic: no x"),
            ("hello\nno x at 0x7f3a\n12:00:01 stopping", "no x at"),
        ] {
            let lines = Vec::from_iter(printed.lines().map(str::to_owned));
            assert_eq!(reason(&lines).as_deref(), Some(due));
        }
    }
}
