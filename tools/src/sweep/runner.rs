//! Making the missing runs on all cores, and writing their rows in order.
//!
//! Each thread takes the next run, and whichever finishes the oldest one writes. The calling thread
//! only flushes, and shows progress.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use indicatif::HumanDuration;

use super::Plan;
use crate::results::{Key, Row, RowIndex, Store, Summariser, Summary};
use crate::{Disk, Error, terminal};

/// How many runs each thread may get ahead of the oldest that is unfinished.
const MAX_AHEAD: usize = 64;

/// The most rows that are written and not yet flushed.
const UNFLUSHED: usize = 64;

/// How often rows are flushed in any case.
const INTERVAL: Duration = Duration::from_millis(25);

/// Where there is no terminal to draw a bar on, progress is told once in this many intervals.
const INTERVALS_PER_LINE: u64 = 400;

/// The name under which a worker keeps what it has read of the file, so that the next need not.
const INDEX: &str = "index";

/// Adds the rows that the file at `output` lacks, and returns its summary.
pub fn complete(plan: &Plan<'_>, disk: &Disk, output: &Path) -> Result<Summary, Error> {
    let guard = &plan.sim.guard;
    let index: RowIndex = guard.saved(INDEX).unwrap_or_default();
    // If this sees every row, and in order, the file need not be read back.
    let mut summariser = (index.rows == 0).then(|| Summariser::new(&plan.sweep.columns, None));
    let mut add = |row| _ = summariser.as_mut().map(|summariser| summariser.add(row));

    let mut store = Store::open(disk, output, &plan.sweep, index, &mut add)?;
    let (done, all) = (store.index.rows, plan.sweep.runs.count());
    if store.is_stream && !guard.is_first() {
        let reason = "a run hung or killed the process, and only a sweep into a file can go on";
        return Err(Error::file(output, reason));
    } else if done > 0 && guard.is_first() {
        terminal::say(format_args!("{done} of {all} runs are done already"));
    }
    guard.save(INDEX, &store.index);
    fill(plan, &mut store, &mut add)?;

    // Its rows may now be moved.
    guard.save(INDEX, &RowIndex::default());
    let summariser = summariser.filter(|_| store.is_in_order());
    store.finish(disk)?;
    summariser.map_or_else(
        || Summary::read(disk, output, &[], None),
        |summariser| Ok(summariser.summary()),
    )
}

struct Runner<'a, 's> {
    plan: &'a Plan<'a>,
    queue: Mutex<Queue<'a, 's>>,
    has_room: Condvar,
    is_over: Condvar,
}

struct Queue<'a, 's> {
    missing: Box<dyn Iterator<Item = Key> + Send + 'a>,
    /// The runs from the oldest that is not written, which is number `written`. Each that is
    /// finished has its row and its line.
    slots: VecDeque<Option<(Row, String)>>,
    written: usize,
    store: &'a mut Store<'s>,
    add: &'a mut (dyn FnMut(Row) + Send),
    threads: usize,
    is_full: bool,
    error: Option<Error>,
}

/// Makes the rows that `store` lacks, on rayon's threads, and gives each to it and then to `add`.
fn fill(
    plan: &Plan<'_>,
    store: &mut Store<'_>,
    add: &mut (dyn FnMut(Row) + Send),
) -> Result<(), Error> {
    let threads = rayon::current_num_threads();
    let queue = Queue {
        missing: Box::new(store.missing()),
        slots: VecDeque::new(),
        written: 0,
        store,
        add,
        threads,
        is_full: false,
        error: None,
    };
    let (has_room, is_over) = Default::default();
    let runner = Runner { plan, queue: Mutex::new(queue), has_room, is_over };
    rayon::in_place_scope(|scope| {
        (0..threads).for_each(|_| scope.spawn(|_| runner.work(threads * MAX_AHEAD)));
        runner.watch();
    });
    runner.queue().error.take().map_or(Ok(()), Err)
}

impl<'a, 's> Runner<'a, 's> {
    fn queue(&self) -> MutexGuard<'_, Queue<'a, 's>> {
        self.queue.lock().expect("a run panics outside of the lock")
    }

    fn work(&self, window: usize) {
        let mut queue = self.queue();
        let format = queue.store.format;
        while queue.error.is_none() {
            if queue.slots.len() >= window {
                queue.is_full = true;
                queue = self.has_room.wait(queue).expect("a run panics outside of the lock");
                continue;
            }
            let Some(key) = queue.missing.next() else { break };
            let number = queue.written + queue.slots.len();
            queue.slots.push_back(None);
            drop(queue);

            let row = self.plan.run(key);
            let line = format.line(&self.plan.sweep.columns, &row);

            queue = self.queue();
            let place = number - queue.written;
            queue.slots[place] = Some((row, line));
            queue.write_ready();
            if std::mem::take(&mut queue.is_full) {
                self.has_room.notify_all();
            }
        }
        queue.threads -= 1;
        self.has_room.notify_all();
        self.is_over.notify_one();
    }

    fn watch(&self) {
        let all = self.plan.sweep.runs.count();
        let bar = terminal::progress(all).with_position(self.queue().store.index.rows);
        bar.reset_eta();
        for intervals in 1u64.. {
            let waited =
                self.is_over.wait_timeout_while(self.queue(), INTERVAL, |queue| queue.threads > 0);
            let mut queue = waited.expect("a run panics outside of the lock").0;
            if queue.threads == 0 {
                break;
            }
            queue.flush();
            let done = queue.store.index.rows;
            drop(queue);
            bar.set_position(done);
            if bar.is_hidden() && intervals.is_multiple_of(INTERVALS_PER_LINE) {
                terminal::say(format_args!(
                    "{done} of {all} runs, {} left",
                    HumanDuration(bar.eta())
                ));
            }
        }
        bar.finish_and_clear();
    }
}

impl Queue<'_, '_> {
    fn write_ready(&mut self) {
        while self.error.is_none()
            && let Some((row, line)) = self.slots.pop_front_if(|slot| slot.is_some()).flatten()
        {
            self.written += 1;
            self.error = self.store.append(row.key(), &line).err();
            if self.written.is_multiple_of(UNFLUSHED) {
                self.flush();
            }
            (self.add)(row);
        }
    }

    fn flush(&mut self) {
        if self.error.is_none() {
            self.error = self.store.flush().err();
        }
    }
}
