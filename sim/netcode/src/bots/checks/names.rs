//! The bots' events, metrics and lanes, declared.

use waylay_core::checks::Direction::{self, Higher, Lower};
use waylay_core::checks::Vocabulary;
use waylay_core::value::Names;

use crate::bots::{BotEvent, LANE, POSITIONS_LANE, Setup};

/// How a fight went is neither better nor worse.
const COUNTERS: [(&str, Option<Direction>); 8] = [
    ("corrections", Some(Lower)),
    ("deaths", None),
    ("shots", None),
    ("damage_dealt", None),
    ("damage_taken", None),
    ("totals_checked", Some(Higher)),
    ("messages_held", Some(Lower)),
    ("messages_dropped", Some(Lower)),
];

const GAUGES: [(&str, Direction); 11] = [
    ("position_error", Lower),
    ("position_error_max", Lower),
    ("error_within", Lower),
    ("visual_delay_ms", Lower),
    ("rotation_error_deg", Lower),
    ("goal_agreement", Higher),
    ("target_agreement", Higher),
    ("cover_agreement", Higher),
    ("shots_seen_by_all", Higher),
    ("shot_error_deg", Lower),
    ("bytes_per_bot", Lower),
];

/// Declares the bots' events, metrics and lanes. A [`TableEvent`](crate::bots::TableEvent) is
/// declared with the events of the game that emits it.
pub fn declare(setup: &Setup, vocabulary: &mut Vocabulary) {
    vocabulary.names_in(&["BotSpawned.bot", "BotMigrated.bot", "BotDied.bot"], &setup.names);
    let peers = [
        "BotSpawned.authority",
        "BotMigrated.from",
        "BotMigrated.to",
        "BotMessageHeld.from",
        "BotMessageDropped.from",
    ];
    vocabulary.names_in(&peers, setup.lobby.roster.names());

    let metrics = &mut vocabulary.metrics;
    metrics.counter("bots.decisions");
    metrics.counter("bots.migrations");
    if setup.entries().is_empty() {
        return;
    }
    for (name, direction) in COUNTERS {
        metrics.directed(direction).counter(format!("bots.{name}"));
    }
    for (name, direction) in GAUGES {
        metrics.directed(Some(direction)).gauge(format!("bots.{name}"));
    }
    metrics.lower_is_better().distribution("bots.death_agreement_ms");
    metrics.lower_is_better().distribution("bots.without_authority_ms");
    for bot in setup.names.iter() {
        metrics.counter(format!("bots.decisions[{bot}]"));
        metrics.counter(format!("bots.migrations[{bot}]"));
        metrics.gauge(format!("bots.health[{bot}]"));
        metrics.lower_is_better().gauge(format!("bots.position_error[{bot}]"));
    }
    for avatar in setup.avatar_names.iter() {
        metrics.counter(format!("bots.damage_taken[{avatar}]"));
    }
    vocabulary.headlines(&["bots.decisions", "bots.migrations", "bots.position_error"]);
    vocabulary.lane(LANE, "bots");
    vocabulary.lane(POSITIONS_LANE, "bot_positions");

    vocabulary.events::<BotEvent>();
    vocabulary.names_in(&["bot"], &setup.names);
    let targets =
        ["AvatarHit.avatar", "Melee.target", "Fire.target", "Launch.target", "Target.avatar"];
    vocabulary.names_in(&targets, &setup.avatar_names);
    vocabulary.names_in(&["FollowPath.path"], &setup.path_names);
    vocabulary.names_in(&["TakeCover.cover"], &setup.cover_names);
    let kinds = || setup.entries().iter().map(|entry| &entry.kind);
    let actions = kinds().flat_map(|kind| &kind.actions).map(|(name, _)| &**name);
    vocabulary.names_in(&["Action.name"], &Names::gathered("bot's action", actions));
    let behaviours = kinds().flat_map(|kind| &kind.derived).map(|(name, _)| &**name);
    vocabulary.names_in(&["BotBehaved.behaviour"], &Names::gathered("behaviour", behaviours));
}
