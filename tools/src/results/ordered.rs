//! A file's rows in order of seed and setting, which is how they are paired and merged.

use std::path::Path;

use waylay::value::Problem;

use super::reader::Reader;
use super::row::Row;
use crate::{Disk, Error};

/// Picks some of a file's metrics, and returns their places.
pub type Select<'a> = &'a dyn Fn(&[String]) -> Result<Vec<usize>, Problem>;

/// Gives `job` the rows of each of `paths`, in order of seed and setting. They are streamed, unless
/// someone has sorted a file another way: then `job` is started again, on rows that are in memory.
pub fn in_order<T, const N: usize>(
    disk: &Disk,
    paths: [&Path; N],
    select: Select<'_>,
    job: impl Fn(&mut [Ordered]) -> Result<T, Error>,
) -> Result<T, Error> {
    let open = |sorts| {
        let files = paths.iter().map(|path| Ordered::open(disk, path, select, sorts));
        files.collect::<Result<Vec<_>, _>>()
    };
    let mut files = open(false)?;
    match job(&mut files) {
        Err(_) if files.iter().any(|file| file.is_shuffled) => job(&mut open(true)?),
        result => result,
    }
}

/// The rows of one sweep, each run once and in order.
pub struct Ordered {
    pub reader: Reader,
    /// All of the file's metrics, selected or not.
    pub metrics: Vec<String>,
    /// The row that comes next.
    pub next: Option<Row>,
    sorted: Option<std::vec::IntoIter<Row>>,
    is_shuffled: bool,
}

impl Ordered {
    pub fn open(
        disk: &Disk,
        path: &Path,
        select: Select<'_>,
        sorts: bool,
    ) -> Result<Ordered, Error> {
        let mut reader = Reader::open(disk, path)?;
        let metrics = reader.columns.metrics.clone();
        reader.select(&select(&metrics)?);
        let mut sorted = None;
        if sorts {
            let rows = std::iter::from_fn(|| reader.next_row().transpose());
            let mut rows: Vec<Row> = rows.collect::<Result<_, _>>()?;
            rows.sort_by_key(Row::key);
            sorted = Some(rows.into_iter());
        }
        let mut rows = Ordered { reader, metrics, next: None, sorted, is_shuffled: false };
        rows.take().map(|_| rows)
    }

    /// Whether its rows had to be sorted.
    pub fn is_sorted(&self) -> bool {
        self.sorted.is_some()
    }

    /// Takes the next row.
    pub fn take(&mut self) -> Result<Option<Row>, Error> {
        let following = match &mut self.sorted {
            Some(rows) => rows.next(),
            None => self.reader.next_row()?,
        };
        if let Some((row, following)) = self.next.as_ref().zip(following.as_ref()) {
            let (seed, setting) = following.key();
            self.is_shuffled = following.key() < row.key();
            let flaw = match row.origin.difference(following.origin) {
                Some(other) => {
                    Some(format!("does not belong with the rows before it: it comes from {other}"))
                }
                None if self.is_shuffled => Some("is out of order".to_owned()),
                None => (following.key() == row.key()).then(|| "is there twice".to_owned()),
            };
            if let Some(flaw) = flaw {
                let reason = format!("seed {seed} of setting {setting} {flaw}");
                return Err(Error::file(&self.reader.path, reason));
            }
        }
        Ok(std::mem::replace(&mut self.next, following))
    }
}
