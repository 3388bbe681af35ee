//! The built-in game's strict state, over the simulated network.

use waylay::coop::Coop;
use waylay::log::{Detail, Story};
use waylay::run::Scenario;

/// Runs a scenario of ana, ben and cy with these further fields, and requires it to pass.
pub fn passes(fields: &str) {
    let text =
        format!(r#"Scenario(name: "test", duration: "6s", peers: ["ana", "ben", "cy"], {fields})"#);
    let scenario = Scenario::<Coop>::parse(&text).unwrap_or_else(|problem| panic!("{problem}"));
    let mut story = Story::new(Detail::Headlines);
    assert!(scenario.run(1, &mut story).passed(), "{story}");
}

#[test]
fn a_board_needs_only_a_map_and_units() {
    passes(
        r#"game: (board: (map: ["..ff....", "..ff..h."], units: [
            (id: "knight", side: "ana", at: (1, 1), moves: 7),
            (id: "ranger", side: "raiders", at: (4, 2), hides_in: [Forest]),
        ])),
        script: [At("1s", Act("ana", Move(unit: "knight", to: (7, 1))))],
        expect: [
            Happens(Ambushed(unit: "knight", by: "ranger")),
            Happens(Made(by: "ana", id: 1, order: Move, of: "knight", told: "all")),
            Equals("moves.committed", 1),
            Equals("moves.interrupted", 1),
        ]"#,
    );
}
