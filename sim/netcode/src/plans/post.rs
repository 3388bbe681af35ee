//! Plans travel on the reliable channel.

use waylay_core::kernel::PeerId;
use waylay_planning::whiteboard::Post;

use crate::channel::Channels;

impl Post for Channels {
    fn send(&mut self, to: PeerId, message: &[u8]) {
        Channels::send(self, to, message);
    }

    fn backlog(&self, to: PeerId) -> usize {
        self.to(to).unacknowledged()
    }
}
