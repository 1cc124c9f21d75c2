//! Worlds that are created at run time.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;
use tonic::Status;

use crate::access::bearing;
use crate::cluster::wait_until_connected;
use crate::support::nats::Nats;
use crate::support::*;

const CRYPT: &str = "
    [worlds.crypt]
    day_length = '24m'
    text = 'time'
    sunrise = '09:00'
    cycles.moon = { length = '2d', phases = ['new moon', 'full moon'] }
    weather.hall = { every = '4h', odds = { dry = 2.5, damp = 1 } }
    events.bats = { period = 'night', months = ['Frost'] }
    [clock]
    epoch = 2020-01-01T00:00:00Z
    calendar.months = [{ name = 'Frost', days = 30 }]
";

fn creation(world: &str, request_id: &str) -> CreateWorldRequest {
    CreateWorldRequest { world: world.into(), request_id: request_id.into(), ..Default::default() }
}

impl Daemon {
    async fn create(&self, request: CreateWorldRequest) -> Result<Clock, Status> {
        Ok(self.control().create_world(request).await?.into_inner().clock.unwrap())
    }

    async fn delete(&self, world: &str, request_id: &str) -> Result<(), Status> {
        let request = DeleteWorldRequest { world: world.into(), request_id: request_id.into(), ..Default::default() };
        self.control().delete_world(request).await.map(drop)
    }

    /// Each with the time of its creation.
    async fn created(&self) -> BTreeMap<String, Option<Timestamp>> {
        let page = self.control().list_created_worlds(ListCreatedWorldsRequest::default()).await.unwrap();
        page.into_inner().worlds.into_iter().map(|world| (world.name, world.create_time)).collect()
    }

    async fn first_event(&self, world: &str, cursor: &str) -> Result<WatchEventsResponse, Status> {
        let request = WatchEventsRequest { world: world.into(), cursor: cursor.into(), ..Default::default() };
        Ok(self.clocks().watch_events(request).await?.into_inner().message().await?.unwrap())
    }
}

#[tokio::test]
async fn the_command_line_creates_commands_lists_and_deletes() {
    let daemon = Daemon::start(CRYPT).await;
    let made = daemon.cli("world create run-7 --like crypt --at 22:00 --for 2h --paused --reason boss").await.ok();
    assert!(made.contains("22:00  night") && made.contains("paused") && made.contains("events: bats"), "{made}");
    daemon.cli("world create 洞窟").await.ok();
    let hold = daemon.cli("hold 12:00 --for 1h --world 洞窟").await.ok();
    assert!(daemon.cli("status --world 洞窟").await.ok().contains(hold.trim()));

    let listed = daemon.cli("world list --json").await.json();
    let [create_time, expire_time] =
        ["createTime", "expireTime"].map(|key| seconds(listed["worlds"][0][key].as_str().unwrap().parse().ok()));
    assert_eq!((listed["worlds"][0]["like"].as_str(), (expire_time - create_time).round()), (Some("crypt"), 7_200.0));
    assert!(daemon.cli("world list --prefix 洞").await.ok().starts_with("洞窟  like default, from 2"));
    let history = daemon.cli("history --world run-7").await.ok();
    assert!(history.contains("create like crypt at 22:00 for 2h, paused") && history.contains("boss"), "{history}");

    let public = [http(&daemon.public, "GET /v1/worlds", "").await.1, http(&daemon.admin, "GET /metrics", "").await.1];
    let listings = public.into_iter().chain([daemon.cli("status").await.ok(), daemon.cli("history").await.ok()]);
    assert!(listings.into_iter().all(|text| !text.contains("run-7")));
    assert_eq!(daemon.metric("shichen_created_worlds").await, 2.0);

    assert_eq!(daemon.cli("world delete run-7").await.ok(), "deleted run-7\n");
    daemon.cli("now --world run-7").await.fails_with("no world is named");
    assert!(daemon.cli("history --world run-7").await.ok().contains("delete"));
}

#[tokio::test]
async fn what_cannot_be_created_or_deleted_is_refused_by_its_cause() {
    let daemon = Daemon::start("server.max_worlds = 2\nworlds.old = {}\nworlds.still.frozen_at = '12:00'").await;
    daemon.folder.write("shichen.toml", "server.max_worlds = 2\nworlds.still.frozen_at = '12:00'");
    daemon.reload().await;
    daemon.create(creation("a", "1")).await.unwrap();
    daemon.create(creation("a", "1")).await.unwrap();
    let b = || creation("b", "");
    let start = |hour| Some(HourAndMinute { hour, minute: 0 });
    for (request, code, says) in [
        (creation("a", "2"), Code::AlreadyExists, "has this name"),
        (creation("default", ""), Code::AlreadyExists, "has this name"),
        (creation("old", ""), Code::AlreadyExists, "kept for 30 days"),
        (creation("", ""), Code::InvalidArgument, "want a name"),
        (creation("a/b*", ""), Code::InvalidArgument, "want a name"),
        (CreateWorldRequest { paused: true, ..creation("a", "1") }, Code::InvalidArgument, "another command"),
        (CreateWorldRequest { like: "none".into(), ..b() }, Code::NotFound, "no world is named \"none\""),
        (CreateWorldRequest { like: "a".into(), ..b() }, Code::InvalidArgument, "a world of the config"),
        (CreateWorldRequest { start: start(24), ..b() }, Code::InvalidArgument, "0:00 to 23:59"),
        (CreateWorldRequest { like: "still".into(), start: start(1), ..b() }, Code::FailedPrecondition, "freezes"),
        (CreateWorldRequest { lifetime: duration(0), ..b() }, Code::InvalidArgument, "lifetime is 0s"),
    ] {
        assert_refused(daemon.create(request).await, code, says);
    }
    assert_refused(daemon.delete("still", "").await, Code::FailedPrecondition, "the config's");
    assert_refused(daemon.delete("b", "").await, Code::NotFound, "no world is named");
    assert_refused(daemon.delete("", "").await, Code::InvalidArgument, "want a name");

    daemon.create(b()).await.unwrap();
    assert_refused(daemon.create(creation("c", "")).await, Code::ResourceExhausted, "server.max_worlds");
    daemon.delete("b", "").await.unwrap();
    daemon.create(creation("c", "")).await.unwrap();
}

#[tokio::test]
async fn streams_end_with_their_world_and_its_cursors_do_not_fit_the_next_of_that_name() {
    let daemon = Daemon::start(CRYPT).await;
    let cave = || CreateWorldRequest { like: "crypt".into(), ..creation("cave", "") };
    daemon.create(cave()).await.unwrap();
    let (mut stream, cursor) = (daemon.watch("cave", "en").await, daemon.first_event("cave", "").await.unwrap().cursor);
    daemon.delete("cave", "").await.unwrap();
    daemon.create(CreateWorldRequest { lifetime: duration(3_000), ..cave() }).await.unwrap();
    let mut next_stream = daemon.watch("cave", "en").await;
    assert_refused(daemon.first_event("cave", &cursor).await, Code::InvalidArgument, "an earlier one");
    assert_refused(stream.end().await, Code::NotFound, "world");
    assert_refused(next_stream.end().await, Code::NotFound, "no world is named");
    assert!(daemon.cli("history --world cave").await.ok().contains("end of its lifetime"));
}

#[tokio::test]
async fn it_follows_edits_and_keeps_its_last_settings_when_its_model_goes_even_in_downtime() {
    let mut daemon = Daemon::start(CRYPT).await;
    let born = daemon.create(CreateWorldRequest { like: "crypt".into(), ..creation("cave", "") }).await.unwrap();
    let mut stream = daemon.watch("cave", "en").await;
    daemon.folder.write("shichen.toml", CRYPT.replace("24m", "12m").replace("bats", "owls"));
    assert_eq!(stream.until(|clock| clock.time_scale == 120.0).await.jump_id, born.jump_id);

    let soon = seconds(born.server_time) + 3_600.0;
    let coming = async |daemon: &Daemon| {
        let request = ListChangesRequest { world: "cave".into(), after: timestamp(soon), count: 200, ..<_>::default() };
        let without_revision = |clock| Clock { revision: 0, ..clock };
        Vec::from_iter(daemon.changes(request).await.unwrap().into_iter().map(without_revision).step_by(9))
    };
    let (before, owls) = (coming(&daemon).await, daemon.cli("events --world cave -n 1").await.ok());
    assert!(owls.contains("owls/") && before.iter().all(|clock| clock.weather.len() == 1 && clock.date.is_some()));
    daemon.process.kill();
    daemon.folder.write("shichen.toml", "clock.time_scale = 1");
    daemon.restart().await;
    assert_eq!(coming(&daemon).await, before);
    assert!(daemon.cli("events --world cave -n 1").await.ok().contains("owls/"));
}

#[tokio::test]
async fn a_world_of_the_config_waits_for_a_created_one_that_has_its_name() {
    let daemon = Daemon::start("").await;
    daemon.cli("world create cave --paused").await.ok();
    daemon.folder.write("shichen.toml", "worlds.cave.time_scale = 9");
    assert!(daemon.reload().await.warnings[0].contains("a created world has this name"));
    assert_eq!(daemon.now("cave").await.time_scale, 0.0);
    daemon.delete("cave", "").await.unwrap();
    assert_eq!((daemon.now("cave").await.time_scale, daemon.status().await.warnings.len()), (9.0, 0));
}

#[tokio::test]
async fn a_token_that_ends_in_a_star_has_those_worlds_and_pages_through_them() {
    let folder = Folder::new(
        "admin.token_file = 'all'\nadmin.tokens.game = { file = 'game', role = 'admin', worlds = ['dungeon-*'] }",
    );
    folder.write("all", "s3cret-all");
    folder.write("game", "s3cret-game");
    let daemon = folder.serve().await;
    for name in ["dungeon", "dungeon-", "dungeon-1", "dungeon-2", "dungeon-21", "dungeon-3", "isle"] {
        daemon.cli(&format!("world create {name} --token-file all")).await.ok();
    }
    daemon.cli("world create dungeon-4 --token-file game").await.ok();
    daemon.cli("world delete dungeon-3 --token-file game").await.ok();
    for command in ["world create cave", "world delete dungeon", "pause", "status --world isle"] {
        daemon.cli(&format!("{command} --token-file game")).await.fails_with("not for the world");
    }
    for command in ["pause --world", "history --world", "status --world", "world delete"] {
        let refusal = daemon.cli(&format!("{command} dungeon-9 --token-file game")).await.err;
        assert!(refusal.contains("no world is named") && !refusal.contains("default"), "{refusal}");
    }

    let pages = async |prefix: &str| {
        let (mut pages, mut page_token) = (Vec::new(), String::new());
        while pages.is_empty() || !page_token.is_empty() {
            let request = ListCreatedWorldsRequest { prefix: prefix.into(), page_size: 2, page_token };
            let page = daemon.control().list_created_worlds(bearing("Bearer s3cret-game", request)).await.unwrap();
            pages.push(Vec::from_iter(page.get_ref().worlds.iter().map(|world| &world.name[7..])).join(" "));
            page_token = page.into_inner().next_page_token;
        }
        pages
    };
    assert_eq!(pages("").await, ["- -1", "-2 -21", "-4"]);
    assert_eq!(pages("dungeon-2").await, ["-2 -21"]);

    daemon.folder.write("shichen.toml", "admin.tokens.game = { file = 'game', role = 'admin', worlds = ['*-1'] }");
    daemon.folder.run("check").await.fails_with("only at the end");
}

/// Repeats a call on one daemon after another, until one gives an answer that a retry would not change.
async fn settle<T>(daemons: &[Daemon], first: usize, call: impl AsyncFn(&Daemon) -> Result<T, Status>) -> Code {
    let mut turns = daemons.iter().cycle().skip(first);
    let answer = async || match call(turns.next().unwrap()).await {
        Ok(_) => Some(Code::Ok),
        Err(status) => Some(status.code()).filter(|&code| code != Code::Unavailable),
    };
    eventually("an answer", answer).await
}

/// Each round sends a request to one daemon, kills that or cuts it off at some moment, and repeats it on the next.
async fn create_and_delete_under_faults(mut daemons: Vec<Daemon>, links: Vec<Link>) {
    let mut random = fastrand::Rng::with_seed(27);
    // Each world that should be there has its first day, and how many it has been advanced by.
    let mut promised = BTreeMap::<String, (i64, i64)>::new();
    for round in 0..40 {
        let (world, id, victim) = (format!("w{}", random.u8(0..4)), format!("r{round}"), round % daemons.len());
        let (is_new, is_to_go) = (!promised.contains_key(&world), random.bool());
        let send = async |daemon: &Daemon| {
            if is_new {
                daemon.create(CreateWorldRequest { paused: true, ..creation(&world, &id) }).await.map(drop)
            } else if is_to_go {
                daemon.delete(&world, &id).await
            } else {
                let (world, request_id, by) = (world.clone(), id.clone(), duration(86_400_000));
                daemon.control().advance(AdvanceRequest { world, request_id, by, ..<_>::default() }).await.map(drop)
            }
        };
        let brief = CreateWorldRequest { lifetime: duration(1_000), ..creation(&format!("brief-{round}"), &id) };
        let link = links.get(victim).filter(|_| random.bool());
        let fault = async {
            tokio::time::sleep(Duration::from_millis(random.u64(0..15))).await;
            link.map_or_else(|| daemons[victim].process.signal(Signal::KILL), Link::cut);
        };
        _ = tokio::join!(send(&daemons[victim]), daemons[victim].create(brief), fault);
        if link.is_none() {
            daemons[victim].restart().await;
        }
        assert_eq!(settle(&daemons, victim + 1, send).await, Code::Ok, "round {round}");
        link.inspect(|link| link.mend());

        if is_new {
            promised.insert(world, (daemons[0].now("").await.day, 0));
        } else if is_to_go {
            promised.remove(&world);
        } else {
            promised.get_mut(&world).unwrap().1 += 1;
        }
    }
    for daemon in &daemons {
        until("all to have the same worlds", async || daemon.created().await.keys().eq(promised.keys())).await;
        for (world, (first_day, advances)) in &promised {
            until("the last advance", async || daemon.now(world).await.day == first_day + advances).await;
        }
        assert_eq!(daemon.created().await, daemons[0].created().await);
        assert_eq!(daemon.metric("shichen_displaced_commands_total").await, 0.0);
    }
}

/// Its day does not change during a test.
const SLOW: &str = "clock = { epoch = 2020-01-01T00:00:00Z, time_scale = 0.001 }\n";

#[tokio::test]
async fn no_world_is_made_twice_and_none_comes_back_across_kills() {
    create_and_delete_under_faults(vec![Daemon::start(SLOW).await], Vec::new()).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn no_world_is_made_twice_and_none_comes_back_in_a_cluster_with_cuts_and_kills() {
    let nats = Nats::start(1, "").await;
    let links = join_all([(); 3].map(async |()| Link::to(&nats.address()).await)).await;
    let start = async |link: &Link| Daemon::start(&format!("{SLOW}cluster.nats_urls = '{}'", link.address)).await;
    let replicas = join_all(links.iter().map(start)).await;
    wait_until_connected(&replicas).await;
    create_and_delete_under_faults(replicas, links).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_cluster_creates_a_contested_name_once_and_a_new_replica_gets_the_settings_of_a_model_that_has_gone() {
    let nats = Nats::start(1, "").await;
    let replicas = join_all([(); 3].map(async |()| Daemon::start(&(nats.urls() + CRYPT)).await)).await;
    for replica in &replicas {
        until("all to meet", async || replica.status().await.cluster.unwrap().replicas == 3).await;
    }
    let cave = || CreateWorldRequest { like: "crypt".into(), paused: true, ..creation("cave", "") };
    let answers = join_all(replicas.iter().map(|replica| replica.create(cave()))).await;
    let (made, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(Result::is_ok);
    assert!(made.len() == 1 && refused.into_iter().all(|answer| answer.unwrap_err().code() == Code::AlreadyExists));

    until("the settings to be shared", async || nats.read("worlds.crypt").await.unwrap().contains("bats")).await;
    let newcomer = Daemon::start(&nats.urls()).await;
    wait_until_connected(std::slice::from_ref(&newcomer)).await;
    let [ours, theirs] = [newcomer.now("cave").await, replicas[0].now("cave").await];
    let shown = |clock: Clock| (clock.text, clock.date, clock.cycles, clock.weather, clock.period, clock.jump_id);
    assert_eq!(shown(ours), shown(theirs));
}

#[tokio::test]
#[ignore = "needs nats-server and faketime"]
async fn in_a_cluster_no_one_wrong_clock_ends_a_world() {
    let nats = Nats::start(1, "").await;
    let start = async |shift| {
        let mut folder = Folder::new(&nats.urls());
        folder.shift_wall_clock(shift);
        folder.serve().await
    };
    let replicas = join_all([0, 36_000, -36_000].map(start)).await;
    wait_until_connected(&replicas).await;
    for (replica, name) in replicas.iter().zip(["a", "b", "c"]) {
        replica.cli(&format!("world create {name} --for 2h")).await.ok();
        replica.cli(&format!("world create brief-{name} --for 2s")).await.ok();
    }
    for replica in &replicas {
        until("only the brief ones to end", async || replica.created().await.keys().eq(["a", "b", "c"])).await;
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn in_a_cluster_an_ended_worlds_key_goes_after_a_day_and_a_replica_that_was_away_drops_the_world() {
    let nats = Nats::start(1, "").await;
    let mut replicas = join_all([(); 2].map(async |()| Daemon::start(&nats.urls()).await)).await;
    wait_until_connected(&replicas).await;
    join_all(["cave", "isle"].map(async |world| replicas[1].create(creation(world, "")).await.unwrap())).await;
    replicas[1].stop(Signal::TERM).await;
    replicas[0].delete("cave", "").await.unwrap();

    // It is as if all that had been two days ago.
    let earlier = |time: &mut Value, days: i64| *time = (time.as_i64().unwrap() - days * 86_400_000_000_000).into();
    replicas[1].folder.edit_row("daemon", |row| earlier(&mut row["merged_at"], 3));
    let mut ended: Value = serde_json::from_str(&nats.read("worlds.cave").await.unwrap()).unwrap();
    ended["state"]["created"]["end"].as_array_mut().unwrap().iter_mut().for_each(|time| earlier(time, 2));
    nats.write("worlds.cave", ended.to_string().leak()).await;
    until("the key to go", async || nats.read("worlds.cave").await.is_none()).await;

    replicas[1].restart().await;
    replicas[1].process.says("the bucket no longer has it").await;
    for replica in &replicas {
        assert!(replica.created().await.keys().eq(["isle"]));
    }
}
