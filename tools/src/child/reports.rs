//! The fields by which a program reports what Waylay measures, in a reply or in a `@waylay` line.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value as Json;
use waylay::kernel::{Context, HitClaim, HitVerdict, Position, Time};
use waylay::value::{Problem, Spanned};

/// Declares a struct that has these fields beside its own. serde's `flatten` would do, but it lets
/// unknown fields through.
macro_rules! with_reports {
    ($(#[$about:meta])* $visibility:vis struct $name:ident $(<$life:lifetime>)? { $($own:tt)* }) => {
        $(#[$about])*
        $visibility struct $name $(<$life>)? {
            $($own)*
            #[serde(default, deserialize_with = "or_null")]
            truth: std::collections::BTreeMap<String, $crate::child::reports::Point>,
            #[serde(default, deserialize_with = "or_null")]
            shown: std::collections::BTreeMap<String, $crate::child::reports::Point>,
            #[serde(default, deserialize_with = "or_null")]
            teleport: Vec<String>,
            #[serde(default, deserialize_with = "or_null")]
            despawn: Vec<String>,
            #[serde(default, deserialize_with = "or_null")]
            correction: std::collections::BTreeMap<String, $crate::child::reports::Correction>,
            #[serde(default)]
            claim: $crate::child::reports::Several<$crate::child::reports::Claim>,
            #[serde(default)]
            verdict: $crate::child::reports::Several<$crate::child::reports::Verdict>,
            #[serde(default)]
            checksum: $crate::child::reports::Several<$crate::child::reports::Checksum>,
        }

        impl $(<$life>)? $name $(<$life>)? {
            pub fn reports(&self) -> $crate::child::reports::Reports<'_> {
                let Self { truth, shown, teleport, despawn, correction, claim, verdict, checksum, .. } = self;
                $crate::child::reports::Reports { truth, shown, teleport, despawn, correction, claim, verdict, checksum }
            }
        }
    };
}

pub(crate) use with_reports;

/// Maps are sorted, since many languages write an object's keys in hash order.
pub struct Reports<'a> {
    pub truth: &'a BTreeMap<String, Point>,
    pub shown: &'a BTreeMap<String, Point>,
    pub teleport: &'a [String],
    pub despawn: &'a [String],
    pub correction: &'a BTreeMap<String, Correction>,
    pub claim: &'a Several<Claim>,
    pub verdict: &'a Several<Verdict>,
    pub checksum: &'a Several<Checksum>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "a position is a list of two or three numbers")]
pub enum Point {
    Flat([f64; 2]),
    Solid([f64; 3]),
}

impl From<Point> for Position {
    fn from(point: Point) -> Position {
        match point {
            Point::Flat(point) => point.into(),
            Point::Solid(point) => point.into(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Correction {
    from: Point,
    to: Point,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    shot: Whole,
    target: Option<String>,
    line: Option<[Point; 2]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    by: String,
    shot: Whole,
    target: Option<String>,
    rewind_ms: Option<f64>,
    covered: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checksum {
    tick: Whole,
    value: Json,
    state: Option<Json>,
    #[serde(default, rename = "match")]
    of_match: String,
}

/// Some languages have only floats, and write 93 as `93.0`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "serde_json::Number")]
struct Whole(u64);

impl TryFrom<serde_json::Number> for Whole {
    type Error = String;

    fn try_from(number: serde_json::Number) -> Result<Whole, String> {
        let float = number.as_f64().filter(|it| it.fract() == 0.0 && (0.0..9e15).contains(it));
        let whole = number.as_u64().or(float.map(|float| float as u64));
        whole.map(Whole).ok_or_else(|| format!("{number} is not a whole number from 0 up"))
    }
}

/// One object, a list of them, or `null`.
pub struct Several<T>(Vec<T>);

impl<T> Default for Several<T> {
    fn default() -> Several<T> {
        Several(Vec::new())
    }
}

impl<'de, T: de::DeserializeOwned> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Several<T>, D::Error> {
        // An untagged enum would hide which field is wrong.
        let items = match Json::deserialize(deserializer)? {
            Json::Null => Vec::new(),
            Json::Array(items) => items,
            one => vec![one],
        };
        let read = |item: Json| match item.is_object() {
            true => serde_json::from_value(item).map_err(de::Error::custom),
            false => Err(de::Error::custom(format_args!("{item} is not an object"))),
        };
        items.into_iter().map(read).collect::<Result<_, _>>().map(Several)
    }
}

impl Reports<'_> {
    pub fn carry_out(&self, cx: &mut Context<'_>) -> Result<(), Problem> {
        self.truth.iter().for_each(|(entity, &at)| cx.truth(entity, at));
        self.teleport.iter().for_each(|entity| cx.teleport(entity));
        self.correction.iter().for_each(|(entity, it)| cx.correction(entity, it.from, it.to));
        self.shown.iter().for_each(|(entity, &at)| cx.shown(entity, at));
        for Claim { shot, target, line } in &self.claim.0 {
            let line = line.map(|ends| ends.map(Position::from));
            cx.claim(HitClaim { shot: shot.0, target: target.as_deref(), line });
        }
        for Verdict { by, shot, target, rewind_ms, covered } in &self.verdict.0 {
            cx.verdict(HitVerdict {
                by: cx.identity().roster.find(&Spanned::from(by))?,
                shot: shot.0,
                target: target.as_deref(),
                rewind: rewind_ms
                    .map(|millis| Time::from_secs_f64(millis.clamp(-1e12, 1e12) / 1e3)),
                is_covered: *covered,
            });
        }
        self.despawn.iter().for_each(|entity| cx.despawn(entity));
        self.checksum.0.iter().try_for_each(|checksum| checksum.report(cx))
    }
}

impl Checksum {
    fn report(&self, cx: &mut Context<'_>) -> Result<(), Problem> {
        let tick = u32::try_from(self.tick.0)
            .map_err(|_| Problem::new(format!("a checksum's tick is at most {}", u32::MAX)))?;
        let value = match &self.value {
            Json::String(text) => text.clone(),
            Json::Number(number) => match Whole::try_from(number.clone()) {
                Ok(Whole(whole)) => whole.to_string(),
                Err(_) => number.to_string(),
            },
            _ => return Err(Problem::new("a checksum's `value` is text or a number")),
        };
        cx.enter_match(&self.of_match);
        match &self.state {
            Some(state) => cx.checksum_with_state(tick, value, state),
            None => cx.checksum(tick, value),
        }
        Ok(())
    }
}
