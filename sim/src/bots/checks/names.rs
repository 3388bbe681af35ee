//! The bots' events, metrics and lanes, declared.

use crate::bots::{BotEvent, LANE, POSITIONS_LANE, Setup};
use crate::checks::Vocabulary;

const COUNTERS: [&str; 8] = [
    "corrections",
    "deaths",
    "shots",
    "damage_dealt",
    "damage_taken",
    "totals_checked",
    "messages_held",
    "messages_dropped",
];

const GAUGES: [&str; 11] = [
    "position_error",
    "position_error_max",
    "error_within",
    "visual_delay_ms",
    "rotation_error_deg",
    "goal_agreement",
    "target_agreement",
    "cover_agreement",
    "shots_seen_by_all",
    "shot_error_deg",
    "bytes_per_bot",
];

/// Declares the bots' events, metrics and lanes. A [`TableEvent`](crate::bots::TableEvent) is
/// declared with the events of the game that emits it.
pub fn declare(setup: &Setup, vocabulary: &mut Vocabulary) {
    let metrics = &mut vocabulary.metrics;
    metrics.counter("bots.decisions");
    metrics.counter("bots.migrations");
    if setup.entries().is_empty() {
        return;
    }
    COUNTERS.iter().for_each(|name| metrics.counter(format!("bots.{name}")));
    GAUGES.iter().for_each(|name| metrics.gauge(format!("bots.{name}")));
    metrics.distribution("bots.death_agreement_ms");
    metrics.distribution("bots.without_authority_ms");
    for bot in setup.names.iter() {
        metrics.counter(format!("bots.decisions[{bot}]"));
        metrics.counter(format!("bots.migrations[{bot}]"));
        metrics.gauge(format!("bots.health[{bot}]"));
        metrics.gauge(format!("bots.position_error[{bot}]"));
    }
    for avatar in setup.avatar_names.iter() {
        metrics.counter(format!("bots.damage_taken[{avatar}]"));
    }
    vocabulary.headlines(&["bots.decisions", "bots.migrations", "bots.position_error"]);
    vocabulary.lane(LANE, "bots");
    vocabulary.lane(POSITIONS_LANE, "bot_positions");

    vocabulary.events::<BotEvent>();
    vocabulary.names_in(&["bot"], &setup.names);
    vocabulary.names_in(&["AvatarHit.avatar"], &setup.avatar_names);
    let peers = [
        "BotSpawned.authority",
        "BotMigrated.from",
        "BotMigrated.to",
        "BotMessageHeld.from",
        "BotMessageDropped.from",
    ];
    vocabulary.names_in(&peers, setup.lobby.roster.names());
}
