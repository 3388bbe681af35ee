//! Mistakes in a scenario are refused at their line, with the mend.

use waylay::coop::Coop;
use waylay::run::Scenario;

#[track_caller]
fn refused(game: &str, action: &str, said: &str) {
    let text = format!(
        r#"Scenario(name: "test", duration: "1s", peers: ["ana", "ben"], game: ({game}),
            script: [At("0s", Act("ana", {action}))])"#
    );
    let problem = Scenario::<Coop>::parse(&text).err().expect("it loaded").to_string();
    assert!(problem.contains(said) && problem.contains('^'), "{problem}");
}

#[test]
fn mistakes_in_the_pipelines_settings_are_named() {
    for (game, said) in [
        ("moves: (queue: Count(0))", "a count is at least 1"),
        (r#"moves: (queue: Any([Every("0s")]))"#, "an interval is longer than 0"),
        (r#"moves: (evaluate: Player(peer: "benn"))"#, r#"did you mean "ben"?"#),
        ("moves: (evaluate: Vote(voters: []))", "a vote needs a voter"),
        ("moves: (evaluate: Vote(needs: AtLeast(3), mover_votes: true))", "from 1 to 2 voters"),
        ("moves: (evaluate: Vote(needs: AtLeast(2)))", "the mover is not asked"),
        (r#"moves: (evaluate: Vote(voters: ["ana"], needs: AtLeast(1)))"#, "nobody to ask"),
        (r#"moves: (evaluate: Vote(timeout: "0s"))"#, "must be longer than 0"),
        (r#"turns: (limit: "5s")"#, "play: Alternating"),
        (r#"properties: [(id: "a"), (id: "a")]"#, "there is already a property"),
        (r#"properties: [(id: "a", min: 1)]"#, "starts out of its range"),
        (r#"properties: [(id: "a", one_of: [])]"#, "starts out of its range"),
        (r#"properties: [(id: "a", value: "open")]"#, "one_of"),
        (r#"properties: [(id: "a", value: true, max: 1)]"#, "only a number has a min or a max"),
        (
            r#"properties: [(id: "a", one_of: ["x"], reconcile: Combine(Sum))]"#,
            "cannot be combined",
        ),
    ] {
        refused(game, "Pass", said);
    }
}

#[test]
fn mistakes_on_the_board_are_named() {
    let unit = |fields| format!(r#"map: ["..", ".v"], units: [(id: "u", {fields})]"#);
    for (board, said) in [
        ("map: []".to_owned(), "0 by 0"),
        (format!("map: [{:?}]", ".".repeat(1001)), "1 to 1000 columns"),
        (r#"map: ["..", "."]"#.to_owned(), "this row has 1 hexes"),
        (r#"map: [".q"]"#.to_owned(), "'q' in column 2"),
        (r#"map: ["."], sides: [(id: "ana", villages: [(1, 1)])]"#.to_owned(), "not a village"),
        (
            r#"map: ["."], kinds: [(id: "pike")], sides: [(id: "ana", recruits: ["pike"])],
                units: [(id: "ana#2", side: "ana", at: (1, 1))]"#
                .to_owned(),
            "already a unit called",
        ),
        (unit(r#"side: "ana", at: (0, 1)"#), "hexes run from (1, 1) to (2, 2)"),
        (unit(r#"side: "anna", at: (1, 1)"#), r#"did you mean "ana"?"#),
        (unit(r#"side: "ana""#), "either on a hex or in reserve"),
        (unit(r#"side: "ana", at: (1, 1), mvoes: 3"#), r#"did you mean "moves"?"#),
        (unit(r#"side: "ana", at: (1, 1), hp_left: 31"#), "from 1 to 30"),
        (unit(r#"side: "ana", at: (1, 1), costs: {Forest: 0}"#), "from 1 to 99"),
        (unit(r#"side: "ana", at: (1, 1)), (id: "v", side: "ben", at: (1, 1)"#), "already stands"),
    ] {
        refused(&format!("board: ({board})"), "Pass", said);
    }
}

#[test]
fn mistakes_in_actions_are_named() {
    let game = r#"properties: [(id: "door", one_of: ["shut", "open"])],
        board: (map: [".."], units: [(id: "knight", side: "ana", at: (1, 1))])"#;
    for (action, said) in [
        (r#"Move(unit: "knigth", to: (2, 1))"#, r#"did you mean "knight"?"#),
        (r#"Move(unit: "knight", to: (3, 1))"#, "off the map"),
        (r#"Move(unit: "knight")"#, "`to` is missing"),
        (r#"Attack(unit: "knight", target: "knight", weapon: "bow")"#, "choose from sword"),
        (r#"Set("door", "opne")"#, r#"did you mean "open"?"#),
        (r#"Set("door", 1)"#, "this property holds one of"),
        (r#"Add("door", 1)"#, "only a number"),
        ("Form(moves: [EndTurn], bound: true)", "a Set or an Add"),
        ("Amend(to: EndTurn)", "name the mover"),
        ("Amend", "Amend(to: Set(...))"),
    ] {
        refused(game, action, said);
    }
    refused("", r#"Move(unit: "knight", to: (1, 1))"#, "this scenario has no board");
}

#[test]
fn a_pattern_may_name_only_the_words_that_a_property_holds() {
    let loads = |fields: &str, value: &str| {
        let text = format!(
            r#"(peers: ["ana"], game: (properties: [(id: "a", {fields})]),
                expect: [Never(Changed(to: {value}))])"#
        );
        Scenario::<Coop>::parse(&text).is_ok()
    };
    let door = r#"one_of: ["shut", "open"]"#;
    assert!(loads("", "1") && loads("value: false", "true") && loads(door, r#""open""#));
    assert!(!loads("", r#""1""#) && !loads(door, r#""opne""#));
}

#[test]
fn a_pattern_that_no_event_of_the_game_could_match_is_refused() {
    let load = |pattern: &str| {
        Scenario::<Coop>::parse(&format!(
            r#"(peers: ["ana", "ben"], expect: [Never({pattern})], game: (
                properties: [(id: "gold"), (id: "lamp", value: false),
                             (id: "door", one_of: ["shut", "open"]), (id: "sky", one_of: ["wet", "dry"])],
                board: (map: ["...", "..."], units: [(id: "knight", side: "ana", at: (1, 1))])))"#
        ))
    };
    for (possible, impossible, said) in [
        (
            r#"Changed(property: "gold", to: 1)"#,
            r#"Changed(property: "gold", to: true)"#,
            "a whole number",
        ),
        (
            r#"Changed(property: "lamp", from: true)"#,
            r#"Changed(property: "lamp", from: 1)"#,
            "true or false",
        ),
        (
            r#"Changed(property: "sky", to: "wet")"#,
            r#"Changed(property: "door", to: "wet")"#,
            "shut",
        ),
        ("Changed(from: 1, to: 2)", "Changed(from: 1, to: true)", "no property can change"),
        (r#"Changed(to: "open")"#, r#"Changed(to: "opne")"#, r#"did you mean "open""#),
        (
            "Changed(from: false, to: true)",
            r#"Changed(property: "gold", from: 2, to: 2)"#,
            "keeps its value",
        ),
        (
            r#"Refused(reason: "there is not enough gold")"#,
            r#"Refused(reason: "there is not enuogh gold")"#,
            "did you mean",
        ),
        (
            r#"Refused(reason: "(3, 2) went to ben")"#,
            r#"Refused(reason: "(4, 2) went to ben")"#,
            "never gives",
        ),
        (
            r#"Refused(reason: "knight went to ana")"#,
            r#"Refused(reason: "knight went to cy")"#,
            "never gives",
        ),
        (
            r#"Refused(reason: "gold: the value is out of range")"#,
            r#"Refused(reason: "glod: the value is out of range")"#,
            "never gives",
        ),
        (
            r#"Refused(why: Lost, reason: "the lock went to ana")"#,
            r#"Refused(why: Illegal, reason: "the lock went to ana")"#,
            "never gives",
        ),
        ("AnswerIgnored", r#"AnswerIgnored(reason: "too late")"#, "never gives"),
        (
            r#"PlanningRefused(reason: "there is no such plan")"#,
            r#"PlanningRefused(reason: "no plan")"#,
            "never gives",
        ),
        ("Moved(to: (3, 2))", "Moved(to: (3, 3))", "(3, 3) is off the map"),
        ("Planned(to: None)", "Planned(to: (4, 1))", "(4, 1) is off the map"),
        (
            "Threatens(reach: [(1, 1), (2, 1)])",
            "Threatens(reach: [(1, 1), (9, 1)])",
            "(9, 1) is off the map",
        ),
        (
            r#"Projected(units: {"knight": (1, 2)})"#,
            r#"Projected(units: {"knight": (1, 9)})"#,
            "(1, 9) is off the map",
        ),
    ] {
        load(possible).unwrap_or_else(|problem| panic!("{problem}"));
        let problem = load(impossible).err().expect(impossible).to_string();
        assert!(problem.contains(said) && problem.contains('^'), "{problem}");
    }
}
