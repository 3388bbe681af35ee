//! A setting of the built-in game that can have no effect is refused at its line.

use waylay::coop::Coop;
use waylay::run::Scenario;
use waylay::scenario::Draft;

const AVATAR: &str = r#"avatars: [(id: "hero", owner: "ana", motion: Circle())]"#;
const BOT: &str = r#"bots: [(id: "grunt", at: (0, 0))]"#;
const LEADER: &str = r#"(id: "lord", side: "ana", at: (1, 1), leader: true)"#;

fn scenario(game: &str) -> String {
    format!(r#"(duration: "2s", peers: ["ana", "ben"], game: ({game}))"#)
}

/// Each case is a game with `<<without effect|with effect>>` in it, and the reason that is given.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (game, because) in cases {
        let (start, rest) = game.split_once("<<").unwrap();
        let (choices, end) = rest.split_once(">>").unwrap();
        let (futile, mended) = choices.split_once('|').unwrap();
        let [futile, mended] =
            [futile, mended].map(|choice| scenario(&format!("{start}{choice}{end}")));

        let problem =
            Scenario::<Coop>::parse(&futile).err().unwrap_or_else(|| panic!("{futile} loads"));
        assert!(
            problem.message().contains(because) && problem.to_string().contains('^'),
            "{problem}"
        );
        Scenario::<Coop>::parse(&mended).unwrap_or_else(|problem| panic!("{problem}"));
    }
}

#[test]
fn of_moves_and_properties() {
    let gold = |fields: &str| format!(r#"properties: [(id: "gold", {fields})]"#);
    check(&[
        (r#"moves: (queue: Any([<<AtOnce|Count(2)>>, Every("1s")]))"#, "as soon as another"),
        (r#"moves: (queue: Any([Count(3), Any([<<Count(5)|Everyone>>])]))"#, "as soon as another"),
        (
            r#"moves: (queue: Any([Every("200ms"), Every(<<"600ms"|"500ms">>)]))"#,
            "as soon as another",
        ),
        (
            r#"moves: (reconcile: Combine(Sum)), <<|properties: [(id: "gold")]>>"#,
            "cannot be combined",
        ),
        (
            "moves: (reconcile: Latest), turns: (play: <<Alternating|Simultaneous>>)",
            "one side moves at a time",
        ),
        (r#"moves: (reconcile: Priority([<<|"ben">>]))"#, "ranks nobody"),
        (r#"moves: (reconcile: Priority(["ben", <<"ben"|"ana">>]))"#, "ranked already"),
        (&gold(r#"reconcile: Draw, movers: ["ana"<<|, "ben">>]"#), "never conflict"),
        (&gold(r#"watchers: ["ben"], movers: [<<|"ana">>]"#), "nobody may move"),
        (&gold(r#"evaluate: Player(peer: "ana"), movers: [<<"ana"|"ben">>]"#), "nobody's leave"),
        (
            &gold(
                r#"evaluate: Vote(voters: ["ana"], mover_votes: true), movers: [<<"ben"|"ana">>]"#,
            ),
            "no mover is a voter",
        ),
    ]);
}

#[test]
fn of_the_board() {
    let board = |fields: &str| format!(r#"board: (map: ["kc.x"], {fields})"#);
    let recruiting = r#"kinds: [(id: "pike")], sides: [(id: "ana", recruits: ["pike"])]"#;
    let trigger = |fields: &str| {
        board(&format!(
            r#"sides: [(id: "wild")], units: [{LEADER}], triggers: [(id: "well", {fields})]"#
        ))
    };
    check(&[
        (&board(&format!("{recruiting}, units: [<<|{LEADER}>>]")), "no leader"),
        (
            &board(&format!("{recruiting}, units: [{LEADER}], recruit_limit: <<0|1>>")),
            "`recruit_limit` is 0",
        ),
        (&format!(r#"board: (map: ["<<c|k>>c"], {recruiting}, units: [{LEADER}])"#), "no keep"),
        (
            &board(
                r#"kinds: [(id: "pike")], sides: [(id: "red", recruits: ["pike"]<<|, player: "ana">>)],
            units: [(id: "lord", side: "red", at: (1, 1), leader: true)]"#,
            ),
            "nobody plays",
        ),
        (
            &board(&format!(r#"units: [(id: "old", side: "ana", reserve: true)<<|, {LEADER}>>]"#)),
            "no leader",
        ),
        (
            &board(&format!(
                r#"units: [{LEADER}, (id: "old", side: "ana", moves_left: 2, <<reserve: true|at: (2, 1)>>)]"#
            )),
            "no moves",
        ),
        (
            &board(&format!(
                r#"recall_cost: 5, units: [{LEADER}<<|, (id: "old", side: "ana", reserve: true)>>]"#
            )),
            "no unit is in reserve",
        ),
        (
            &board(&format!("recruit_limit: 5, units: [{LEADER}]<<|, {recruiting}>>")),
            "no side recruits",
        ),
        (r#"board: (map: ["<<.|v>>"], village_gold: 3)"#, "no village"),
        (
            &board(
                r#"kinds: [(id: "orc", hp: 9)], units: [(id: "orc", side: "ana", at: (1, 1)<<|, kind: "orc">>)]"#,
            ),
            "no unit is of this kind",
        ),
        (
            &board(r#"units: [(id: "orc", side: "ana", at: (1, 1), <<cost|hp>>: 9)]"#),
            "only a kind is recruited",
        ),
        (&trigger(r#"at: (2, 1), text: "Drink?"<<|, choices: ["yes"]>>"#), "only a dialogue"),
        (&trigger(r#"at: (2, 1), sides: [<<|"ana">>]"#), "all sides"),
        (&trigger(r#"at: (2, 1), sides: [<<"wild"|"ana">>]"#), "never walk"),
        (&trigger("at: (<<4|3>>, 1)"), "no unit can enter"),
    ]);
}

#[test]
fn of_plans() {
    let against = |plans: &str| {
        format!(
            r#"board: (map: ["."], sides: [(id: "ben", team: <<"foes"|"players">>)]), plans: ({plans})"#
        )
    };
    check(&[
        (&against("sharing: WholeQueue"), "no player has an ally"),
        (&against("warn_of_clashes: true"), "no player sees"),
        (
            r#"board: (map: ["."]), plans: (warn_of_clashes: true, sharing: <<Off|WholeQueue>>)"#,
            "no player sees",
        ),
        (
            r#"board: (map: ["."]), plans: (bots: [(side: "ana", think: <<"2s"|"1s">>)])"#,
            "the run ends at 2s",
        ),
    ]);
}

#[test]
fn batches_that_opponents_rule_out_are_told_of_with_the_run() {
    let notes = |team| {
        let game = format!(
            r#"board: (map: ["."], sides: [(id: "ben", team: {team:?})]), plans: (batch: true)"#
        );
        Scenario::<Coop>::parse(&scenario(&game)).unwrap().header(0).notes
    };
    assert_eq!(notes("foes"), ["plans.batch: no batch is sent, since every side has an opponent"]);
    assert_eq!(notes("players"), [""; 0]);
}

#[test]
fn of_bots() {
    let fight = |fields: &str| format!("{AVATAR}, {BOT}, fight: ({fields})");
    let grunt = |fields: &str| fight(&format!(r#"kinds: [(id: "grunt", {fields})]"#));
    let alone = |fields: &str| format!("{BOT}, fight: ({fields})<<|, {AVATAR}>>");
    let wall = "obstacles: [(from: (1, 1), to: (2, 2))]";
    check(&[
        (&format!("fight: (authority: Spread)<<|, {BOT}>>"), "no bots"),
        (&format!("{BOT}, arena: (clearance: 2<<|, {wall}>>)"), "no obstacle"),
        (
            r#"arena: (spawners: [(id: "nest", at: (0, 0), every: <<"3s"|"1s">>)])"#,
            "the run ends at 2s",
        ),
        (&fight(r#"guns: [(avatar: "hero", every: <<"3s"|"1s">>)]"#), "the run ends at 2s"),
        (&alone("authority: Nearest"), "no avatar can be nearest"),
        (&alone("avatar_radius: 2"), "no avatar to hit"),
        (&alone(r#"kinds: [(id: "grunt", weapon: (rate: 2))]"#), "no avatar to fight"),
        (&fight(r#"correct_every: "1s", sync: <<Independent|Goals>>"#), "only goals"),
        (&fight(r#"blend: "1s", sync: <<Positions|Goals>>"#), "only goals"),
        (&fight(r#"kinds: [(id: <<"grnut"|"grunt">>, speed: 9)]"#), "no bot is of this kind"),
        (
            &fight(
                r#"kinds: [<<(id: "grunt", like: "titan"), (id: "titan")|(id: "titan"), (id: "grunt", like: "titan")>>]"#,
            ),
            "no later kind",
        ),
        (&grunt("habits: (go_to: 1), sight: <<0|9>>"), "decides nothing"),
        (&grunt(r#"like: <<"dummy"|"titan">>, grenade: (rate: 1)"#), "decides nothing"),
        (
            &(grunt("habits: (follow_path: 1)")
                + r#"<<|, arena: (paths: [(id: "beat", points: [(0, 0), (3, 0)])])>>"#),
            "no path",
        ),
        (
            &(grunt("habits: (take_cover: 1)")
                + &format!(r#", arena: (cover: [(id: "crate", at: (3, 3))]<<|, {wall}>>)"#)),
            "hide behind",
        ),
        (&grunt(r#"derived: [(id: "roll", above_speed: <<7|5>>)]"#), "never goes that fast"),
    ]);
}

#[test]
fn one_that_a_later_word_overrules_is_let_be() {
    let loads = |game: &str, setting| {
        let mut draft = Draft::parse(&scenario(game)).unwrap();
        draft.set(setting).unwrap();
        Scenario::<Coop>::build(&draft).is_ok()
    };
    assert!(loads(&format!(r#"{BOT}, fight: (blend: "1s")"#), "game.fight.sync=Independent"));
    assert!(loads(&format!(r#"{BOT}, fight: (blend: "1s")"#), "game.bots=[]"));
    assert!(loads("moves: (reconcile: Latest)", "game.turns.play=Alternating"));
    assert!(!loads(&format!("{BOT}, fight: (sync: Independent)"), "game.fight.blend=1s"));
    assert!(!loads("turns: (play: Alternating)", "game.moves.reconcile=Latest"));
}

#[test]
fn one_in_the_log_of_an_earlier_release_is_let_be() {
    let mut header = Scenario::<Coop>::parse(&scenario("")).unwrap().header(0);
    header.scenario = scenario("fight: (authority: Spread)");
    header.engine = "0.1.0".into();

    assert!(Scenario::<Coop>::parse(&header.scenario).is_err());
    assert!(Scenario::<Coop>::of_log(&header).unwrap().run(0, &mut ()).passed());
}

#[test]
fn none_is_the_same_as_leaving_a_setting_out() {
    let digest = |game| Scenario::<Coop>::parse(&scenario(game)).unwrap().run(0, &mut ()).digest;

    assert_eq!(digest("moves: (reconcile: None, queue: None), turns: None"), digest(""));
}
