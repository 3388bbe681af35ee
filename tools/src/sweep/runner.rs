//! Making the missing runs on all cores, and writing their rows in order.
//!
//! Each thread takes the next run, and whichever finishes the oldest one writes. The calling thread
//! only keeps watch: it flushes, shows progress, and gives up on a run that hangs.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar};
use waylay::kernel::Time;
use waylay::run::Model;

use super::row::Row;
use super::runs::Key;
use super::{Failure, Plan, Shift, Store, Tally, supervisor};
use crate::{Error, terminal};

/// How many runs each thread may get ahead of the oldest that is unfinished.
const LEAD: usize = 64;

/// The most rows that are written and not yet flushed.
const UNFLUSHED: usize = 64;

/// How often the watch wakes. Time is counted in these, so that a sleeping laptop loses none.
const BEAT: Time = Time::from_millis(25);

/// Where there is no terminal to draw a bar on, progress is told once in this many beats.
const BEATS_PER_LINE: u64 = 400;

/// How to go about the runs.
pub struct Pace<'a> {
    pub shift: &'a Shift,
    /// How long one run may take.
    pub timeout: Time,
}

enum Slot {
    /// A run that is under way, and for how long it has been.
    Running(Key, Time),
    Done(Row, String),
}

struct Desk<'a> {
    missing: Box<dyn Iterator<Item = Key> + Send + 'a>,
    /// The runs from the oldest that is not written, which is number `written`.
    slots: VecDeque<Slot>,
    written: usize,
    store: &'a mut Store,
    tally: Option<&'a mut Tally>,
    threads: usize,
    is_crowded: bool,
    has_hung: bool,
    error: Option<Error>,
}

struct Runner<'a, M: Model> {
    plan: &'a Plan<'a, M>,
    desk: Mutex<Desk<'a>>,
    has_room: Condvar,
    is_over: Condvar,
    window: usize,
    flush_every: usize,
    bar: ProgressBar,
}

/// Adds the rows that `store` lacks, on rayon's threads, and to `tally` too. A careful shift, or one
/// in which a run hangs, ends the process to make way for the next.
pub fn fill<M: Model>(
    plan: &Plan<'_, M>,
    store: &mut Store,
    tally: Option<&mut Tally>,
    pace: Pace<'_>,
) -> Result<(), Error> {
    let jobs = rayon::current_num_threads();
    let is_careful = *pace.shift == Shift::Careful;
    // A run that killed the last shift is no further than this past the end of the file.
    let most = if is_careful { jobs * LEAD + UNFLUSHED } else { usize::MAX };
    let threads = if is_careful { 1 } else { jobs };
    let bar = terminal::progress(plan.runs.count()).with_position(store.reused);
    bar.reset_eta();
    let desk = Desk {
        missing: Box::new(store.missing(&plan.runs).take(most)),
        slots: VecDeque::new(),
        written: 0,
        store,
        tally,
        threads,
        is_crowded: false,
        has_hung: false,
        error: None,
    };
    let runner = Runner {
        plan,
        desk: Mutex::new(desk),
        has_room: Condvar::new(),
        is_over: Condvar::new(),
        window: threads * LEAD,
        flush_every: if is_careful { 1 } else { UNFLUSHED },
        bar,
    };
    if let Shift::Blame(ending) = pace.shift {
        runner.blame(ending);
    }
    rayon::in_place_scope(|scope| {
        (0..threads).for_each(|_| scope.spawn(|_| runner.work()));
        runner.watch(pace.timeout);
    });
    let result = runner.close(&mut runner.desk());
    if is_careful {
        supervisor::hand_over(result);
    }
    result
}

impl<'a, M: Model> Runner<'a, M> {
    fn desk(&self) -> MutexGuard<'_, Desk<'a>> {
        self.desk.lock().expect("a run panics outside of the lock")
    }

    /// Fails the first missing run, which has just killed a process that was making it alone.
    fn blame(&self, ending: &str) {
        let mut desk = self.desk();
        if let Some(key) = desk.missing.next() {
            self.name(key, &format!("killed the process ({ending})"));
            let slot = self.failed(&desk, key, Failure::new("killed the process", ending));
            desk.slots.push_back(slot);
            self.write_ready(&mut desk);
            desk.flush();
        }
    }

    fn work(&self) {
        let mut desk = self.desk();
        let format = desk.store.format;
        while desk.error.is_none() && !desk.has_hung {
            if desk.slots.len() >= self.window {
                desk.is_crowded = true;
                desk = self.has_room.wait(desk).expect("a run panics outside of the lock");
                continue;
            }
            let Some(key) = desk.missing.next() else { break };
            let number = desk.written + desk.slots.len();
            desk.slots.push_back(Slot::Running(key, Time::ZERO));
            drop(desk);

            let row = self.plan.run(key);
            let line = format.line(&self.plan.columns, &row);

            desk = self.desk();
            let place = number.checked_sub(desk.written);
            // The watch may have given up on it.
            if let Some(slot @ Slot::Running(..)) = place.map(|place| &mut desk.slots[place]) {
                *slot = Slot::Done(row, line);
                self.write_ready(&mut desk);
            }
        }
        desk.threads -= 1;
        self.has_room.notify_all();
        self.is_over.notify_one();
    }

    fn write_ready(&self, desk: &mut Desk<'_>) {
        while desk.error.is_none()
            && let Some(Slot::Done(row, line)) =
                desk.slots.pop_front_if(|slot| matches!(slot, Slot::Done(..)))
        {
            desk.written += 1;
            desk.error = desk.store.append(row.key(), &line, &self.plan.runs).err();
            if desk.written.is_multiple_of(self.flush_every) {
                desk.flush();
            }
            if let Some(tally) = &mut desk.tally {
                tally.add(row);
            }
        }
        if std::mem::take(&mut desk.is_crowded) {
            self.has_room.notify_all();
        }
    }

    fn watch(&self, timeout: Time) {
        let beat = Duration::from_micros(BEAT.as_micros() as u64);
        for beats in 1u64.. {
            let waited =
                self.is_over.wait_timeout_while(self.desk(), beat, |desk| desk.threads > 0);
            let mut desk = waited.expect("a run panics outside of the lock").0;
            if desk.threads == 0 {
                return;
            }
            supervisor::end_if_orphaned();
            self.age_runs(&mut desk, timeout);
            desk.flush();
            // A thread cannot be stopped, so the rest is left to a new process.
            if desk.has_hung && (desk.slots.is_empty() || desk.error.is_some()) {
                supervisor::hand_over(self.close(&mut desk));
            }
            let done = desk.store.reused + desk.written as u64;
            drop(desk);
            self.bar.set_position(done);
            if self.bar.is_hidden() && beats.is_multiple_of(BEATS_PER_LINE) {
                let (all, left) = (self.plan.runs.count(), HumanDuration(self.bar.eta()));
                terminal::say(format_args!("{done} of {all} runs, {left} left"));
            }
        }
    }

    fn age_runs(&self, desk: &mut Desk<'_>, timeout: Time) {
        let long = (timeout / 6).max(Time::from_secs(1));
        for place in 0..desk.slots.len() {
            let Slot::Running(key, age) = &mut desk.slots[place] else { continue };
            *age += BEAT;
            let (key, age) = (*key, *age);
            if age > timeout {
                self.name(key, &format!("hangs, and is given up after {timeout}"));
                let failure = Failure::new("hung", &format!("it was given up after {timeout}"));
                desk.slots[place] = self.failed(desk, key, failure);
                desk.has_hung = true;
            } else if age >= long && age - BEAT < long {
                self.name(
                    key,
                    &format!("has taken {age} so far, and will be given up at {timeout}"),
                );
            }
        }
        self.write_ready(desk);
    }

    fn failed(&self, desk: &Desk<'_>, key: Key, failure: Failure) -> Slot {
        let row = self.plan.blank_row(key, Some(failure));
        let line = desk.store.format.line(&self.plan.columns, &row);
        Slot::Done(row, line)
    }

    fn name(&self, key: Key, news: &str) {
        let command = self.plan.command(key);
        self.bar.suspend(|| terminal::say(format_args!("seed {} {news}: {command}", key.0)));
    }

    fn close(&self, desk: &mut Desk<'_>) -> Result<(), Error> {
        self.bar.finish_and_clear();
        desk.flush();
        desk.error.take().map_or(Ok(()), Err)
    }
}

impl Desk<'_> {
    fn flush(&mut self) {
        if self.error.is_none() {
            self.error = self.store.flush().err();
        }
    }
}
