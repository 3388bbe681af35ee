//! Netcode that is the same in every release, so that a log of it should always verify.

use waylay::prelude::*;

/// Sends its uptime to everyone, four times a second.
pub struct Beacon;

impl Node for Beacon {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, mut packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        let sent: Time = waylay::kernel::wire::take(&mut packet.bytes)?;
        cx.sample("beacon.delay_ms", (cx.uptime() - sent).as_millis_f64());
        Ok(())
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let mut bytes = Vec::new();
        waylay::kernel::wire::append(&mut bytes, &cx.uptime())?;
        cx.others().into_iter().for_each(|peer| cx.send(peer, &bytes));
        cx.wake_after(Time::from_millis(250));
        Ok(())
    }
}

impl Model for Beacon {
    const NAME: &'static str = "beacon";

    type Node = Beacon;
    type Action = ();

    fn load(section: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Beacon, Problem> {
        section.read().map(|()| Beacon)
    }

    fn node(&self, _: &Identity) -> Beacon {
        Beacon
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.metrics.distribution("beacon.delay_ms");
    }
}
