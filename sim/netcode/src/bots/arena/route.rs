//! The shortest way round the obstacles.
//!
//! It is A* over the corners of obstacles. An edge is tested only when it is the best one left, and
//! an obstacle gets corners only once it has blocked an edge, so the cost does not depend on the
//! size of the arena.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Arena;
use crate::motion::Vec3;

/// The most obstacles that one route goes round.
const MAX_DETOURS: usize = 64;

const START: usize = 0;
const END: usize = 1;

struct Corner {
    at: Vec3,
    /// The corner before it and the length of the way here, once the shortest is known.
    reached: Option<(usize, f64)>,
}

struct Search {
    corners: Vec<Corner>,
    /// The least length of a route by an edge, as bits that sort alike, and that edge's ends.
    edges: BinaryHeap<Reverse<(u64, usize, usize)>>,
}

impl Search {
    fn offer(&mut self, from: usize, to: usize) {
        let (start, end) = (&self.corners[from], &self.corners[to]);
        if let (Some((_, walked)), None) = (start.reached, end.reached) {
            let ahead = (end.at - start.at).length() + (self.corners[END].at - end.at).length();
            self.edges.push(Reverse(((walked + ahead).to_bits(), from, to)));
        }
    }

    fn add(&mut self, at: Vec3) {
        self.corners.push(Corner { at, reached: None });
        let new = self.corners.len() - 1;
        (0..new).for_each(|from| self.offer(from, new));
    }

    fn reach(&mut self, from: usize, to: usize) {
        let step = (self.corners[to].at - self.corners[from].at).length();
        self.corners[to].reached = self.corners[from].reached.map(|(_, way)| (from, way + step));
        (0..self.corners.len()).for_each(|next| self.offer(to, next));
    }

    fn turns(&self) -> Vec<Vec3> {
        let before = |&corner: &usize| {
            self.corners[corner].reached.map(|(before, _)| before).filter(|&at| at != START)
        };
        let backwards = std::iter::successors(Some(END), before);
        let mut turns: Vec<Vec3> = backwards.map(|corner| self.corners[corner].at).collect();
        turns.reverse();
        turns
    }
}

impl Arena {
    /// The points after `from` of the shortest route to `to`, or `None` if none is found.
    ///
    /// It turns at the arena's clearance from a corner. An obstacle that `from` is in does not
    /// count, so that nothing is ever stuck.
    pub fn route(&self, from: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
        let blocker = |start, end| {
            let blockers = self.blockers(start, end);
            let blockers = blockers.filter(|&(index, _)| !self.obstacles[index].contains(from));
            blockers.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
        };
        if blocker(from, to).is_none() {
            return Some(vec![to]);
        }
        let start = Corner { at: from, reached: Some((START, 0.0)) };
        let mut search = Search { corners: vec![start], edges: BinaryHeap::new() };
        search.add(to);
        let mut met = Vec::new();
        while let Some(Reverse((_, start, end))) = search.edges.pop() {
            if search.corners[end].reached.is_some() {
                continue;
            }
            match blocker(search.corners[start].at, search.corners[end].at) {
                None => search.reach(start, end),
                Some(obstacle) if met.contains(&obstacle) || met.len() == MAX_DETOURS => {}
                Some(obstacle) => {
                    met.push(obstacle);
                    let corners = self.obstacles[obstacle].grown(self.clearance).corners();
                    corners.into_iter().for_each(|corner| search.add(corner));
                }
            }
            if search.corners[END].reached.is_some() {
                return Some(search.turns());
            }
        }
        None
    }
}
