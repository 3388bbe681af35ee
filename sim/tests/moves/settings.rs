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
