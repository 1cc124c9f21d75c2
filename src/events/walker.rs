//! Decides what one consumer is sent next.

use super::cursor::{Cursor, Position};
use super::present::Present;
use crate::clock::{Edge, GameTime, Monotonic, Span, UnixTime};

/// More than these are replaced by one state.
const MAX_EDGES_DUE: usize = 1_000;
/// An edge that is sent within this real time is on time.
const MAX_DELAY: Span = Span::SECOND;
/// A replica that is in step has all news long before this. So what it still lacks then has been lost.
const WAIT_FOR_NEWS: Span = Span::seconds(10);
/// Replicas' clocks differ by less. So a consumer that is still ahead then has seen time go back.
const WAIT_FOR_CLOCK: Span = Span::seconds(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    pub content: Content,
    pub is_late: bool,
    /// After this message.
    pub cursor: Cursor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// All that is under way in the present.
    State,
    /// The same, after a jump back.
    Rewound,
    Edge(Edge),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    Send(Message),
    /// The consumer has had everything.
    UpToDate,
    /// The consumer is ahead of this replica. Ask again when the present changes, or after this long.
    Wait(Span),
}

/// The instant at which a walker is asked.
#[derive(Clone, Copy)]
pub struct Now {
    pub at: Monotonic,
    pub server_time: UnixTime,
    /// Whether this replica cannot reach its cluster.
    pub is_cut_off: bool,
}

#[derive(Default)]
pub struct Walker {
    cursor: Option<Cursor>,
    /// That of the last present.
    jump_id: Option<u64>,
    /// The edges before this came before the request, or a jump passed over them.
    late_before: Option<GameTime>,
    /// The edges before this are known not to be too many.
    counted_until: Option<GameTime>,
    wait_for_news: Wait,
    wait_for_clock: Wait,
}

/// When it began, if it has.
#[derive(Default)]
struct Wait(Option<Monotonic>);

impl Wait {
    /// `None` once it has lasted `longest`.
    fn left(&mut self, longest: Span, now: Monotonic) -> Option<Span> {
        let waited = now - *self.0.get_or_insert(now);
        (waited < longest).then(|| longest - waited)
    }
}

impl Walker {
    pub fn new(cursor: Option<Cursor>) -> Self {
        Self { cursor, ..Self::default() }
    }

    pub fn next(&mut self, present: &Present, now: Now) -> Next {
        self.note_any_jump(present);
        let next = self.decide(present, now);
        match next {
            Next::Send(message) => self.cursor = Some(message.cursor),
            Next::UpToDate => self.cursor = Some(Cursor { version: present.version, position: present.position() }),
            Next::Wait(_) => return next,
        }
        self.wait_for_news = Wait::default();
        self.wait_for_clock = Wait::default();
        next
    }

    /// For a consumer that is up to date.
    pub fn heartbeat(present: &Present) -> Message {
        whole_state(present, Content::State, false)
    }

    fn note_any_jump(&mut self, present: &Present) {
        let earlier = self.jump_id.replace(present.jump_id);
        if earlier == self.jump_id {
            return;
        }
        let times = &present.interval.times;
        // `set night` passes over nothing that begins with the night.
        let has_landed_on_an_edge = earlier.is_some() && present.destination == Some(times.start);
        self.late_before = Some(if has_landed_on_an_edge { times.start } else { times.end });
    }

    fn decide(&mut self, present: &Present, now: Now) -> Next {
        let Some(Cursor { version, position }) = self.cursor else {
            return Next::Send(whole_state(present, Content::State, false));
        };
        if present.is_in_a_cluster() && present.is_older_than(&version) {
            if now.is_cut_off {
                self.wait_for_news = Wait::default();
            }
            if let Some(left) = self.wait_for_news.left(WAIT_FOR_NEWS, now.at) {
                return Next::Wait(left);
            }
        }
        if version.rules != present.version.rules {
            return self.start_afresh(present, Content::State);
        }
        if present.has_rewound_since(&version) {
            return self.start_afresh(present, Content::Rewound);
        }
        if has_had_edges_to_come(position, present) {
            return match self.wait_for_clock.left(WAIT_FOR_CLOCK, now.at) {
                Some(left) => Next::Wait(left),
                None => self.start_afresh(present, Content::Rewound),
            };
        }
        self.next_edge(position, present, now)
    }

    fn start_afresh(&mut self, present: &Present, content: Content) -> Next {
        self.late_before = None;
        self.counted_until = None;
        Next::Send(whole_state(present, content, content == Content::State))
    }

    fn next_edge(&mut self, mut position: Position, present: &Present, now: Now) -> Next {
        if position.time <= present.game && self.are_too_many_due(position, present, now) {
            return self.start_afresh(present, Content::State);
        }
        while position.time <= present.game && present.has_events() {
            let interval = present.interval_at(position.time);
            let past_the_interval = Position { time: interval.times.end, rank: 0 };
            let Some(&edge) = interval.edges.get(position.rank).filter(|edge| edge.time() == position.time) else {
                position = past_the_interval;
                continue;
            };
            let rank = position.rank + 1;
            let position = if rank < interval.edges.len() { Position { rank, ..position } } else { past_the_interval };
            let cursor = Cursor { version: present.version, position };
            let is_late = self.is_late(edge.time(), present, now);
            return Next::Send(Message { content: Content::Edge(edge), is_late, cursor });
        }
        Next::UpToDate
    }

    /// Edges that are on time do not count, however many come at one instant.
    fn are_too_many_due(&mut self, position: Position, present: &Present, now: Now) -> bool {
        let times = &present.interval.times;
        if self.counted_until.replace(times.end) == Some(times.end) {
            return false;
        }
        let late_until = if self.is_late(times.start, present, now) { times.end } else { times.start };
        present.count_edges(position, late_until, MAX_EDGES_DUE + 1).is_none_or(|count| count > MAX_EDGES_DUE)
    }

    fn is_late(&self, edge: GameTime, present: &Present, now: Now) -> bool {
        if Some(edge) < self.late_before {
            return true;
        }
        match present.timeline.time_of(edge) {
            Some(time) => now.server_time - time > MAX_DELAY,
            None => edge < present.game,
        }
    }
}

fn whole_state(present: &Present, content: Content, is_late: bool) -> Message {
    Message { content, is_late, cursor: Cursor { version: present.version, position: present.position() } }
}

fn has_had_edges_to_come(position: Position, present: &Present) -> bool {
    let is_amid_edges_to_come = position.rank > 0 && position.time > present.game;
    is_amid_edges_to_come || present.count_edges(present.position(), position.time, 1) != Some(0)
}
