//! Errors in users' files: what is wrong, where, and what would mend it.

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
    is_omission: bool,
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

    /// Says what would mend it.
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

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// If a name is unknown, all those that could stand in its place.
    pub fn choices(&self) -> &[String] {
        &self.0.choices
    }

    /// What is wrong and what would mend it, in one line.
    pub fn to_line(&self) -> String {
        let Details { message, hint, .. } = &*self.0;
        hint.as_ref().map_or_else(|| message.clone(), |hint| format!("{message}: {hint}"))
    }

    /// Whether all that is wrong is something left out, which a pattern is free to do.
    pub(crate) fn is_omission(&self) -> bool {
        self.0.is_omission
    }

    pub(super) fn omission(message: String) -> Problem {
        Problem(Box::new(Details { message, is_omission: true, ..Details::default() }))
    }

    pub(super) fn missing(field: &str) -> Problem {
        Problem::omission(format!("the field `{field}` is missing"))
            .hint(format!("add `{field}: ...`"))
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
}

impl Sources {
    /// Keeps `text`, and returns the span of all of it. Files that it names are in `folder`.
    pub fn add(&mut self, name: &str, text: &str, folder: &Path) -> Span {
        self.0.push(Source { name: name.to_owned(), text: text.into(), folder: folder.to_owned() });
        Span { source: self.0.len() as u32, start: 0, end: text.len() as u32 }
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
