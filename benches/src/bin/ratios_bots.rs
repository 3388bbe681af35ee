//! What goal sync saves against streaming positions, and how the cost of a bot grows with the crowd.
//!
//! It prints `bots.bytes_saved` and `bots.growth`, and each case on standard error.

use std::fmt::Write;

use waylay::coop::Coop;
use waylay::kernel::Stream;
use waylay::log::Outcome;
use waylay::run::Scenario;
use waylay_benches::{rates, report};
use waylay_cli::search::{Range, Score, Search};

const PEERS: [&str; 4] = ["ana", "ben", "cy", "dee"];

const LINKS: [(&str, &str); 4] = [
    ("lan", "(preset: Lan)"),
    ("wifi", "(preset: Wifi)"),
    ("lte", "(preset: Lte)"),
    ("lossy", r#"(latency: "40ms", jitter: "15ms", loss: 0.02)"#),
];

/// The side of the square of ground that each avatar has, with its obstacles, path and cover.
const PLOT: f64 = 16.0;

/// A lost goal is rare and costly, so each figure pools this many fights of this many seconds.
const SEEDS: u64 = 3;
const SECONDS: u32 = 30;

/// How many settings are tried for each stream in each case, and the rates that `hermite` may have.
const TRIALS: usize = 40;
const RATES: [f64; 11] = [3.0, 4.0, 5.0, 6.0, 7.5, 10.0, 12.0, 15.0, 20.0, 30.0, 60.0];

/// No error counts as less than 1% of a bot's movement in a frame, and no case as more than 10
/// times better, so that a few perfect cases cannot carry the mean.
const FLOOR: f64 = 0.0005;
const CAP: f64 = 10.0;

/// A fight of `bots` against `avatars`, which run laps and shoot back. Nobody dies.
struct Fight {
    bots: usize,
    avatars: usize,
    link: (&'static str, &'static str),
    seconds: u32,
}

impl Fight {
    fn scenario(&self, settings: &str) -> Scenario<Coop> {
        let mut luck = Stream::new(1, "layout");
        let columns = self.avatars.isqrt();
        let plot =
            |index: usize| ((index % columns) as f64 * PLOT, (index / columns) as f64 * PLOT);
        let [mut avatars, mut guns, mut obstacles, mut paths, mut cover, mut bots] =
            [const { String::new() }; 6];
        for index in 0..self.avatars {
            let (x, y) = plot(index);
            let at = |dx: f64, dy: f64| format!("({}, {})", x + dx, y + dy);
            let (owner, curve) = (PEERS[index % PEERS.len()], ["Circle", "Eight"][index % 2]);
            let lap =
                format!(r#"center: {}, radius: 5, period: "{}s""#, at(0.0, 0.0), 7 + luck.below(5));
            _ = write!(avatars, r#"(id: "a{index}", owner: "{owner}", motion: {curve}({lap})),"#);
            _ = write!(guns, r#"(avatar: "a{index}", damage: 1),"#);
            _ = write!(obstacles, "(from: {}, to: {}),", at(-2.0, 6.0), at(2.0, 7.0));
            _ = write!(obstacles, "(from: {}, to: {}),", at(6.0, -2.0), at(7.0, 1.0));
            _ = write!(cover, r#"(id: "n{index}", at: {}),"#, at(0.0, 7.5));
            _ = write!(cover, r#"(id: "e{index}", at: {}),"#, at(7.5, 0.0));
            let points = [at(-4.0, -4.0), at(4.0, -4.0), at(4.0, 4.0), at(-4.0, 4.0)].join(", ");
            _ = write!(paths, r#"(id: "p{index}", points: [{points}], closed: true),"#);
        }
        for index in 0..self.bots {
            let (x, y) = plot(index % self.avatars);
            let (x, y) = (x + luck.between(-5.0, 5.0), y + luck.between(-5.0, 5.0));
            let kind = ["grunt", "grunt", "leaper", "grunt", "titan", "grunt"][index % 6];
            _ = write!(bots, r#"(id: "b{index}", kind: "{kind}", at: ({x:.2}, {y:.2})),"#);
        }
        let kinds =
            ["grunt", "leaper", "titan"].map(|id| format!(r#"(id: "{id}", health: 99999)"#));
        let Fight { link: (_, link), seconds, .. } = self;
        let text = format!(
            r#"Scenario(duration: "{seconds}s", peers: {PEERS:?}, network: {link}, game: (
                avatars: [{avatars}], bots: [{bots}],
                arena: (obstacles: [{obstacles}], paths: [{paths}], cover: [{cover}]),
                fight: (kinds: [{}], guns: [{guns}], {settings})))"#,
            kinds.join(", ")
        );
        Scenario::parse(&text).unwrap_or_else(|problem| panic!("{problem}"))
    }

    fn measure(&self, settings: &str) -> Figures {
        self.measure_unless(settings, f64::INFINITY)
    }

    /// Stops at the first fight whose error is over `hopeless`.
    fn measure_unless(&self, settings: &str, hopeless: f64) -> Figures {
        let (scenario, mut outcomes) = (self.scenario(settings), Vec::<Outcome>::new());
        for seed in 0..SEEDS {
            if outcomes.last().is_none_or(|last| last.metric("bots.error_within") <= Some(hopeless))
            {
                outcomes.push(scenario.run(seed, &mut ()));
            }
        }
        assert!(outcomes.iter().all(Outcome::passed), "{settings}: {:?}", outcomes[0].violations);
        let mean = |name: &str, shape: fn(f64) -> f64| {
            let figures = outcomes.iter().map(|outcome| outcome.metric(name).expect(name));
            figures.map(shape).sum::<f64>() / outcomes.len() as f64
        };
        let per_bot = |name| mean(name, |bytes| bytes) / (self.bots * (PEERS.len() - 1)) as f64;
        Figures {
            error: mean("bots.error_within", |error| error * error).sqrt(),
            delay_ms: mean("bots.visual_delay_ms", |delay| delay),
            messages: per_bot("net.bytes_per_s.bots"),
            positions: per_bot("net.bytes_per_s.bot_positions"),
        }
    }
}

struct Figures {
    error: f64,
    delay_ms: f64,
    /// Bytes a second for each bot and follower, headers included, by lane.
    messages: f64,
    positions: f64,
}

/// What a stream of positions has to match.
#[derive(Clone, Copy)]
struct Aim {
    error: f64,
    within_ms: f64,
    /// The buffer that takes up that delay, in ms.
    buffer: f64,
}

/// The ranges of one strategy's settings, where their search starts, and a point as a scenario has it.
struct Space {
    ranges: Vec<Range>,
    starts: Vec<Vec<f64>>,
    written: fn(&[f64]) -> String,
}

type Named = (&'static str, fn(Aim) -> Space);

const STREAMS: [Named; 3] = [("hermite", hermite), ("threshold", threshold), ("trail", trail)];

/// Ranges for the buffer, both precisions and the drag, which every stream has, and then its `own`.
fn ranges(aim: Aim, own: &[Range]) -> Vec<Range> {
    let precisions = [Range::Log(0.0002, 0.5), Range::Log(0.005, 5.0)];
    [&[Range::Linear(0.0, aim.within_ms)], &precisions[..], &[Range::Linear(0.0, 10.0)], own]
        .concat()
}

/// The fields of `send` that every stream has.
fn precisions(point: &[f64]) -> String {
    format!("precision: {:.4}, velocity_precision: {:.3}, angle_precision: 3", point[1], point[2])
}

fn spline(point: &[f64], glide: f64) -> String {
    format!(r#"Hermite(delay: "{:.0}ms", drag: {:.1}, glide: {})"#, point[0], point[3], glide > 0.5)
}

fn hermite(aim: Aim) -> Space {
    let precision = aim.error.min(0.5);
    let start = |rate| vec![aim.buffer, precision, (precision * 20.0).min(5.0), 0.0, rate, 0.0];
    Space {
        ranges: ranges(aim, &[Range::Steps(RATES.len()), Range::Choice(2)]),
        starts: (3..RATES.len()).map(|rate| start(rate as f64)).collect(),
        written: |point| {
            let (spline, rate) = (spline(point, point[5]), RATES[point[4] as usize]);
            format!("smoothing: {spline}, send: (rate: {rate}, {})", precisions(point))
        },
    }
}

/// The errors that are worth a packet, and the heartbeats in ms, that a sender on change may have.
const DISTANCES: Range = Range::Log(0.0003, 1.0);
const HEARTBEATS: Range = Range::Log(30.0, 3000.0);

/// Only positions are scored, so no packet goes for the sake of an angle.
fn threshold(aim: Aim) -> Space {
    let start = |(factor, heartbeat): (f64, f64)| {
        vec![aim.buffer, aim.error, aim.error * 4.0, 0.0, aim.error * factor, heartbeat, 0.0]
    };
    let starts = [(1.0, 100.0), (2.0, 1000.0), (2.0, 250.0), (4.0, 1000.0), (4.0, 100.0)];
    Space {
        ranges: ranges(aim, &[DISTANCES, HEARTBEATS, Range::Choice(2)]),
        starts: starts.map(start).into(),
        written: |point| {
            format!(
                r#"smoothing: Threshold(distance: {:.4}, angle: 1000, heartbeat: "{:.0}ms", receiver: {}), send: ({})"#,
                point[4],
                point[5],
                spline(point, point[6]),
                precisions(point)
            )
        },
    }
}

fn trail(aim: Aim) -> Space {
    let start = |(factor, margin, loss): (f64, f64, f64)| {
        let (precision, distance) = (aim.error * 1.5, aim.error * factor);
        vec![aim.buffer, precision, aim.error * 20.0, 0.0, distance, 2000.0, margin, loss, 1.0]
    };
    let starts = [(2.0, 20.0, 0.0005), (3.0, 20.0, 0.02), (6.0, 40.0, 0.02), (2.0, 50.0, 0.1)];
    let own = [Range::Linear(0.0, 100.0), Range::Log(0.0002, 0.3), Range::Steps(3)];
    Space {
        ranges: ranges(aim, &[&[DISTANCES, HEARTBEATS], &own[..]].concat()),
        starts: starts.map(start).into(),
        written: |point| {
            let &[delay, _, _, drag, distance, heartbeat, margin, loss, knots] = point else {
                unreachable!()
            };
            // The least of losses stands for none, and so for no repeats.
            let repeats = if loss < 0.001 { "0".to_owned() } else { format!("2, loss: {loss:.4}") };
            format!(
                r#"smoothing: Trail(delay: "{delay:.0}ms", drag: {drag:.1}, distance: {distance:.4}, heartbeat: "{heartbeat:.0}ms",
                    margin: "{margin:.0}ms", repeats: {repeats}, knots: {}, memory: "0s"), send: ({})"#,
                knots + 1.0,
                precisions(point)
            )
        },
    }
}

/// The cheapest settings that are as exact as `aim` or, failing that, the most exact.
fn tune(fight: &Fight, aim: Aim, Space { ranges, starts, written }: Space) -> (String, Figures) {
    let measure = |point: &[f64], hopeless| {
        let settings =
            format!(r#"within: "{}ms", sync: Positions({})"#, aim.within_ms, written(point));
        fight.measure_unless(&settings, hopeless)
    };
    let mut search = Search::new(ranges, 1);
    starts.iter().for_each(|start| search.start_at(start));
    search.run(TRIALS, |point| {
        let figures = measure(point, 2.0 * aim.error);
        Score::of(figures.positions).at_most(figures.error, aim.error)
    });
    let best = &search.best().expect("there were trials").point;
    (written(best).split_whitespace().collect::<Vec<_>>().join(" "), measure(best, f64::INFINITY))
}

/// The bytes of positions alone, over all the bytes of goal sync with its shots and damage, when
/// both may be `within_ms` behind the authority and goal sync waits the best of `delays_ms`. That
/// is given for each of [`STREAMS`], and last for the cheapest of them that is exact enough.
fn savings(fight: &Fight, within_ms: f64, delays_ms: &[f64]) -> Vec<f64> {
    let waiting = |delay| fight.measure(&format!(r#"within: "{within_ms}ms", delay: "{delay}ms""#));
    let goals = delays_ms.iter().map(waiting).min_by(|a, b| a.error.total_cmp(&b.error));
    let goals = goals.expect("there is a delay");
    let aim = Aim { error: goals.error.max(FLOOR), within_ms, buffer: delays_ms[0] };
    eprintln!(
        "{} with {} bots within {within_ms} ms: goals {:.1} B/s at {:.4}",
        fight.link.0, fight.bots, goals.messages, goals.error
    );
    let streams = STREAMS.map(|(name, space)| {
        let (settings, figures) = tune(fight, aim, space(aim));
        let (bytes, error) = (figures.positions, figures.error);
        let (ratio, mark) = (bytes / goals.messages, if error > aim.error { "†" } else { " " });
        eprintln!("  {name:9} {bytes:6.1} B/s at {error:.4}: {ratio:5.2}{mark} {settings}");
        figures
    });
    let score = |it: &&Figures| Score::of(it.positions).at_most(it.error, aim.error).order();
    let best = streams.iter().min_by_key(score);
    streams.iter().chain(best).map(|figures| figures.positions / goals.messages).collect()
}

/// The geometric mean, against the best stream in each case, over links, sizes of fight and two
/// delays: the default one, and 150 ms in all.
fn bytes_saved() -> f64 {
    let mut cases = Vec::new();
    for (link, bots) in LINKS.into_iter().flat_map(|link| [(link, 6), (link, 24)]) {
        let fight = Fight { bots, avatars: PEERS.len(), link, seconds: SECONDS };
        let link_ms = fight.measure(r#"delay: "30ms", within: "300ms""#).delay_ms.ceil() - 30.0;
        let buffers = [150.0, 140.0, 130.0, 120.0].map(|all| all - link_ms);
        for (within_ms, delays_ms) in [(link_ms + 30.0, &[30.0][..]), (150.0, &buffers)] {
            cases.push(savings(&fight, within_ms, delays_ms));
        }
    }
    let mut mean = 0.0;
    for (index, name) in STREAMS.map(|(name, _)| name).into_iter().chain(["the best"]).enumerate() {
        let mut ratios = Vec::from_iter(cases.iter().map(|case| case[index].min(CAP)));
        ratios.sort_by(f64::total_cmp);
        let (count, logs) = (ratios.len(), ratios.iter().map(|&ratio| libm::log(ratio)));
        mean = libm::exp(logs.sum::<f64>() / count as f64);
        let median = ratios[(count - 1) / 2].midpoint(ratios[count / 2]);
        eprintln!("against {name}: mean {mean:.2}, median {median:.2}, least {:.2}", ratios[0]);
    }
    mean
}

/// The cost of a bot's tick among 2,000 over that among 200, with ten bots to each avatar's plot.
fn growth() -> f64 {
    let [small, large] = [200, 2000].map(|bots| {
        let fight = Fight { bots, avatars: bots / 10, link: LINKS[3], seconds: 4 };
        let scenario = fight.scenario("");
        move || {
            assert!(scenario.run(1, &mut ()).passed());
            bots as u64 * u64::from(fight.seconds) * 60
        }
    });
    let [small, large] = rates([&mut { small }, &mut { large }]);
    eprintln!(
        "one bot's tick on four peers: {:.0} ns among 200, {:.0} ns among 2,000",
        1e9 / small,
        1e9 / large
    );
    small / large
}

fn main() {
    report("bots.growth", growth());
    report("bots.bytes_saved", bytes_saved());
}
