//! `waylay view`, and the page that a failed test leaves. A browser tries the pages in `.ci/viewer`.

use serde_json::json;

use super::{DUEL, Project};
use crate::common::page::contents;

fn logged(scenario: &str) -> Project {
    let project = Project::new();
    project.write("a.ron", scenario);
    project.waylay("run a.ron --log a.waylog").expect(0, "passed");
    project
}

#[test]
fn a_page_has_every_packet_a_frame_for_each_tick_and_each_moves_submission() {
    let project = logged(DUEL);
    project.waylay("view a.waylog -o a.html").expect(0, "wrote a.html");

    let (data, rest) = contents(&project, "a.html");
    let links = data["links"].as_array().unwrap().iter();
    let packets: u64 = links.map(|link| link["sent"][1].as_u64().unwrap()).sum();
    assert_eq!(data["outcome"]["metrics"]["net.packets_sent"], packets);
    assert_eq!(data["animation"]["frames"], 3 * 60 + 1);
    assert_eq!(data["notices"], json!([]));
    assert!(rest.contains(r#"Submitted(by: \"ana\", id: 1"#));
}

#[test]
fn the_same_log_gives_the_same_page() {
    let project = logged(DUEL);
    project.waylay("view a.waylog -o a.html").expect(0, "wrote");
    project.waylay("view a.waylog -o b.html").expect(0, "wrote");
    assert!(project.read("a.html") == project.read("b.html"));
}

#[test]
fn a_player_is_not_shown_a_hidden_enemy_and_its_owner_is() {
    let board = |player| {
        format!(
            r#"(duration: "1s", peers: ["ana"], game: (board: (map: ["..f"],
                sides: [(id: "raiders", {player})],
                units: [(id: "ranger", side: "raiders", at: (3, 1), hides_in: [Forest]), {}])))"#,
            if str::is_empty(player) { r#"(id: "knight", side: "ana", at: (1, 1))"# } else { "" }
        )
    };
    for (player, is_shown) in [("", false), (r#"player: "ana""#, true)] {
        let project = logged(&board(player));
        project.waylay("view a.waylog -o a.html").expect(0, "wrote");
        assert_eq!(contents(&project, "a.html").1.contains("ranger (raiders) on"), is_shown);
    }
}

#[test]
fn a_range_is_animated_alone_and_a_wrong_one_is_refused() {
    let project = logged(DUEL);
    project.waylay("view a.waylog -o a.html --from 2s --to 9s --rate 10").expect(0, "wrote");

    let (data, rest) = contents(&project, "a.html");
    assert_eq!((&data["span"], &data["animation"]["frames"]), (&json!([2.0, 3.0]), &json!(11)));
    assert!(!rest.contains("Submitted"));
    project.waylay("view a.waylog -o a.html --from 4s").expect(2, "the log ends at 3s");
    project.waylay("view a.waylog -o a.html --from 2s --to 1s").expect(2, "before --to");
    project.waylay("view a.waylog -o a.waylog").expect(2, "a.waylog");
    project.waylay("view a.ron -o a.html").expect(2, "a.ron");
}

#[test]
fn past_an_hour_a_range_is_asked_for() {
    let project = logged(r#"(duration: "61m", tick_rate: 1, peers: ["ana"])"#);
    project.waylay("view a.waylog -o a.html").expect(2, "give a time range");
    project.waylay("view a.waylog -o a.html --from 3650s").expect(0, "wrote");
}

#[test]
fn a_log_that_is_cut_short_shows_what_it_has() {
    let project = logged(&DUEL.replace("3s", "90s"));
    let log = project.read("a.waylog");
    project.write("cut.waylog", &log[..log.len() / 2]);
    project.waylay("view cut.waylog -o cut.html").expect(0, "wrote");

    let (data, _) = contents(&project, "cut.html");
    assert!(data["notices"][0].as_str().unwrap().contains("not whole"));
    assert!((10.0..80.0).contains(&data["span"][1].as_f64().unwrap()));
    assert!(data["outcome"].is_null());
}

#[test]
fn a_failed_test_leaves_a_page_beside_its_log() {
    let project = Project::new();
    project.write("bad.ron", DUEL.replace("to: 5", "to: 6"));
    let ran = project.waylay("test bad.ron --seeds 4..5 --artifacts out --json");

    let failure = &ran.json()["scenarios"][0]["failures"][0];
    let page = failure["log"].as_str().unwrap().replace(".waylog", ".html");
    assert_eq!(failure["page"], page);
    assert_eq!(contents(&project, &page).0["failure"], 3.0, "nothing happened, up to the end");

    project.write("bad.ron", DUEL.replace("Happens(", "Never("));
    project.waylay("test bad.ron --seeds 4..5 --artifacts out").expect(1, &page);
    let failure = contents(&project, &page).0["failure"].as_f64().unwrap();
    assert!((1.0..1.3).contains(&failure), "the gold is asked for at 1s, and came at {failure}");
}

#[test]
fn the_page_of_a_search_that_met_no_limit_says_so() {
    let project = logged(DUEL);
    let search = "tune a.ron --seeds 0..1 --vary network.loss=0,0.01 --minimize net.delay_ms";
    project
        .waylay(&format!("{search} --at-most net.bytes_sent=1 --html a.html"))
        .expect(1, "FAILED");

    let (data, rest) = contents(&project, "a.html");
    let text = format!("{data}{rest}");
    assert!(text.contains("No setting passed within the limits.") && !text.contains("best so far"));
}
