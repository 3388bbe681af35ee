//! A process as a [`Node`]: each call becomes a request, and its reply is carried out.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value as Json};
use waylay::kernel::{Context, Failure, Node, Packet, Stream, Time};
use waylay::scenario::Settings;
use waylay::value::{Field, Loader, Problem, Spanned};

use super::affinity;
use super::manifest::{Action, Manifest};
use super::process::Process;
use super::program::Program;
use super::protocol::{Call, Clocks, Incoming, Lines, Outgoing, Reply, Request, Start};

/// The most packets and wake-ups in one reply.
const MAX_IN_REPLY: usize = 4096;

/// The most packets that wait for a program that polls, as in a socket's buffer.
const MAX_WAITING: usize = 16_384;

/// The most requests to one peer at one instant. The run's own budget of events would take hours
/// to stop a program that keeps asking to be woken at once.
const MAX_AT_ONCE: u32 = 50_000;

/// A program, with the settings that one scenario gives it. It is cheap to clone.
#[derive(Clone)]
pub struct Role {
    pub(super) program: Arc<Program>,
    settings: Arc<Map<String, Json>>,
    tick_rate: u32,
}

impl Role {
    /// Reads those of the fields of `game` that `program` declares, and leaves the rest.
    pub fn load(
        program: Arc<Program>,
        game: &[Field],
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Role, Problem> {
        let manifest = &program.manifest;
        // The log keeps this, so that a replay can tell other rules from a divergence.
        let rules = manifest.rules.unwrap_or(1);
        loader.note(&manifest.name.as_str().into(), format_args!("a program, rules {rules}"));
        let tick_rate = settings.lobby().tick_rate;
        Ok(Role { settings: Arc::new(manifest.read_settings(game)?), program, tick_rate })
    }

    /// A peer in this role. It gets its process when it starts.
    pub fn node(&self) -> Child {
        let conversation = Conversation {
            process: None,
            lines: Lines::default(),
            requests: 0,
            instant: (Time::ZERO, 0),
            payload: Vec::new(),
        };
        Child { role: self.clone(), conversation, waiting: Vec::new() }
    }
}

/// A peer that is a child process.
pub struct Child {
    role: Role,
    conversation: Conversation,
    /// The packets that it has not been given yet.
    waiting: Vec<Incoming>,
}

struct Conversation {
    process: Option<Process>,
    lines: Lines,
    requests: u64,
    /// The uptime of the last request, and how many were made at it.
    instant: (Time, u32),
    payload: Vec<u8>,
}

impl Child {
    /// Has its player do `action`.
    pub fn act(&mut self, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        let call = Call::Act { action: &action.name, fields: &action.fields };
        self.conversation.call(call, &self.role.program.manifest, cx)
    }

    fn deliver(
        &mut self,
        call: fn(&[Incoming]) -> Call<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let result = self.conversation.call(call(&self.waiting), &self.role.program.manifest, cx);
        self.waiting.clear();
        result
    }
}

impl Node for Child {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let (identity, role) = (cx.identity().clone(), &self.role);
        self.conversation.process = Some(role.program.take()?);
        let start = Start {
            me: identity.roster.name(identity.me),
            peers: identity.roster.names().iter().collect(),
            life: identity.life,
            seed: identity.stream("program").bits() as u32,
            shared_seed: Stream::new(identity.seed, "programs").bits() as u32,
            tick_rate: role.tick_rate,
            settings: &role.settings,
        };
        self.conversation.call(Call::Start(start), &role.program.manifest, cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push(Incoming {
                from: cx.name(packet.from),
                lane: packet.lane.index(),
                data: BASE64_STANDARD.encode(packet.bytes),
            });
        }
        if self.role.program.manifest.polls {
            return Ok(());
        }
        self.deliver(|packets| Call::Receive { packets }, cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.deliver(|packets| Call::Wake { packets }, cx)
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.conversation.call(Call::Leave, &self.role.program.manifest, cx)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        affinity::unpin();
        if let Some(process) = self.conversation.process.take() {
            self.role.program.retire(process);
        }
    }
}

impl Conversation {
    /// A process that fails is killed, since nothing more that it says can be trusted.
    fn call(
        &mut self,
        call: Call<'_>,
        manifest: &Manifest,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let result = self.exchange(call, manifest, cx);
        if let Some(process) = self.process.take_if(|_| result.is_err()) {
            process.kill();
        }
        result
    }

    fn exchange(
        &mut self,
        call: Call<'_>,
        manifest: &Manifest,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let uptime = cx.uptime();
        self.instant = (uptime, if self.instant.0 == uptime { self.instant.1 + 1 } else { 1 });
        if self.instant.1 > MAX_AT_ONCE {
            let deed = format_args!("had been called {MAX_AT_ONCE} times with no time passing");
            return Err(call.blame(deed, "; `wake_at` is an uptime, not a delay"));
        }

        self.requests += 1;
        let clocks = Clocks { now: cx.now().as_micros(), uptime: uptime.as_micros() };
        let request = Request { id: self.requests, call, clocks: Some(clocks) };
        let process = self.process.as_mut().ok_or_else(|| Failure::new("it has not started"))?;
        process.bring_near();
        let mut reply: Reply<'_> = self.lines.ask(process, &request)?;

        let (complaint, exits) = (reply.fail.take(), reply.exit);
        carry_out(reply, manifest, &mut self.payload, cx).map_err(|problem| {
            request.call.blame("gave a reply that cannot be carried out: ", problem.to_line())
        })?;
        if exits {
            // It may well take that at its word, so it is not used again.
            self.process = None;
        }
        complaint.map_or(Ok(()), |complaint| Err(Failure::new(complaint)))
    }
}

pub(super) fn carry_out(
    reply: Reply<'_>,
    manifest: &Manifest,
    payload: &mut Vec<u8>,
    cx: &mut Context<'_>,
) -> Result<(), Problem> {
    if reply.send.len() + reply.wake_at.len() > MAX_IN_REPLY {
        return Err(Problem::new(format!("it has more than {MAX_IN_REPLY} packets and wake-ups")));
    }
    reply.send.iter().try_for_each(|packet| send(packet, manifest, payload, cx))?;
    reply.reports().carry_out(cx)?;
    for event in reply.emit {
        cx.emit_value(manifest.read_event(event)?);
    }
    for (name, amount) in &reply.count {
        cx.count(declared("declared counter", name, &manifest.counters)?, *amount);
    }
    for (name, values) in &reply.sample {
        let name = declared("declared distribution", name, &manifest.distributions)?;
        values.iter().for_each(|&value| cx.sample(name, value));
    }
    for uptime in reply.wake_at {
        // A program has no way to say "never", so however far off a time is, it is meant.
        cx.wake_at(Time::from_micros(uptime.ceil() as i64).clamp(Time::ZERO, Time::NEVER / 2));
    }
    if reply.exit {
        cx.exit();
    }
    Ok(())
}

fn send(
    Outgoing { to, lane, data }: &Outgoing<'_>,
    manifest: &Manifest,
    payload: &mut Vec<u8>,
    cx: &mut Context<'_>,
) -> Result<(), Problem> {
    let to = cx.identity().roster.find(&Spanned::from(to))?;
    let lane =
        manifest.lane(*lane).ok_or_else(|| Problem::new(format!("lane {lane} is not declared")))?;
    payload.clear();
    BASE64_STANDARD
        .decode_vec(data.as_bytes(), payload)
        .map_err(|error| Problem::new("a packet's `data` is not base64").hint(error.to_string()))?;
    cx.send_on(lane, to, payload);
    Ok(())
}

fn declared<'a>(what: &str, name: &'a String, known: &[String]) -> Result<&'a str, Problem> {
    if known.contains(name) {
        Ok(name)
    } else {
        Err(Problem::unknown(what, &Spanned::from(name), known))
    }
}
