//! The move pipeline.
