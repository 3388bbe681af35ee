//! Mistakes in a scenario's whiteboard, and what their author is told.

use waylay::coop::Coop;
use waylay::run::Scenario;

use crate::game::load;

const BOARD: &str = r#"board: (map: ["....."], sides: [(id: "ana"), (id: "ben"), (id: "raiders")], units: [
    (id: "knight", side: "ana", at: (1, 1)), (id: "mage", side: "ben", at: (2, 1)), (id: "orc", side: "raiders", at: (5, 1)),
])"#;

fn complaint(game: &str, action: &str) -> String {
    let text = format!(
        r#"Scenario(name: "test", duration: "1s", peers: ["ana", "ben"], game: ({game}),
            script: [At("0s", Act("ana", {action}))])"#
    );
    Scenario::<Coop>::parse(&text)
        .err()
        .unwrap_or_else(|| panic!("{action} was accepted"))
        .to_string()
}

#[test]
fn a_mistaken_action_is_refused_with_its_mend() {
    for (action, mend) in [
        (r#"Plan(Move(unit: "knigth", to: (2, 1)))"#, r#"did you mean "knight"?"#),
        (r#"Plan(Mvoe(unit: "knight", to: (2, 1)))"#, r#"did you mean "Move"?"#),
        (r#"Plan(Move(unit: "knight", to: (9, 1)))"#, "(9, 1)"),
        (r#"Plan(Move(unit: "knight", to: (3, 1), turn: 0))"#, "numbered from 1"),
        (r#"Plan(Move(unit: "knight", to: (3, 1), trun: 2))"#, r#"did you mean "turn"?"#),
        (r#"Plan(Move(unit: "mage", to: (3, 1)))"#, "Suggest"),
        (
            r#"Plan([Move(unit: "knight", to: (3, 1)), Move(unit: "mage", to: (3, 1))])"#,
            "another side",
        ),
        (r#"Suggest(Move(unit: "knight", to: (3, 1)))"#, "use Plan"),
        (r#"Suggest(Move(unit: "mage", to: (3, 1), turn: 2))"#, "leave out `turn`"),
        (r#"Suggest(Move(unit: "orc", to: (3, 1)))"#, "not played by an ally"),
        (r#"Plan(plan: Move(unit: "mage", to: (3, 1)), side: "ana")"#, "another side"),
        (r#"Look("raiders")"#, "not an ally"),
        ("Plan([])", "no plans"),
        ("Plan", "plan"),
        ("Delete(0)", "from 1"),
        ("Reorder(1, 2)", "need names"),
        ("Reorder(plan: 1, before: 2, turn: 2)", "not both"),
        (r#"UseWeapon(plan: 1, weapon: "swrod")"#, r#"did you mean "sword"?"#),
        (r#"CommitAll(side: "ben")"#, "does not play"),
    ] {
        let complaint = complaint(BOARD, action);
        assert!(complaint.contains(mend) && complaint.contains('^'), "{action}: {complaint}");
    }
}

#[test]
fn mistaken_settings_are_refused_with_their_mend() {
    for (plans, mend) in [
        (r#"(bots: [(side: "raiders")])"#, "give the side a `player`"),
        (r#"(bots: [(side: "ana"), (side: "ana")])"#, "has a bot already"),
        (r#"(bots: [(side: "ana", horizon: 0)])"#, "1 to 20 turns"),
        ("(sharing: Whole)", "WholeQueue"),
    ] {
        let complaint = complaint(&format!("{BOARD}, plans: {plans}"), "Clear");
        assert!(complaint.contains(mend), "{plans}: {complaint}");
    }
    assert!(complaint("", "CommitAll").contains("add `board`"));
}

#[test]
fn an_action_that_cannot_be_done_when_its_time_comes_is_told_and_the_run_goes_on() {
    let scenario = load(&format!(
        r#"duration: "1s", peers: ["ana", "ben"], game: ({BOARD}), script: [At("100ms", [
            Act("ana", Commit(1)), Act("ana", Accept), Act("ana", Preview(2)), Act("ana", Project("knight")),
            Act("ana", Plan(Move(unit: "knight", to: (3, 1)))), Act("ana", UseWeapon(plan: 1, weapon: "sword")),
            Act("ana", Reroute(1)),
        ])],
        expect: [
            Count(PlanningRefused(reason: "there is no such plan"), 2),
            Count(PlanningRefused(reason: "there is no such suggestion"), 2),
            Count(PlanningRefused, 5),
        ]"#
    ));
    assert!(scenario.run(1, &mut ()).passed());
}
