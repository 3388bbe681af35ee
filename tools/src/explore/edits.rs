//! The ways in which a scenario can be made simpler. Each pass offers edits, the boldest first.

use waylay::kernel::Time;
use waylay::value::{Kind, Value};

use super::tree::{
    Path, call, children, find, mentions, put, script, text, time_of, time_of_step, values,
};

/// One change to the tree that a pass was shown.
pub type Edit = Box<dyn Fn(&mut Value) + Sync>;

pub type Pass = fn(&Value) -> Vec<Edit>;

pub const PASSES: [Pass; 8] =
    [less_time, fewer_steps, fewer_peers, fewer_parts, fewer_pairs, no_waits, sooner, rounder];

/// The longest script in which every pair of steps is tried.
const MAX_PAIRED: usize = 12;

fn edit(path: &[usize], change: impl Fn(&mut Value) + Sync + 'static) -> Edit {
    let path = path.to_vec();
    Box::new(move |tree| change(find(tree, &path)))
}

fn replace(path: &[usize], with: Value) -> Edit {
    edit(path, move |value| *value = with.clone())
}

/// The place of a field of the scenario.
fn place(tree: &Value, name: &str) -> Option<usize> {
    tree.as_fields()?.iter().position(|field| *field.name == name)
}

/// The values in the script.
fn in_script(tree: &Value) -> impl Iterator<Item = (Path, &Value)> {
    let script = place(tree, "script");
    values(tree)
        .into_iter()
        .filter(move |(path, _)| script.is_some() && path.first() == script.as_ref())
}

/// Takes out all of a list, then each half, each quarter, and so on down to each item.
fn without_items(path: &[usize], count: usize) -> impl Iterator<Item = Edit> {
    let sizes = std::iter::successors((count > 0).then_some(count), |&size| {
        (size > 1).then(|| size.div_ceil(2))
    });
    let parts = sizes.flat_map(move |size| {
        (0..count).step_by(size).map(move |start| start..count.min(start + size))
    });
    parts.map(move |part| edit(path, move |list| retain(list, |at, _| !part.contains(&at))))
}

fn retain(list: &mut Value, keeps: impl Fn(usize, &Value) -> bool) {
    if let Kind::List(items) = &mut list.kind {
        let kept =
            std::mem::take(items).into_iter().enumerate().filter(|(at, item)| keeps(*at, item));
        items.extend(kept.map(|(_, item)| item));
    }
}

pub fn fewer_steps(tree: &Value) -> Vec<Edit> {
    place(tree, "script")
        .map_or(Vec::new(), |at| without_items(&[at], script(tree).len()).collect())
}

/// A fault and its repair may be needless together, though neither can go alone.
fn fewer_pairs(tree: &Value) -> Vec<Edit> {
    let count = script(tree).len();
    let Some(at) = place(tree, "script").filter(|_| count <= MAX_PAIRED) else { return Vec::new() };
    let pairs = (0..count).flat_map(|first| (first + 1..count).map(move |second| [first, second]));
    pairs.map(|pair| edit(&[at], move |list| retain(list, |at, _| !pair.contains(&at)))).collect()
}

fn less_time(tree: &Value) -> Vec<Edit> {
    let Some(duration) = tree.field("duration").and_then(time_of) else { return Vec::new() };
    let shorter = [1, 4, 8, 12, 14, 15].map(|sixteenths| duration * sixteenths / 16);
    let step = if duration > Time::from_secs(2) { 1_000_000 } else { 100_000 };
    let mut shorter =
        Vec::from_iter(shorter.map(|time| Time::from_micros(time.as_micros() / step * step)));
    shorter.dedup();
    let end_at = |end: Time| {
        edit(&[], move |tree| {
            put(tree, "duration", text(end));
            let Some(steps) = place(tree, "script") else { return };
            // A step after the end would fail the run.
            retain(find(tree, &[steps]), |_, step| {
                time_of_step(step).is_none_or(|time| time < end)
            });
        })
    };
    shorter.into_iter().map(end_at).collect()
}

/// Takes out a peer with all that names it, or else hands its part in the script to another.
fn fewer_peers(tree: &Value) -> Vec<Edit> {
    fn forget(value: &mut Value, peer: &str) {
        value.walk_mut(&mut |list| retain(list, |_, item| item.as_str() != Some(peer)));
        value.walk_mut(&mut |list| retain(list, |_, item| !mentions(item, peer)));
    }

    let peers = tree.field("peers").map(children).unwrap_or_default();
    let peers: Vec<&str> = peers.into_iter().filter_map(Value::as_str).collect();
    let mut edits = Vec::new();
    for (at, peer) in peers.iter().enumerate().rev() {
        let peer = (*peer).to_owned();
        edits.push(edit(&[], {
            let peer = peer.clone();
            move |tree| forget(tree, &peer)
        }));
        let Some(steps) =
            place(tree, "script").filter(|_| script(tree).iter().any(|step| mentions(step, &peer)))
        else {
            continue;
        };
        for heir in peers.iter().enumerate().filter(|&(other, _)| other != at).take(4) {
            let (peer, heir) = (peer.clone(), text(heir.1));
            edits.push(edit(&[], move |tree| {
                find(tree, &[steps]).walk_mut(&mut |name| {
                    if name.as_str() == Some(&peer) {
                        *name = heir.clone();
                    }
                });
                forget(tree, &peer);
            }));
        }
    }
    edits
}

/// Takes out any field, so that it has its default, and any item of a list.
fn fewer_parts(tree: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (path, value) in values(tree) {
        match &value.kind {
            Kind::List(items) => edits.extend(without_items(&path, items.len())),
            Kind::Record(_, fields) => {
                let is_needed =
                    |name: &str| path.is_empty() && ["name", "seed", "duration"].contains(&name);
                let names = fields
                    .iter()
                    .map(|field| field.name.to_string())
                    .filter(|name| !is_needed(name));
                edits.extend(
                    names.map(|name| edit(&path, move |record| without_field(record, &name))),
                );
            }
            _ => {}
        }
    }
    edits
}

fn without_field(record: &mut Value, name: &str) {
    record.take_field(name);
    if record.as_fields().is_some_and(<[_]>::is_empty) {
        record.kind = Kind::Tuple(record.name().to_owned().into(), Vec::new());
    }
}

/// Does at once what was done after a wait, and once what was done again and again.
fn no_waits(tree: &Value) -> Vec<Edit> {
    let plainer = |(path, value): (Path, &Value)| match (value.name(), &children(value)[..]) {
        ("After", [_, action]) => Some(replace(&path, (*action).clone())),
        ("Every", &[time, action]) => {
            Some(replace(&path, call("At", [time.clone(), action.clone()])))
        }
        _ => None,
    };
    in_script(tree).filter_map(plainer).collect()
}

/// Closes the gap before each step, bringing all that follow along.
fn sooner(tree: &Value) -> Vec<Edit> {
    let time = |step: &Value| time_of_step(step).filter(|_| step.name() == "At");
    let Some(steps) = place(tree, "script") else { return Vec::new() };
    let mut times: Vec<Time> = script(tree).iter().filter_map(time).chain([Time::ZERO]).collect();
    times.sort();
    times.dedup();
    let shift = |from: Time, by: Time| {
        edit(&[steps], move |list| {
            for at in 0..children(list).len() {
                if let Some(late) = time(find(list, &[at])).filter(|&time| time >= from) {
                    *find(list, &[at, 0]) = text(late - by);
                }
            }
        })
    };
    let mut edits = Vec::new();
    for pair in times.windows(2) {
        let gap = pair[1] - pair[0];
        // Steps stay apart, so that a reader can tell their order.
        let gaps = [100, 500, 1000, 2000, 3000, 5000]
            .map(Time::from_millis)
            .into_iter()
            .chain([gap / 2000 * 1000]);
        let gaps = gaps.filter(|&less| less < gap && less >= Time::from_millis(100));
        edits.extend(gaps.map(|less| shift(pair[1], gap - less)));
    }
    edits
}

/// Gives the times and the whole numbers in the script fewer digits.
fn rounder(tree: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (path, value) in in_script(tree) {
        if let Some(time) = time_of(value) {
            let times = with_fewer_digits(time.as_micros().into());
            edits
                .extend(times.map(|micros| replace(&path, text(Time::from_micros(micros as i64)))));
        } else if let Kind::Int(number) = value.kind {
            edits.extend(
                with_fewer_digits(number).map(|number| replace(&path, Kind::Int(number).into())),
            );
        }
    }
    edits
}

/// `number` rounded down and up to one digit, then to two, and so on.
fn with_fewer_digits(number: i128) -> impl Iterator<Item = i128> {
    let digits = number.unsigned_abs().checked_ilog10().unwrap_or(0).min(18);
    let units = (1..=digits).rev().map(|power| 10i128.pow(power));
    let units = units.take_while(move |unit| number % unit != 0);
    units.flat_map(move |unit| {
        [0, number.signum()].map(|more| (number / unit + more).saturating_mul(unit))
    })
}
