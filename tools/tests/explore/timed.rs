//! A model with no lockstep, whose one check is a measure unless the scenario makes it an invariant.

use serde::Deserialize;
use waylay::checks::WorldView;
use waylay::prelude::*;

#[derive(Clone, Copy, Deserialize)]
pub struct Timed {
    is_invariant: bool,
}

impl Model for Timed {
    const NAME: &'static str = "timed";

    type Node = Timed;
    type Action = ();

    fn load(game: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Timed, Problem> {
        game.read()
    }

    fn node(&self, _: &Identity) -> Timed {
        *self
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.metrics.counter("timed.seconds");
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Timed>>> {
        vec![Box::new(*self)]
    }
}

impl Check<Timed> for Timed {
    fn is_invariant(&self) -> bool {
        self.is_invariant
    }

    fn finish(&mut self, world: &WorldView<'_, Timed>, report: &mut Report) {
        report.metrics.add("timed.seconds", world.now().as_secs_f64());
        if self.is_invariant && world.now() == Time::ZERO {
            report.violate("timed.runs", world.now(), "no time passed");
        }
    }
}

impl Node for Timed {
    fn start(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn wake(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }
}
