//! Rows as JSON Lines.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use super::row::{Columns, Row, digest, read};
use crate::attempt::Failure;
use crate::study::Setting;

#[derive(Serialize, Deserialize)]
struct Line<'a> {
    seed: u64,
    #[serde(borrow)]
    values: Object<'a, Json>,
    passed: bool,
    digest: String,
    #[serde(borrow)]
    metrics: Object<'a, Option<f64>>,
    failure: Option<Failure>,
    setting: usize,
    scenario: String,
    set: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<String>,
    origin: String,
}

pub fn line(columns: &Columns, row: &Row, shard: Option<String>) -> String {
    let Setting { index, scenario, set, values } = &*row.setting;
    let values = values.iter().map(|(path, value)| (Name(path.into()), value.as_str().into()));
    let names = columns.metrics.iter().map(|name| Name(name.into()));
    let line = Line {
        seed: row.seed,
        values: Object(values.collect()),
        passed: row.failure.is_none(),
        digest: row.digest.map_or(String::new(), |digest| format!("{digest:016x}")),
        metrics: Object(names.zip(row.metrics.iter().copied()).collect()),
        failure: row.failure.clone(),
        setting: *index,
        scenario: scenario.clone(),
        set: set.clone(),
        shard,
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
}

impl Layout {
    /// The layout that `line` has, if it is a row.
    pub fn of_row(line: &str) -> Option<(Layout, Columns)> {
        let Line { values, metrics, shard, .. } = serde_json::from_str(line).ok()?;
        let paths = values.names().map(str::to_owned).collect();
        let metrics = Vec::from_iter(metrics.names().map(str::to_owned));
        let layout = Layout { metrics: (0..metrics.len()).collect(), names: metrics.clone() };
        Some((layout, Columns { paths, metrics, has_shard: shard.is_some() }))
    }

    pub fn row(&self, line: &str) -> Result<Row, String> {
        let line: Line<'_> = serde_json::from_str(line).map_err(|error| error.to_string())?;
        if !line.metrics.names().eq(&self.names) {
            return Err("its metrics are not those of the first row".to_owned());
        }
        let text = |value: Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let values = line.values.0.into_iter().map(|(path, value)| (path.0.into(), text(value)));
        let (index, scenario, set) = (line.setting, line.scenario, line.set);
        Ok(Row {
            seed: line.seed,
            setting: Arc::new(Setting { index, scenario, set, values: values.collect() }),
            digest: digest(&line.digest),
            metrics: self.metrics.iter().map(|&at| line.metrics.0[at].1).collect(),
            failure: line.failure.map(|failure| Failure::new(&failure.cause, &failure.detail)),
            shard: line.shard.map(|shard| read("shard", &shard)).transpose()?,
            origin: read("origin", &line.origin)?,
        })
    }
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
