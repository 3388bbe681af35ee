//! A delay buffer of updates, and the curves that join them.

use std::collections::VecDeque;

use super::{Reckoning, Smoother};
use crate::motion::pose::cubic;
use crate::motion::{Pose, Update, Vec3};

/// The most updates that wait: ten seconds at the highest tick rate.
const LONGEST: usize = 10_000;

/// A curve from one update to the next.
pub(in crate::motion) trait Join {
    /// The position `share` of the way through the time between them.
    fn between(&self, from: &Update, to: &Update, share: f64) -> Vec3;

    /// Called as playing reaches `to`, for a curve that carries something over.
    fn reach(&self, _from: &Update, _to: &mut Update) {}
}

/// A straight line.
pub(in crate::motion) struct Straight;

impl Join for Straight {
    #[inline]
    fn between(&self, from: &Update, to: &Update, share: f64) -> Vec3 {
        from.pose.position.lerp(to.pose.position, share)
    }
}

/// The cubic with the positions and velocities of both ends.
pub(in crate::motion) struct Spline;

impl Join for Spline {
    #[inline]
    fn between(&self, from: &Update, to: &Update, share: f64) -> Vec3 {
        let end = |update: &Update| (update.pose.position, update.velocity * (to.time - from.time));
        cubic(end(from), end(to), share)
    }
}

/// Where the curve to a new update starts.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::motion) enum Rejoin {
    /// At the update before it, even if that means a jump because the buffer ran dry.
    Jump,
    /// At what is being shown, if the buffer ran dry.
    Glide,
    /// At what is being shown, always.
    Chase,
}

impl Rejoin {
    pub fn gliding(glide: bool) -> Rejoin {
        if glide { Rejoin::Glide } else { Rejoin::Jump }
    }
}

/// A smoother that joins buffered updates, and reckons when it has none left.
pub(in crate::motion) struct Buffered<J> {
    join: J,
    reckoning: Reckoning,
    rejoin: Rejoin,
    /// In order of time. Only the first can be in the past.
    updates: VecDeque<Update>,
}

impl<J: Join> Buffered<J> {
    pub fn new(join: J, reckoning: Reckoning, rejoin: Rejoin) -> Buffered<J> {
        Buffered { join, reckoning, rejoin, updates: VecDeque::new() }
    }

    #[inline]
    fn advance(&mut self, time: f64) {
        while self.updates.get(1).is_some_and(|next| next.time <= time) {
            if let (Some(from), Some(to)) = (self.updates.pop_front(), self.updates.front_mut())
                && from.epoch == to.epoch
            {
                self.join.reach(&from, to);
            }
        }
    }

    /// Makes what is shown at `time` the start of the curve to `update`, if the setting asks.
    fn start_from_shown(&mut self, update: &Update, time: f64) {
        let first = self.updates[0];
        let is_wanted = match self.rejoin {
            Rejoin::Jump => false,
            Rejoin::Glide => self.updates.len() == 1,
            Rejoin::Chase => true,
        };
        if is_wanted && first.epoch == update.epoch && first.time < time && time < update.time {
            let mut shown = self.reckoning.update(&first, time);
            if self.updates.len() > 1 {
                shown.pose = self.pose(time).unwrap_or(shown.pose);
            }
            self.updates.clear();
            self.updates.push_back(shown);
        }
    }

    #[inline]
    fn pose(&self, time: f64) -> Option<Pose> {
        let from = self.updates.front()?;
        Some(match self.updates.get(1) {
            _ if time < from.time => from.pose,
            Some(to) if to.epoch == from.epoch => {
                let share = (time - from.time) / (to.time - from.time);
                Pose {
                    position: self.join.between(from, to, share),
                    ..from.pose.lerp(&to.pose, share)
                }
            }
            _ => self.reckoning.pose(from, time),
        })
    }
}

impl<J: Join> Smoother for Buffered<J> {
    fn receive(&mut self, update: &Update, time: f64) {
        self.advance(time);
        if self.updates.len() >= LONGEST {
            self.updates.pop_front();
        }
        match self.updates.back() {
            None => self.updates.push_back(*update),
            Some(newest) if newest.time < update.time => {
                self.start_from_shown(update, time);
                self.updates.push_back(*update);
            }
            Some(_) => {
                let place = self.updates.partition_point(|other| other.time < update.time);
                let is_wanted = place > 0 && self.rejoin != Rejoin::Chase;
                if is_wanted && self.updates[place].time != update.time {
                    self.updates.insert(place, *update);
                }
            }
        }
    }

    #[inline]
    fn show(&mut self, time: f64) -> Option<Pose> {
        self.advance(time);
        self.pose(time)
    }
}
