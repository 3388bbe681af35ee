//! The examples in the manual's pages.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::path::{Path, PathBuf};

/// The repository's top folder.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The text of the page `name`, in `docs`.
pub fn page(name: &str) -> String {
    std::fs::read_to_string(root().join("docs").join(name)).unwrap()
}

/// The blocks whose opening fences start with `info`.
pub fn blocks<'a>(page: &'a str, info: &str) -> Vec<&'a str> {
    let blocks = page.split("```").skip(1).step_by(2).filter(|block| block.starts_with(info));
    blocks.map(|block| block.split_once('\n').unwrap().1).collect()
}

/// Holds `output` to each sample that `page` marks as `printed`. In one, `...` stands for any text.
#[track_caller]
pub fn assert_printed(page: &str, output: &str) {
    let samples = blocks(page, "text printed");
    assert!(!samples.is_empty());
    for sample in samples {
        let mut pieces = sample.split("...").map(str::trim);
        let rest = pieces.try_fold(output, |rest, piece| Some(rest.split_once(piece)?.1));
        assert!(rest.is_some(), "the manual shows\n\n{sample}\nbut it printed\n\n{output}");
    }
}
