//! The move pipeline, alone and in the built-in game.

mod game;
