//! The unmodified program: ordinary Rust on the standard library, which knows nothing of Waylay.
//!
//! Its arguments are steps with commas between them, as in `bind 0.0.0.0:7000 , say ready , echo`.

#![expect(clippy::disallowed_types, reason = "it reads the clock and entropy as any game does")]

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::io::Write;
use std::net::{SocketAddr, UdpSocket};
use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

struct Guest {
    socket: Option<UdpSocket>,
    started: (Instant, SystemTime),
}

pub fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let words = Vec::from_iter(arguments.iter().map(String::as_str));
    let mut guest = Guest { socket: None, started: (Instant::now(), SystemTime::now()) };
    words.split(|&word| word == ",").for_each(|step| guest.take(step));
    ExitCode::SUCCESS
}

fn number(word: &str) -> u64 {
    word.parse().unwrap()
}

fn millis(word: &str) -> Duration {
    Duration::from_millis(number(word))
}

fn date() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

fn random() -> u64 {
    RandomState::new().build_hasher().finish()
}

/// What `send` sends. Its period divides no fragment's length, so a piece out of place shows.
fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|at| (at % 251) as u8).collect()
}

impl Guest {
    fn take(&mut self, step: &[&str]) {
        match *step {
            ["say", ref words @ ..] => println!("{}", words.join(" ")),
            ["mutter", ref words @ ..] => eprint!("{}", words.join(" ")),
            ["variable", name] => println!("{name} is {:?}", std::env::var(name).ok()),
            ["print", file] => print!("{}", fs::read_to_string(file).unwrap()),
            ["tally", file] => println!("tally {}", tally(file)),
            ["where", file] => println!("{}", fs::canonicalize(file).unwrap().display()),
            ["random"] => println!("{:x}", random()),
            ["clocks"] => self.print_clocks(),
            ["date"] => println!("{}", date().as_millis()),
            ["obey"] => std::io::stdin().lines().for_each(|line| {
                self.take(&Vec::from_iter(line.unwrap().split(' ')));
            }),
            ["sleep", time] => thread::sleep(millis(time)),
            ["wait"] => thread::sleep(Duration::MAX),
            ["every", time, ref step @ ..] => loop {
                thread::sleep(millis(time));
                self.take(step);
            },
            ["forever", ref step @ ..] => loop {
                self.take(step);
            },
            ["seldom", ..] if !date().as_secs().is_multiple_of(4) => {}
            ["seldom", ref step @ ..] => self.take(step),
            ["spin"] => loop {
                std::hint::spin_loop();
            },
            ["exit", status] => std::process::exit(number(status) as i32),
            ["abort"] => std::process::abort(),
            ["bind", address] => {
                self.socket = Some(UdpSocket::bind(address).unwrap());
                let _ = self.socket().set_broadcast(true);
            }
            ["send", to, length] => self.send(&pattern(number(length) as usize), to),
            ["send-tally", to, file] => self.send(&tally(file).to_le_bytes(), to),
            ["listen"] => loop {
                let (bytes, from) = self.receive(None).unwrap();
                assert_eq!(bytes, pattern(bytes.len()));
                println!("{} bytes from {from}", bytes.len());
            },
            ["echo"] => loop {
                let (bytes, from) = self.receive(None).unwrap();
                self.send(&bytes, from);
            },
            ["ping", to, gap, count] => self.ping(to, millis(gap), number(count) as u32),
            ["bank", ref flaws @ ..] => self.bank(flaws == ["forgetful"]),
            ["pay", to] => self.pay(to),
            ["report", me, millis] => crate::reports::print(me, number(millis) as i64),
            ["reply"] => crate::reports::reply(),
            ["chatter", ref others @ ..] => self.chatter(others),
            _ => panic!("there is no step {step:?}"),
        }
    }

    fn socket(&self) -> &UdpSocket {
        self.socket.as_ref().unwrap()
    }

    fn send(&self, bytes: &[u8], to: impl std::net::ToSocketAddrs) {
        assert_eq!(self.socket().send_to(bytes, to).unwrap(), bytes.len());
    }

    /// The next datagram, unless the deadline comes first.
    fn receive(&self, deadline: Option<Instant>) -> Option<(Vec<u8>, SocketAddr)> {
        let patience = deadline.map(|it| it.saturating_duration_since(Instant::now()));
        self.socket().set_read_timeout(patience).ok()?;
        let mut buffer = [0; 8192];
        let (length, from) = self.socket().recv_from(&mut buffer).ok()?;
        Some((buffer[..length].to_vec(), from))
    }

    fn print_clocks(&self) {
        let wall = self
            .started
            .1
            .elapsed()
            .map_or_else(|earlier| -earlier.duration().as_secs_f64(), |later| later.as_secs_f64());
        println!("steady {:.3}, wall {wall:.3}", self.started.0.elapsed().as_secs_f64());
    }

    /// Sends its clock's reading, and times the echoes. It then waits on for those that are late.
    fn ping(&self, to: &str, gap: Duration, count: u32) {
        let micros = || self.started.0.elapsed().as_micros() as u64;
        for sent in 1..=count {
            self.send(&micros().to_le_bytes(), to);
            let next = (sent < count).then(|| self.started.0 + gap * sent);
            while let Some((bytes, _)) = self.receive(next) {
                let took = (micros() - u64::from_le_bytes(bytes.try_into().unwrap())) as f64 / 1e3;
                println!(r#"@waylay {{"count": {{"echoes": 1}}, "sample": {{"rtt_ms": {took}}}}}"#);
            }
        }
    }

    /// Takes numbered payments, and should pass over one that it has had. The planted bug is to
    /// remember only the last, which is enough until packets overtake each other.
    fn bank(&self, is_forgetful: bool) {
        let (mut last, mut taken) = (None, BTreeSet::new());
        while let Some((payment, from)) = self.receive(None) {
            let is_new = match is_forgetful {
                true => last.replace(payment.clone()).as_ref() != Some(&payment),
                false => !taken.contains(&payment),
            };
            if is_new && !taken.insert(payment.clone()) {
                println!(r#"@waylay {{"fail": "a payment was taken twice"}}"#);
            }
            self.send(&payment, from);
        }
    }

    /// Makes 20 payments, and sends each again every 100 ms until the bank has answered.
    fn pay(&self, bank: &str) {
        for _ in 0..20 {
            let (payment, mut is_taken) = (random().to_le_bytes(), false);
            while !is_taken {
                self.send(&payment, bank);
                let deadline = Instant::now() + Duration::from_millis(100);
                while let Some((answer, _)) = self.receive(Some(deadline)) {
                    is_taken |= answer == payment;
                }
            }
        }
        thread::sleep(Duration::MAX);
    }

    /// Sends at random, answers at once, and prints its clocks to the microsecond: so anything that
    /// reaches it early or late shows in its output.
    fn chatter(&self, others: &[&str]) {
        let stamp = |what: &str| {
            println!("{what} at {:?} or {:?}", self.started.0.elapsed(), date());
        };
        thread::scope(|scope| {
            scope.spawn(|| std::io::stdin().lines().for_each(|line| stamp(&line.unwrap())));
            scope.spawn(|| {
                while let Some((mut bytes, from)) = self.receive(None) {
                    stamp(&format!("heard {} from {from}", bytes.len()));
                    if bytes[0] > 0 {
                        bytes[0] -= 1;
                        self.send(&bytes, from);
                    }
                }
            });
            for round in 1.. {
                let luck = random().to_le_bytes().map(usize::from);
                // Whole milliseconds make ties between peers, and with the script.
                thread::sleep(Duration::from_millis(luck[0] as u64 % 60));
                let bytes = vec![luck[1] as u8 % 3; [1, 40, 300, 2000][luck[2] % 4]];
                self.send(&bytes, others[luck[3] % others.len()]);
                stamp(&format!("round {round}"));
            }
        })
    }
}

/// Adds a mark to a file, and returns how many it has. It never reads the file, so a log does not
/// know that the run depends on it.
fn tally(file: &str) -> u64 {
    let path = file.replace('~', &std::env::var("HOME").unwrap());
    fs::File::options().append(true).create(true).open(&path).unwrap().write_all(b"|").unwrap();
    fs::metadata(path).unwrap().len()
}
