//! What users build on Waylay, from outside the library: it can use only the public API.

mod by_hand;
#[path = "../../examples/renet/chat/mod.rs"]
mod chat;
#[path = "../../templates/game/src/lib.rs"]
mod game;
mod guides;
mod horn;
#[path = "../common/manual.rs"]
mod manual;
mod parts;
mod paths;
mod pictures;
mod ping;
mod real_netcode;
mod shooter;
mod siege;
