//! A user's own game can use the move pipeline, the whiteboard, smoothing and bots.

use waylay::avatars::{self, Avatars, AvatarsPart};
use waylay::bots::{Bots, BotsPart};
use waylay::lockstep::Lockstep;
use waylay::moves::SideId;
use waylay::parts::{HasParts, Parts, PartsModel, Peer};
use waylay::picture::{Picture, Viewpoint};
use waylay::prelude::*;
use waylay::value::Fields;
use waylay::whiteboard::{PlansPart, SharedPlans};

use crate::horn::Horn;
use crate::siege::{self, Blueprints, Command, Keep};

type Siege = PartsModel<siege::Siege>;
type Brawl = PartsModel<siege::Brawl>;

const ANA: PeerId = PeerId(0);
const BEN: PeerId = PeerId(1);

/// Runs three peers until `time`, shows ben to `look`, and then holds the run to `rest`.
fn play(rest: &str, time: Time, look: impl Fn(&Peer)) {
    let text = format!(
        r#"(peers: ["ana", "ben", "cy"], duration: "8s",
            network: (latency: "30ms", jitter: "10ms", loss: 0.02), {rest})"#
    );
    let scenario = Scenario::<Siege>::parse(&text).unwrap_or_else(|problem| panic!("{problem}"));
    let mut story = Story::default();
    let mut run = scenario.start(0, &mut story);
    run.advance_to(time);
    look(run.world().node(BEN).unwrap());
    assert!(run.finish().passed(), "{story}");
}

#[test]
fn the_pipeline_gives_a_plot_to_one_of_two_who_claim_it_at_once() {
    let scenario = r#"
        script: [
            At("1s", [Act("ana", Plan(plot: 2)), Act("ben", Plan(plot: 2))]),
            At("2s", [Act("ana", CommitAll), Act("ben", CommitAll)]),
        ],
        expect: [Count(Built(plot: 2), 1), Count(Refused(plot: 2), 1)]"#;

    play(scenario, Time::from_secs(3), |ben| {
        let plots = ben.part::<Lockstep<Keep>>().state().unwrap().plots.0;
        assert_eq!(plots.map(|owner| owner != 0), [false, false, true, false]);
    });
}

#[test]
fn an_ally_sees_which_plans_are_left_and_which_have_become_invalid() {
    let scenario = r#"
        script: [
            At("1s", [Act("ana", Plan(plot: 0)), Act("ana", Plan(plot: 1)), Act("ana", Plan(plot: 3))]),
            At("2s", [Act("cy", Plan(plot: 1)), Act("cy", CommitAll)]),
            At("3s", Act("ana", CommitAll)),
        ],
        expect: [
            InOrder([
                Judged(plot: 1, is_valid: true, on: "ana"),
                Built(by: "cy", plot: 1),
                Judged(plot: 1, is_valid: false, on: "ana"),
                Built(by: "ana", plot: 0),
            ]),
            Count(Built, 2),
        ]"#;

    play(scenario, Time::from_secs(5), |ben| {
        let anas =
            ben.part::<SharedPlans<Blueprints>>().whiteboards.queue(SideId(0)).unwrap().iter();
        let anas = anas.map(|plan| (plan.action.plot, plan.status.turns().is_some()));
        assert_eq!(Vec::from_iter(anas), [(1, false), (3, true)]);
    });
}

#[test]
fn a_hero_is_shown_on_its_path_a_little_late() {
    let now = Time::from_secs(5);

    play("", now, |ben| {
        let shown = ben.part::<Avatars>().pose(ANA.index()).unwrap().position;
        // The buffer's 100 ms, the link's 30 ms and a frame come to 0.29 units.
        assert!((0.2..0.4).contains(&(2.0 * 5.0 - shown.x)), "{shown:?}");
        assert!(shown.y.abs() < 0.01);
    });
}

#[test]
fn a_bot_outlives_its_authority_and_is_then_killed() {
    let scenario = r#"
        game: (bots: [(id: "grunt", at: (6, 3))]),
        script: [
            At("1s", Crash("ana")),
            At("5s", Act("cy", Shoot(bot: "grunt", damage: 1000))),
        ],
        expect: [
            InOrder([
                BotDecided(on: "ana"),
                BotMigrated(bot: "grunt", from: "ana", to: "ben"),
                BotDied(bot: "grunt"),
            ]),
        ]"#;

    play(scenario, Time::from_secs(4), |ben| assert_eq!(ben.part::<Bots>().iter().count(), 1));
}

#[test]
fn a_closure_is_a_brain() {
    let text = r#"(peers: ["ana", "ben"], duration: "4s", game: (bots: [(id: "grunt", at: (6, 3))]),
        expect: [Happens(BotFollowed(decision: Melee, on: "ben")), Never(BotDecided(decision: Target))])"#;

    let own = Scenario::<Brawl>::parse(text).unwrap().run(0, &mut ());
    let usual = Scenario::<Siege>::parse(text).unwrap().run(0, &mut ());

    assert!(own.passed(), "{:?}", own.verdict_lines(false));
    assert!(!usual.verdicts[1].held, "the usual brain picks a target first");
}

fn run<T: HasParts>(text: &str) -> Outcome {
    let scenario = Scenario::<PartsModel<T>>::parse(text).unwrap_or_else(|it| panic!("{it}"));
    let outcome = scenario.run(0, &mut ());
    assert!(outcome.passed(), "{:#?}", outcome.verdict_lines(false));
    outcome
}

#[test]
fn each_part_brings_its_measures() {
    let outcome = run::<siege::Siege>(
        r#"(peers: ["ana", "ben"], duration: "4s", network: (latency: "30ms"),
            game: (bots: [(id: "grunt", at: (6, 3))]), script: [At("1s", Act("ana", Plan(plot: 2)))])"#,
    );

    assert_eq!(outcome.metric("plans.copies_differing"), Some(0.0));
    assert!((29.0..31.0).contains(&outcome.metric("plans.staleness_ms.mean").unwrap()));
    // The buffer's 100 ms and the link's 30 ms.
    assert!((125.0..135.0).contains(&outcome.metric("motion.visual_delay_ms").unwrap()));
    assert!(outcome.metric("bots.decisions") > Some(0.0));
}

#[test]
fn a_player_who_leaves_says_goodbye_and_is_not_waited_for() {
    // Of two players, the second would lose its quorum if the first simply stopped.
    run::<siege::Siege>(
        r#"(peers: ["ana", "ben"], duration: "4s", script: [At("1s", Leave("ana"))],
            expect: [Within("500ms", Script, PeerLeft(peer: "ana")), Never(QuorumLost)])"#,
    );
}

#[test]
fn each_part_draws_what_it_shows() {
    let (time, scenario) = (Time::from_secs(1), r#"game: (bots: [(id: "grunt", at: (6, 3))])"#);

    play(scenario, time, |ben| {
        let mut picture = Picture::default();
        ben.picture(Viewpoint { peer: BEN, time, next_tick: Tick(0), recent: &[] }, &mut picture);

        let bodies = picture.scene("Motion").bodies().iter().map(|body| &*body.name);
        assert_eq!(Vec::from_iter(bodies), ["ana", "ben", "cy", "grunt"]);
        assert!(picture.tick.is_some());
    });
}

#[test]
fn a_misspelt_action_is_matched_against_those_of_every_part() {
    for (written, meant) in [("ComitAll", "CommitAll"), ("Shot", "Shoot"), ("Biuld", "Build")] {
        let text = format!(r#"(peers: ["ana"], script: [At("1s", Act("ana", {written}))])"#);

        let problem = Scenario::<Siege>::parse(&text).err().unwrap().to_string();

        assert!(problem.contains(&format!("did you mean {meant:?}")), "{problem}");
    }
}

/// The siege and a horn, on this lane.
struct Herald<const LANE: u8>;

impl<const LANE: u8> HasParts for Herald<LANE> {
    const NAME: &'static str = "herald";

    fn parts(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Parts, Problem> {
        siege::Siege::parts(section, settings, loader)?.with(Horn(Lane::new(LANE)))
    }
}

#[test]
fn a_peer_that_leaves_runs_on_until_its_last_part_is_done() {
    // The lockstep is done after at most three timeouts, and the horn only once cy can hear it.
    run::<Herald<7>>(
        r#"(peers: ["ana", "ben", "cy"], duration: "6s", lockstep: (timeout: "500ms"),
            script: [
                At("1s", [Cut(from: "ana", to: "cy"), Act("ana", Blow), Leave("ana")]),
                At("4s", Heal),
            ],
            expect: [InOrder([PeerLeft(peer: "ana"), Script(action: Heal), Heard(on: "cy")])])"#,
    );
}

#[test]
fn a_lane_that_another_part_has_is_refused() {
    let problem = Scenario::<PartsModel<Herald<2>>>::parse(r#"(peers: ["ana"])"#).err().unwrap();

    assert!(problem.message().ends_with("has lane 2, as \"avatars\""), "{problem}");
}

#[test]
fn a_part_that_is_listed_twice_or_without_one_that_it_needs_is_refused() {
    let scenario = Scenario::<GameModel<Keep>>::parse(r#"(peers: ["ana"])"#).unwrap();
    let (game, lobby) = (scenario.model.part(), scenario.settings.lobby());
    let bots = BotsPart::new(&game.setup.bots, &game, |keep| &keep.table, Command::Bots);
    let lockstep = || Parts::new().with(scenario.model.part()).unwrap();

    for (list, says) in [
        (Parts::new().with(PlansPart::<Keep>::new(lobby)), "Lockstep"),
        (lockstep().with(bots), "Avatars"),
        (lockstep().with(game), "an earlier part keeps"),
    ] {
        let problem = list.err().unwrap();
        assert!(problem.message().contains(says), "{problem}");
    }
}

/// The avatars that a scenario lists, and no lockstep.
struct Parade;

impl HasParts for Parade {
    const NAME: &'static str = "parade";

    fn parts(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Parts, Problem> {
        let mut fields = Fields::of_section(section)?;
        let avatars = avatars::load(&mut fields, settings, loader)?;
        fields.finish()?;
        Parts::new().with(AvatarsPart::new(&avatars.into()))
    }
}

#[test]
fn avatars_are_sent_and_measured_with_no_lockstep() {
    let outcome = run::<Parade>(
        r#"(peers: ["ana", "ben"], duration: "5s", network: (latency: "40ms"),
            game: (avatars: [(id: "hero", owner: "ana", motion: Line(), smoothing: Linear(delay: "100ms"))]))"#,
    );

    assert!((135.0..145.0).contains(&outcome.metric("motion.visual_delay_ms[hero]").unwrap()));
    assert_eq!(outcome.metric("lockstep.ticks"), None);
}
