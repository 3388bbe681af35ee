//! The spellings of a name: which are the same, which was meant, and how look-alikes differ.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The most code points of a difference that are spelt out.
const SPELT: usize = 6;

/// The one of `known` that `written` is most likely a typo for.
pub(super) fn nearest<'a>(written: &str, known: &[&'a str]) -> Option<&'a str> {
    let folded = |name: &str| String::from_iter(name.nfkc().flat_map(char::to_lowercase));
    let written = folded(&String::from_iter(written.chars().take(100)));
    let allowed = written.chars().count().div_ceil(4).min(4);
    let near = known.iter().filter_map(|&name| {
        let folded = folded(name);
        let edits = strsim::damerau_levenshtein(&written, &folded);
        let is_part = written.len() >= 4 && folded.contains(&written);
        (edits <= allowed || is_part).then_some((edits, name))
    });
    near.min_by_key(|&(edits, _)| edits).map(|(_, name)| name)
}

/// Whether `name` would be suggested to someone who wrote `written`.
pub fn is_typo_of(written: &str, name: &str) -> bool {
    nearest(written, &[name]).is_some()
}

/// A sentence that gives the code points in which two names differ, unless ASCII alone shows it.
pub(super) fn unseen_difference(written: &str, meant: &str) -> String {
    let [written, meant] = [written, meant].map(|name| Vec::from_iter(name.chars()));
    let (mut written, mut meant) = (written.as_slice(), meant.as_slice());
    while let ([a, rest @ ..], [b, others @ ..]) = (written, meant)
        && a == b
    {
        (written, meant) = (rest, others);
    }
    while let ([rest @ .., a], [others @ .., b]) = (written, meant)
        && a == b
    {
        (written, meant) = (rest, others);
    }
    if written.iter().chain(meant).all(char::is_ascii) {
        return String::new();
    }

    let is_same_text = written.iter().copied().nfkc().eq(meant.iter().copied().nfkc());
    let cause = if is_same_text { "It is in another Unicode form, with" } else { "It has" };
    format!(" {cause} {} where this has {}", code_points(meant), code_points(written))
}

fn code_points(text: &[char]) -> String {
    let points = text.iter().take(SPELT).map(|&c| format!("U+{:04X}", u32::from(c)));
    match text.len() {
        0 => "nothing".to_owned(),
        length => Vec::from_iter(points.chain((length > SPELT).then(|| "...".into()))).join(" "),
    }
}

/// The one spelling of `name`, whether or not its accents are stored apart, as macOS may store them.
pub fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// Whether two spellings name one variant: `DeadReckoning` is also `dead-reckoning`.
pub fn same_word(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

/// What all the spellings of a word have in common.
pub fn letters(word: &str) -> impl Iterator<Item = u8> {
    word.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
}
