//! Each name that a released manual shows. If this stops compiling, users' programs do too.

#![expect(unused_imports, reason = "it is enough that the paths exist")]

mod bots {
    use waylay::bots::{
        Action, Bot, Bots, Brain, Cast, Goal, LANE, LANES, Mind, Setup, Table, TableEvent, check,
        declare,
    };
}

mod commands {
    use waylay_cli::child::{Child, Children, Program, Role};
    use waylay_cli::{main, scenario_tests};
}

mod kernel {
    use waylay::kernel::wire::{append, take};
    use waylay::kernel::{
        Context, Event, Failure, Identity, Lane, Moment, Node, Packet, PeerId, PeerSet, Roster,
        Stream, Tick, Time,
    };
}

mod lockstep {
    use waylay::lockstep::{Game, LANE, Lobby, Lockstep, Step, Update, checks, checksum, declare};
}

mod motion {
    use waylay::motion::{
        Acceleration, Adaptive, BitWriter, Blend, DeadReckoning, Forecast, Forecaster, Hermite,
        Layout, Lightyear, Linear, Mirror, Playback, Policy, Pose, Receiver, Recording, Reporter,
        Sample, Sender, Smoother, Snap, Source, Strategy, Threshold, Trail, Unity, Update, Vec3,
    };
}

mod moves {
    use waylay::moves::{
        Combine, Edit, Key, Move, MoveDraft, Notice, Occasion, Pipeline, PropertyId, Proposal,
        Report, Rules, SheetRules, Store, Submission, TurnRules, hash_of,
    };
}

mod pictures {
    use waylay::picture::{Body, Form, Ink, Look, Picture, Scene, Shape, Viewpoint};
}

mod prelude {
    use waylay::prelude::{
        Check, Context, Draft, Failure, Game, GameModel, Identity, Lane, Loader, Lobby, Model,
        Moment, Node, Outcome, Packet, PeerId, PeerSet, Problem, Report, Scenario, Settings,
        Spanned, Step, Story, Stream, Tick, Time, Value, Vocabulary,
    };
}

mod runs {
    use waylay::checks::{Check, Report, Vocabulary};
    use waylay::coop::Coop;
    use waylay::log::{Header, Record, Story};
    use waylay::net::{Channel, Channels, Network, Preset, Recording, World};
    use waylay::run::{GameModel, Model, Run, Scenario, replay};
    use waylay::scenario::{Action, Draft, Settings};
    use waylay::value::{Loader, Problem, Spanned, Table, Value};
}

mod tactics {
    use waylay::tactics::planning::{Action, Bot, Fact, HexRules};
    use waylay::tactics::{Forecast, Stop, Walk, Weapon, fight, hex};
}

mod whiteboard {
    use waylay::whiteboard::{
        Clash, Desk, Edit, Plan, PlanRules, Position, Post, Projection, Queue, Received, Rehearsal,
        Sharing, Slate, Whiteboard, Whiteboards, World, checks, declare,
    };
}
