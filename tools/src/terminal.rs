//! Standard output and standard error.

use std::io::{self, BufWriter, Write};

use indicatif::{ProgressBar, ProgressStyle};

/// Buffered standard output. If its reader goes away the command still finishes its files, and
/// exits with its verdict.
pub fn stdout() -> impl Write {
    BufWriter::new(Forgiving(io::stdout()))
}

struct Forgiving(io::Stdout);

impl Write for Forgiving {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        forgive(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        forgive(self.0.flush(), ())
    }
}

fn forgive<T>(result: io::Result<T>, as_if: T) -> io::Result<T> {
    result.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(as_if) } else { Err(error) },
    )
}

/// Prints a line on standard error, if that can be done.
pub fn say(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Prints `value` as one JSON document.
pub fn print_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// A bar on standard error, for `total` runs. It is drawn only on a terminal.
pub fn progress(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len}, {eta} left");
    ProgressBar::new(total).with_style(style.expect("the template is valid"))
}

/// `words` as a command that a shell will split into just those words.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quoted = words
        .into_iter()
        .map(|word| shlex::try_quote(&waylay::value::plain(word)).unwrap_or_default().into_owned());
    quoted.collect::<Vec<_>>().join(" ")
}

/// The name that this program was started by.
pub fn program() -> String {
    std::env::args_os().next().map_or("waylay".into(), |name| name.to_string_lossy().into_owned())
}
