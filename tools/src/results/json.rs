//! Rows as JSON Lines.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use super::row::{Columns, FORMAT, Row, check_format, digest, read};
use crate::failure::Failure;
use crate::study::Setting;

#[derive(Serialize, Deserialize)]
struct Line<'a> {
    #[serde(deserialize_with = "whole")]
    seed: u64,
    #[serde(borrow)]
    values: Object<'a, Json>,
    passed: bool,
    digest: String,
    #[serde(borrow)]
    metrics: Object<'a, Option<f64>>,
    failure: Option<Failure>,
    #[serde(deserialize_with = "whole")]
    setting: u64,
    scenario: String,
    set: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<String>,
    /// Format 1 has none of the next three.
    #[serde(skip_serializing_if = "Option::is_none")]
    other_causes: Option<Vec<String>>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    directions: Option<Name<'a>>,
    #[serde(default, deserialize_with = "some_whole", skip_serializing_if = "Option::is_none")]
    format: Option<u64>,
    origin: String,
}

pub fn line(columns: &Columns, row: &Row, shard: Option<String>) -> String {
    let Setting { index, scenario, set, values } = &*row.setting;
    let values = values.iter().map(|(path, value)| (Name(path.into()), value.as_str().into()));
    let names = columns.metrics.iter().map(|name| Name(name.into()));
    let directions = columns.directions.as_ref();
    let line = Line {
        seed: row.seed,
        values: Object(values.collect()),
        passed: row.failure.is_none(),
        digest: row.digest.map_or(String::new(), |digest| format!("{digest:016x}")),
        metrics: Object(names.zip(row.metrics.iter().copied()).collect()),
        failure: row.failure.clone(),
        setting: *index as u64,
        scenario: scenario.clone(),
        set: set.clone(),
        shard,
        other_causes: directions.map(|_| row.other_causes.clone()),
        directions: directions.map(|directions| Name(directions.as_str().into())),
        format: directions.map(|_| FORMAT),
        origin: row.origin.to_string(),
    };
    serde_json::to_string(&line).expect("its keys are text") + "\n"
}

/// What a file's rows hold, going by its first.
#[derive(Default)]
pub struct Layout {
    /// The places of the metrics that are wanted.
    pub metrics: Vec<usize>,
    names: Vec<String>,
    directions: Option<String>,
}

impl Layout {
    /// The layout that `line` has, or why it is not a row.
    pub fn of_row(line: &str) -> Result<(Layout, Columns), String> {
        let Line { values, metrics, shard, directions, .. } = parse(line)?;
        let written = directions.map(|text| text.0.into_owned());
        let columns = Columns {
            paths: values.names().map(str::to_owned).collect(),
            metrics: metrics.names().map(str::to_owned).collect(),
            has_shard: shard.is_some(),
            directions: written.as_ref().map(|text| read("directions", text)).transpose()?,
        };
        let names = columns.metrics.clone();
        Ok((Layout { metrics: (0..names.len()).collect(), names, directions: written }, columns))
    }

    pub fn row(&self, line: &str) -> Result<Row, String> {
        let line = parse(line)?;
        if !line.metrics.names().eq(&self.names) {
            return Err("its metrics are not those of the first row".to_owned());
        } else if line.directions.as_ref().map(|text| &*text.0) != self.directions.as_deref() {
            return Err("its `directions` are not those of the first row".to_owned());
        }
        let text = |value: Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let values = line.values.0.into_iter().map(|(path, value)| (path.0.into(), text(value)));
        let (index, scenario, set) = (line.setting as usize, line.scenario, line.set);
        let failure = line.failure.or((!line.passed).then(|| Failure::new("", "")));
        Ok(Row {
            seed: line.seed,
            setting: Arc::new(Setting { index, scenario, set, values: values.collect() }),
            digest: digest(&line.digest),
            metrics: self.metrics.iter().map(|&at| line.metrics.0[at].1).collect(),
            failure: failure.map(|failure| Failure::new(&failure.cause, &failure.detail)),
            other_causes: line.other_causes.unwrap_or_default(),
            shard: line.shard.map(|shard| read("shard", &shard)).transpose()?,
            origin: read("origin", &line.origin)?,
        })
    }
}

fn parse(line: &str) -> Result<Line<'_>, String> {
    /// All that is asked of a later format.
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }

    let read: Line<'_> = serde_json::from_str(line).or_else(|error| {
        serde_json::from_str(line).map_or(Ok(()), |Versioned { format }| check_format(format))?;
        Err(explain(&error, line))
    })?;
    check_format(read.format.unwrap_or(1)).map(|()| read)
}

/// Says what is wrong with `line`, and under which key. serde would call every line line 1.
fn explain(error: &serde_json::Error, line: &str) -> String {
    let text = error.to_string();
    let reason = text.rsplit_once(" at line ").map_or(&*text, |(reason, _)| reason);
    let key = || line.get(..error.column())?.rsplit_once("\":")?.0.rsplit('"').next();
    match key().filter(|_| error.is_data() && reason.starts_with("invalid")) {
        Some(key) => format!("in `{key}`: {reason}"),
        None => format!("{reason}, at column {}", error.column()),
    }
}

/// A whole number, which pandas may have saved again as `3.0`.
fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let value = Json::deserialize(deserializer)?;
    let float = value.as_f64().filter(|float| float.fract() == 0.0 && (0.0..1e15).contains(float));
    let number = value.as_u64().or(float.map(|float| float as u64));
    number.ok_or_else(|| {
        de::Error::custom(format_args!("invalid value {value}, expected a whole number"))
    })
}

fn some_whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    whole(deserializer).map(Some)
}

/// Whether `line` is the start of some JSON, with no end.
pub fn is_cut_short(line: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(line).is_err_and(|error| error.is_eof())
}

/// An object that is neither hashed nor copied, since each row has a hundred names.
struct Object<'a, T>(Vec<(Name<'a>, T)>);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<T> Object<'_, T> {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| &*name.0)
    }
}

impl<T: Serialize> Serialize for Object<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl<'a, 'de: 'a, T: Deserialize<'de>> Deserialize<'de> for Object<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(PhantomData))
    }
}

struct Entries<'a, T>(PhantomData<Object<'a, T>>);

impl<'a, 'de: 'a, T: Deserialize<'de>> Visitor<'de> for Entries<'a, T> {
    type Value = Object<'a, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Object)
    }
}
