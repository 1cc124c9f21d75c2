//! What a crowd shares, and what a stream that stalls keeps.

use super::*;
use crate::proto::WatchEventsResponse;
use crate::proto::watch_events_response::Kind;

/// The events last all day, and a day takes 20 minutes. Day 0 begins at `MIDNIGHT`.
fn world_with_events(count: usize) -> String {
    let events: String = (0..count).map(|number| format!("events.{number:064} = {{}}\n")).collect();
    format!("[clock]\nepoch = 1700006400\nday_length = '20m'\n{events}")
}

impl Rig {
    fn open(&self, kind: StreamKind, world: &str, locale: &str, cursor: Option<Cursor>) -> Subscription {
        let locales = Vec::from_iter(Tag::parse(locale));
        self.hub.subscribe(Interest { locales, ..interest(kind, world) }, cursor).unwrap()
    }

    async fn first_frame(&self, kind: StreamKind, cursor: Option<Cursor>) -> (Subscription, Arc<Frame>) {
        let mut stream = self.open(kind, "default", "", cursor);
        let frame = stream.next().await.unwrap();
        (stream, frame)
    }
}

fn read_event(frame: &Frame) -> WatchEventsResponse {
    prost::Message::decode(&frame.grpc_message()[5..]).unwrap()
}

#[tokio::test(start_paused = true)]
async fn consumers_share_each_kind_of_state_across_reports_and_heartbeats() {
    let mut rig = Rig::new(&world_with_events(1_000));
    let started = Instant::now();
    let (_first, state) = rig.first_frame(StreamKind::Events, None).await;
    let old = Cursor::read(&read_event(&state).cursor, stable_hash_text("default")).unwrap();
    let commands = [
        (None, Kind::State),
        (Some(Command::Advance { by: Span::days(2), transition: Span::ZERO }), Kind::State),
        (Some(Command::Advance { by: Span::days(-1), transition: Span::ZERO }), Kind::Rewound),
    ];
    for (command, kind) in commands {
        let cursor = command.is_some().then_some(old);
        command.into_iter().for_each(|command| rig.command(command));
        let mut crowd = Vec::new();
        for _ in 0..10 {
            sleep(Duration::from_secs(20)).await;
            rig.report(MIDNIGHT + started.elapsed().into());
            crowd.push(rig.first_frame(StreamKind::Events, cursor).await);
        }
        let (mut last, shared) = crowd.pop().unwrap();
        assert!(crowd.iter().all(|(_, frame)| Arc::ptr_eq(frame, &shared)));
        assert_eq!((read_event(&shared).kind(), read_event(&shared).active.len()), (kind, 1_000));
        if cursor.is_none() {
            assert!(Arc::ptr_eq(&last.next().await.unwrap(), &state), "its heartbeat");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_stalls_keeps_no_frame_past_an_edge_or_a_reload() {
    for kind in [StreamKind::Events, StreamKind::Clocks] {
        let config = world_with_events(16);
        let mut rig = Rig::new(&config);
        let (_stalled, frame) = rig.first_frame(kind, None).await;
        sleep(Duration::from_mins(21)).await;
        assert_eq!(Arc::strong_count(&frame), 1);

        let (_stalled, frame) = rig.first_frame(kind, None).await;
        rig.reload(&format!("{config}[worlds.other]"));
        sleep(Duration::from_secs(1)).await;
        assert_eq!(Arc::strong_count(&frame), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn newcomers_share_a_large_clock_for_50_ms_unless_it_changes() {
    for (events, frames_in_a_second) in [(0, 100), (32, 20)] {
        let mut rig = Rig::new(&world_with_events(events));
        let mut crowd = Vec::new();
        for _ in 0..100 {
            advance(Duration::from_millis(10)).await;
            crowd.push(rig.first_frame(StreamKind::Clocks, None).await);
        }
        assert_eq!(crowd.chunk_by(|(_, one), (_, other)| Arc::ptr_eq(one, other)).count(), frames_in_a_second);

        rig.command(Command::Pause);
        assert_eq!(next(&mut rig.subscribe("", None)).await.time_scale, 0.0);
    }
}

#[tokio::test(start_paused = true)]
async fn feeds_share_equal_labels() {
    let rig = Rig::new("[worlds.a]\n[worlds.b]");
    let [mut one, mut other] = ["a", "b"].map(|world| rig.open(StreamKind::Plans, world, "de", None));
    let (one, other) = tokio::join!(one.next(), other.next());
    assert!(Arc::ptr_eq(&one.unwrap(), &other.unwrap()));
}

#[tokio::test(start_paused = true)]
async fn large_clocks_that_all_differ_and_are_left_unread_have_a_bound() {
    let names = (0..32).map(|number| format!("events.'{number:🌙>64}' = {{}}\n"));
    let rig = Rig::new(&format!("[clock]\n{}", String::from_iter(names)));
    let subscribe = || {
        let interest = interest(StreamKind::Clocks, "default");
        rig.hub.subscribe(interest, None)
    };
    let (mut older, _) = rig.first_frame(StreamKind::Clocks, None).await;
    let mut unread = Vec::new();
    while let Ok(mut stream) = subscribe() {
        let frame = stream.next().await.unwrap();
        unread.push((frame.grpc_message(), frame));
        assert!(unread.len() * unread[0].0.len() < 256 << 20);
        advance(Duration::from_millis(50)).await;
    }
    assert!(unread.len() > 1_000 && older.next().await.is_ok());

    // A transport keeps only the bytes.
    let bytes = Vec::from_iter(unread.into_iter().map(|(bytes, _)| bytes));
    let (_, frame) = rig.first_frame(StreamKind::Clocks, None).await;
    assert!(frame.tallied_bytes() > Some(bytes.iter().map(|bytes| bytes.len()).sum()));
    drop(bytes);
    assert!(frame.tallied_bytes() < Some(1 << 20));
}
