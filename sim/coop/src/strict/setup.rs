//! The `board`, `turns`, `moves`, `properties` and bots of a scenario's `game`.

use std::sync::Arc;

use waylay_core::kernel::{Lobby, PeerSet};
use waylay_core::value::{Fields, Problem};
use waylay_netcode::bots::{self, Cast, Table};
use waylay_planning::moves::{
    Approval, Condition, MoveSettings, Pipeline, PlayerNames, PropertySettings, Reconcile,
    SheetRules, TurnRules, TurnSettings,
};
use waylay_planning::tactics::{Battlefield, BoardSettings, Router, TeamId};

use super::{Order, Property, State};

/// What does not change during play.
#[derive(Debug)]
pub struct Setup {
    /// Who is in the game.
    pub lobby: Lobby,
    /// Whether the scenario has a board. Without one, the battlefield is a single empty hex with a
    /// side for each player.
    pub has_board: bool,
    /// The map, the sides and the units' figures.
    pub field: Battlefield,
    /// The rules of turns and locks.
    pub turns: TurnRules,
    /// The rules of the declared properties.
    pub properties: SheetRules,
    /// The real-time bots, and their arena.
    pub bots: Arc<bots::Setup>,
    pub(super) condition: Condition,
    /// Who evaluates orders on the board and on turns.
    pub(super) approval: Option<Approval>,
    /// How conflicts on the board, and over the lock, are settled.
    pub(super) reconcile: Reconcile,
    /// The players of each team.
    pub(super) teams: Vec<PeerSet>,
    /// Hashed once here, and not by each peer of each run.
    pub(super) start: (State, Pipeline<Order, Property>),
}

impl Setup {
    pub(crate) fn load(
        game: &mut Fields<'_>,
        lobby: &Lobby,
        avatars: &dyn Cast,
    ) -> Result<Setup, Problem> {
        let player_names = PlayerNames { peers: lobby.roster.names(), players: lobby.players };
        let board = game.value("board").map(BoardSettings::read).transpose()?;
        let turns: TurnSettings = game.optional("turns")?.unwrap_or_default();
        let moves: MoveSettings = game.optional("moves")?.unwrap_or_default();
        let properties: Vec<PropertySettings> = game.optional("properties")?.unwrap_or_default();

        let has_board = board.is_some();
        let (field, board) = board
            .unwrap_or_else(BoardSettings::blank)
            .load(player_names.peers, player_names.players)?;
        let turns = turns.load(field.sides.iter().map(|side| side.player).collect())?;
        let properties = moves.sheet(&properties, player_names)?;
        let bots = Arc::new(bots::Setup::load(game, lobby, avatars)?);
        let state = State {
            board,
            turns: turns.start(lobby.players - lobby.late),
            properties: properties.start(),
            bots: Table::new(&bots),
            router: Router::default(),
        };
        let pipeline = Pipeline::new(&state);
        Ok(Setup {
            lobby: lobby.clone(),
            has_board,
            condition: moves.condition()?,
            approval: moves.evaluate.load(player_names, player_names.players)?,
            reconcile: match moves.reconcile.load(player_names)? {
                // Two units cannot share a hex, nor two sides the lock.
                Reconcile::Combine(_) => Reconcile::Earliest,
                rule => rule,
            },
            teams: (0..field.team_names.len()).map(|t| field.players_of(TeamId(t as u8))).collect(),
            start: (state, pipeline),
            field,
            turns,
            properties,
            bots,
        })
    }

    /// The state before the first tick.
    pub fn start(&self) -> &State {
        &self.start.0
    }
}
