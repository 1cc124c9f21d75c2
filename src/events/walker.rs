//! Decides what one consumer is sent next.

use super::backlog::{Backlog, has_more_edges_than, is_far};
use super::cursor::{Cursor, Position};
use super::present::EventSnapshot;
use crate::clock::{Edge, GameTime, Monotonic, Span, UnixTime};

/// More than these are replaced by one state.
const MAX_EDGES_DUE: usize = 1_000;
/// An edge that is sent within this real time is on time.
const MAX_DELAY: Span = Span::SECOND;
/// A replica that is in step hears of a command within a second or two. If it has not after this, NATS has lost it.
const WAIT_FOR_NEWS: Span = Span::seconds(10);
/// Replicas' clocks differ by less than this. If a consumer is ahead for longer, time has gone back.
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
pub struct EventReplay {
    cursor: Option<Cursor>,
    backlog: Backlog,
    /// The world's jump id at the last call.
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

impl EventReplay {
    pub fn new(cursor: Option<Cursor>) -> Self {
        Self { cursor, ..Self::default() }
    }

    /// Whether the next call must search through many days.
    pub fn may_take_long(&self, present: &EventSnapshot) -> bool {
        let must_search = self.backlog.is_empty() || !self.has_counted_until(present);
        must_search && self.cursor.is_some_and(|cursor| is_far(cursor.position, present))
    }

    pub fn next(&mut self, present: &EventSnapshot, now: Now) -> Next {
        self.note_any_jump(present);
        let next = self.decide(present, now);
        match next {
            Next::Send(message) => self.cursor = Some(message.cursor),
            Next::UpToDate => self.cursor = Some(present.cursor()),
            Next::Wait(_) => return next,
        }
        self.wait_for_news = Wait::default();
        self.wait_for_clock = Wait::default();
        next
    }

    /// For a consumer that is up to date, or has no cursor.
    pub fn state(present: &EventSnapshot) -> Message {
        Message { content: Content::State, is_late: false, cursor: present.cursor() }
    }

    fn note_any_jump(&mut self, present: &EventSnapshot) {
        if self.jump_id == Some(present.jump_id) {
            return;
        }
        let times = &present.interval.times;
        // `set night` passes over nothing that begins with the night.
        let has_landed_on_an_edge = self.jump_id.is_some() && present.destination == Some(times.start);
        self.late_before = Some(if has_landed_on_an_edge { times.start } else { times.end });
        self.jump_id = Some(present.jump_id);
    }

    fn decide(&mut self, present: &EventSnapshot, now: Now) -> Next {
        let Some(Cursor { version, position }) = self.cursor else { return Next::Send(Self::state(present)) };
        let late_state = Message { is_late: true, ..Self::state(present) };
        let rewound = Message { content: Content::Rewound, ..Self::state(present) };
        if present.is_in_a_cluster() && present.is_older_than(&version) {
            if now.is_cut_off {
                self.wait_for_news = Wait::default();
            }
            if let Some(left) = self.wait_for_news.left(WAIT_FOR_NEWS, now.at) {
                return Next::Wait(left);
            }
        }
        if version.rules != present.version.rules {
            return self.start_afresh(late_state);
        }
        if present.has_rewound_since(&version) {
            return self.start_afresh(rewound);
        }
        if is_ahead_of_replica(position, present) {
            return match self.wait_for_clock.left(WAIT_FOR_CLOCK, now.at) {
                Some(left) => Next::Wait(left),
                None => self.start_afresh(rewound),
            };
        }
        if !self.has_counted_until(present) && self.are_too_many_due(position, present, now) {
            return self.start_afresh(late_state);
        }
        self.counted_until = Some(present.interval.times.end);

        let Some(edge) = self.backlog.take_next(position, present) else { return Next::UpToDate };
        let cursor = Cursor { version: present.version, position: position.after(edge) };
        Next::Send(Message { content: Content::Edge(edge), is_late: self.is_late(edge.time(), present, now), cursor })
    }

    fn start_afresh(&mut self, message: Message) -> Next {
        *self = Self { jump_id: self.jump_id, ..Self::default() };
        Next::Send(message)
    }

    fn has_counted_until(&self, present: &EventSnapshot) -> bool {
        self.counted_until == Some(present.interval.times.end)
    }

    /// Edges that are on time do not count, however many come at one instant.
    fn are_too_many_due(&self, position: Position, present: &EventSnapshot, now: Now) -> bool {
        let times = &present.interval.times;
        let late_until = if self.is_late(times.start, present, now) { times.end } else { times.start };
        has_more_edges_than(MAX_EDGES_DUE, position, late_until, present)
    }

    fn is_late(&self, edge: GameTime, present: &EventSnapshot, now: Now) -> bool {
        if Some(edge) < self.late_before {
            return true;
        }
        match present.timeline.time_of(edge) {
            Some(time) => now.server_time - time > MAX_DELAY,
            None => edge < present.game,
        }
    }
}

/// Whether the consumer has had an edge that this replica's clock has not reached.
fn is_ahead_of_replica(position: Position, present: &EventSnapshot) -> bool {
    let is_past_a_coming_edge = position.rank > 0 && position.time > present.game;
    is_past_a_coming_edge || has_more_edges_than(0, present.cursor().position, position.time, present)
}
