//! A setting as it is written, and refusing one that has no effect.

use waylay_core::kernel::Time;
use waylay_core::value::{Kind, Problem, Sources, Value};

/// A setting, which may have been left out.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub name: &'static str,
    pub value: Option<&'a Value>,
    pub sources: &'a Sources,
}

impl<'a> Written<'a> {
    pub fn get(self, name: &'static str) -> Written<'a> {
        let value = self.value.and_then(|value| value.field(name));
        Written { name, value: value.filter(|value| value.kind != Kind::None), ..self }
    }

    pub fn items(self) -> impl DoubleEndedIterator<Item = Written<'a>> {
        let items = self.value.and_then(|value| value.items().ok()).unwrap_or_default();
        items.iter().map(move |item| Written { value: Some(item), ..self })
    }

    pub fn text(self) -> Option<&'a str> {
        self.value?.as_str()
    }

    /// This setting, unless it asks for nothing: `false`, 0 or an empty list.
    pub fn unless_off(self) -> Written<'a> {
        let is_off = |value: &&Value| match &value.kind {
            Kind::Bool(is_on) => !is_on,
            Kind::List(items) => items.is_empty(),
            _ => value.as_f64() == Some(0.0),
        };
        Written { value: self.value.filter(|value| !is_off(value)), ..self }
    }

    /// This setting, unless `other` comes from an extending file or a `--set`. The later word wins,
    /// and whoever gave it need not take out all that it overrules.
    pub fn unless_overruled_by(self, other: Written<'_>) -> Written<'a> {
        let lateness =
            |written: Written<'_>| written.value.map(|value| self.sources.lateness(value.span));
        Written { value: self.value.filter(|_| lateness(other) <= lateness(self)), ..self }
    }

    /// Refuses this setting if it is written and `is_futile`. `mend` says what would give it effect.
    pub fn refuse_if(self, is_futile: bool, because: &str, mend: &str) -> Result<(), Problem> {
        let Some(value) = self.value.filter(|_| is_futile) else { return Ok(()) };
        let message = format!("this has no effect in `{}`, since {because}", self.name);
        Err(Problem::at(value.span, message).hint(format!("{mend}, or leave this out")))
    }

    /// Refuses a wait that lasts as long as the run.
    pub fn refuse_if_endless(self, duration: Time) -> Result<(), Problem> {
        let wait: Option<Time> = self.value.map(Value::read).transpose()?;
        let Some(value) = self.value.filter(|_| wait >= Some(duration)) else { return Ok(()) };
        let message =
            format!("this `{}` is never over, since the run ends at {duration}", self.name);
        Err(Problem::at(value.span, message).hint("shorten it, or raise the `duration`"))
    }
}
