//! The guides' Rust is the code that is compiled here. `.ci/guides` follows them step by step.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;
use waylay::prelude::*;

use crate::manual::{blocks, page};
use crate::ping::Ping;

const TOOLS: &str = env!("CARGO_MANIFEST_DIR");

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}

/// Each Rust file in these folders, with no white space.
fn sources(folders: &[&str]) -> Vec<String> {
    let files = folders.iter().flat_map(|folder| WalkDir::new(Path::new(TOOLS).join(folder)));
    let files = files.map(|file| file.unwrap().into_path());
    let rust = files.filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    rust.map(|path| squeezed(&fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn each_signature_in_a_guide_is_that_of_the_source() {
    let folders =
        ["../sim/core/src/kernel", "../sim/netcode/src/lockstep", "../sim/harness/src/scenario"];
    let source = sources(&folders).concat().replace(",)", ")");

    for guide in ["held-input.md", "server-authority.md"].map(page) {
        let signatures = Vec::from_iter(guide.split('`').filter(|code| code.starts_with("fn ")));
        assert!(signatures.len() >= 7);
        for signature in signatures {
            let is_whole = |end| source.contains(&format!("{}{end}", squeezed(signature)));
            assert!(is_whole(';') || is_whole('{'), "{signature}");
        }
    }
}

#[test]
fn each_excerpt_of_rust_is_from_a_file_that_is_compiled() {
    let compiled = sources(&[
        "templates",
        "examples/renet",
        "tests/doors",
        "tests/explore",
        "../sim/tests/lockstep",
    ]);

    let guides = [
        ("held-input.md", 5),
        ("server-authority.md", 2),
        ("your-game.md", 4),
        ("your-netcode.md", 4),
        ("parts.md", 4),
    ];
    for (guide, least) in
        guides.into_iter().chain([("bots.md", 1), ("explore.md", 1), ("viewer.md", 1)])
    {
        let page = page(guide);
        let excerpts = blocks(&page, "rust");
        assert!(excerpts.len() >= least);
        for excerpt in excerpts.iter().filter(|excerpt| !excerpt.contains("fn main()")) {
            let is_compiled = compiled.iter().any(|code| code.contains(&squeezed(excerpt)));
            assert!(is_compiled, "{guide} has code that nothing compiles:\n{excerpt}");
        }
    }
}

#[test]
fn the_netcode_guide_measures_a_round_trip_of_twice_the_latency() {
    let mut draft = Draft::parse(blocks(&page("your-netcode.md"), "ron")[0]).unwrap();
    draft.set("network.jitter=0ms").unwrap();

    let outcome = Scenario::<Ping>::build(&draft).unwrap().run(0, &mut ());

    assert!(outcome.passed());
    assert_eq!(outcome.metrics["ping.rtt_ms.mean"], Some(80.0));
}
