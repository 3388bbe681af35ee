//! The `waylay` command, as a library.
