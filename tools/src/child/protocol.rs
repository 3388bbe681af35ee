//! The lines that pass between Waylay and a program, and one conversation in them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value as Json};
use waylay::kernel::Failure;

use super::process::Process;
use super::reports::with_reports;

/// Raised when a program written for the last version would no longer work.
pub const VERSION: u32 = 1;

/// How many characters of a bad line are shown.
const QUOTED: usize = 80;

#[derive(Serialize)]
pub struct Request<'a> {
    /// 0 for `hello`, 1 for `start`, and counting on from there.
    pub id: u64,
    #[serde(flatten)]
    pub call: Call<'a>,
    #[serde(flatten)]
    pub clocks: Option<Clocks>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Call<'a> {
    Hello { protocol: u32 },
    Start(Start<'a>),
    Receive { packets: &'a [Incoming] },
    Wake { packets: &'a [Incoming] },
    Act { action: &'a str, fields: &'a Map<String, Json> },
    Leave,
}

#[derive(Serialize)]
pub struct Start<'a> {
    pub me: &'a str,
    pub peers: Vec<&'a str>,
    pub life: u16,
    /// Seeds have 32 bits, which every language's numbers and generators can take.
    pub seed: u32,
    pub shared_seed: u32,
    pub tick_rate: u32,
    pub settings: &'a Map<String, Json>,
}

/// In microseconds.
#[derive(Serialize)]
pub struct Clocks {
    pub now: i64,
    pub uptime: i64,
}

#[derive(Serialize)]
pub struct Incoming {
    pub from: Arc<str>,
    pub lane: usize,
    /// In base64.
    pub data: String,
}

with_reports! {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Reply<'a> {
        id: u64,
        #[serde(borrow, default, deserialize_with = "or_null")]
        pub send: Vec<Outgoing<'a>>,
        /// Some languages have only floats.
        #[serde(default, deserialize_with = "or_null")]
        pub wake_at: Vec<f64>,
        #[serde(default, deserialize_with = "or_null")]
        pub emit: Vec<Emitted>,
        #[serde(default, deserialize_with = "or_null")]
        pub count: BTreeMap<String, f64>,
        #[serde(default, deserialize_with = "or_null")]
        pub sample: BTreeMap<String, Vec<f64>>,
        #[serde(default, deserialize_with = "or_null")]
        pub exit: bool,
        pub fail: Option<String>,
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outgoing<'a> {
    #[serde(borrow)]
    pub to: Cow<'a, str>,
    #[serde(default, deserialize_with = "or_null")]
    pub lane: u8,
    #[serde(borrow)]
    pub data: Cow<'a, str>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Emitted {
    pub event: String,
    #[serde(default, deserialize_with = "or_null")]
    pub fields: Map<String, Json>,
}

/// A line that answers a request.
pub trait Answer<'a>: Deserialize<'a> {
    /// The id of the request that it says it answers.
    fn id(&self) -> u64;
}

impl<'a> Answer<'a> for Reply<'a> {
    fn id(&self) -> u64 {
        self.id
    }
}

/// Reads `null` as left out, since that is how many languages write an empty list.
pub fn or_null<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// The buffers of a conversation, which a reply borrows from.
#[derive(Default)]
pub struct Lines {
    request: Vec<u8>,
    reply: Vec<u8>,
}

impl Lines {
    /// Puts `request` to `process`, and reads its answer.
    pub fn ask<'a, A: Answer<'a>>(
        &'a mut self,
        process: &mut Process,
        request: &Request<'_>,
    ) -> Result<A, Failure> {
        self.request.clear();
        serde_json::to_writer(&mut self.request, request)?;
        self.request.push(b'\n');
        process
            .exchange(&self.request, &mut self.reply)
            .map_err(|trouble| request.call.blame(&trouble, trouble.hint()))?;

        // .NET starts its output with a byte-order mark.
        let line = self.reply.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.reply);
        let line = line.trim_ascii();
        read(line, request.id).map_err(|reason| {
            request
                .call
                .blame(format_args!("printed `{}`", quote(line)), format_args!(": {reason}"))
        })
    }
}

pub fn read<'a, A: Answer<'a>>(line: &'a [u8], id: u64) -> Result<A, String> {
    if !line.starts_with(b"{") {
        return Err("a reply is a JSON object; print anything else to standard error".to_owned());
    }
    let answer: A = serde_json::from_slice(line).map_err(|error| {
        // Python writes these unless it is told not to, and the quoted line may stop short of them.
        let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
        match [&b"NaN"[..], b"Infinity"].iter().any(|word| rest.starts_with(word)) {
            true => format!("{error}, and JSON has no NaN or Infinity"),
            false => error.to_string(),
        }
    })?;
    if answer.id() != id {
        return Err(format!("the request's id was {id}; give each request just one reply"));
    }
    Ok(answer)
}

fn quote(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    let mut characters = line.chars();
    let start: String = characters.by_ref().take(QUOTED).collect();
    if characters.next().is_some() { start + "..." } else { start }
}

impl Call<'_> {
    /// The failure of a program that did `deed` in answer to this. It does not name the program,
    /// since it goes into the log.
    pub fn blame(&self, deed: impl fmt::Display, detail: impl fmt::Display) -> Failure {
        let occasion = match self {
            Call::Hello { .. } => "`hello`".to_owned(),
            Call::Start(_) => "`start`".to_owned(),
            Call::Receive { packets: [packet] } => format!("a packet from {}", packet.from),
            Call::Receive { .. } => "`receive`".to_owned(),
            Call::Wake { .. } => "`wake`".to_owned(),
            Call::Act { action, .. } => format!("the action {action}"),
            Call::Leave => "`leave`".to_owned(),
        };
        Failure::new(format_args!("on {occasion}, the program {deed}{detail}"))
    }
}
