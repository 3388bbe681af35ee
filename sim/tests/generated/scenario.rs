//! A whole scenario from a seed.

use waylay::coop::Coop;
use waylay::kernel::Stream;
use waylay::run::{Model, Scenario};

use crate::dice::Dice;
use crate::faults::Faults;
use crate::game::Game;
use crate::session::{STORM, Session};

pub struct Generated {
    pub seed: u64,
    /// Whether it is for the tests' tally game, whose players give input on most ticks and whose
    /// state can be large. The rest are for the built-in game.
    pub is_tally: bool,
    /// In milliseconds.
    pub duration: u32,
    pub session: Session,
    pub game: Game,
    pub faults: Faults,
    pub corners: Vec<&'static str>,
}

impl Generated {
    pub fn new(seed: u64) -> Generated {
        let dice = &mut Dice { luck: Stream::new(seed, "scenario"), corners: Vec::new() };
        let is_tally = dice.enter("the tally game", 0.15);
        let sizes: &[usize] =
            if is_tally { &[2, 3, 4, 5, 6, 7, 8] } else { &[1, 2, 2, 3, 3, 3, 3, 4, 4, 5] };
        let session = Session::new(dice, sizes);
        let game = if is_tally { tally(dice) } else { Game::new(&session, dice) };
        let faults = Faults::new(&session, dice);

        // `lockstep.liveness` takes four timeouts and 2 s to fire, and `plans.converge` 20 s.
        let is_left_broken = dice.corners.contains(&"a fault that is never mended");
        let calm = match dice.enter("a long calm", if is_left_broken { 0.2 } else { 0.01 }) {
            true => 22_000,
            false => session.timeout * 4 + 2500,
        };
        let duration = STORM + Faults::longest(&session) + calm;
        let mut generated =
            Generated { seed, is_tally, duration, session, game, faults, corners: Vec::new() };
        if !is_tally {
            generated.add_actions(dice);
        }
        Generated { corners: std::mem::take(&mut dice.corners), ..generated }
    }

    /// Has players do what `explore` would have them do. If the scenario does not load, its trial
    /// says so.
    fn add_actions(&mut self, dice: &mut Dice) {
        let Ok(scenario) = Scenario::<Coop>::parse(&self.text(self.duration, "")) else { return };
        for _ in 0..dice.pick(&[3, 12, 30]) {
            let name = dice.pick(&self.session.players);
            let player = scenario.settings.roster().get(name).expect("it is one of the peers");
            let action = scenario.model.random_action(player, &mut dice.luck);
            // One of a player with several sides may not say which side it is for.
            if let Some(action) =
                action.filter(|action| scenario.model.action(player, action).is_ok())
            {
                let at = self.session.moment(name, dice);
                self.game.steps.push(format!(r#"At("{at}ms", Act({name:?}, {action}))"#));
            }
        }
    }

    /// The scenario's file, for a run of `duration` milliseconds with these expectations.
    pub fn text(&self, duration: u32, expect: &str) -> String {
        let lines = |lines: &[String]| {
            String::from_iter(lines.iter().map(|line| format!("\n        {line},")))
        };
        format!(
            r#"Scenario(
    seed: {}, duration: "{duration}ms", {},
    game: ({}
    ),
    script: [{}{}
    ],
    expect: [{expect}],
)"#,
            self.seed,
            self.session.fields,
            lines(&self.game.sections),
            lines(&self.faults.steps),
            lines(&self.game.steps),
        )
    }
}

fn tally(dice: &mut Dice) -> Game {
    let (ballast, repeats) = (dice.pick(&[0, 9000]), dice.chance(0.3));
    let sections = vec![format!("busy: 0.3, ballast: {ballast}, repeats: {repeats}")];
    Game { sections, ..Game::default() }
}
