//! Errors in users' files: what is wrong, where, and what would fix it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::spelling::{nearest, unseen_difference};
use super::{Span, Spanned, plain};

/// The most candidates that a hint lists.
const LISTED: usize = 16;

/// Something wrong in a scenario or in a file that it names.
///
/// It displays as a compiler's error does, with the offending line once it has been
/// [located](Problem::locate).
#[derive(Clone, Debug, PartialEq)]
pub struct Problem(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Details {
    message: String,
    hint: Option<String>,
    choices: Vec<String>,
    span: Span,
    excerpt: Option<Excerpt>,
    cause: Cause,
}

/// What kind of problem it is, for the few callers that can do something about it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Cause {
    #[default]
    Other,
    /// Something is left out: the field of this name, if that is known.
    Omission(Option<&'static str>),
    /// Nothing reads the field that it points at.
    Ignored,
}

#[derive(Clone, Debug, PartialEq)]
struct Excerpt {
    path: String,
    line_number: usize,
    line: String,
    marked: Range<usize>,
}

impl Problem {
    /// A problem with no particular place.
    pub fn new(message: impl Into<String>) -> Problem {
        Problem(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// A problem with what is written at `span`.
    pub fn at(span: Span, message: impl Into<String>) -> Problem {
        Problem::new(message).or_at(span)
    }

    /// A problem with the bytes at `range` of `text`, which is the file at `path`.
    pub fn in_text(
        path: &str,
        text: &str,
        range: Range<usize>,
        message: impl Into<String>,
    ) -> Problem {
        let mut problem = Problem::new(message);
        problem.0.excerpt = Some(Excerpt::of(path, text, range));
        problem
    }

    /// "no `what` is called `name`", with the nearest of `known`, or else all of them.
    pub fn unknown<S: AsRef<str>>(
        what: &str,
        name: &Spanned<impl AsRef<str>>,
        known: impl IntoIterator<Item = S>,
    ) -> Problem {
        let text = name.value.as_ref();
        Problem::at(name.span, format!("no {what} is called {text:?}")).suggest(text, known)
    }

    /// Says what would fix it.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Problem {
        self.0.hint = Some(hint.into());
        self
    }

    /// Goes on with the message, for a caller that knows more.
    #[must_use]
    pub fn continued(mut self, more: &str) -> Problem {
        self.0.message.push_str(more);
        self
    }

    /// Hints at the one of `known` that `written` was meant to be, or else lists them.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(
        mut self,
        written: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Problem {
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let hint = match nearest(written, &known) {
            Some(name) => format!("did you mean {name:?}?{}", unseen_difference(written, name)),
            None if known.is_empty() => "there are none here".to_owned(),
            None if known.len() <= LISTED => format!("choose from {}", known.join(", ")),
            None => format!(
                "choose from {} and {} more",
                known[..LISTED].join(", "),
                known.len() - LISTED
            ),
        };
        self.0.choices = known.into_iter().map(str::to_owned).collect();
        self.hint(hint)
    }

    /// Places the problem at `span`, unless it has a place already.
    #[must_use]
    pub fn or_at(mut self, span: Span) -> Problem {
        if self.0.span == Span::NOWHERE {
            self.0.span = span;
        }
        self
    }

    /// Looks up the offending line, so that the problem can be shown without its sources.
    #[must_use]
    pub fn locate(mut self, sources: &Sources) -> Problem {
        if let (None, Some(source)) = (&self.0.excerpt, sources.get(self.0.span)) {
            self.0.excerpt = Some(Excerpt::of(&source.name, &source.text, self.0.span.range()));
        }
        self
    }

    /// What it points at.
    pub fn span(&self) -> Span {
        self.0.span
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// If a name is unknown, all those that could stand in its place.
    pub fn choices(&self) -> &[String] {
        &self.0.choices
    }

    /// What is wrong and what would fix it, in one line.
    pub fn to_line(&self) -> String {
        let Details { message, hint, .. } = &*self.0;
        hint.as_ref().map_or_else(|| message.clone(), |hint| format!("{message}: {hint}"))
    }

    /// Whether all that is wrong is something left out, which a pattern is free to do.
    pub(crate) fn is_omission(&self) -> bool {
        matches!(self.0.cause, Cause::Omission(_))
    }

    /// Passes over an omission.
    #[doc(hidden)]
    pub fn unless_omission(self) -> Result<(), Problem> {
        if self.is_omission() { Ok(()) } else { Err(self) }
    }

    /// The same problem, put down to something that was left out.
    pub(super) fn into_omission(self) -> Problem {
        if self.is_omission() { self } else { self.because(Cause::Omission(None)) }
    }

    pub(super) fn missing(field: &'static str) -> Problem {
        Problem::new(format!("the field `{field}` is missing"))
            .hint(format!("add `{field}: ...`"))
            .because(Cause::Omission(Some(field)))
    }

    pub(super) fn missing_field_name(&self) -> Option<&'static str> {
        if let Cause::Omission(field) = self.0.cause { field } else { None }
    }

    pub(super) fn ignored(field: Span, message: String) -> Problem {
        Problem::at(field, message).because(Cause::Ignored)
    }

    pub(super) fn ignored_span(&self) -> Option<Span> {
        (self.0.cause == Cause::Ignored).then_some(self.0.span)
    }

    pub(super) fn is_placed(&self) -> bool {
        self.0.span != Span::NOWHERE
    }

    fn because(mut self, cause: Cause) -> Problem {
        self.0.cause = cause;
        self
    }
}

impl Excerpt {
    fn of(path: &str, text: &str, range: Range<usize>) -> Excerpt {
        let start = text.floor_char_boundary(range.start);
        let line_start = text[..start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let line_end = text[start..].find(['\n', '\r']).map_or(text.len(), |at| start + at);
        let end = text.floor_char_boundary(range.end).clamp(start, line_end);
        Excerpt {
            path: plain(path).into_owned(),
            line_number: text[..line_start].matches('\n').count() + 1,
            // The renderer spells out only the control codes of ASCII. The dot is as long as the rest.
            line: text[line_start..text.floor_char_boundary(start + 1000).min(line_end)]
                .replace(|c: char| c.is_control() && !c.is_ascii(), "·"),
            marked: start - line_start
                ..text.floor_char_boundary(start + 1000).min(end) - line_start,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, hint, excerpt, .. } = &*self.0;
        let hint = hint.as_deref().map(plain);
        let report = Group::with_title(Level::ERROR.primary_title(plain(message)));
        let report = match (excerpt, hint) {
            (Some(excerpt), hint) => report.element(
                Snippet::source(&excerpt.line)
                    .path(&excerpt.path)
                    .line_start(excerpt.line_number)
                    .annotation(AnnotationKind::Primary.span(excerpt.marked.clone()).label(hint)),
            ),
            (None, Some(hint)) => return write!(f, "error: {}\n help: {hint}", plain(message)),
            (None, None) => report,
        };
        f.write_str(&Renderer::plain().render(&[report]))
    }
}

impl std::error::Error for Problem {}

/// The texts that a scenario was put together from: its file, those it extends, and overrides.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

#[derive(Clone, Debug)]
struct Source {
    name: String,
    text: std::sync::Arc<str>,
    folder: PathBuf,
    is_override: bool,
}

impl Sources {
    /// Keeps `text`, and returns the span of all of it. Files that it names are in `folder`.
    pub fn add(&mut self, name: &str, text: &str, folder: &Path) -> Span {
        let (name, folder) = (name.to_owned(), folder.to_owned());
        self.0.push(Source { name, text: text.into(), folder, is_override: false });
        Span { source: self.0.len() as u32, start: 0, end: text.len() as u32 }
    }

    /// Keeps the `text` of an override, such as a `--set`, or of something added in code.
    #[doc(hidden)]
    pub fn add_override(&mut self, name: &str, text: &str) -> Span {
        let span = self.add(name, text, Path::new(""));
        self.0.last_mut().into_iter().for_each(|source| source.is_override = true);
        span
    }

    /// How late the setting at `span` was given. A file is later than the one that it extends, which
    /// is read after it. Overrides and settings made in code come last, and all at once.
    #[doc(hidden)]
    pub fn lateness(&self, span: Span) -> u32 {
        u32::MAX - self.get(span).filter(|source| !source.is_override).map_or(0, |_| span.source)
    }

    /// Where to find a file whose name was written at `name.span`.
    pub fn resolve(&self, name: &Spanned<String>) -> PathBuf {
        // A scenario written on Windows must find its files everywhere.
        let path = name.replace('\\', "/");
        self.get(name.span).map_or(Path::new(""), |source| &source.folder).join(path)
    }

    fn get(&self, span: Span) -> Option<&Source> {
        self.0.get((span.source as usize).checked_sub(1)?)
    }
}
