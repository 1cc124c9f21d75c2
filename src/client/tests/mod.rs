//! The tracker, on simulated time.

mod simulation;
mod traces;
