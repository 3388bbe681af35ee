//! Sending and smoothing positions.
