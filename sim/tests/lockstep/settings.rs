//! Settings are valid once they exist, and none is silently without effect.

use waylay::kernel::{
    Context, Failure, Identity, Lobby, LobbySpec, Node, Packet, PeerId, PeerSet, Roster, Time,
};
use waylay::lockstep::{Config, ConfigSpec, InputDelay};
use waylay::run::{Model, Scenario};
use waylay::scenario::Settings;
use waylay::value::{Loader, Problem, Value};

use crate::common::{TallyModel, load};

fn two_players() -> LobbySpec {
    let roster = Roster::new(["a", "b"]).unwrap();
    LobbySpec { players: roster.all(), roster, late: PeerSet::EMPTY, relay: None, tick_rate: 60 }
}

#[test]
fn a_lobby_in_which_nobody_could_play_cannot_be_built() {
    let (b, stranger) = (PeerId(1), PeerId(2));
    for (spec, why) in [
        (LobbySpec { tick_rate: 0, ..two_players() }, "from 1 to 10000"),
        (LobbySpec { tick_rate: 10_001, ..two_players() }, "from 1 to 10000"),
        (LobbySpec { players: PeerSet::EMPTY, ..two_players() }, "no player"),
        (LobbySpec { late: PeerSet::all(2), ..two_players() }, "no player"),
        (LobbySpec { players: PeerSet::all(3), ..two_players() }, "not in its roster"),
        (LobbySpec { relay: Some(stranger), ..two_players() }, "not in its roster"),
        (LobbySpec { relay: Some(b), late: PeerSet::only(b), ..two_players() }, "join late"),
    ] {
        let problem = Lobby::new(spec).unwrap_err();

        assert!(problem.message().contains(why), "{problem}");
    }
}

#[test]
fn settings_out_of_range_cannot_be_built() {
    let usual = || ConfigSpec::new(Lobby::new(two_players()).unwrap());
    assert!(Config::new(usual()).is_ok());
    for (spec, why) in [
        (
            ConfigSpec { input_delay: InputDelay { min: 3, max: 2 }, ..usual() },
            "more than the most",
        ),
        (ConfigSpec { input_delay: InputDelay { min: 3, max: 1001 }, ..usual() }, "at most 1000"),
        (ConfigSpec { timeout: Time::ZERO, ..usual() }, "at least 100ms"),
        (ConfigSpec { rollback: 129, ..usual() }, "at most 128"),
        (ConfigSpec { hash_every: Some(0), ..usual() }, "at least 1 tick"),
    ] {
        let problem = Config::new(spec).unwrap_err();

        assert!(problem.message().contains(why), "{problem}");
    }
}

/// A model with no lockstep.
struct Mute;

impl Model for Mute {
    const NAME: &'static str = "mute";

    type Node = Mute;
    type Action = ();

    fn load(_: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Mute, Problem> {
        Ok(Mute)
    }

    fn node(&self, _: &Identity) -> Mute {
        Mute
    }
}

impl Node for Mute {
    fn start(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn wake(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }
}

/// Why `text` is refused. Inside a log of an earlier release it has to load all the same.
fn refusal<M: Model>(text: &str) -> String {
    let mut header = load::<M>(r#"(peers: ["a"])"#).header(0);
    (header.engine, header.scenario) = ("0.1.0".to_owned(), text.to_owned());
    assert!(Scenario::<M>::of_log(&header).is_ok(), "{text}");
    Scenario::<M>::parse(text).err().unwrap_or_else(|| panic!("{text} loads")).to_string()
}

#[test]
fn a_model_without_the_lockstep_takes_none_of_its_settings() {
    for setting in [
        "input_delay: 2",
        "rollback: 8",
        "redundancy: 0",
        "rejoin: false",
        "hash_every: 10",
        "log_states_every: 10",
    ] {
        let text = format!(r#"(peers: ["a", "b"], lockstep: ({setting}))"#);

        assert!(refusal::<Mute>(&text).contains("does not run Waylay's lockstep"), "{setting}");
        load::<TallyModel>(&text);
    }
    load::<Mute>(r#"(peers: ["a", "b"], lockstep: (timeout: "1s", observers: ["b"]))"#);
}

#[test]
fn a_lone_player_takes_no_setting_that_is_about_the_others() {
    for (setting, why) in [
        ("rollback: 8", "no input to guess"),
        ("input_delay: Adaptive", "no round trip"),
        ("rejoin: false", "cannot be dropped"),
    ] {
        let alone = format!(r#"(peers: ["a"], lockstep: ({setting}))"#);
        let watched = format!(r#"(peers: ["a", "w"], lockstep: (observers: ["w"], {setting}))"#);

        assert!(refusal::<TallyModel>(&alone).contains(why));
        assert!(refusal::<TallyModel>(&watched).contains(why));
        load::<TallyModel>(&alone.replace("lockstep", r#"network: (relay: "server"), lockstep"#));
    }
    let silent = refusal::<TallyModel>(r#"(peers: ["a"], lockstep: (redundancy: 0))"#);
    assert!(silent.contains("sends no packets"), "{silent}");
}

#[test]
fn an_observer_is_a_listed_peer_that_is_named_once() {
    let text = |observers| {
        format!(
            r#"(peers: ["a", "b"], network: (relay: "hub"), lockstep: (observers: {observers}))"#
        )
    };

    assert!(refusal::<TallyModel>(&text(r#"["hub"]"#)).contains("never plays"));
    assert!(refusal::<TallyModel>(&text(r#"["b", "b"]"#)).contains("an observer already"));
}

#[test]
fn an_adaptive_delay_takes_no_unknown_field() {
    let text = r#"(peers: ["a", "b"], lockstep: (input_delay: Adaptive(mni: 3)))"#;

    assert!(Scenario::<TallyModel>::parse(text).err().unwrap().to_string().contains("mni"));
}
