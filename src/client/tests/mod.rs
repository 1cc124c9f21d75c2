//! The tracker, on simulated time.

mod accuracy;
mod simulation;
mod traces;
