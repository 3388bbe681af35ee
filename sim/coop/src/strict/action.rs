//! Reads a script's `Act(player, action)` as a command, checking every name in it.

use waylay_core::kernel::PeerId;
use waylay_core::value::{Fields, Problem, Spanned, Value};
use waylay_planning::moves::{
    Edit, PlayerNames, PropertyId, SideId, TurnOrder, ValueType, Verdict,
};
use waylay_planning::tactics::{self, Hex, Intent, Place, UnitId, weapon_names};

use super::{Command, Order, Setup};

type Name = Spanned<String>;

/// The names of the actions that are commands.
#[rustfmt::skip]
pub(crate) const VERBS: &[&str] = &[
    "Move", "Attack", "Recruit", "Recall", "Choose", "Set", "Add", "Form",
    "TakeTurn", "BlockOut", "Unlock", "EndTurn", "Pass", "Approve", "Reject", "Amend",
];

pub(super) fn read(setup: &Setup, player: PeerId, action: &Value) -> Result<Command, Problem> {
    let reader = Reader { setup, player: Some(player), side: None };
    match action.name() {
        "Approve" | "Reject" | "Amend" => reader.answer(action),
        "Form" => reader.form(action),
        verb if VERBS.contains(&verb) => reader.order(action).map(Command::Submit),
        _ => {
            let verb = action.spanned_name();
            let message = format!("no player's action is called {:?} in the built-in game", *verb);
            Err(Problem::at(verb.span, message).suggest(&verb, VERBS))
        }
    }
}

/// Reads one order. With a `side`, it need not name one.
pub(crate) fn read_order(
    setup: &Setup,
    player: PeerId,
    side: Option<SideId>,
    action: &Value,
) -> Result<Order, Problem> {
    Reader { setup, player: Some(player), side }.order(action)
}

struct Reader<'a> {
    setup: &'a Setup,
    /// In whose name orders are carried out, unless an amendment leaves that open.
    player: Option<PeerId>,
    side: Option<SideId>,
}

/// Reads the named fields of `action`, which may be a bare word, and refuses any left over.
fn with_fields<T>(
    action: &Value,
    read: impl FnOnce(&mut Fields<'_>) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let mut fields = Fields::of(action)?;
    let read = read(&mut fields)?;
    fields.finish().map(|()| read)
}

impl Reader<'_> {
    fn order(&self, action: &Value) -> Result<Order, Problem> {
        match action.name() {
            "Set" | "Add" => Ok(Order::Edits(vec![self.edit(action)?])),
            "Form" => match self.form(action)? {
                Command::Submit(order) => Ok(order),
                _ => Err(Problem::at(action.span, "only a bound form can stand for one order")),
            },
            "Pass" => with_fields(action, |_| Ok(Order::Pass)),
            "TakeTurn" | "BlockOut" | "Unlock" | "EndTurn" => {
                with_fields(action, |fields| self.turn_order(action, fields)).map(Order::Turn)
            }
            "Move" | "Attack" | "Recruit" | "Recall" | "Choose" if !self.setup.has_board => {
                Err(Problem::at(action.span, "this scenario has no board")
                    .hint("add `board` to `game`"))
            }
            "Move" => with_fields(action, |fields| self.walk(fields)),
            "Attack" => with_fields(action, |fields| self.attack(fields)).map(Order::Intent),
            "Recruit" => with_fields(action, |fields| {
                let kind = self.setup.field.kind_called(&fields.required("kind")?)?;
                let (side, at) = (self.side(action, fields)?, self.hex(fields.required("at")?)?);
                Ok(Order::Intent(Intent::Recruit { side, kind, at }))
            }),
            "Recall" => with_fields(action, |fields| {
                let (unit, at) = (self.unit(fields, "unit")?, self.hex(fields.required("at")?)?);
                Ok(Order::Board(tactics::Order::Recall { unit, at }))
            }),
            "Choose" => with_fields(action, |fields| {
                let choice: Name = fields.required("choice")?;
                self.setup.field.choice_names().find(&choice)?;
                Ok(Order::Choose { side: self.side(action, fields)?, choice: choice.value })
            }),
            _ => Err(Problem::unknown("order", &action.spanned_name(), &VERBS[..VERBS.len() - 3])),
        }
    }

    fn answer(&self, action: &Value) -> Result<Command, Problem> {
        with_fields(action, |fields| {
            let lobby = &self.setup.lobby;
            let player_names = PlayerNames { peers: lobby.roster.names(), players: lobby.players };
            let mover =
                fields.optional("by")?.map(|name| player_names.player(&name)).transpose()?;
            let verdict = match action.name() {
                "Approve" => Verdict::Approve,
                "Reject" => Verdict::Reject,
                _ => {
                    let order = fields.value("to").ok_or_else(|| {
                        Problem::at(action.span, "the amended order is missing")
                            .hint("write Amend(to: Set(...))")
                    })?;
                    Verdict::Amend(Reader { player: mover, ..*self }.order(order)?)
                }
            };
            Ok(Command::Answer { mover, verdict })
        })
    }

    fn form(&self, action: &Value) -> Result<Command, Problem> {
        with_fields(action, |fields| {
            let (moves, bound) =
                (fields.list("moves")?, fields.optional("bound")?.unwrap_or(false));
            if moves.is_empty() {
                return Err(Problem::at(action.span, "this form has no moves")
                    .hint("write Form(moves: [Set(...), Set(...)])"));
            }
            if bound {
                let edits = moves.iter().map(|edit| self.edit(edit)).collect::<Result<_, _>>()?;
                return Ok(Command::Submit(Order::Edits(edits)));
            }
            moves.iter().map(|order| self.order(order)).collect::<Result<_, _>>().map(Command::Form)
        })
    }

    fn edit(&self, action: &Value) -> Result<Edit, Problem> {
        let usage = match action.name() {
            "Set" => "Set(\"property\", value)",
            "Add" => "Add(\"property\", amount)",
            _ => return Err(action.not_a("a Set or an Add")),
        };
        let [name, value] = action.arguments(usage)?;
        let rules = &self.setup.properties;
        let index = rules.names.find(&name.read::<Name>()?)?;
        let (id, value_type) = (PropertyId(index as u32), &rules.declared[index].value_type);
        match (action.name(), value_type) {
            ("Set", _) => Ok(Edit::Set(id, value_type.encode(&value.read()?)?)),
            (_, ValueType::Number) => Ok(Edit::Add(id, value.read()?)),
            _ => Err(Problem::at(action.span, "only a number can be added to").hint("use Set")),
        }
    }

    fn turn_order(&self, action: &Value, fields: &mut Fields<'_>) -> Result<TurnOrder, Problem> {
        let side = self.side(action, fields)?;
        Ok(match action.name() {
            "Unlock" => TurnOrder::Release(side),
            "EndTurn" => TurnOrder::End(side),
            verb => {
                let from = (verb == "BlockOut").then(|| fields.required("from")).transpose()?;
                TurnOrder::Take { side, from, length: fields.optional("length")? }
            }
        })
    }

    fn walk(&self, fields: &mut Fields<'_>) -> Result<Order, Problem> {
        let unit = self.unit(fields, "unit")?;
        let skip_sighted = fields.optional("skip_sighted")?.unwrap_or(false);
        let Some(path) = fields.optional::<Vec<Spanned<Hex>>>("path")? else {
            let to = self.hex(fields.required("to")?)?;
            return Ok(Order::Intent(Intent::Move { unit, to, skip_sighted }));
        };
        if let Some(to) = fields.value("to") {
            return Err(Problem::at(to.span, "a move has a `to` or a `path`, and not both"));
        }
        let path = path.into_iter().map(|hex| self.hex(hex)).collect::<Result<_, _>>()?;
        Ok(Order::Board(tactics::Order::Move { unit, path, skip_sighted }))
    }

    fn attack(&self, fields: &mut Fields<'_>) -> Result<Intent, Problem> {
        let (unit, target) = (self.unit(fields, "unit")?, self.unit(fields, "target")?);
        let from = fields.optional("from")?.map(|hex| self.hex(hex)).transpose()?;
        let weapon: Option<Name> = fields.optional("weapon")?;
        if let Some(weapon) = &weapon {
            let (field, state) = (&self.setup.field, self.setup.start().board.unit(unit));
            let kinds = match field.side_of(unit).filter(|_| state.place == Place::Unrecruited) {
                Some(side) => field.side(side).recruits.as_slice(),
                None => &[state.kind],
            };
            weapon_names(kinds.iter().map(|&kind| field.kind(kind))).find(weapon)?;
        }
        Ok(Intent::Attack { unit, target, from, weapon: weapon.map(|name| name.value) })
    }

    /// The side that is named, or else the player's only one.
    fn side(&self, action: &Value, fields: &mut Fields<'_>) -> Result<SideId, Problem> {
        let field = &self.setup.field;
        if let Some(name) = fields.optional::<Name>("side")? {
            return field.side_called(&name);
        } else if let Some(side) = self.side {
            return Ok(side);
        }
        let player = self.player.ok_or_else(|| {
            Problem::at(action.span, "this amendment does not say whose side it is for")
                .hint("name the mover, as in Amend(by: \"...\", to: ...), or add `side: \"...\"`")
        })?;
        let mut own = (field.sides.iter().zip(0..)).filter(|(side, _)| side.player == Some(player));
        match (own.next(), own.next()) {
            (Some((_, side)), None) => Ok(SideId(side)),
            _ => {
                let player = self.setup.peer_name(player);
                Err(Problem::at(action.span, format!("{player:?} does not play exactly one side"))
                    .hint("say which with `side: \"...\"`"))
            }
        }
    }

    fn unit(&self, fields: &mut Fields<'_>, name: &'static str) -> Result<UnitId, Problem> {
        self.setup.field.unit_called(&fields.required(name)?)
    }

    fn hex(&self, hex: Spanned<Hex>) -> Result<Hex, Problem> {
        self.setup.field.on_map(&hex)
    }
}
