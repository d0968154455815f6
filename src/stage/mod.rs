//! Which step runs when.
