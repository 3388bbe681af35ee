//! Reads a script's `Act(player, action)` on the whiteboard, checking every name in it.

use waylay_core::kernel::PeerId;
use waylay_core::value::{Field, Fields, Kind, Problem, Spanned, Value};
use waylay_planning::moves::SideId;
use waylay_planning::tactics::{Intent, UnitId, planning, weapon_names};

use super::Setup;
use crate::strict::{Command, Order, read_order};

/// The names of the actions on the whiteboard.
#[rustfmt::skip]
pub(crate) const VERBS: &[&str] = &[
    "Plan", "Insert", "Delete", "Reorder", "Replace", "Reroute", "UseWeapon", "Clear",
    "Commit", "CommitAll", "Look", "Project", "Forecast", "Clashes",
    "Suggest", "Suggestions", "Preview", "Accept", "Dismiss",
];

const PLANS: [&str; 5] = ["Move", "Attack", "Recruit", "Recall", "SupposeDead"];

/// What a script has a player do: give a command, or work at the whiteboard of one side.
pub(crate) enum Action {
    Command(Command),
    Plans(SideId, Task),
}

pub(crate) enum Task {
    Edit(Change),
    Commit(PlanRef),
    CommitAll,
    Ask(Query),
    Suggest(Vec<WrittenPlan>),
    Answer { suggestion: usize, accept: bool },
}

pub(crate) enum Change {
    Plan { written_plans: Vec<WrittenPlan>, before: Option<PlanRef> },
    Delete(PlanRef),
    Reorder { plan: PlanRef, before: Option<PlanRef>, turn: Option<u32> },
    Replace(PlanRef, WrittenPlan),
    Reroute(PlanRef),
    UseWeapon(PlanRef, String),
    Clear,
}

pub(crate) enum Query {
    Look {
        ally: Option<SideId>,
        unit: Option<UnitId>,
    },
    /// After all of the plans, or none of them, or those up to one.
    Project(Option<Option<PlanRef>>),
    Forecast(UnitId),
    Clashes,
    Suggestions,
    Preview(usize),
}

/// Names a plan: by its index in the queue, or as the first that is about a unit.
#[derive(Clone, Copy)]
pub(crate) enum PlanRef {
    Index(usize),
    Of(UnitId),
}

/// A plan as it is written, and the turn to file it under if not the present one.
pub(crate) struct WrittenPlan {
    pub what: Content,
    pub turn: Option<u32>,
}

pub(crate) enum Content {
    /// Its route or its recruit is worked out when it is planned.
    Intent(Intent),
    Exact(planning::Action),
}

pub(super) fn read(setup: &Setup, player: PeerId, action: &Value) -> Result<Action, Problem> {
    let record = as_record(action)?;
    let mut fields = Fields::of(&record)?;
    let named = fields.value("side").map(|name| setup.field().side_called(&name.read()?));
    let mut reader = Reader { setup, player, action, fields, side: named.transpose()? };
    let task = reader.task()?;
    let side = reader.side(matches!(task, Task::Suggest(_)))?;
    reader.refuse_stranger(side, &task)?;
    reader.fields.finish().map(|()| Action::Plans(side, task))
}

/// An action with named fields. A bare word has none, and one unnamed value is the first field.
fn as_record(action: &Value) -> Result<Value, Problem> {
    let first = match action.name() {
        "Project" => "after",
        "Forecast" => "target",
        "Look" => "ally",
        "Preview" | "Accept" | "Dismiss" => "suggestion",
        "Clear" | "CommitAll" | "Clashes" | "Suggestions" => "side",
        _ => "plan",
    };
    let fields = match &action.kind {
        Kind::Record(..) => return Ok(action.clone()),
        Kind::Tuple(_, values) if values.len() > 1 => {
            return Err(Problem::at(
                action.span,
                format!("the values of `{}` need names", action.name()),
            )
            .hint(format!(
                "begin like {}({first}: ..., and put a list between [ and ]",
                action.name()
            )));
        }
        Kind::Tuple(_, values) => {
            values.iter().map(|value| Field::new(first, value.clone())).collect()
        }
        _ => Vec::new(),
    };
    Ok(Value { kind: Kind::Record(Default::default(), fields), span: action.span })
}

struct Reader<'a> {
    setup: &'a Setup,
    player: PeerId,
    action: &'a Value,
    fields: Fields<'a>,
    /// The side that was named, or else that of the first unit or recruit that was.
    side: Option<SideId>,
}

impl<'a> Reader<'a> {
    fn task(&mut self) -> Result<Task, Problem> {
        Ok(match self.action.name() {
            "Commit" => Task::Commit(self.plan()?),
            "CommitAll" => Task::CommitAll,
            "Suggest" => {
                let written_plans = self.written_plans()?;
                self.refuse_turn(&written_plans).map(|()| Task::Suggest(written_plans))?
            }
            verb @ ("Accept" | "Dismiss") => {
                Task::Answer { suggestion: self.suggestion()?, accept: verb == "Accept" }
            }
            "Look" => {
                let ally = self
                    .fields
                    .value("ally")
                    .map(|name| self.setup.field().side_called(&name.read()?))
                    .transpose()?;
                let unit = self.fields.value("unit").map(|name| self.unit(name)).transpose()?;
                Task::Ask(Query::Look { ally, unit })
            }
            "Project" => Task::Ask(Query::Project(match self.fields.value("after") {
                Some(Value { kind: Kind::Int(0), .. }) => Some(None),
                after => after.map(|after| self.pick(after).map(Some)).transpose()?,
            })),
            "Forecast" => {
                let target = self.required("target")?;
                Task::Ask(Query::Forecast(self.unit(target)?))
            }
            "Clashes" => Task::Ask(Query::Clashes),
            "Suggestions" => Task::Ask(Query::Suggestions),
            "Preview" => Task::Ask(Query::Preview(self.suggestion()?)),
            _ => Task::Edit(self.change()?),
        })
    }

    fn change(&mut self) -> Result<Change, Problem> {
        Ok(match self.action.name() {
            "Plan" => Change::Plan { written_plans: self.written_plans()?, before: None },
            "Insert" => {
                let (written_plans, before) = (self.written_plans()?, self.required("before")?);
                self.refuse_turn(&written_plans)?;
                Change::Plan { written_plans, before: Some(self.pick(before)?) }
            }
            "Delete" => Change::Delete(self.plan()?),
            "Reorder" => {
                let (plan, before) = (self.plan()?, self.fields.value("before"));
                let turn = self.fields.value("turn");
                if let Some(turn) = turn.filter(|_| before.is_some()) {
                    return Err(Problem::at(
                        turn.span,
                        "a plan goes `before` another or last in a `turn`, and not both",
                    ));
                }
                let before = before.map(|before| self.pick(before)).transpose()?;
                Change::Reorder { plan, before, turn: turn.map(turn_number).transpose()? }
            }
            "Replace" => {
                let (plan, with) = (self.plan()?, self.required("with")?);
                let written_plan = self.written_plan(with)?;
                self.refuse_turn(std::slice::from_ref(&written_plan))?;
                Change::Replace(plan, written_plan)
            }
            "Reroute" => Change::Reroute(self.plan()?),
            "UseWeapon" => {
                let (plan, weapon) =
                    (self.plan()?, self.fields.required::<Spanned<String>>("weapon")?);
                weapon_names(&self.setup.field().kinds).find(&weapon)?;
                Change::UseWeapon(plan, weapon.value)
            }
            _ => Change::Clear,
        })
    }

    fn refuse_turn(&self, written_plans: &[WrittenPlan]) -> Result<(), Problem> {
        if written_plans.iter().all(|written_plan| written_plan.turn.is_none()) {
            return Ok(());
        }
        Err(Problem::at(self.action.span, "this plan takes its turn from its place in the queue")
            .hint("leave out `turn`, or follow with Reorder(plan: ..., turn: ...)"))
    }

    /// The side that is named or implied, or else the player's first. It must be the player's own
    /// or, for a suggestion, an ally's.
    fn side(&mut self, is_suggestion: bool) -> Result<SideId, Problem> {
        let (alliances, player) = (&self.setup.alliances, self.player);
        let name = self.setup.strict.lobby.roster.name(player);
        let side = self.side.or(alliances.sides_of(player).next());
        let side =
            side.ok_or_else(|| Problem::at(self.action.span, format!("{name:?} plays no side")))?;
        let (side_name, is_ally) =
            (self.setup.side_name(side), alliances.allies(side).contains(player));
        let problem = |message: String| Problem::at(self.action.span, message);
        match (is_suggestion, alliances.player(side) == Some(player)) {
            (false, true) => Ok(side),
            (true, _) if is_ally => Ok(side),
            (true, true) => {
                Err(problem(format!("{name:?} plays {side_name:?}, and can plan for it"))
                    .hint("use Plan"))
            }
            (true, false) => {
                Err(problem(format!("{side_name:?} is not played by an ally of {name:?}")))
            }
            (false, false) => Err(problem(format!("{name:?} does not play {side_name:?}"))
                .hint("an ally can Suggest(...) plans for it")),
        }
    }

    /// Another team's plans are never known, so looking at them would show none without a word.
    fn refuse_stranger(&self, side: SideId, task: &Task) -> Result<(), Problem> {
        let field = self.setup.field();
        match *task {
            Task::Ask(Query::Look { ally: Some(other), .. })
                if field.side(other).team != field.side(side).team =>
            {
                let [other, side] = [other, side].map(|side| field.side_name(side));
                Err(Problem::at(self.action.span, format!("{other:?} is not an ally of {side:?}"))
                    .hint("only a side's own team sees its plans"))
            }
            _ => Ok(()),
        }
    }

    fn required(&mut self, name: &'static str) -> Result<&'a Value, Problem> {
        let missing = || <Problem as serde::de::Error>::missing_field(name).or_at(self.action.span);
        self.fields.value(name).ok_or_else(missing)
    }

    fn plan(&mut self) -> Result<PlanRef, Problem> {
        let plan = self.required("plan")?;
        self.pick(plan)
    }

    fn pick(&mut self, written: &Value) -> Result<PlanRef, Problem> {
        if written.as_str().is_none() {
            return index(written, "give a plan's place in the queue, from 1, or its unit's name")
                .map(PlanRef::Index);
        }
        let unit = self.unit(written)?;
        let side = self.setup.field().side_of(unit);
        self.side = self
            .side
            .or(side.filter(|&side| self.setup.alliances.player(side) == Some(self.player)));
        Ok(PlanRef::Of(unit))
    }

    fn suggestion(&mut self) -> Result<usize, Problem> {
        let written = self.fields.value("suggestion");
        written
            .map_or(Ok(0), |written| index(written, "suggestions are counted from 1, oldest first"))
    }

    fn written_plans(&mut self) -> Result<Vec<WrittenPlan>, Problem> {
        let written = self.required("plan")?;
        let plans = written.items().unwrap_or(std::slice::from_ref(written));
        if plans.is_empty() {
            return Err(Problem::at(written.span, "this list has no plans"));
        }
        plans.iter().map(|plan| self.written_plan(plan)).collect()
    }

    /// A plan is written as the order of the same name is, so the strict state reads it.
    fn written_plan(&mut self, written: &Value) -> Result<WrittenPlan, Problem> {
        if !PLANS.contains(&written.name()) {
            return Err(Problem::unknown("kind of plan", &written.spanned_name(), PLANS));
        }
        let mut names = written.as_fields().unwrap_or_default().iter().map(|field| &field.name);
        if let Some(slip) = names.find(|name| strsim::damerau_levenshtein(name, "turn") == 1) {
            return Err(Problem::unknown("field of a plan", slip, ["turn"]));
        }
        let mut order = written.clone();
        let turn = order.take_field("turn").as_ref().map(turn_number).transpose()?;
        let field = self.setup.field();
        if written.name() == "SupposeDead" {
            let mut fields = Fields::of(&order)?;
            let unit = field.unit_called(&fields.required("unit")?)?;
            let what = Content::Exact(planning::Action::SupposeDead(unit));
            return fields.finish().map(|()| WrittenPlan { what, turn });
        }
        let (side, what) = match read_order(&self.setup.strict, self.player, self.side, &order)? {
            Order::Intent(intent) => (intent.side(field), Content::Intent(intent)),
            Order::Board(order) => (field.side_of(order.unit()), Content::Exact(order.into())),
            _ => return Err(written.not_a("a plan")),
        };
        if self.side.zip(side).is_some_and(|(rest, side)| rest != side) {
            return Err(Problem::at(written.span, "this is about another side than the rest")
                .hint("give each side an action of its own"));
        }
        self.side = side;
        Ok(WrittenPlan { what, turn })
    }

    fn unit(&self, name: &Value) -> Result<UnitId, Problem> {
        self.setup.field().unit_called(&name.read()?)
    }
}

/// A number that is written counting from 1.
fn index(written: &Value, hint: &str) -> Result<usize, Problem> {
    let number: u32 = written.read().map_err(|problem| problem.hint(hint))?;
    (number as usize)
        .checked_sub(1)
        .ok_or_else(|| Problem::at(written.span, "there is no number 0").hint(hint))
}

fn turn_number(written: &Value) -> Result<u32, Problem> {
    const LAST: u32 = 60_000;
    let turn = written.read::<u32>().ok().filter(|turn| (1..=LAST).contains(turn));
    turn.ok_or_else(|| {
        written.not_a("a turn").hint(format!("a side's turns are numbered from 1 to {LAST}"))
    })
}
