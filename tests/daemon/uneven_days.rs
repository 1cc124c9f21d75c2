//! A live follower in a world whose days differ.
//!
//! `.ci/released` adds this file to the first release's tests too, so it may use only what that has.

use shichen::client::{Connection, Follower};

use crate::support::*;

/// A day lasts 12 s, and dawn and dusk move by half an hour each day.
const WORLD: &str = "
    [clock]
    epoch = 1700006400
    game_offset = '15h'
    pace = [{ from = '06:00', lasts = '8s' }, { from = '18:00', lasts = '4s' }]
    calendar.months = [{ name = 'Thaw', days = 8 }]
    calendar.seasons = [
      { name = 'summer', starts = '1-1', dawn = ['05:00', '07:00'], dusk = ['19:00', '21:00'] },
      { name = 'winter', starts = '1-5', dawn = ['07:00', '09:00'], dusk = ['17:00', '19:00'] },
    ]
    cycles.tide.phases = [{ name = 'low', lasts = '5.25h' }, { name = 'high', lasts = '7h' }]
";

#[tokio::test]
#[ignore = "lasts three game days"]
async fn a_follower_stays_right_for_three_game_days_of_a_pace_and_seasons() {
    let daemon = Daemon::start(WORLD).await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let follower = Follower::builder([&daemon.public]).locales(["en"]).start().unwrap();
    until("its first plan", async || {
        matches!(*follower.connection(), Connection::Connected { .. }) && follower.now().day() < 9
    })
    .await;

    let first = follower.now();
    let mut client = daemon.clocks();
    for days in 1..=3 {
        until("another game day", async || {
            let shown = follower.now();
            let request = GetClockRequest {
                world: String::new(),
                locales: vec!["en".into()],
                at: Some(shown.server_time().into()),
            };
            let right = client.get_clock(request).await.unwrap().into_inner().clock.unwrap();
            let error = (shown.day() - right.day) as f64 + shown.phase() - right.phase;
            assert!(
                error.abs() < 1e-6 && (shown.dn_factor() - right.dn_factor).abs() < 1e-4,
                "{shown:?}, not {right:?}"
            );
            assert_eq!(
                (shown.text(), shown.time_scale(), shown.jump_id()),
                (&*right.text, right.time_scale, first.jump_id())
            );
            (shown.day(), shown.phase()) >= (first.day() + days, first.phase())
        })
        .await;
    }
}
