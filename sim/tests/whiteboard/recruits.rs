//! A planned recruit keeps its name and its plans, however else its side comes to recruit.

use waylay::coop::Coop;
use waylay::run::Scenario;

use crate::game::{load, passes};

const SPEAR: &str = r#"Recruit(kind: "spear", at: (2, 1), side: "ana")"#;
const BOW: &str = r#"Recruit(kind: "bow", at: (1, 2), side: "ana")"#;

/// A plan to recruit a spearman, and to walk him east under the name `unit`.
fn spear_walks(unit: &str) -> String {
    format!(r#"[{SPEAR}, Move(unit: "{unit}", to: (5, 1))]"#)
}

/// After `script`, ana commits her plans for two turns. The spearman walks, and the archer does not.
fn only_the_spearman_walks(moves: &str, script: &str, [spear, bow]: [&str; 2]) {
    let scenario = load(&format!(
        r#"duration: "5s", peers: ["ana", "ben"],
        game: (moves: ({moves}), board: (map: ["kc....", "c....."], kinds: [(id: "spear"), (id: "bow")],
            sides: [(id: "ana", recruits: ["spear", "bow"])], units: [(id: "lord", side: "ana", at: (1, 1), leader: true)])),
        script: [{script}, At("2s", Act("ana", CommitAll)), At("3s", Act("ana", EndTurn)), At("4s", Act("ana", CommitAll))],
        expect: [
            Happens(Recruited(kind: "bow", unit: "{bow}")), Happens(Recruited(kind: "spear", unit: "{spear}")),
            Happens(Moved(unit: "{spear}", from: (2, 1), to: (5, 1))), Count(Moved, 1), Equals("plans.copies_differing", 0),
        ]"#
    ));
    passes(&scenario, 0);
}

#[test]
fn an_archer_that_is_recruited_directly_leaves_a_planned_spearman_his_moves() {
    passes(&Scenario::<Coop>::parse(include_str!("../cases/direct-recruit.ron")).unwrap(), 0);
}

#[test]
fn a_direct_recruit_takes_the_next_name_alone_or_in_a_form() {
    for direct in [BOW.to_owned(), format!("Form(moves: [Pass, {BOW}])")] {
        let plan = spear_walks("ana#1");
        let script = format!(r#"At("1s", [Act("ana", Plan({plan})), Act("ana", {direct})])"#);
        only_the_spearman_walks("", &script, ["ana#1", "ana#2"]);
    }
}

#[test]
fn a_plan_leaves_a_name_to_a_direct_recruit_that_is_still_on_its_way() {
    let plan = spear_walks("ana#2");
    let script = format!(r#"At("1s", [Act("ana", {BOW}), Act("ana", Plan({plan}))])"#);
    only_the_spearman_walks("", &script, ["ana#2", "ana#1"]);
}

#[test]
fn a_planned_recruit_and_its_plans_make_way_for_one_that_an_evaluator_orders() {
    let moves = r#"evaluate: Player(peer: "ben", timeout: "300ms", otherwise: Approve)"#;
    let script = format!(
        r#"At("500ms", [Act("ana", Plan({})), Act("ana", TakeTurn)]), On(Asked, Act("ben", Amend(by: "ana", to: {BOW})))"#,
        spear_walks("ana#1")
    );
    only_the_spearman_walks(moves, &script, ["ana#2", "ana#1"]);
}

#[test]
fn a_suggested_recruit_is_renamed_if_its_name_is_taken_before_it_is_accepted() {
    for own in [BOW.to_owned(), format!("Plan({BOW})")] {
        let script = format!(
            r#"At("500ms", [Act("ben", Suggest({})), Act("ana", {own})]), At("1s", Act("ana", Accept))"#,
            spear_walks("ana#1")
        );
        only_the_spearman_walks("", &script, ["ana#2", "ana#1"]);
    }
}
