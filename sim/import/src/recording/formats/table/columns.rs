//! A table's columns: what their names say, and which the user has chosen.

use std::fmt;

use waylay_core::value::{Problem, Spanned};

use crate::stamps::Unit;
use crate::table::{Row, Table, is_among};

/// What the option `column` can give a column for.
const ROLES: [&str; 5] = ["delay", "time", "seq", "flow", "status"];

/// How many rows are looked at to tell what a column holds.
const SAMPLE: usize = 1000;

/// One column. The lists of words that its methods take have spaces between the words.
#[derive(Clone)]
pub(crate) struct Column<'a> {
    pub table: &'a Table,
    pub index: usize,
    pub name: &'a str,
    /// `pingTime(ms)` has ping, time and ms.
    words: Vec<String>,
    /// What the user wrote after it: the unit of a time, or the status of a reply.
    pub detail: Option<&'a str>,
}

impl<'a> Column<'a> {
    pub fn new(table: &'a Table, index: usize) -> Column<'a> {
        let name = table.header().and_then(|header| header.get(index)).map_or("", String::as_str);
        let mut spaced = String::new();
        for c in name.chars() {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(c);
        }
        let words = spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        Column { table, index, name, words: words.map(str::to_lowercase).collect(), detail: None }
    }

    /// Whether its name has one of `words`.
    pub fn has(&self, words: &str) -> bool {
        self.words.iter().any(|word| is_among(word, words))
    }

    /// Whether its name has nothing but units, `words` and `fillers`.
    pub fn has_only(&self, words: &str, fillers: &str) -> bool {
        let is_apt =
            |it: &String| is_among(it, words) || is_among(it, fillers) || Unit::named(it).is_some();
        self.words.iter().all(is_apt)
    }

    /// The unit that its name states.
    pub fn unit(&self) -> Option<Unit> {
        self.words.iter().rev().find_map(|word| Unit::named(word))
    }

    /// What `column` (--column) knows it by.
    pub fn key(&self) -> String {
        if self.name.is_empty() { (self.index + 1).to_string() } else { self.name.to_owned() }
    }

    /// Each row, with its text in this column.
    pub fn cells(&self) -> impl Iterator<Item = (Row<'a>, &'a str)> + Clone + use<'a> {
        let index = self.index;
        self.table.rows().map(move |row| (row, row.text(index)))
    }

    pub fn is_constant(&self) -> bool {
        self.cells().zip(self.cells().skip(1)).all(|((_, above), (_, text))| above == text)
    }

    /// The numbers in its first rows.
    pub fn numbers(&self) -> Vec<f64> {
        self.table.rows().take(SAMPLE).filter_map(|row| row.number(self.index).ok()?).collect()
    }

    /// Whether its first rows have words, and not just numbers and blanks.
    pub fn is_text(&self) -> bool {
        self.table.rows().take(SAMPLE).any(|row| row.number(self.index).is_err())
    }

    /// Whether it has whole numbers that mostly go up by one.
    pub fn is_counting(&self) -> bool {
        let numbers = self.numbers();
        let ones = numbers.array_windows().filter(|[from, to]| to - from == 1.0).count();
        let is_count = |number: &f64| number.fract() == 0.0 && (0.0..65_536.0).contains(number);
        ones * 2 >= numbers.len().max(1) && numbers.iter().all(is_count)
    }
}

impl fmt::Display for Column<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            "" => write!(f, "column {}", self.index + 1),
            name => write!(f, "column {name:?}"),
        }
    }
}

/// The columns of a table, as they are given their roles.
pub(super) struct Columns<'a> {
    /// Those that have no role yet.
    pub free: Vec<Column<'a>>,
    /// The user's choices, by role. `None` says that no column has the role.
    given: Vec<(&'a str, Option<Column<'a>>)>,
}

impl<'a> Columns<'a> {
    /// `option` is the column of delays, or a list such as `rtt,time=ts:ms,flow=none`.
    pub fn of(table: &'a Table, option: Option<&'a str>) -> Result<Columns<'a>, Problem> {
        let all = Vec::from_iter((0..table.columns()).map(|index| Column::new(table, index)));
        let find = |wanted: &str| {
            let by_name = all.iter().find(|column| column.name.eq_ignore_ascii_case(wanted));
            by_name.or_else(|| all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?))
        };
        let unknown = |what, name: &str, known: Vec<&str>| {
            Problem::unknown(what, &Spanned::from(name.to_owned()), known)
        };
        let is_one_name = option.and_then(find).is_some();
        let mut columns = Columns { free: all.clone(), given: Vec::new() };
        for item in option.iter().flat_map(|option| option.split(move |c| c == ',' && !is_one_name))
        {
            let (role, name) =
                item.split_once('=').filter(|_| !is_one_name).unwrap_or(("delay", item));
            let (role, name) = (role.trim(), name.trim());
            if !ROLES.contains(&role) {
                return Err(unknown("kind of column", role, ROLES.into()));
            } else if columns.given.iter().any(|(other, _)| *other == role) {
                return Err(Problem::new(format!("the column for {role} is given twice")));
            }
            let has_detail = ["time", "status"].contains(&role) && find(name).is_none();
            let (name, detail) = match name.split_once(':').filter(|_| has_detail) {
                Some((name, detail)) => (name, Some(detail)),
                None => (name, None),
            };
            let column = match find(name) {
                Some(column) => Some(Column { detail, ..columns.take(column.clone()) }),
                None if name == "none" && role != "delay" => None,
                None => {
                    return Err(unknown("column", name, all.iter().map(|it| it.name).collect()));
                }
            };
            columns.given.push((role, column));
        }
        Ok(columns)
    }

    /// The user's choice for `role`, if there is one.
    pub fn given(&self, role: &str) -> Option<Option<Column<'a>>> {
        self.given.iter().find(|(other, _)| *other == role).map(|(_, column)| column.clone())
    }

    /// The column for `role`: the user's choice, or else the one of the free columns that `pick`s.
    pub fn choose(
        &mut self,
        role: &str,
        pick: impl for<'b> FnOnce(&'b [Column<'a>]) -> Option<&'b Column<'a>>,
    ) -> Option<Column<'a>> {
        let chosen = self.given(role).unwrap_or_else(|| pick(&self.free).cloned());
        chosen.map(|column| self.take(column))
    }

    /// Notes that `column` has a role.
    pub fn take(&mut self, column: Column<'a>) -> Column<'a> {
        self.free.retain(|other| other.index != column.index);
        column
    }
}
