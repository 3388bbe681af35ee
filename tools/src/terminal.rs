//! Standard output and standard error, and the ways in which text is set out on them.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressStyle, WeakProgressBar};
use waylay::value::plain;

static HAS_READER: AtomicBool = AtomicBool::new(true);

/// The latest progress bar, which must make way for messages.
static BAR: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

/// Buffered standard output. If its reader goes away the command still finishes its files, and
/// exits with its verdict.
pub fn stdout() -> impl Write {
    BufWriter::with_capacity(64 << 10, Forgiving(io::stdout()))
}

/// Whether anything that is printed may still be read.
pub fn has_reader() -> bool {
    HAS_READER.load(Relaxed)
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
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            HAS_READER.store(false, Relaxed);
            Ok(as_if)
        }
        result => result,
    }
}

/// Prints a line on standard error, if that can be done. It is one write, so that no other process's
/// words land inside it.
pub fn say(message: impl std::fmt::Display) {
    let line = format!("{message}\n");
    let print = || _ = io::stderr().write_all(line.as_bytes());
    bar().map_or_else(print, |bar| bar.suspend(print));
}

/// Prints `value` as one JSON document.
pub fn print_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// A bar on standard error, for `total` runs. It is drawn only on a terminal.
pub fn progress(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len}, {eta} left");
    let bar = ProgressBar::new(total).with_style(style.expect("the template is valid"));
    if let Ok(mut latest) = BAR.lock() {
        *latest = Some(bar.downgrade());
    }
    bar
}

/// Takes the bar off the screen.
pub fn clear_progress() {
    bar().inspect(|bar| bar.finish_and_clear());
}

fn bar() -> Option<ProgressBar> {
    BAR.lock().ok()?.as_ref()?.upgrade()
}

/// `words` as a command that a shell will split into just those words.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    fn quote(word: &str) -> Cow<'_, str> {
        shlex::try_quote(word).unwrap_or_default()
    }

    let quoted = words.into_iter().map(|word| match plain(word) {
        // `PATH=VALUE` needs no quotes, and the Windows prompt would take them for part of it.
        word if word.split('=').all(|part| quote(part) == part) => word.into_owned(),
        word => quote(&word).into_owned(),
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// `path` with forward slashes. Windows takes those too, and a backslash would need quotes, within
/// which PowerShell starts no program.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// `path` as an argument that is not taken for a flag.
pub fn operand(path: &Path) -> String {
    let path = slashed(path);
    if path.starts_with('-') { format!("./{path}") } else { path }
}

/// The name that this program was started by.
pub fn program() -> String {
    std::env::args_os().next().map_or("waylay".into(), |name| slashed(name.as_ref()))
}

/// `1 run`, `2 runs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Prints `rows` in columns. The first `labels` are set to the left, and the rest to the right.
pub fn table(out: &mut dyn Write, labels: usize, rows: &[Vec<String>]) -> io::Result<()> {
    let width = |column: usize| {
        let widths = rows.iter().filter_map(|row| Some(plain(row.get(column)?).chars().count()));
        widths.max().unwrap_or(0).min(200)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    for row in rows {
        let cell = |(column, (cell, &width)): (usize, (&String, &usize))| match plain(cell) {
            cell if column < labels => format!("{cell:<width$}"),
            cell => format!("{cell:>width$}"),
        };
        let cells: Vec<String> = row.iter().zip(&widths).enumerate().map(cell).collect();
        writeln!(out, "  {}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
