//! One spelling for all the ways to write a value, so that two sweeps' settings can be matched.

use waylay::kernel::Time;
use waylay::net::{Bandwidth, Share};
use waylay::value::{Kind, Span, Value};

/// What `0.10` has in common with `10%`, `1s` with `1000ms`, and `DeadReckoning` with `dead-reckoning`.
pub fn canonical(written: &str) -> String {
    let text = |_| Kind::Text(written.trim().to_owned()).into();
    let mut value = Value::parse(written, Span::NOWHERE).unwrap_or_else(text);
    value.walk_mut(&mut |part| {
        if let Some(kind) = quantity(part).or_else(|| part.as_str().map(text_or_word)) {
            part.kind = kind;
        } else if let Kind::Record(name, fields) = &mut part.kind {
            *name = letters(name).into();
            fields.sort_by(|a, b| a.name.value.cmp(&b.name.value));
        } else if let Kind::Tuple(name, _) = &mut part.kind {
            *name = letters(name).into();
        }
    });
    value.to_string()
}

fn quantity(value: &Value) -> Option<Kind> {
    let number = match &value.kind {
        Kind::Float(number) => *number,
        Kind::Text(text) => match text.parse::<Time>() {
            Ok(time) if time == Time::ZERO => 0.0,
            Ok(time) => return Some(Kind::Text(format!("{}us", time.as_micros()))),
            Err(_) => {
                (value.read().map(Share::get)).or_else(|_| value.read().map(Bandwidth::get)).ok()?
            }
        },
        _ => return None,
    };
    // A unit's factor can change the last bit.
    let number: f64 = format!("{number:.14e}").parse().ok()?;
    let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
    Some(if is_whole { Kind::Int(number as i128) } else { Kind::Float(number) })
}

/// A word may be a choice, and any other text a file's path.
fn text_or_word(text: &str) -> Kind {
    let is_word = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    Kind::Text(match is_word {
        true => letters(text),
        false => text.replace('\\', "/").trim_start_matches("./").to_owned(),
    })
}

fn letters(word: &str) -> String {
    String::from_utf8_lossy(&Vec::from_iter(waylay::value::letters(word))).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_are_the_same_just_when_their_values_are() {
        let values: [&[&str]; 12] = [
            &["0", "0.0", "0ms", "0%"],
            &["0.1", "0.10", "1e-1", "10%", "\"10%\""],
            &["0.007", "0.7%"],
            &["1", "1.0", "100%"],
            &["-1"],
            &["1s", "1000ms", "\"1.0s\""],
            &["1.001s"],
            &["2Mbit/s", "250kB/s", "250000"],
            &["DeadReckoning", "dead-reckoning", "DeadReckoning()"],
            &["Hermite(delay: \"1s\", drag: 2)", "hermite(drag:2.0,delay:\"1000ms\")"],
            &["data/a-b.csv", "./data/a-b.csv"],
            &["data/ab.csv"],
        ];
        for (at, spellings) in values.iter().enumerate() {
            for (other_at, others) in values.iter().enumerate() {
                for spelling in *spellings {
                    let is_same = canonical(spelling) == canonical(others[0]);
                    assert_eq!(is_same, at == other_at, "{spelling} and {}", others[0]);
                }
            }
        }
    }
}
