//! One HTML file that holds the script, the style sheet and the data.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use super::pack::Pack;

/// The most data that a page may unpack to.
pub const MAX_UNPACKED_BYTES: usize = 200_000_000;

macro_rules! sources {
    ($($name:literal)*) => { [$(include_str!(concat!("../../page/src/", $name))),*] };
}

/// The script's modules, each after those that it imports. They share one scope in the page.
const MODULES: &[&str] = &sources![
    "dom.js" "format.js" "pack.js" "theme.js" "clock.js" "transport.js" "keys.js" "charts.js"
    "animation.js" "filters.js" "camera.js" "shapes.js" "bodies.js" "stage.js" "traffic.js" "lanes.js" "events.js"
    "output.js" "inspector.js" "outcome.js" "replay.js" "report.js" "main.js"
];

const STYLES: &[&str] = &sources!["theme.css" "layout.css" "parts.css"];

/// The page. No text of a user's is in its markup: all of that is in the data, as base 64.
pub fn html(data: &impl Serialize, pack: &Pack) -> String {
    let mut bytes = serde_json::to_vec(data).expect("the page's data is all JSON");
    bytes.push(b'\n');
    bytes.extend(pack.bytes());
    let data = STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&bytes, 3));
    let script: String = MODULES.iter().flat_map(|module| without_imports(module)).collect();
    sources!["page.html"][0]
        .replacen("/* styles */", &STYLES.concat(), 1)
        .replacen("/* script */", &script, 1)
        .replacen("/* data */", &data, 1)
}

fn without_imports(module: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    module.split_inclusive('\n').filter(move |line| {
        let is_import = is_inside || line.starts_with("import ");
        is_inside = is_import && !line.trim_end().ends_with(';');
        !is_import
    })
}
