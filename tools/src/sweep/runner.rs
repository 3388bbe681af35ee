//! Making the missing runs on all cores, and writing their rows in order.
//!
//! Each thread takes the next run, and whichever finishes the oldest one writes. The calling thread
//! only flushes, and shows progress.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use indicatif::HumanDuration;
use waylay::run::Model;

use super::Plan;
use crate::guard::Guard;
use crate::results::{Key, Row, Store, Summary, Survey, Tally};
use crate::{Disk, Error, terminal};

/// How many runs each thread may get ahead of the oldest that is unfinished.
const LEAD: usize = 64;

/// The most rows that are written and not yet flushed.
const UNFLUSHED: usize = 64;

/// How often rows are flushed in any case.
const BEAT: Duration = Duration::from_millis(25);

/// Where there is no terminal to draw a bar on, progress is told once in this many beats.
const BEATS_PER_LINE: u64 = 400;

/// The name under which a worker keeps what it has read of the file, so that the next need not.
const SURVEY: &str = "survey";

/// Adds the rows that the file at `output` lacks, and returns its summary.
pub fn complete<M: Model>(
    plan: &Plan<'_, M>,
    guard: &Guard,
    disk: &Disk,
    output: &Path,
) -> Result<Summary, Error> {
    let survey: Survey = guard.kept(SURVEY).unwrap_or_default();
    // If this sees every row, and in order, the file need not be read back.
    let mut tally = (survey.rows == 0).then(|| Tally::new(&plan.sweep.columns, None));
    let mut add = |row| _ = tally.as_mut().map(|tally| tally.add(row));

    let mut store = Store::open(disk, output, &plan.sweep, survey, &mut add)?;
    let (done, all) = (store.survey.rows, plan.sweep.runs.count());
    if store.is_stream && !guard.is_first() {
        let reason = "a run hung or killed the process, and only a sweep into a file can go on";
        return Err(Error::file(output, reason));
    } else if done > 0 && guard.is_first() {
        terminal::say(format_args!("{done} of {all} runs are done already"));
    }
    guard.keep(SURVEY, &store.survey);
    fill(plan, guard, &mut store, &mut add)?;

    // Its rows may now be moved.
    guard.keep(SURVEY, &Survey::default());
    let tally = tally.filter(|_| store.is_in_order());
    store.finish(disk)?;
    tally.map_or_else(|| Summary::read(disk, output, &[], None), |tally| Ok(tally.summary()))
}

struct Runner<'a, 's, M: Model> {
    plan: &'a Plan<'a, M>,
    guard: &'a Guard,
    desk: Mutex<Desk<'a, 's>>,
    has_room: Condvar,
    is_over: Condvar,
}

struct Desk<'a, 's> {
    missing: Box<dyn Iterator<Item = Key> + Send + 'a>,
    /// The runs from the oldest that is not written, which is number `written`. Each that is
    /// finished has its row and its line.
    slots: VecDeque<Option<(Row, String)>>,
    written: usize,
    store: &'a mut Store<'s>,
    add: &'a mut (dyn FnMut(Row) + Send),
    threads: usize,
    is_crowded: bool,
    error: Option<Error>,
}

/// Makes the rows that `store` lacks, on rayon's threads, and gives each to it and then to `add`.
fn fill<M: Model>(
    plan: &Plan<'_, M>,
    guard: &Guard,
    store: &mut Store<'_>,
    add: &mut (dyn FnMut(Row) + Send),
) -> Result<(), Error> {
    let threads = rayon::current_num_threads();
    let desk = Desk {
        missing: Box::new(store.missing()),
        slots: VecDeque::new(),
        written: 0,
        store,
        add,
        threads,
        is_crowded: false,
        error: None,
    };
    let (has_room, is_over) = Default::default();
    let runner = Runner { plan, guard, desk: Mutex::new(desk), has_room, is_over };
    rayon::in_place_scope(|scope| {
        (0..threads).for_each(|_| scope.spawn(|_| runner.work(threads * LEAD)));
        runner.watch();
    });
    runner.desk().error.take().map_or(Ok(()), Err)
}

impl<'a, 's, M: Model> Runner<'a, 's, M> {
    fn desk(&self) -> MutexGuard<'_, Desk<'a, 's>> {
        self.desk.lock().expect("a run panics outside of the lock")
    }

    fn work(&self, window: usize) {
        let mut desk = self.desk();
        let format = desk.store.format;
        while desk.error.is_none() {
            if desk.slots.len() >= window {
                desk.is_crowded = true;
                desk = self.has_room.wait(desk).expect("a run panics outside of the lock");
                continue;
            }
            let Some(key) = desk.missing.next() else { break };
            let number = desk.written + desk.slots.len();
            desk.slots.push_back(None);
            drop(desk);

            let row = self.plan.run(self.guard, key);
            let line = format.line(&self.plan.sweep.columns, &row);

            desk = self.desk();
            let place = number - desk.written;
            desk.slots[place] = Some((row, line));
            desk.write_ready();
            if std::mem::take(&mut desk.is_crowded) {
                self.has_room.notify_all();
            }
        }
        desk.threads -= 1;
        self.has_room.notify_all();
        self.is_over.notify_one();
    }

    fn watch(&self) {
        let all = self.plan.sweep.runs.count();
        let bar = terminal::progress(all).with_position(self.desk().store.survey.rows);
        bar.reset_eta();
        for beats in 1u64.. {
            let waited =
                self.is_over.wait_timeout_while(self.desk(), BEAT, |desk| desk.threads > 0);
            let mut desk = waited.expect("a run panics outside of the lock").0;
            if desk.threads == 0 {
                break;
            }
            desk.flush();
            let done = desk.store.survey.rows;
            drop(desk);
            bar.set_position(done);
            if bar.is_hidden() && beats.is_multiple_of(BEATS_PER_LINE) {
                terminal::say(format_args!(
                    "{done} of {all} runs, {} left",
                    HumanDuration(bar.eta())
                ));
            }
        }
        bar.finish_and_clear();
    }
}

impl Desk<'_, '_> {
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
