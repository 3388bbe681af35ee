//! The simulator: the [`World`] runs nodes on virtual time, and carries their packets over links.

mod digest;
mod driver;
mod machine;
mod metrics;
mod parcel;
mod traffic;
mod transport;
mod wheel;

pub use digest::Digest;
pub use driver::World;
pub use machine::Halt;
pub use metrics::TrafficMetrics;
pub use traffic::Traffic;
pub use transport::NetEvent;
pub(crate) use wheel::Wheel;
