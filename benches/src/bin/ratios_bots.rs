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

/// How many settings are tried for `hermite` in each case, and the rates that it may have.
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
        let scenario = self.scenario(settings);
        let outcomes: Vec<Outcome> = (0..SEEDS).map(|seed| scenario.run(seed, &mut ())).collect();
        assert!(outcomes.iter().all(Outcome::passed), "{settings}: {:?}", outcomes[0].violations);
        let mean = |name: &str, shape: fn(f64) -> f64| {
            let figures = outcomes.iter().map(|outcome| outcome.metric(name).expect(name));
            figures.map(shape).sum::<f64>() / SEEDS as f64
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

/// The cheapest `hermite` that is as exact as `error` within a delay or, failing that, the most exact.
fn tune_hermite(fight: &Fight, error: f64, within_ms: f64, buffer: f64) -> (String, Figures) {
    let settings = |point: &[f64]| {
        let &[rate, delay, precision, velocity, drag, glide] = point else { unreachable!() };
        format!(
            r#"within: "{within_ms}ms", sync: Positions(
                smoothing: Hermite(delay: "{delay:.0}ms", drag: {drag:.1}, glide: {}),
                send: (rate: {}, precision: {precision:.4}, velocity_precision: {velocity:.3}, angle_precision: 3))"#,
            glide > 0.5,
            RATES[rate as usize],
        )
    };
    let ranges = vec![
        Range::Steps(RATES.len()),
        Range::Linear(0.0, within_ms),
        Range::Log(0.0005, 0.5),
        Range::Log(0.01, 5.0),
        Range::Linear(0.0, 10.0),
        Range::Choice(2),
    ];
    let mut search = Search::new(ranges, 1);
    for rate in 3..RATES.len() {
        let precision = error.min(0.5);
        search.start_at(&[rate as f64, buffer, precision, (precision * 20.0).min(5.0), 0.0, 0.0]);
    }
    search.run(TRIALS, |point| {
        let figures = fight.measure(&settings(point));
        Score::of(figures.positions).at_most(figures.error, error)
    });
    let best = settings(&search.best().expect("there were trials").point);
    let figures = fight.measure(&best);
    (best.split_whitespace().collect::<Vec<_>>().join(" "), figures)
}

/// The bytes of positions alone, over all the bytes of goal sync with its shots and damage, when
/// both may be `within_ms` behind the authority and goal sync waits the best of `delays_ms`.
fn saving(fight: &Fight, within_ms: f64, delays_ms: &[f64]) -> f64 {
    let waiting = |delay| fight.measure(&format!(r#"within: "{within_ms}ms", delay: "{delay}ms""#));
    let goals = delays_ms.iter().map(waiting).min_by(|a, b| a.error.total_cmp(&b.error));
    let goals = goals.expect("there is a delay");
    let (settings, hermite) = tune_hermite(fight, goals.error.max(FLOOR), within_ms, delays_ms[0]);
    let ratio = hermite.positions / goals.messages;
    eprintln!(
        "{:5} {:2} bots within {within_ms:3} ms: goals {:4.1} B/s at {:.4}, \
         hermite {:5.1} B/s at {:.4}: {ratio:5.2}  {settings}",
        fight.link.0, fight.bots, goals.messages, goals.error, hermite.positions, hermite.error,
    );
    ratio
}

/// The geometric mean over links, sizes of fight and two delays: the default one, and 150 ms in all.
fn bytes_saved() -> f64 {
    let mut logs = Vec::new();
    for (link, bots) in LINKS.into_iter().flat_map(|link| [(link, 6), (link, 24)]) {
        let fight = Fight { bots, avatars: PEERS.len(), link, seconds: SECONDS };
        let link_ms = fight.measure(r#"delay: "30ms", within: "300ms""#).delay_ms.ceil() - 30.0;
        let buffers = [150.0, 140.0, 130.0, 120.0].map(|all| all - link_ms);
        for (within_ms, delays_ms) in [(link_ms + 30.0, &[30.0][..]), (150.0, &buffers)] {
            logs.push(libm::log(saving(&fight, within_ms, delays_ms).min(CAP)));
        }
    }
    libm::exp(logs.iter().sum::<f64>() / logs.len() as f64)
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
