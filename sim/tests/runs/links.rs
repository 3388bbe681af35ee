//! No setting of a link is without effect, and the later word wins.

use std::path::Path;

use waylay::run::Scenario;
use waylay::scenario::Draft;
use waylay::value::MemoryFiles;

use crate::common::TallyModel;

/// Loads a scenario of three peers with `base`'s fields, extended by `heir`'s, and then `set`.
fn loaded(base: &str, heir: &str, set: &[&str]) -> Result<Scenario<TallyModel>, String> {
    let delays = |step: u32| {
        let rows = (0..200).map(|row| format!("{},{}\n", row * step, 60 + row % 7));
        format!("time_ms,rtt_ms\n{}", String::from_iter(rows))
    };
    let files = MemoryFiles::from_iter([
        ("base.ron", format!(r#"(peers: ["a", "b", "c"], {base})"#)),
        ("heir.ron", format!(r#"(extends: "base.ron", {heir})"#)),
        ("dense.csv", delays(20)),
        ("sparse.csv", delays(1000)),
    ]);
    let mut draft = Draft::read(&files, Path::new("heir.ron")).unwrap();
    set.iter().for_each(|setting| draft.set(setting).unwrap());
    Scenario::load(&draft, &files).map_err(|problem| problem.to_string())
}

fn delay(scenario: &Scenario<TallyModel>) -> f64 {
    scenario.run(0, &mut ()).metric("net.delay_ms").unwrap()
}

#[test]
fn a_later_preset_replaces_earlier_settings_and_not_those_given_with_it() {
    let base = r#"network: (latency: "40ms", header: 10)"#;
    let preset = "network.preset=lan";
    for (heir, set, millis) in [
        ("", &[preset][..], 3.0),
        ("network: (preset: lan)", &[], 3.0),
        (r#"network: (latency: "80ms", preset: lan)"#, &[], 80.0),
        ("network: (preset: lan)", &["network.latency=80ms"], 80.0),
        ("", &["network.latency=80ms", preset], 80.0),
        ("", &[preset, "network.latency=80ms"], 80.0),
    ] {
        let scenario = loaded(base, heir, set).unwrap();

        assert!((delay(&scenario) - millis).abs() < 0.1, "{heir} {set:?}");
        assert_eq!(scenario.settings.network.header, 10);
        assert_eq!(delay(&Scenario::of_log(&scenario.header(0)).unwrap()), delay(&scenario));
    }
}

#[test]
fn a_later_preset_wins_in_links_and_in_the_script_too() {
    for (base, path) in [
        (r#"network: (links: [(id: "all", latency: "40ms")])"#, "network.links.all"),
        (r#"script: [At("0s", SetLink(latency: "40ms"))]"#, "script.0.1"),
    ] {
        let scenario = loaded(base, "", &[&format!("{path}.preset=lan")]).unwrap();
        assert!((delay(&scenario) - 3.0).abs() < 0.1, "{path}");
    }
}

#[test]
fn a_later_setting_replaces_what_an_earlier_file_gives_every_link() {
    let (preset, latency) = (&["network.preset=lan"][..], &["network.latency=80ms"][..]);
    for (network, heir, set, millis) in [
        (r#"links: [(latency: "40ms")]"#, "", preset, 3.0),
        (r#"links: [(latency: "40ms")]"#, "network: (preset: lan)", &[], 3.0),
        ("links: [(preset: satellite)]", "", preset, 3.0),
        (r#"links: [(trace: "dense.csv")]"#, "", preset, 3.0),
        (r#"trace: "dense.csv""#, "", latency, 80.0),
        (r#"trace: (file: "sparse.csv")"#, "", latency, 80.0),
        (r#"trace: "dense.csv""#, r#"network: (latency: "80ms")"#, &[], 80.0),
    ] {
        let scenario = loaded(&format!("network: ({network})"), heir, set).unwrap();
        let header = scenario.header(0);

        assert!((delay(&scenario) - millis).abs() < 0.1, "{network} {heir} {set:?}");
        assert!(header.files.is_empty() && header.notes.is_empty(), "{network}");
        assert_eq!(delay(&Scenario::of_log(&header).unwrap()), delay(&scenario));
    }
}

#[test]
fn a_setting_that_acts_on_no_link_is_refused_at_its_line() {
    for (network, setting) in [
        ("burst: 4, burst_loss: 0.9, background_loss: 0.1", "background_loss"),
        ("loss: 0, burst: 4, background_loss: 0.1", "background_loss"),
        ("burst: 4", "burst"),
        ("preset: lan, burst: 4", "burst"),
        ("loss: 0.1, burst_loss: 0.9", "burst_loss"),
        ("loss: 0.5, burst: 4, burst_loss: 0.2", "burst_loss"),
        ("jitter_shape: Pareto", "jitter_shape"),
        ("correlation: 0.5", "correlation"),
        (r#"queue: "1s", uplink: "1Mbit/s""#, "queue"),
        (r#"trace: "dense.csv", latency: "1s""#, "latency"),
        (r#"trace: "sparse.csv", jitter: "1s""#, "jitter"),
        (r#"trace: "dense.csv", links: [(peer: "a", jitter: "5ms")]"#, "jitter"),
        (r#"links: [(from: "a", to: "b", latency: "1s"), (peer: "b", latency: "5ms")]"#, "latency"),
        (r#"links: [(between: ["a", "b"], loss: 0.5), (peer: "b", preset: lan)]"#, "loss"),
        (r#"links: [(from: "a", uplink: 9000), (from: ["a", "b"], uplink: 90000)]"#, "uplink"),
    ] {
        let refusal = loaded(&format!("network: ({network})"), "", &[]).err().unwrap_or_default();

        assert!(refusal.contains(&format!("`{setting}` has no effect")), "{network}: {refusal}");
        assert!(refusal.contains("--> base.ron:1:"), "{refusal}");
    }
    assert!(loaded(r#"script: [At("1s", SetLink(burst: 4))]"#, "", &[]).is_err());
}

#[test]
fn a_later_setting_that_an_earlier_one_would_overrule_is_refused() {
    for (base, set) in [
        (r#"network: (trace: "dense.csv")"#, "network.jitter=8ms"),
        (r#"script: [At("0s", SetLink(latency: "5ms"))]"#, "network.preset=lte"),
        (r#"script: [At("0s", SetLink(trace: "dense.csv"))]"#, "network=lte"),
        (r#"network: (links: [(peer: ["a", "b"], latency: "5ms")])"#, "network.preset=lte"),
        (r#"network: (links: [(latency: "5ms")])"#, "network.latency=80ms"),
        (r#"script: [At("0s", SetLink(preset: lan))]"#, "network.latency=80ms"),
        ("network: (loss: 0)", "network.burst=4"),
    ] {
        let refusal = loaded(base, "", &[set]).err().unwrap_or_default();
        assert!(refusal.contains("has no effect") && refusal.contains("--set"), "{base}");
    }
}

#[test]
fn a_setting_that_acts_somewhere_or_is_switched_off_on_purpose_is_taken() {
    for (base, set) in [
        ("network: (loss: 0.2, burst: 4, burst_loss: 0.9, background_loss: 0.1)", &[][..]),
        ("network: (loss: 0, burst: 4)", &[]),
        (r#"network: (links: [(peer: "a", latency: "5ms")])"#, &["network.preset=lte"]),
        (r#"network: (preset: lte, links: [(latency: "5ms")])"#, &[]),
        ("network: (loss: 0.2, burst: 4, background_loss: 0.1)", &["network.loss=0"]),
        ("", &["network.burst=4", "network.loss=0"]),
        (r#"network: (latency: "1s", jitter: "5ms")"#, &["network.trace=dense.csv"]),
        (r#"network: (preset: lte, burst: 8, queue: "1s", correlation: 0.1)"#, &[]),
        (r#"network: (burst: 4, links: [(peer: "a", loss: 0.1)])"#, &[]),
        (r#"network: (burst: 4), script: [At("1s", SetLink(from: "a", loss: 0.1))]"#, &[]),
        (r#"network: (trace: "dense.csv", loss: 0.1, links: [(to: "a", latency: "1s")])"#, &[]),
        (r#"network: (links: [(peer: "b", latency: "5ms"), (from: "a", latency: "1s")])"#, &[]),
    ] {
        let scenario = loaded(base, "", set).unwrap_or_else(|refusal| panic!("{refusal}"));
        assert!(scenario.header(0).notes.iter().all(|note| !note.contains("no effect")), "{base}");
    }
}

#[test]
fn a_setting_for_all_links_that_its_own_file_overrules_on_each_is_noted() {
    let base = r#"network: (latency: "1s", links: [(peer: ["a", "b"], preset: lan)])"#;

    let notes = loaded(base, "", &[]).unwrap().header(0).notes;

    let note = "network.latency: no effect, since a `preset` in `links` replaces it on every link";
    assert_eq!(notes, [note]);
}
