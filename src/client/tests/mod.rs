//! The tracker, on simulated time.

mod traces;
