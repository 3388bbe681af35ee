//! The `moves`, `turns` and `properties` sections of a scenario.

use serde::Deserialize;
use waylay_core::kernel::{PeerId, PeerSet, Time};
use waylay_core::value::{Names, Problem, Span, Spanned};

use super::{
    Approval, Condition, Literal, Needs, Otherwise, Play, PropertyRules, Reconcile, SheetRules,
    TurnRules, ValueType,
};

type Name = Spanned<String>;

const DEFAULT_TIMEOUT: Time = Time::from_secs(5);
const DEFAULT_LOCK_LIMIT: Time = Time::from_secs(30);

/// Looks up the players that settings name.
#[derive(Clone, Copy, Debug)]
pub struct PlayerNames<'a> {
    /// Every peer.
    pub peers: &'a Names,
    /// Those who give input.
    pub players: PeerSet,
}

impl PlayerNames<'_> {
    /// The player called `name`.
    pub fn player(&self, name: &Name) -> Result<PeerId, Problem> {
        let peer = PeerId(self.peers.find(name)? as u8);
        self.players.contains(peer).then_some(peer).ok_or_else(|| {
            Problem::at(name.span, format!("{:?} does not play", name.value))
                .hint("an observer or a relay server gives no input")
        })
    }

    /// The players called `names`, or all of them if the list is left out.
    fn players_or_all(&self, names: Option<&[Name]>) -> Result<PeerSet, Problem> {
        names.map_or(Ok(self.players), |names| names.iter().map(|n| self.player(n)).collect())
    }
}

/// How moves go through the pipeline, unless a property says otherwise.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct MoveSettings {
    /// When queued moves go on. Default: `AtOnce`.
    pub queue: Spanned<Condition>,
    /// Who evaluates them. Default: `Rules`.
    pub evaluate: Evaluator,
    /// How conflicts are settled. Default: `Earliest`.
    pub reconcile: Spanned<ReconcileSettings>,
}

/// Who evaluates a move. The rules always do too.
#[derive(Clone, Debug, Default, Deserialize)]
pub enum Evaluator {
    /// Only the rules.
    #[default]
    Rules,
    /// One player, whose own moves need no approval.
    Player {
        /// Who.
        peer: Name,
        /// How long they have. Default: 5 s.
        timeout: Option<Spanned<Time>>,
        /// The outcome after that. Default: `Reject`.
        #[serde(default)]
        otherwise: Otherwise,
    },
    /// Several players.
    Vote {
        /// Who. Default: every player.
        voters: Option<Spanned<Vec<Name>>>,
        /// Whether the mover has a vote too. Default: no.
        #[serde(default)]
        mover_votes: bool,
        /// How many must agree. Default: `Majority`.
        #[serde(default)]
        needs: Spanned<Needs>,
        /// How long they have. Default: 5 s.
        timeout: Option<Spanned<Time>>,
        /// The outcome after that. Default: `Reject`.
        #[serde(default)]
        otherwise: Otherwise,
    },
}

/// A [`Reconcile`] rule, with players by name.
#[doc(hidden)]
pub type ReconcileSettings = Reconcile<Name>;

/// Who may move, and for how long.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct TurnSettings {
    /// How the sides share the game. Default: `Free`.
    pub play: Play,
    /// How long a turn may last. Default: no limit.
    pub limit: Option<Spanned<Time>>,
    /// The longest that a lock may last. Default: 30 s.
    pub lock_limit: Option<Spanned<Time>>,
}

/// A named property.
#[derive(Clone, Debug, Deserialize)]
pub struct PropertySettings {
    /// Its name.
    pub id: Name,
    /// Its value at the start. Default: 0, or the first of its words.
    pub value: Option<Spanned<Literal>>,
    /// The least that a number may be.
    pub min: Option<Spanned<i64>>,
    /// The most that a number may be.
    pub max: Option<Spanned<i64>>,
    /// The words that it may hold, if it holds words.
    pub one_of: Option<Vec<Name>>,
    /// Who may move it. Default: every player.
    pub movers: Option<Vec<Name>>,
    /// Who is told when it is moved, besides the mover and the evaluators. Default: every player.
    pub watchers: Option<Vec<Name>>,
    /// Who evaluates moves on it. Default: as in `moves`.
    pub evaluate: Option<Evaluator>,
    /// How conflicts over it are settled. Default: as in `moves`.
    pub reconcile: Option<Spanned<ReconcileSettings>>,
}

impl MoveSettings {
    /// The queue's condition, if it makes sense.
    pub fn condition(&self) -> Result<Condition, Problem> {
        fn flaw(condition: &Condition) -> Option<&'static str> {
            match condition {
                Condition::Count(0) => Some("a count is at least 1"),
                Condition::Every(Time::ZERO) => Some("an interval is longer than 0"),
                Condition::Any(any) if any.is_empty() => Some("`Any` needs a condition"),
                Condition::Any(any) => any.iter().find_map(flaw),
                _ => None,
            }
        }
        match flaw(&self.queue) {
            Some(flaw) => Err(Problem::at(self.queue.span, flaw).hint("for no wait, write AtOnce")),
            None => Ok(self.queue.value.clone()),
        }
    }

    /// The rules of `properties`, with these settings as their defaults.
    pub fn sheet(
        &self,
        properties: &[PropertySettings],
        known: PlayerNames<'_>,
    ) -> Result<SheetRules, Problem> {
        let declared = properties.iter().map(|property| property.load(self, known));
        Ok(SheetRules {
            names: Names::of("property", properties.iter().map(|property| &property.id))?,
            declared: declared.collect::<Result<_, _>>()?,
        })
    }
}

impl Evaluator {
    /// The players to ask about the orders of `movers`, if any.
    pub fn load(
        &self,
        known: PlayerNames<'_>,
        movers: PeerSet,
    ) -> Result<Option<Approval>, Problem> {
        let (evaluators, without_mover, needs, timeout, otherwise) = match self {
            Evaluator::Rules => return Ok(None),
            Evaluator::Player { peer, timeout, otherwise } => {
                (PeerSet::only(known.player(peer)?), true, Needs::All, timeout, *otherwise)
            }
            Evaluator::Vote { voters, mover_votes, needs, timeout, otherwise } => {
                let set = known.players_or_all(voters.as_ref().map(|names| names.as_slice()))?;
                if let Some(voters) = voters.as_ref().filter(|_| set.is_empty()) {
                    return Err(Problem::at(voters.span, "a vote needs a voter"));
                }
                if let Needs::AtLeast(count) = **needs {
                    let excuses_mover = !mover_votes && set.into_iter().any(|v| movers.contains(v));
                    check_quorum(count, set, excuses_mover, needs.span)?;
                }
                (set, !mover_votes, needs.value, timeout, *otherwise)
            }
        };
        let timeout = positive("a timeout", *timeout)?.unwrap_or(DEFAULT_TIMEOUT);
        Ok(Some(Approval { evaluators, without_mover, needs, timeout, otherwise }))
    }
}

/// Refuses a vote that some mover's order could never win.
fn check_quorum(count: u8, voters: PeerSet, excuses_mover: bool, at: Span) -> Result<(), Problem> {
    let asked = voters.len().saturating_sub(excuses_mover.into());
    let problem = match asked {
        _ if (1..=asked).contains(&count.into()) => return Ok(()),
        0 => Problem::at(at, "this vote may have nobody to ask"),
        _ => Problem::at(at, format!("this vote can need from 1 to {asked} voters")),
    };
    Err(match excuses_mover {
        true => problem.hint("the mover is not asked, unless you add `mover_votes: true`"),
        false => problem,
    })
}

impl ReconcileSettings {
    /// The same rule, with players by id.
    pub fn load(&self, known: PlayerNames<'_>) -> Result<Reconcile, Problem> {
        Ok(match self {
            Reconcile::Earliest => Reconcile::Earliest,
            Reconcile::Latest => Reconcile::Latest,
            Reconcile::Priority(names) => Reconcile::Priority(
                names.iter().map(|name| known.player(name)).collect::<Result<_, _>>()?,
            ),
            Reconcile::Combine(how) => Reconcile::Combine(*how),
            Reconcile::RejectAll => Reconcile::RejectAll,
            Reconcile::Draw => Reconcile::Draw,
            Reconcile::Own => Reconcile::Own,
            Reconcile::InOrder => Reconcile::InOrder,
        })
    }
}

impl TurnSettings {
    /// The rules for sides that these `players` play.
    pub fn load(&self, players: Vec<Option<PeerId>>) -> Result<TurnRules, Problem> {
        if let Some(limit) = self.limit.filter(|_| self.play == Play::Free) {
            return Err(Problem::at(limit.span, "a turn has no limit in free play")
                .hint("add `play: Alternating` or `play: Simultaneous`"));
        }
        Ok(TurnRules {
            play: self.play,
            players,
            turn_limit: positive("a turn's limit", self.limit)?,
            lock_limit: positive("a lock's limit", self.lock_limit)?.unwrap_or(DEFAULT_LOCK_LIMIT),
        })
    }
}

impl PropertySettings {
    fn load(
        &self,
        defaults: &MoveSettings,
        known: PlayerNames<'_>,
    ) -> Result<PropertyRules, Problem> {
        let value_type = self.value_type()?;
        let bound = |written: Option<Spanned<i64>>, default| match (written, &value_type) {
            (Some(written), ValueType::Number) => Ok(written.value),
            (Some(written), _) => {
                Err(Problem::at(written.span, "only a number has a min or a max"))
            }
            (None, _) => Ok(default),
        };
        let (least, most) = match &value_type {
            ValueType::Number => (i64::MIN, i64::MAX),
            ValueType::Flag => (0, 1),
            ValueType::Word(words) => (0, words.len() as i64 - 1),
        };
        let range = bound(self.min, least)?..=bound(self.max, most)?;
        let initial = self.value.as_ref().map_or(Ok(0), |value| value_type.encode(value))?;
        if !range.contains(&initial) {
            let span = self.value.as_ref().map_or(self.id.span, |value| value.span);
            return Err(Problem::at(span, format!("{:?} starts out of its range", self.id.value))
                .hint("give it a `value` from its `min` to its `max`, or a word in `one_of`"));
        }

        let rule = self.reconcile.as_ref().unwrap_or(&defaults.reconcile);
        if matches!((&value_type, &rule.value), (ValueType::Word(_), Reconcile::Combine(_))) {
            return Err(Problem::at(
                rule.span,
                format!("the words of {:?} cannot be combined", self.id.value),
            )
            .hint("give that property a `reconcile` rule that picks a winner"));
        }
        let movers = known.players_or_all(self.movers.as_deref())?;
        Ok(PropertyRules {
            initial,
            range,
            value_type,
            movers,
            watchers: known.players_or_all(self.watchers.as_deref())?,
            approval: self.evaluate.as_ref().unwrap_or(&defaults.evaluate).load(known, movers)?,
            reconcile: rule.load(known)?,
        })
    }

    fn value_type(&self) -> Result<ValueType, Problem> {
        match (&self.one_of, &self.value) {
            (Some(words), _) => Names::of("value of this property", words).map(ValueType::Word),
            (None, Some(Spanned { value: Literal::Word(word), span })) => {
                Err(Problem::at(*span, "a property that holds words must list them")
                    .hint(format!("add `one_of: [{word:?}, ...]`")))
            }
            (None, Some(Spanned { value: Literal::Flag(_), .. })) => Ok(ValueType::Flag),
            (None, _) => Ok(ValueType::Number),
        }
    }
}

fn positive(what: &str, time: Option<Spanned<Time>>) -> Result<Option<Time>, Problem> {
    match time {
        Some(time) if time.value <= Time::ZERO => {
            Err(Problem::at(time.span, format!("{what} must be longer than 0")))
        }
        _ => Ok(time.map(|time| time.value)),
    }
}
