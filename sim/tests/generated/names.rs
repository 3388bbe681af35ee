//! Every text in an event of the built-in game is a name or a reason that patterns check.
//!
//! Each event that happens is turned into a pattern, and each text in it is misspelt in turn.

use std::collections::BTreeSet;

use waylay::coop::Coop;
use waylay::run::Scenario;
use waylay::value::{Kind, Problem, Span, Value};

use crate::common::{Events, load};
use crate::scenario::Generated;

/// Events that few scenarios reach, or none should.
const RARE: [&str; 12] = [
    r#"Sighted(unit: "r1", enemy: "w1", at: (1, 1))"#,
    r#"Blocked(unit: "r1", by: "w1", at: (1, 1))"#,
    r#"Withheld(side: "red", why: Gone)"#,
    r#"Looked(plans: 1)"#,
    r#"Shown(side: "red", unit: "r1", status: Contingent(Falls("w1")))"#,
    r#"Planned(status: Contingent(Survives("w1")))"#,
    r#"BotDecided(decision: TakeCover(cover: "crate"))"#,
    r#"BotDecided(decision: FollowPath(path: "beat"))"#,
    r#"BotNotForced(bot: "nest#1")"#,
    r#"BotMessageHeld(bot: "nest#1", from: "ana", why: NotSpawned)"#,
    r#"PacketTooBig(to: "ana")"#,
    r#"Desync(peer: "ana", tick: 1)"#,
];

const NONSENSE: &str = "Zzzz";

/// Calls `visit` with each text in `value`, and the variant and field that it is in.
fn texts(value: &mut Value, field: &str, visit: &mut dyn FnMut(&str, &mut String)) {
    let variant = value.name().to_owned();
    let inside = |name: &str| {
        if variant.is_empty() { field.to_owned() } else { format!("{variant}.{name}") }
    };
    match &mut value.kind {
        Kind::Text(text) => visit(field, text),
        Kind::Record(_, fields) => {
            fields.iter_mut().for_each(|it| texts(&mut it.value, &inside(&it.name), visit))
        }
        Kind::Tuple(_, items) | Kind::List(items) => (0..)
            .zip(items)
            .for_each(|(place, item)| texts(item, &inside(&format!("{place}")), visit)),
        Kind::Map(entries) => entries
            .iter_mut()
            .flat_map(|(key, item)| [key, item])
            .for_each(|it| texts(it, field, visit)),
        _ => {}
    }
}

fn refusal(generated: &Generated, pattern: &dyn std::fmt::Display) -> Option<Problem> {
    Scenario::<Coop>::parse(&generated.text(generated.duration, &format!("Never({pattern})"))).err()
}

#[test]
fn every_text_in_an_event_is_a_declared_name_or_reason() {
    let (mut events, mut tried, mut unchecked) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut misspell = |generated: &Generated, text: &str| {
        let event = Value::parse(text, Span::NOWHERE).unwrap();
        events.insert(event.name().to_owned());
        let mut fields = Vec::new();
        texts(&mut event.clone(), "", &mut |field, _| fields.push(field.to_owned()));
        for field in
            fields.into_iter().filter(|field| tried.insert(format!("{} {field}", event.name())))
        {
            assert!(
                refusal(generated, &event).is_none(),
                "{event} happened, and cannot be expected"
            );
            let mut misspelt = event.clone();
            texts(&mut misspelt, "", &mut |within, text| {
                if within == field {
                    NONSENSE.clone_into(text);
                }
            });
            unchecked.extend(refusal(generated, &misspelt).is_none().then_some(field));
        }
    };

    let whole = (0..).map(Generated::new).filter(|it| it.corners.contains(&"every part together"));
    let whole = Vec::from_iter(whole.take(120));
    for generated in &whole {
        let mut happened = Events::default();
        load::<Coop>(&generated.text(generated.duration, "")).run(generated.seed, &mut happened);
        let happened = happened.0.iter().filter(|event| event.name() != "Script");
        happened.for_each(|event| misspell(generated, &event.text));
    }
    RARE.iter().for_each(|event| misspell(&whole[0], event));

    assert_eq!(Vec::from_iter(unchecked), [""; 0], "a misspelling of these is let through");
    let declared = refusal(&whole[0], &NONSENSE).unwrap();
    let unseen =
        declared.choices().iter().filter(|&name| !events.contains(name) && name != "Script");
    assert_eq!(Vec::from_iter(unseen), [""; 0], "add a sample of each to RARE");
    assert!(declared.choices().len() > 50);
}
