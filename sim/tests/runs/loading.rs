use std::path::Path;

use waylay::kernel::Time;
use waylay::run::Scenario;
use waylay::scenario::Draft;
use waylay::value::MemoryFiles;

use crate::common::TallyModel;

fn load(
    files: &MemoryFiles,
    path: &str,
    settings: &[&str],
) -> Result<Scenario<TallyModel>, String> {
    let load = || {
        let mut draft = Draft::read(files, Path::new(path))?;
        settings.iter().try_for_each(|setting| draft.set(setting))?;
        Scenario::load(&draft, files)
    };
    load().map_err(|problem| problem.to_string())
}

#[test]
fn each_mistake_is_pointed_at_with_its_mend() {
    for (line, marked, mend) in [
        (r#"durration: "1s""#, "durration", r#"did you mean "duration"?"#),
        ("duration: 10", "10", r#""10s""#),
        ("tick_rate: 0", "0", "from 1 to"),
        ("network: (loss: 5)", "5", "for 5%, write 0.05"),
        (r#"network: (latncy: "1ms")"#, "latncy", r#""latency""#),
        (r#"network: (lnks: [])"#, "lnks", r#""links""#),
        ("network: wfii", "wfii", r#""wifi""#),
        (r#"network: (bandwidth: "5 parsecs")"#, r#""5 parsecs""#, "2Mbit/s"),
        (r#"network: (trace: "nowhere.csv")"#, r#""nowhere.csv""#, "cannot read"),
        (r#"network: (links: [(peer: "anna")])"#, r#""anna""#, r#"did you mean "ana"?"#),
        (
            r#"network: (relay: "hub", links: [(from: "ana", to: "ben")])"#,
            r#"(from: "ana", to: "ben")"#,
            "to or from the relay",
        ),
        (r#"lockstep: (input_delay: "50ms")"#, r#""50ms""#, "number of ticks"),
        (r#"lockstep: (observers: ["ana", "ben"])"#, r#"["ana", "ben"]"#, "no player"),
        ("lockstep: rollback", "rollback", "write (rollback: ...)"),
        ("game: (bussy: 1)", "bussy", r#""busy""#),
        (r#"script: [At("1s", Crsh("ana"))]"#, "Crsh", r#""Crash""#),
        (
            r#"script: [At("1s", Crash("ana", "ben"))]"#,
            r#"Crash("ana", "ben")"#,
            r#"like Crash("ana")"#,
        ),
        (r#"script: [At("1s", Act("ana", Ad(1)))]"#, "Ad", r#""Add""#),
        (
            r#"script: [At("1s", Spike(extra: "1s"))]"#,
            r#"Spike(extra: "1s")"#,
            "`lasts` is missing",
        ),
        (r#"script: [On(Addded, Heal)]"#, "Addded", r#""Added""#),
        (r#"expect: [Never(Added(amuont: 1))]"#, "amuont", r#""amount""#),
        (r#"expect: [Never(Added(amount: "one"))]"#, r#""one""#, "whole number"),
        (r#"expect: [Never(PeerLeft(peer: "bne"))]"#, r#""bne""#, r#""ben""#),
        (r#"expect: [Never(Dropped(on: "bne"))]"#, r#""bne""#, r#""ben""#),
        (r#"expect: [Never(Script(action: Heal))]"#, "Heal", "no step of the script"),
        (
            r#"expect: [Below("lockstep.stal_ms", 1)]"#,
            r#""lockstep.stal_ms""#,
            r#""lockstep.stall_ms""#,
        ),
        (r#"expect: [Happen(Desync)]"#, "Happen", r#""Happens""#),
    ] {
        let files = MemoryFiles::from_iter([(
            "s.ron",
            format!("Scenario(\n peers: [\"ana\", \"ben\"],\n{line},\n)"),
        )]);

        let error = load(&files, "s.ron", &[]).err().unwrap_or_else(|| panic!("{line} loads"));

        let column = line.rfind(marked).unwrap();
        let marks = format!("| {}{}", " ".repeat(column), "^".repeat(marked.len()));
        assert!(
            error.contains(&format!("s.ron:3:{}\n", column + 1))
                && error.contains(&marks)
                && error.contains(mend),
            "{error}"
        );
    }
}

#[test]
fn peers_are_one_to_sixty_four_with_names_of_their_own() {
    let many = format!("{:?}", Vec::from_iter((0..65).map(|peer| peer.to_string())));
    for (peers, cause) in
        [("[]", "needs a peer"), (r#"["a", "a"]"#, "already a peer"), (&many, "at most 64")]
    {
        let error = Scenario::<TallyModel>::parse(&format!("(peers: {peers})")).err().unwrap();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_scenario_extends_another_whose_files_stay_relative_to_it() {
    let files = MemoryFiles::from_iter([
        (
            "top/base/base.ron",
            r#"Scenario(name: "Base", peers: ["a", "b"], duration: "3s", network: (trace: "rtt.csv"))"#,
        ),
        ("top/base/rtt.csv", "rtt\n200"),
        ("top/heir.ron", r#"Scenario(extends: "base\\base.ron", network: (header: 10))"#),
    ]);

    let scenario = load(&files, "top/heir.ron", &["seed=4"]).unwrap();

    let settings = &scenario.settings;
    assert_eq!(
        (settings.name.as_str(), settings.seed, settings.duration, settings.network.header),
        ("heir", 4, Time::from_secs(3), 10)
    );
    assert_eq!(scenario.run(0, &mut ()).metric("net.delay_ms"), Some(100.0));
}

#[test]
fn a_preset_named_alone_survives_an_override_and_an_heir() {
    let files = MemoryFiles::from_iter([
        ("bare.ron", r#"(peers: ["a", "b"], network: satellite)"#),
        ("quoted.ron", r#"(peers: ["a", "b"], network: "satellite")"#),
        ("heir.ron", r#"(extends: "bare.ron", network: (header: 10))"#),
    ]);
    for path in ["bare.ron", "quoted.ron", "heir.ron"] {
        let outcome = load(&files, path, &["network.loss=0"]).unwrap().run(0, &mut ());

        assert!(
            outcome.metric("net.delay_ms") > Some(280.0)
                && outcome.metric("net.packets_lost") == Some(0.0),
            "{path}"
        );
    }
}

#[test]
fn scenarios_that_extend_each_other_are_refused() {
    let files = MemoryFiles::from_iter([
        ("a.ron", r#"(extends: "b.ron")"#),
        ("b.ron", r#"(extends: "a.ron")"#),
    ]);

    assert!(load(&files, "a.ron", &[]).err().unwrap().contains("in a circle"));
}

#[test]
fn a_misspelt_override_is_pointed_at() {
    let files = MemoryFiles::from_iter([("s.ron", r#"(peers: ["a"])"#)]);

    let error = load(&files, "s.ron", &["network.latancy=80ms"]).err().unwrap();

    assert!(error.contains("--set:1:9") && error.contains(r#"did you mean "latency"?"#), "{error}");
}

#[test]
fn a_file_loads_the_same_however_it_was_saved() {
    let text = "Scenario(\n\tname: \"Zoë's\", // 注\n\tpeers: [\"åsa\", \"李\"],\n)\n";
    let utf16: Vec<u8> = "\u{feff}"
        .encode_utf16()
        .chain(text.replace('\n', "\r\n").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let header = |bytes: Vec<u8>| {
        load(&MemoryFiles::from_iter([("s.ron", bytes)]), "s.ron", &[])
            .map(|scenario| scenario.header(0))
    };

    let plain = header(text.into()).unwrap();

    assert_eq!(header(format!("\u{feff}{text}").into()).as_ref(), Ok(&plain));
    assert_eq!(header(utf16).as_ref(), Ok(&plain));
    assert!(header(b"(name: \"Zo\xeb\")".to_vec()).unwrap_err().contains("save the file as UTF-8"));
}

#[test]
fn a_setting_outside_its_section_is_pointed_there() {
    for (setting, hint) in [
        ("latency=80ms", "as network.latency"),
        ("input_delay=2", "as lockstep.input_delay"),
        ("durration=2s", "did you mean \"duration\""),
    ] {
        let mut draft = Draft::new(&["a"]);
        draft.set(setting).unwrap();

        let problem = Scenario::<TallyModel>::build(&draft).err().unwrap();

        assert!(problem.to_line().contains(hint), "{problem}");
    }
}
