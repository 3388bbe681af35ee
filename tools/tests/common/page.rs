//! Reading back the data in a page.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::Project;

/// The JSON in a page, and the catalogues and columns after it, as text.
pub fn contents(project: &Project, path: &str) -> (Value, String) {
    let page = project.text(path);
    let (_, data) = page.split_once(r#"<script id="data" type="text/plain">"#).unwrap();
    let squeezed = STANDARD.decode(data.split('<').next().unwrap().trim()).unwrap();
    let bytes = miniz_oxide::inflate::decompress_to_vec_zlib(&squeezed).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let (data, rest) = text.split_once('\n').unwrap();
    (serde_json::from_str(data).unwrap(), rest.to_owned())
}
