//! Consumers of a simulated cluster.

mod cases;
mod model;

use super::*;
use crate::clock::{Span, stable_hash_text};
use crate::state::tests::simulation::Cluster;

const WORLD: &str = "a";

/// It keeps only what a game server would: the text of its last cursor.
#[derive(Default)]
struct Consumer {
    cursor: Option<String>,
    replica: usize,
    replay: EventReplay,
}

impl Consumer {
    fn connect(&mut self, replica: usize) {
        self.replica = replica;
        self.replay =
            EventReplay::new(self.cursor.as_ref().map(|text| Cursor::read(text, stable_hash_text(WORLD)).unwrap()));
    }

    fn next(&mut self, cluster: &Cluster) -> Next {
        std::iter::repeat_with(|| self.next_slice(cluster)).find(|next| *next != Next::Searching).unwrap()
    }

    fn next_slice(&mut self, cluster: &Cluster) -> Next {
        let state = &cluster.replicas[self.replica];
        let now =
            Now { at: cluster.now, server_time: state.timebase.time_at(cluster.now), is_cut_off: state.is_cut_off() };
        let next = self.replay.next(&present(cluster, self.replica), now);
        if let Next::Send(message) = &next {
            self.cursor = Some(message.cursor.to_string());
        }
        next
    }
}

fn present(cluster: &Cluster, replica: usize) -> EventSnapshot {
    let state = &cluster.replicas[replica];
    EventSnapshot::of(state, WORLD, state.timebase.time_at(cluster.now)).unwrap()
}

fn wait(cluster: &mut Cluster, span: Span) {
    cluster.now = cluster.now + span;
}
