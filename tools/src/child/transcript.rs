//! A program's side of a conversation, read and acted on with no process: the way in for a fuzzer.

use waylay::net::{LinkSpec, Network, World};
use waylay::prelude::*;

use super::manifest::Manifest;
use super::node::carry_out;
use super::protocol::read;

/// Takes the first line as the answer to `hello`, and each of the rest as a reply of peer `a`,
/// all with the id 0. Stops at the first that is refused.
pub fn play_transcript(transcript: &[u8]) -> Result<(), Failure> {
    let mut lines = transcript.split(|&byte| byte == b'\n');
    let manifest: Manifest = read(lines.next().unwrap_or_default(), 0).map_err(Failure::new)?;
    manifest.check().map_err(Failure::new)?;
    manifest.declare(&mut Vocabulary::default());

    let roster = waylay::kernel::Roster::new(["a", "b"])?;
    let mut world = World::new(&roster, &Network::mesh(LinkSpec::default()), 0);
    world.start(PeerId(0), |_| Silent, &mut ())?;
    for line in lines {
        let reply = read(line, 0).map_err(Failure::new)?;
        world.call(PeerId(0), &mut (), |_, cx| {
            Ok(carry_out(reply, &manifest, &mut Vec::new(), cx)?)
        })?;
        world.run_until(world.now() + Time::from_secs(1), &mut ())?;
    }
    Ok(())
}

struct Silent;

impl Node for Silent {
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
