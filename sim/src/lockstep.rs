//! Lockstep and rollback over the [`Game`] trait: input exchange, checksums, leaving and joining.
//!
//! [`waylay_netcode::lockstep`] explains the protocol.
//!
//! A game needs only `setup`, `new` and `step`, as on the [front page](crate). This one has the
//! optional hooks too, but for those of held buttons: see [`Game::idle_input`].
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use waylay::picture::{Body, Picture, Viewpoint};
//! use waylay::prelude::*;
//!
//! /// A cart that rolls when a player pushes it.
//! #[derive(Serialize, Deserialize)]
//! struct Cart(i32);
//!
//! impl Game for Cart {
//!     const NAME: &'static str = "cart";
//!
//!     type Setup = ();
//!     type Command = i32;
//!     type Event = ();
//!
//! #   fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> { section.read() }
//! #   fn new(_: &(), _: &Lobby, _: u64) -> Cart { Cart(0) }
//!     fn step(&mut self, step: &mut Step<'_, Cart>) {
//!         for &(_player, push) in step.commands {
//!             self.0 += push;
//!             step.count("cart.pushes", 1.0);
//!         }
//!     }
//!
//!     fn declare(_: &(), vocabulary: &mut Vocabulary) {
//!         vocabulary.metrics.higher_is_better().counter("cart.pushes");
//!     }
//!
//!     /// A script writes `Push(3)`, and only the number travels.
//!     fn command(_: &(), _: PeerId, action: &Value) -> Result<i32, Problem> {
//!         let [push] = action.arguments("Push(3)")?;
//!         push.read()
//!     }
//!
//!     fn random_action(_: &(), _: PeerId, luck: &mut Stream) -> Option<Value> {
//!         Value::of(&(luck.below(5),)).ok()
//!     }
//!
//!     /// Each player also pushes once by itself.
//!     fn play(&self, _: &(), _: PeerId, tick: Tick, _: &mut Stream) -> Vec<i32> {
//!         if tick == Tick(10) { vec![1] } else { Vec::new() }
//!     }
//!
//!     /// Rollback copies the state with this, and not by way of its saved form.
//!     fn copy(&self) -> Option<Cart> {
//!         Some(Cart(self.0))
//!     }
//!
//!     fn picture(&self, _: &(), _: Viewpoint<'_>, picture: &mut Picture) {
//!         picture.scene("Track").place(Body::new("cart", (self.0.into(), 0.0)));
//!     }
//!
//!     fn save(&self) -> Result<Vec<u8>, Failure> {
//!         Ok(self.0.to_le_bytes().to_vec())
//!     }
//!
//!     fn load(_: &(), saved: &[u8]) -> Result<Cart, Failure> {
//!         Ok(Cart(i32::from_le_bytes(saved.try_into()?)))
//!     }
//!
//!     fn checksum(&self) -> u64 {
//!         self.0 as u64
//!     }
//! }
//!
//! let text = r#"(peers: ["ana", "ben"], script: [At("1s", Act("ana", Push(3)))])"#;
//! let outcome = Scenario::<GameModel<Cart>>::parse(text)?.run(0, &mut ());
//! assert!(outcome.passed());
//! assert_eq!(outcome.metric("cart.pushes"), Some(3.0));
//! # Ok::<(), Problem>(())
//! ```

pub use waylay_netcode::lockstep::{
    Config, ConfigSpec, Game, InputDelay, LANE, Lobby, LocalInput, Lockstep, LockstepPart, Step,
    Update, checks, checksum, declare,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_netcode::lockstep::{AGREEMENT, Sign, changes_between, lost_on_load, stall_metric};
