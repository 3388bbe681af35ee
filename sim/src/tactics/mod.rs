//! Hex rules.
