//! Values as people write them, the same in the file, the environment and the command line.
//!
//! Text with one sensible reading is accepted. Text with two is refused with a message that names both.

mod bias;
mod network;
mod number;
mod span;
#[cfg(test)]
mod tests;
mod time;

pub use bias::parse_bias_minutes;
pub use network::{SANDBOXED_ORIGIN, parse_frame_ancestor, parse_listen_address, parse_origin};
pub use number::{parse_flag, parse_integer, parse_rate};
pub use span::parse_span;
pub use time::{parse_time, parse_time_of_day};
