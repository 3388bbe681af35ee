//! A value for each fact, in pages that are allocated when they are first written.

use super::FactId;

const PAGE: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Table<T> {
    /// For each page of facts, where it starts in `values`. Those never written share the first
    /// page, which stays blank.
    starts: Vec<u32>,
    values: Vec<T>,
    blank: T,
}

impl<T: Copy> Table<T> {
    pub fn new(blank: T) -> Table<T> {
        Table { starts: Vec::new(), values: Vec::new(), blank }
    }

    #[inline]
    pub fn get(&self, id: FactId) -> T {
        let start = self.starts.get(id.index() / PAGE);
        start.map_or(self.blank, |&start| self.values[start as usize + id.index() % PAGE])
    }

    #[inline]
    pub fn get_mut(&mut self, id: FactId) -> &mut T {
        let start = match self.starts.get(id.index() / PAGE) {
            Some(&start) if start > 0 => start as usize,
            _ => self.add_page(id.index() / PAGE),
        };
        &mut self.values[start + id.index() % PAGE]
    }

    #[cold]
    fn add_page(&mut self, page: usize) -> usize {
        let start = self.values.len().max(PAGE);
        self.values.resize(start + PAGE, self.blank);
        self.starts.resize(self.starts.len().max(page + 1), 0);
        self.starts[page] = start as u32;
        start
    }
}
