//! Commits on a crowded whiteboard: on one machine, and through four peers.
//!
//! Every unit has a plan to walk five steps over open ground, with no fog.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use waylay::coop::Coop;
use waylay::kernel::{PeerSet, Stream};
use waylay::log::{Outcome, Writer};
use waylay::moves::{MoveDraft, SideId};
use waylay::run::Scenario;
use waylay::tactics::planning::{self, Action, HexRules};
use waylay::tactics::{Battlefield, Board, BoardSettings, Hex, Order, Property, UnitId, hex};
use waylay::value::Names;
use waylay::whiteboard::{
    Edit, FactId, PlanId, Position, Queue, Rehearsal, Status, Turn, Whiteboard, World,
};
use waylay_planning::tactics::Path;

const STEPS: u8 = 5;
const HEXES_FOR_EACH_UNIT: usize = 3;

/// The fewest other plans whose inputs a commit must change, to be timed.
const LEAST_AFFECTED: u64 = 3;

/// The players of [`four_peers`], and the units of each: three sides' plans make a hundred.
const PLAYERS: [&str; 4] = ["ana", "ben", "cy", "dee"];
const UNITS_OF_A_PLAYER: usize = 34;

/// A way of keeping a queue judged.
pub trait Judge: Clone {
    /// The plans.
    fn queue(&self) -> &Queue<HexRules>;
    /// Makes an edit.
    fn edit(&mut self, edit: Edit<HexRules>);
    /// Notes that a real fact may have changed.
    fn touch(&mut self, fact: FactId);
    /// Brings the statuses up to date, reads each that changed, and returns how many did.
    fn judge(&mut self, world: World<'_, HexRules>) -> u64;
}

impl Judge for Whiteboard<HexRules> {
    fn queue(&self) -> &Queue<HexRules> {
        self.queue()
    }

    fn edit(&mut self, edit: Edit<HexRules>) {
        self.edit(edit).expect("the edit fits");
    }

    fn touch(&mut self, fact: FactId) {
        self.touch(fact);
    }

    fn judge(&mut self, world: World<'_, HexRules>) -> u64 {
        self.judge(world).iter().map(|change| black_box(change.status)).map(|_| 1).sum()
    }
}

/// Judges every plan again after each commit. It keeps no index, and reuses its tables.
#[derive(Clone)]
pub struct Everything {
    queue: Queue<HexRules>,
    rehearsal: Rehearsal<HexRules>,
    changes: Vec<(PlanId, Status<HexRules>)>,
}

impl Judge for Everything {
    fn queue(&self) -> &Queue<HexRules> {
        &self.queue
    }

    fn edit(&mut self, edit: Edit<HexRules>) {
        self.queue.apply(edit).expect("the edit fits");
    }

    fn touch(&mut self, _: FactId) {}

    fn judge(&mut self, world: World<'_, HexRules>) -> u64 {
        let judged = self.queue.iter().zip(self.rehearsal.judge_all(world, &self.queue));
        let changed = judged.filter(|(plan, status)| plan.status != *status);
        self.changes.extend(changed.map(|(plan, status)| (plan.id, status)));
        let count = self.changes.len() as u64;
        for (id, status) in self.changes.drain(..) {
            self.queue.apply(Edit::Judge(id, black_box(status))).expect("the plan is there");
        }
        count
    }
}

/// One commit, and the plan that takes its place so that as many stand as before.
#[derive(Clone)]
pub struct Step {
    next: Action,
    /// The unit whose plan the new one goes before.
    before: UnitId,
    /// Whether it changes the inputs of enough other plans. The rest keep the crowd moving.
    is_timed: bool,
}

/// What the timed steps came to.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// How many there were.
    pub commits: u64,
    /// How many statuses they changed, those of the new plans included.
    pub statuses_changed: u64,
    /// How long they took.
    pub time: Duration,
}

/// One side's units on a square map, each with one plan.
#[derive(Clone)]
pub struct Crowd<J> {
    field: Arc<Battlefield>,
    board: Board,
    judge: J,
    /// By unit.
    plans: Vec<PlanId>,
    rehearsal: Rehearsal<HexRules>,
    draft: MoveDraft<Property>,
}

impl Crowd<Whiteboard<HexRules>> {
    /// A crowd of this many units, and `commits` random steps that can be played on it.
    pub fn new(units: usize, commits: usize, seed: u64) -> (Self, Vec<Step>) {
        let mut luck = Stream::new(seed, "crowd");
        let settings = BoardSettings::parse(&board(&["ana"], units, &mut luck));
        let peers = Names::of("peer", [&"ana".into()]).expect("it is a name");
        let (field, board) = settings
            .and_then(|settings| settings.load(&peers, PeerSet::all(1)))
            .expect("the board is valid");
        let (judge, rehearsal, draft) = Default::default();
        let mut crowd =
            Crowd { field: Arc::new(field), board, judge, plans: Vec::new(), rehearsal, draft };
        let mut spoken_for = BTreeSet::new();
        for unit in (0..units as u32).map(UnitId) {
            let action = crowd.random_move(unit, &mut spoken_for, &mut luck);
            crowd.plans.push(crowd.judge.plan(Position::EndOf(1), action).expect("there is room"));
        }
        crowd.judge.judge(world(&crowd.field, &crowd.board));
        let mut trial = crowd.clone();
        let tries =
            (0..commits * 100).filter_map(|_| trial.random_step(&mut spoken_for, &mut luck));
        let steps: Vec<Step> = tries.take(commits).collect();
        assert_eq!(steps.len(), commits, "the crowd has jammed");
        (crowd, steps)
    }

    /// The same crowd, judged from nothing each time.
    pub fn with_full_revalidation(&self) -> Crowd<Everything> {
        let Crowd { field, board, judge, plans, rehearsal, draft } = self.clone();
        let queue = judge.queue().clone();
        let judge = Everything { queue, rehearsal: Rehearsal::default(), changes: Vec::new() };
        Crowd { field, board, judge, plans, rehearsal, draft }
    }

    /// Commits a random plan, if it can be.
    fn random_step(&mut self, spoken_for: &mut BTreeSet<Hex>, luck: &mut Stream) -> Option<Step> {
        let [unit, before] = [(); 2].map(|()| UnitId(luck.below(self.plans.len() as u32)));
        let judged = self.judge.judgements();
        if unit == before || !self.commit(unit) {
            return None;
        }
        self.judge.judge(world(&self.field, &self.board));
        let is_timed = self.judge.judgements() - judged >= LEAST_AFFECTED;
        spoken_for.remove(&self.board.unit(unit).at()?);
        let step = Step { next: self.random_move(unit, spoken_for, luck), before, is_timed };
        self.replan(&step);
        Some(step)
    }

    /// A walk away from where `unit` stands, to a hex that is not `spoken_for`, as it is from now
    /// on. Often somebody stands there, so that its status depends on whether they go first.
    fn random_move(
        &self,
        unit: UnitId,
        spoken_for: &mut BTreeSet<Hex>,
        luck: &mut Stream,
    ) -> Action {
        let (map, start) =
            (&self.field.map, self.board.unit(unit).at().expect("it is on the board"));
        let walk = |tries| {
            let mut path = Path::from_slice(&[start]);
            for step in 1..=u32::from(STEPS) {
                let onward =
                    map.neighbours(path[path.len() - 1]).filter(|hex| hex.distance(start) == step);
                path.push(*luck.pick(&onward.collect::<Vec<Hex>>())?);
            }
            (spoken_for.insert(path[path.len() - 1]) || tries > 100).then_some(path)
        };
        let path = (0..1000).find_map(walk).expect("there is a way out");
        Action::Order(Order::Move { unit, path, skip_sighted: false })
    }
}

impl<J: Judge> Crowd<J> {
    /// Plays all of the steps, and adds up those that are timed.
    pub fn play(&mut self, steps: &[Step]) -> Tally {
        let mut tally = Tally::default();
        for step in steps {
            let start = Instant::now();
            assert!(self.commit(step.next.unit()));
            let changed = self.replan(step);
            if step.is_timed {
                tally.time += start.elapsed();
                tally.commits += 1;
                tally.statuses_changed += changed;
            }
        }
        tally
    }

    /// Carries out the plan of `unit` if it can be, and gives the unit its moves again.
    fn commit(&mut self, unit: UnitId) -> bool {
        let id = self.plans[unit.index()];
        let action = &self.judge.queue().get(id).expect("each unit has a plan").action;
        self.rehearsal.restart();
        let Ok(Some(order)) = self.rehearsal.order(world(&self.field, &self.board), action) else {
            return false;
        };
        self.draft.clear();
        self.board.execute(&self.field, &order, &mut self.draft).expect("the order is legal");
        self.draft.set(&mut self.board, Property::Moves(unit), STEPS);
        let world = world(&self.field, &self.board);
        for &change in self.draft.moves() {
            planning::touched(world, change, |fact| self.judge.touch(fact));
        }
        self.judge.edit(Edit::Commit(id));
        true
    }

    /// Gives the unit its next plan, judges, and returns how many statuses changed.
    fn replan(&mut self, Step { next, before, .. }: &Step) -> u64 {
        let (id, position) =
            (self.judge.queue().fresh_id(), Position::Before(self.plans[before.index()]));
        self.plans[next.unit().index()] = id;
        self.judge.edit(Edit::Insert(id, position, next.clone()));
        self.judge.judge(world(&self.field, &self.board))
    }
}

fn world<'a>(field: &'a Battlefield, board: &'a Board) -> World<'a, HexRules> {
    World { setup: field, state: board, side: SideId(0), turn: Turn::FIRST }
}

/// The settings of a board on which each of `sides` has this many `units`, placed at random.
fn board(sides: &[&str], units: usize, luck: &mut Stream) -> String {
    let size = (sides.len() * units * HEXES_FOR_EACH_UNIT).isqrt() as u16;
    let mut free: Vec<Hex> = (1..=size).flat_map(|x| (1..=size).map(move |y| hex(x, y))).collect();
    let unit = |(id, side)| {
        let at = free.swap_remove(luck.below(free.len() as u32) as usize);
        format!(r#"(id: "{id}", side: "{side}", at: {at}, moves: {STEPS}),"#)
    };
    let units: String =
        sides.iter().cycle().take(sides.len() * units).enumerate().map(unit).collect();
    format!("(map: {:?}, units: [{units}])", vec![".".repeat(size.into()); size.into()])
}

/// Four allied bots take turns for a minute, and plan on each other's.
pub fn four_peers(batch: bool, seed: u64) -> Scenario<Coop> {
    let board = board(&PLAYERS, UNITS_OF_A_PLAYER, &mut Stream::new(seed, "four peers"));
    let bots =
        PLAYERS.map(|side| format!(r#"(side: "{side}", style: Patrol, think: "0s")"#)).join(",");
    let scenario = format!(
        r#"Scenario(
            name: "four peers", duration: "60s", peers: {PLAYERS:?},
            network: (latency: "30ms", jitter: "10ms", loss: 0.01),
            game: (board: {board}, turns: (play: Alternating), plans: (batch: {batch}, bots: [{bots}])),
        )"#
    );
    Scenario::parse(&scenario).expect("the generated scenario is valid")
}

/// Runs a scenario with all of its checks, and writes its log to memory.
pub fn run_logged(scenario: &Scenario<Coop>, seed: u64) -> Outcome {
    let mut log = Writer::new(Vec::new());
    let outcome = scenario.run(seed, &mut log);
    black_box(log.finish().expect("memory can be written"));
    assert!(outcome.passed(), "{:?}", outcome.violations);
    outcome
}

/// How many commits a run made. Each counts once, however many peers carry it out.
pub fn commits(outcome: &Outcome) -> u64 {
    outcome.metrics["commit.count"].unwrap_or(0.0) as u64
}
