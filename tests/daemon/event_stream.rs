//! `WatchEvents` and `/v1/events`.

use tonic::{Status, Streaming};
use watch_events_response::Kind;

use crate::events::ids;
use crate::support::*;

/// It stands at 12:00 of day 0 after `start`. Running, a game hour lasts half a second.
const WORLD: &str = "
    worlds.other = {}
    [clock]
    epoch = 1700006400
    time_scale = 7200
    events.wolves = { period = 'night' }
    events.market = { time = '18:00-21:00' }
";

pub struct Events(pub Streaming<WatchEventsResponse>);

impl Events {
    pub async fn open(daemon: &Daemon, cursor: &str) -> Result<Self, Status> {
        Self::open_with(daemon, WatchEventsRequest { cursor: cursor.into(), ..Default::default() }).await
    }

    async fn open_with(daemon: &Daemon, request: WatchEventsRequest) -> Result<Self, Status> {
        Ok(Self(daemon.clocks().watch_events(request).await?.into_inner()))
    }

    pub async fn next(&mut self) -> WatchEventsResponse {
        within("a response", self.0.message()).await.unwrap().unwrap()
    }

    pub async fn until(&mut self, wanted: impl Fn(&WatchEventsResponse) -> bool) -> WatchEventsResponse {
        eventually("the wanted response", async || Some(self.next().await).filter(&wanted)).await
    }

    /// It leaves out heartbeats, and returns the last cursor.
    pub async fn expect(&mut self, lines: &[&str]) -> String {
        let mut cursor = String::new();
        for line in lines {
            let response = self.until(|response| !is_heartbeat(response) || line.starts_with("state")).await;
            assert_eq!(describe(&response), *line);
            cursor = response.cursor;
        }
        cursor
    }
}

fn is_heartbeat(response: &WatchEventsResponse) -> bool {
    response.kind() == Kind::State && !response.late
}

/// Such as "late began wolves/0".
fn describe(response: &WatchEventsResponse) -> String {
    let kind = format!("{:?}", response.kind()).to_lowercase();
    let mut words = Vec::from_iter(response.late.then_some("late"));
    words.push(&kind);
    words.extend(ids(response.occurrence.as_slice()));
    words.extend(ids(&response.active));
    words.join(" ")
}

pub async fn stand_at_noon_of_day_0(daemon: &Daemon) {
    daemon.control().pause(PauseRequest::default()).await.unwrap();
    let mut days_left = daemon.set(12, 0).await.unwrap().day;
    while days_left != 0 {
        // One command may advance no further than this.
        let days = days_left.min(1_000_000);
        advance_days(daemon, -days).await;
        days_left -= days;
    }
}

async fn advance_days(daemon: &Daemon, days: i64) {
    let by = Some(shichen::proto::Duration { seconds: days * 86_400, nanos: 0 });
    daemon.control().advance(AdvanceRequest { by, ..Default::default() }).await.unwrap();
}

async fn start() -> (Daemon, Events, String) {
    let daemon = Daemon::start(WORLD).await;
    stand_at_noon_of_day_0(&daemon).await;
    let mut events = Events::open(&daemon, "").await.unwrap();
    let cursor = events.expect(&["state"]).await;
    (daemon, events, cursor)
}

#[tokio::test]
async fn each_edge_comes_in_order_and_never_before_its_time() {
    let (daemon, mut events, _) = start().await;
    daemon.cli("set 16:00").await.ok();
    daemon.cli("resume").await.ok();
    for (kind, id) in [(Kind::Began, "market/0"), (Kind::Ended, "market/0"), (Kind::Began, "wolves/0")] {
        let response = events.next().await;
        let arrival = host_time();
        let occurrence = response.occurrence.as_ref().unwrap();
        assert_eq!((response.kind(), occurrence.id.as_str()), (kind, id));
        let due = seconds(if kind == Kind::Began { occurrence.start_time } else { occurrence.end_time });
        // The daemon follows the wall clock to a millisecond.
        assert!(arrival > due - 0.002 && (!response.late || arrival > due + 0.998), "{arrival}: {response:?}");
    }
}

#[tokio::test]
async fn a_jump_brings_every_edge_and_a_jump_back_brings_the_state() {
    let (daemon, mut events, _) = start().await;
    daemon.cli("set night").await.ok();
    events.expect(&["late began market/0", "ended market/0", "began wolves/0"]).await;
    daemon.cli("advance -1h").await.ok();
    events.expect(&["rewound market/0"]).await;
    daemon.cli("advance 8h").await.ok();
    events.expect(&["late ended market/0", "late began wolves/0", "late ended wolves/0"]).await;
    daemon.cli("advance 9019h").await.ok();
    events.expect(&["late state wolves/376"]).await;
}

#[tokio::test]
async fn a_rare_event_is_not_lost_in_a_long_jump() {
    let comet = "
        [clock]
        epoch = 1700006400
        cycles.comet.phases = [{ name = 'away', lasts = '27999d' }, { name = 'near', lasts = '1d' }]
        events.comet.cycles.comet = 'near'
    ";
    let daemon = Daemon::start(comet).await;
    stand_at_noon_of_day_0(&daemon).await;
    let mut events = Events::open(&daemon, "").await.unwrap();
    events.expect(&["state"]).await;
    daemon.cli("advance 55999d").await.ok();
    events.expect(&["late began comet/27999", "late ended comet/27999", "late began comet/55999"]).await;
}

#[tokio::test]
async fn a_cursor_works_after_a_restart_and_tells_a_jump_back_that_it_missed() {
    let (mut daemon, _, at_noon) = start().await;
    daemon.cli("set 19:00").await.ok();
    daemon.restart().await;
    let at_the_market = Events::open(&daemon, &at_noon).await.unwrap().expect(&["late began market/0"]).await;

    daemon.cli("advance -2h").await.ok();
    daemon.cli("advance 5h").await.ok();
    daemon.restart().await;
    Events::open(&daemon, &at_the_market).await.unwrap().expect(&["rewound wolves/0"]).await;
}

#[tokio::test]
async fn a_step_back_that_was_missed_is_told_after_a_restart() {
    let mut daemon = Daemon::start(&WORLD.replace("7200", "1")).await;
    daemon.report(MIDNIGHT + 13.0 * 3_600.0, true).await.unwrap();
    let cursor = Events::open(&daemon, "").await.unwrap().expect(&["state"]).await;
    for hour in [12.0, 19.0] {
        daemon.report(MIDNIGHT + hour * 3_600.0, true).await.unwrap();
    }
    daemon.restart().await;
    Events::open(&daemon, &cursor).await.unwrap().expect(&["rewound market/0"]).await;
}

#[tokio::test]
async fn a_reload_is_told_only_if_it_changes_the_events() {
    let (daemon, mut events, _) = start().await;
    daemon.folder.write("shichen.toml", format!("{WORLD}sunrise = '05:00'"));
    daemon.reload().await;
    daemon.cli("set 19:00").await.ok();
    events.expect(&["late began market/0"]).await;
    daemon.folder.write("shichen.toml", format!("{WORLD}events.feast = {{}}"));
    events.expect(&["late state market/0 feast/0"]).await;
}

#[tokio::test]
async fn heartbeats_come_even_while_changes_bring_the_consumer_nothing() {
    let (daemon, ..) = start().await;
    let mut events =
        Events::open_with(&daemon, WatchEventsRequest { interval: duration(500), ..Default::default() }).await.unwrap();
    let mut control = daemon.control();
    let keep_commanding = async {
        loop {
            control.pause(PauseRequest::default()).await.unwrap();
        }
    };
    tokio::select! {
        () = keep_commanding => {}
        _ = events.expect(&["state"; 3]) => {}
    }
}

#[tokio::test]
async fn a_reader_that_stalls_gets_all_that_it_is_behind_on() {
    let (daemon, _, cursor) = start().await;
    let endpoint = tonic::transport::Endpoint::from_shared(format!("http://{}", daemon.public)).unwrap();
    let channel = endpoint.initial_stream_window_size(1_024).connect().await.unwrap();
    let request = WatchEventsRequest { cursor, ..Default::default() };
    let mut events = Events(
        clock_service_client::ClockServiceClient::new(channel).watch_events(request).await.unwrap().into_inner(),
    );
    for _ in 0..10 {
        advance_days(&daemon, 24).await;
    }
    for day in 0..240 {
        let lines =
            ["began market", "ended market", "began wolves", "ended wolves"].map(|edge| format!("late {edge}/{day}"));
        events.expect(&lines.each_ref().map(String::as_str)).await;
    }
}

#[tokio::test]
async fn a_damaged_cursor_or_another_worlds_is_refused() {
    let (daemon, _, cursor) = start().await;
    for (world, cursor, code, says) in [
        ("", &cursor[..cursor.len() - 1], Code::InvalidArgument, "damaged"),
        ("", "wolves/0", Code::InvalidArgument, "damaged"),
        ("other", &cursor, Code::InvalidArgument, "another world"),
        ("none", &cursor, Code::NotFound, "no world is named"),
    ] {
        let request = WatchEventsRequest { world: world.into(), cursor: cursor.into(), ..Default::default() };
        assert_refused(daemon.clocks().watch_events(request).await, code, says);
    }
    assert_eq!(http(&daemon.public, "GET /v1/events?cursor=x", "").await.0, 400);
}

#[tokio::test]
async fn server_sent_events_resume_by_the_last_event_id() {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

    let (daemon, mut events, at_noon) = start().await;
    daemon.cli("set 22:00").await.ok();
    let first = events.expect(&["late began market/0"]).await;
    let second = events.expect(&["late ended market/0"]).await;

    let mut socket = tokio::net::TcpStream::connect(&daemon.public).await.unwrap();
    let request = format!("GET /v1/events?cursor={at_noon} HTTP/1.0\r\nLast-Event-ID: {first}\r\n\r\n");
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut lines = BufReader::new(socket).lines();
    let mut next_line = async || within("a line", lines.next_line()).await.unwrap().unwrap();
    while !next_line().await.is_empty() {}
    assert_eq!(next_line().await, format!("id: {second}"));
    assert!(next_line().await.starts_with(r#"data: {"kind":"KIND_ENDED","occurrence":{"id":"market/0""#));
}
