//! The scenario file: putting it together, and reading all of it that no model owns.
//!
//! A [`Draft`] is read from [`Files`](crate::value::Files) or built in code, and can be changed until
//! a [`Scenario`](crate::run::Scenario) is loaded from it.
//!
//! ```
//! use waylay::prelude::*;
//! use waylay::value::MemoryFiles;
//!
//! let files = MemoryFiles::from_iter([
//!     ("duel.ron", r#"(peers: ["ana", "ben"], network: (latency: "20ms"))"#),
//!     ("lossy.ron", r#"(extends: "duel.ron", network: (loss: 0.1))"#),
//! ]);
//! let mut draft = Draft::read(&files, "lossy.ron".as_ref())?.step(r#"At("2s", Crash("ben"))"#)?;
//! draft.set("network.latency=80ms")?;
//!
//! let network = draft.tree.field("network").unwrap();
//! assert_eq!(network.to_string(), r#"(latency: "80ms", loss: 0.1)"#);
//! # Ok::<(), Problem>(())
//! ```

pub use waylay_harness::scenario::{Action, Draft, Settings};
