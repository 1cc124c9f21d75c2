//! `ClockService`.

use crate::support::*;

#[tokio::test]
async fn every_vector_holds() {
    let (rows, config) = vectors();
    let daemon = Daemon::start(&config).await;
    let mut clocks = daemon.clocks();
    for row in rows {
        let request = GetClockRequest { world: row.world.clone(), locales: vec![], at: Some(row.time.into()) };
        let clock = clocks.get_clock(request).await.unwrap().into_inner().clock.unwrap();
        let [hour, minute, branch, icon] =
            [clock.hour, clock.minute, clock.branch_index, clock.icon_frame].map(f64::from);
        let Clock { day, phase, dn_factor, dn_factor_dest, sun_pitch_degrees: sun, moon_pitch_degrees: moon, .. } =
            clock;
        row.assert_is(
            [day as f64, hour, minute, branch, icon, phase, dn_factor, dn_factor_dest, sun, moon],
            &clock.text,
        );
    }
}

#[tokio::test]
async fn a_subscriber_sees_a_report_and_then_each_boundary_once_and_in_order() {
    let daemon = Daemon::start("clock.time_scale = 3600").await;
    let mut stream = daemon.watch("", "en").await;
    let before = stream.next().await;
    assert_eq!((before.world.as_str(), before.sync_state()), ("default", SyncState::Local));

    daemon.report(MIDNIGHT + 1.25, false).await.unwrap();
    let mut last = stream.until(|clock| clock.sync_state() == SyncState::Synced).await;
    assert_ne!(last.jump_id, before.jump_id);
    for _ in 0..4 {
        let clock = stream.next().await;
        assert!(seconds(clock.server_time) >= seconds(last.next_change_time), "never before the boundary");
        assert_eq!((clock.hour, clock.jump_id, clock.revision), (last.hour + 1, last.jump_id, last.revision));
        last = clock;
    }
    assert!(last.text.starts_with(&format!("Hour of the {} ({}h", last.branch_name, last.hour)), "{last:?}");
}

#[tokio::test]
async fn a_quiet_stream_gets_heartbeats() {
    let daemon = Daemon::start("clock.frozen_at = '12:00'\nserver.heartbeat = '100ms'").await;
    let mut stream = daemon.watch("", "").await;
    let (first, second) = (stream.next().await, stream.next().await);
    assert!(seconds(second.server_time) > seconds(first.server_time));
    assert_eq!((second.hour, second.time_scale, second.next_change_time), (12, 0.0, None));
}

#[tokio::test]
async fn changes_are_listed_at_their_first_instant() {
    let daemon = Daemon::start("clock.dusk = ['18:30', '21:00']\nworlds.still.frozen_at = '01:00'").await;
    let list = async |request| daemon.clocks().list_changes(request).await.unwrap().into_inner().clocks;
    let request = ListChangesRequest { after: timestamp(MIDNIGHT), ..Default::default() };

    let game_minutes =
        |clocks: Vec<Clock>| Vec::from_iter(clocks.iter().map(|clock| (seconds(clock.server_time) - MIDNIGHT) / 10.0));
    let day = game_minutes(list(request.clone()).await);
    assert_eq!((day.len(), day[0], &day[17..20]), (24, 60.0, &[1080.0, 1110.0, 1140.0][..]));
    let dusks = list(ListChangesRequest { count: 2, period: Period::Dusk.into(), ..request.clone() }).await;
    assert_eq!(game_minutes(dusks), [1110.0, 2550.0]);
    assert_eq!(list(ListChangesRequest { count: 1500, ..request.clone() }).await.len(), 1500);
    assert_eq!(list(ListChangesRequest { world: "still".into(), ..request.clone() }).await, []);
    let at_the_end_of_time = list(ListChangesRequest { after: timestamp(253_402_300_800.0 - 700.0), ..request }).await;
    assert_eq!((at_the_end_of_time.len(), at_the_end_of_time[0].next_change_time), (1, None));
}

#[tokio::test]
async fn worlds_and_locales_are_listed() {
    let folder = Folder::new("worlds.a.day_length = '70m'");
    folder.write("locales/VI/clock.ftl", "table-1330 = Chuột");
    let daemon = folder.serve().await;
    let worlds = daemon.clocks().list_worlds(ListWorldsRequest {}).await.unwrap().into_inner().worlds;
    let rates: Vec<_> = worlds.iter().map(|world| (world.name.as_str(), world.time_scale, world.day_length)).collect();
    assert_eq!(rates, [("default", 6.0, duration(14_400_000)), ("a", 144.0 / 7.0, duration(4_200_000))]);

    let locales = daemon.clocks().list_locales(ListLocalesRequest {}).await.unwrap().into_inner().locales;
    let listed: Vec<_> =
        locales.iter().map(|locale| format!("{}:{}", locale.tag, locale.source).replace(":embedded", "")).collect();
    assert_eq!(listed, ["en", "ja", "ko", "pt-BR", "ru", "vi:locales/VI", "zh-Hans", "zh-Hant"]);
}

#[tokio::test]
async fn a_value_past_a_limit_is_refused() {
    let daemon = Daemon::start("").await;
    let get = async |request| daemon.clocks().get_clock(request).await;
    assert_refused(
        get(GetClockRequest { world: "mars".into(), ..Default::default() }).await,
        Code::NotFound,
        "\"mars\"",
    );
    assert_refused(
        get(GetClockRequest { locales: vec!["en".into(); 17], ..Default::default() }).await,
        Code::InvalidArgument,
        "16",
    );
    for seconds in [-1, 253_402_300_800, i64::MAX, i64::MIN] {
        let at = Some(Timestamp { seconds, nanos: 0 });
        assert_refused(get(GetClockRequest { at, ..Default::default() }).await, Code::InvalidArgument, "1970 to 9999");
    }
    for (count, period, says) in [(1501, 0, "count"), (-1, 0, "count"), (1, 9, "period")] {
        let request = ListChangesRequest { count, period, ..Default::default() };
        assert_refused(daemon.clocks().list_changes(request).await, Code::InvalidArgument, says);
    }
    let watch = WatchClockRequest { world: "mars".into(), ..Default::default() };
    assert_refused(daemon.clocks().watch_clock(watch).await, Code::NotFound, "the config has default");
}

#[tokio::test]
async fn a_negative_interval_is_refused_on_every_stream() {
    let daemon = Daemon::start("").await;
    let mut client = daemon.clocks();
    for (seconds, nanos) in [(-5, 0), (0, -1), (i64::MIN, i32::MIN)] {
        let interval = Some(shichen::proto::Duration { seconds, nanos });
        for opened in [
            client.watch_clock(WatchClockRequest { interval, ..Default::default() }).await.map(drop),
            client.watch_plan(WatchPlanRequest { interval, ..Default::default() }).await.map(drop),
            client.watch_events(WatchEventsRequest { interval, ..Default::default() }).await.map(drop),
        ] {
            assert_refused(opened, Code::InvalidArgument, "interval is -");
        }
    }
}

#[tokio::test]
async fn reflection_lists_each_ports_services_in_both_versions() {
    let daemon = Daemon::start("").await;
    macro_rules! services {
        ($version:ident, $address:expr) => {{
            use tonic_reflection::pb::$version::{server_reflection_client::*, server_reflection_request::*, *};
            let channel =
                tonic::transport::Endpoint::from_shared(format!("http://{}", $address)).unwrap().connect_lazy();
            let request = ServerReflectionRequest {
                host: String::new(),
                message_request: Some(MessageRequest::ListServices(String::new())),
            };
            let answers = ServerReflectionClient::new(channel)
                .server_reflection_info(futures_util::stream::iter([request]))
                .await;
            format!("{:?}", answers.unwrap().into_inner().message().await.unwrap())
        }};
    }
    for public in [services!(v1, daemon.public), services!(v1alpha, daemon.public)] {
        assert!(public.contains("shichen.v1.ClockService") && !public.contains("AdminService"), "{public}");
    }
    for admin in [services!(v1, daemon.admin), services!(v1alpha, daemon.admin)] {
        assert!(admin.contains("shichen.v1.IngestService") && admin.contains("shichen.v1.AdminService"), "{admin}");
    }
}
