//! A game server that spawns something for each event: `cargo run --example spawn -- 127.0.0.1:7604 default`.

use std::collections::BTreeSet;
use std::error::Error;

use shichen::client::EventConsumer;
use shichen::proto::watch_events_response::Kind;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let address = arguments.next().unwrap_or_else(|| "127.0.0.1:7604".to_owned());
    let mut events = EventConsumer::builder([address])
        .world(arguments.next().unwrap_or_default())
        .on_connection(|connection| eprintln!("{connection:?}"))
        .build()?;

    // A game that saves its world would save `events.cursor()` with this set, and give it to the builder at its start.
    let mut spawned = BTreeSet::new();
    loop {
        let response = events.next().await?;
        let mut wanted = spawned.clone();
        match (response.kind(), response.occurrence) {
            (Kind::Began, Some(occurrence)) => _ = wanted.insert(occurrence.id),
            (Kind::Ended, Some(occurrence)) => _ = wanted.remove(&occurrence.id),
            (Kind::State | Kind::Rewound, _) => wanted = response.active.into_iter().map(|active| active.id).collect(),
            _ => {}
        }
        for id in spawned.difference(&wanted) {
            println!("despawn {id:?}");
        }
        for id in wanted.difference(&spawned) {
            println!("spawn {id:?}");
        }
        spawned = wanted;
    }
}
