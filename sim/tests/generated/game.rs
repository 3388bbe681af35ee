//! The `game` of a scenario for the built-in game: moves, a board, plans, avatars and bots.

use crate::dice::Dice;
use crate::session::{STORM, Session};

const KINDS: &str = r#"[
            (id: "foot", hp: 9, cost: 10),
            (id: "ranger", hp: 8, moves: 3, hides_in: [Forest], weapons: [(id: "bow", damage: 5, strikes: 2, ranged: true, specials: [Slow])]),
        ]"#;

const ARENA: &str = r#"obstacles: [(from: (2, 2), to: (4, 4))], cover: [(id: "crate", at: (5, 5))],
            paths: [(id: "beat", points: [(6, 0), (0, 6)])]"#;

#[derive(Default)]
pub struct Game {
    /// The fields of `game`.
    pub sections: Vec<String>,
    /// Steps that reach what players who act at random seldom would.
    pub steps: Vec<String>,
    /// Whether plans, and bots' health, come to rest when the script does, and should then agree.
    pub plans_settle: bool,
    pub health_settles: bool,
}

impl Game {
    pub fn new(session: &Session, dice: &mut Dice) -> Game {
        let mut game = Game::default();
        let is_whole = dice.chance(0.35);
        let [has_board, has_avatars, has_bots] = [(); 3].map(|()| is_whole || dice.chance(0.4));
        let has_avatars =
            has_avatars && session.peers.len() > 1 + usize::from(session.relay_only_watches());
        dice.note("every part together", has_board && has_avatars && has_bots);
        game.add_moves(session, dice);
        if has_board {
            game.add_board(session, dice);
        }
        let avatars = if has_avatars { 1 + dice.below(2) } else { 0 };
        game.add_avatars(avatars, session, dice);
        if has_bots {
            game.add_bots(has_avatars, dice);
        }
        game
    }

    fn act(&mut self, player: &str, actions: &[&str], session: &Session, dice: &mut Dice) {
        let mut at = session.moment(player, dice);
        for action in actions {
            self.steps.push(format!(r#"At("{at}ms", Act({player:?}, {action}))"#));
            at += dice.pick(&[0, 30, 150]);
        }
    }

    fn add_moves(&mut self, session: &Session, dice: &mut Dice) {
        let players = &session.players;
        let play = dice.pick(&["Free", "Free", "Simultaneous", "Alternating"]);
        let limit = if play != "Free" && dice.chance(0.6) { r#", limit: "700ms""# } else { "" };
        self.plans_settle = limit.is_empty();
        self.sections.push(format!(r#"turns: (play: {play}, lock_limit: "600ms"{limit})"#));

        let queues = [
            "AtOnce",
            "AtOnce",
            "AtOnce",
            "Count(2)",
            r#"At("1s")"#,
            r#"Every("300ms")"#,
            r#"Any([Everyone, Every("500ms")])"#,
        ];
        let mut moves = format!("queue: {}", dice.pick(&queues));
        if players.len() > 1 && play != "Alternating" {
            let priority = format!("Priority([{:?}])", dice.pick(players));
            let rules = [
                "Earliest",
                "Latest",
                &priority,
                "Combine(Sum)",
                "RejectAll",
                "Draw",
                "Own",
                "InOrder",
            ];
            moves += &format!(", reconcile: {}", dice.pick(&rules));
        }
        if players.len() > 1 && dice.enter("evaluators", 0.3) {
            let judge = dice.pick(players);
            let panel =
                if dice.chance(0.5) { format!("Player(peer: {judge:?}, ") } else { "Vote(".into() };
            let otherwise = dice.pick(&["Approve", "Approve", "Reject"]);
            moves += &format!(r#", evaluate: {panel}timeout: "250ms", otherwise: {otherwise})"#);
            let answer = dice.pick(&["Approve", "Reject", r#"Amend(to: Add("gold", 1))"#]);
            self.steps.push(format!("On(Asked, Act({judge:?}, {answer}))"));
        }
        self.sections.push(format!("moves: ({moves})"));
        self.sections.push(
            r#"properties: [(id: "gold", value: 5, min: 0), (id: "lit", value: false)]"#.into(),
        );
    }

    /// A small board, on which the sides soon meet. Red recruits, and blue is its ally or its foe.
    fn add_board(&mut self, session: &Session, dice: &mut Dice) {
        let players = &session.players;
        let first = dice.below(players.len() as u32) as usize;
        let [red, blue, wild] = [0, 1, 2].map(|offset| players[(first + offset) % players.len()]);
        let are_allied = dice.chance(0.75);
        let blue_team = if are_allied { "players" } else { "blue" };
        let is_wild_played = dice.chance(0.4);
        let wild_player =
            if is_wild_played { format!(", player: {wild:?}") } else { String::new() };

        let mut row = |start: &str| {
            let rest = (start.len()..7).map(|_| dice.pick(b".....ffhv") as char);
            start.chars().chain(rest).collect::<String>()
        };
        let map = ["kc", "cc", "...", "...f"].map(&mut row);
        let mut units = String::new();
        for (id, side, x, y) in [
            ("r1", "red", 3, 1),
            ("r2", "red", 1, 3),
            ("b1", "blue", 4, 1),
            ("b2", "blue", 1, 4),
            ("w1", "wild", 4, 2),
            ("w2", "wild", 7, 3),
        ] {
            let kind = dice.pick(&["foot", "ranger"]);
            units += &format!(
                "\n            (id: {id:?}, side: {side:?}, kind: {kind:?}, at: ({x}, {y})),"
            );
        }
        self.sections.push(format!(
            r#"board: (map: {map:?}, fog: {}, recruit_limit: 6, kinds: {KINDS},
        sides: [
            (id: "red", player: {red:?}, team: "players", gold: 60, recruits: ["foot", "ranger"]),
            (id: "blue", player: {blue:?}, team: {blue_team:?}), (id: "wild"{wild_player}),
        ],
        units: [{units}
            (id: "lord", side: "red", at: (1, 1), leader: true), (id: "spare", side: "red", reserve: true),
            (id: "lurker", side: "wild", kind: "ranger", at: (4, 4)),
        ],
        triggers: [(id: "well", at: (2, 3), text: "Drink?", choices: ["yes", "no"])])"#,
            dice.chance(0.5),
        ));
        let has_allies = are_allied && red != blue;
        self.add_plans(has_allies, are_allied && !is_wild_played, dice);

        let recruit = r#"Recruit(kind: "foot", at: (2, 1), side: "red")"#;
        let plan = r#"Plan([Recruit(kind: "ranger", at: (1, 2), side: "red"), Move(unit: "red#1", to: (3, 3))])"#;
        let routines: [&[&str]; 4] = [
            &[plan, recruit, r#"CommitAll(side: "red")"#],
            &[
                r#"Plan(Attack(unit: "r1", target: "w1"))"#,
                r#"Plan(Move(unit: "r2", to: (4, 2)))"#,
                r#"Forecast(target: "w1", side: "red")"#,
                r#"CommitAll(side: "red")"#,
            ],
            &[r#"Move(unit: "r2", to: (2, 3))"#, r#"Choose(choice: "yes", side: "red")"#],
            &[r#"BlockOut(from: "2s", side: "red")"#, r#"Recall(unit: "spare", at: (2, 2))"#],
        ];
        for routine in routines {
            if dice.chance(0.5) {
                self.act(red, routine, session, dice);
            }
        }
        if has_allies {
            let suggest = r#"Suggest(Move(unit: "r1", to: (3, 2)))"#;
            self.act(blue, &[r#"Plan(Move(unit: "b1", to: (3, 2)))"#, suggest], session, dice);
            self.steps.push(format!(
                r#"On(Suggested, [Act({red:?}, Preview(side: "red")), Act({red:?}, Accept(side: "red"))])"#
            ));
        }
    }

    fn add_plans(&mut self, has_allies: bool, is_one_team: bool, dice: &mut Dice) {
        let mut plans = Vec::new();
        let sharing = dice.pick(&["Operations", "Operations", "WholeQueue", "Off"]);
        if has_allies {
            plans.push(format!("sharing: {sharing}, warn_of_clashes: {}", sharing != "Off"));
        }
        if is_one_team && dice.enter("batches", 0.5) {
            plans.push("batch: true".into());
        }
        let has_bot = dice.enter("a side that plays itself", 0.25);
        if has_bot {
            let (side, style) = (dice.pick(&["red", "blue"]), dice.pick(&["Fight", "Patrol"]));
            plans.push(format!(
                r#"bots: [(side: {side:?}, style: {style}, horizon: {})]"#,
                1 + dice.below(2)
            ));
        }
        self.plans_settle &= has_allies && sharing != "Off" && !has_bot;
        self.sections.push(format!("plans: ({})", plans.join(", ")));
    }

    fn add_avatars(&mut self, count: u32, session: &Session, dice: &mut Dice) {
        let avatar = |index| {
            format!(
                r#"(id: "hero{index}", owner: {:?}, motion: {}, smoothing: {}())"#,
                dice.pick(&session.players),
                dice.pick(&[
                    "Circle()",
                    "Eight(radius: 9)",
                    "Still((7, 1))",
                    "Waypoints(points: [(0, 0), (9, 0)], ends: Teleport)"
                ]),
                dice.pick(&["Hermite", "Linear", "DeadReckoning", "Threshold", "Trail"]),
            )
        };
        if count > 0 {
            let avatars = Vec::from_iter((0..count).map(avatar)).join(", ");
            self.sections.push(format!("avatars: [{avatars}], view: (frame_rate: 20)"));
        }
    }

    fn add_bots(&mut self, has_avatars: bool, dice: &mut Dice) {
        let placed = [
            r#"(id: "grunt", at: (0, 8))"#,
            r#"(id: "titan", at: (8, 0))"#,
            r#"(id: "leaper", at: (-8, 0))"#,
        ];
        let placed = Vec::from_iter(placed.into_iter().filter(|_| dice.chance(0.6)));
        let every = 1 + dice.below(STORM / 2);
        let authority =
            dice.pick(&["Host", "Spread", if has_avatars { "Nearest" } else { "Spread" }]);
        let sync = dice.pick(&["Goals", "Goals", "Goals", "Positions", "Independent"]);
        self.health_settles = !(has_avatars && dice.chance(0.3));
        let guns = if self.health_settles { "" } else { r#", guns: [(avatar: "hero0")]"# };
        self.sections.push(format!(
            r#"bots: [{}], fight: (authority: {authority}, sync: {sync}{guns}),
        arena: ({ARENA}, spawners: [(id: "nest", at: (0, -8), count: 2, every: "{every}ms")])"#,
            placed.join(", "),
        ));
    }
}
