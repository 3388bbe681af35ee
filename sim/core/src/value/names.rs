//! Names that become dense indices once, at load.

use std::sync::Arc;

use super::{OrderedMap, Problem, Spanned};

/// The most characters in a name.
const MAX_NAME: usize = 100;

/// The distinct names of one kind of thing, numbered in the order that they were added. It is
/// cheap to clone.
#[derive(Clone, Debug)]
pub struct Names {
    what: &'static str,
    names: Arc<OrderedMap<Arc<str>, ()>>,
}

impl Names {
    /// No names yet. `what` is the word for one of the things, such as `"unit"`.
    pub fn new(what: &'static str) -> Names {
        Names { what, names: Arc::default() }
    }

    /// All of `names`, which must differ.
    pub fn of<'a>(
        what: &'static str,
        names: impl IntoIterator<Item = &'a Spanned<String>>,
    ) -> Result<Names, Problem> {
        let mut all = Names::new(what);
        names.into_iter().try_for_each(|name| all.add(name).map(drop))?;
        Ok(all)
    }

    /// Each of `names` once. They come from things that are loaded already, and are not checked.
    pub fn gathered(what: &'static str, names: impl IntoIterator<Item: Into<Arc<str>>>) -> Names {
        Names { what, names: Arc::new(names.into_iter().map(|name| (name.into(), ())).collect()) }
    }

    /// Adds a name that must be new, and returns its index.
    pub fn add(&mut self, name: &Spanned<String>) -> Result<usize, Problem> {
        let what = self.what;
        if name.trim().is_empty()
            || name.chars().count() > MAX_NAME
            || name.contains(char::is_control)
        {
            let rule = format!("a name has 1 to {MAX_NAME} characters, and no control codes");
            return Err(
                Problem::at(name.span, format!("this cannot be the name of a {what}")).hint(rule)
            );
        }
        if self.get(name).is_some() {
            let message = format!("there is already a {what} called {:?}", name.value);
            return Err(Problem::at(name.span, message).hint("give each a name of its own"));
        }
        Ok(Arc::make_mut(&mut self.names).insert_full(name.as_str().into(), ()).0)
    }

    /// The index of `name`, or a problem that suggests the name meant.
    pub fn find(&self, name: &Spanned<impl AsRef<str>>) -> Result<usize, Problem> {
        self.get(name.value.as_ref()).ok_or_else(|| Problem::unknown(self.what, name, self.iter()))
    }

    /// The index of `name`, if there is one.
    pub fn get(&self, name: &str) -> Option<usize> {
        self.names.get_index_of(name)
    }

    /// The name at `index`, which is cheap to clone.
    pub fn name(&self, index: usize) -> &Arc<str> {
        self.names.get_index(index).expect("an index comes from these names").0
    }

    /// The names, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.keys().map(AsRef::as_ref)
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }
}
