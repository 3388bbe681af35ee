//! `waylay new`. `.ci/guides` builds the crate that it writes, which takes too long for here.

use std::path::Path;

use crate::Project;

#[test]
fn a_starter_folder_runs_and_passes_its_snapshot_at_once() {
    let project = Project::new();

    project.waylay("new 'my demo'").expect(0, "cd 'my demo'");

    project.waylay("run 'my demo/scenarios/ambush.ron'").expect(0, "Ambushed");
    project.waylay("test 'my demo/scenarios'").expect(0, "1 passed");
    project.waylay("test 'my demo/scenarios' --seeds 0..50").expect(0, "1 passed");
}

#[test]
fn each_starter_crate_comes_with_snapshots_of_runs_that_pass() {
    let project = Project::new();
    for (flag, scenario) in
        [("game", "last_apple"), ("rollback", "shove"), ("client-server", "duel")]
    {
        let ran = project.waylay(&format!("new {flag} --{flag}"));

        ran.expect(0, &format!("cargo run -- run scenarios/{scenario}.ron"));
        let snapshots = std::fs::read_dir(project.path(&format!("{flag}/snapshots"))).unwrap();
        let texts = snapshots.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        assert_eq!(texts.filter(|text| text.contains("\npassed, digest")).count(), 2, "{flag}");
    }
    project.waylay("new both --rollback --client-server").expect(2, "cannot be used with");
}

#[test]
fn nothing_is_written_if_any_file_is_in_the_way() {
    let project = Project::new();
    project.write("mine/src/main.rs", "my work");

    project.waylay("new mine --game").expect(2, "main.rs: it exists already");

    assert_eq!(project.text("mine/src/main.rs"), "my work");
    assert!(!project.path("mine/Cargo.toml").exists());
}

#[test]
fn nothing_is_left_if_a_file_cannot_be_written() {
    let project = Project::new();
    project.write("mine/snapshots", "a file, where a folder is needed");

    project.waylay("new mine").expect(2, "cannot write it");

    assert!(!project.path("mine/scenarios/ambush.ron").exists());
}

#[test]
fn a_folder_that_is_in_use_keeps_what_it_has() {
    let project = Project::new();
    project.write(".gitignore", "mine");

    let files = &project.waylay("new . --json").json()["files"];

    assert_eq!(files.as_array().unwrap().len(), 2);
    assert_eq!(project.text(".gitignore"), "mine");
}

#[test]
fn a_crate_depends_on_waylay_where_it_is_told_to() {
    let project = Project::new();
    for folder in ["sim", "tools"] {
        project.write(&format!("a checkout/{folder}/Cargo.toml"), "");
    }
    let dependency = |flags: &str, name: &str| {
        project.waylay(&format!("new {name} --game {flags}")).expect(0, "cargo test");
        let manifest = project.text(&format!("{name}/Cargo.toml"));
        manifest.lines().find_map(|line| line.strip_prefix("waylay = ")).unwrap().to_owned()
    };
    let path = |root: &Path| {
        let sim = dunce::canonicalize(root.join("sim")).unwrap();
        format!("{{ path = {}, default-features = false }}", serde_json::json!(sim))
    };

    let (given, own) = (project.path("a checkout"), Path::new(env!("CARGO_MANIFEST_DIR")));
    assert_eq!(dependency("--waylay-path 'a checkout'", "a"), path(&given));
    assert_eq!(dependency("--waylay-path 'a checkout/sim'", "b"), path(&given));
    assert_eq!(
        dependency("--waylay-git file:///waylay", "c"),
        r#"{ git = "file:///waylay", default-features = false }"#
    );
    assert_eq!(dependency("", "d"), path(&own.join("..")));
}

#[test]
fn a_place_where_waylay_cannot_be_is_refused() {
    let project = Project::new();

    project.waylay("new a --game --waylay-path scenarios").expect(2, "not a checkout of Waylay");
    project.waylay("new a --game --waylay-git ../waylay").expect(2, "file://");
    project.waylay("new a --waylay-git file:///waylay").expect(2, "--game");

    assert!(!project.path("a").exists());
}

#[test]
fn any_folder_gives_a_name_that_cargo_takes() {
    let project = Project::new();
    for (folder, name) in [
        ("My Game (2)", "my-game-2"),
        ("4x", "game-4x"),
        ("waylay", "game-waylay"),
        ("build", "game-build"),
        ("游戏", "my-game"),
    ] {
        project.waylay(&format!("new '{folder}' --game")).expect(0, "wrote");
        assert!(
            project
                .text(&format!("{folder}/Cargo.toml"))
                .contains(&format!("\nname = \"{name}\"\n"))
        );
    }
}
