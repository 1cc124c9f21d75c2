//! Runs the examples in `docs/game-time.md`.

use std::collections::BTreeMap;

use crate::support::*;

/// Splits at spaces outside double quotes.
fn words(command: &str) -> Vec<&str> {
    let pieces = command.split('"').enumerate();
    pieces
        .flat_map(|(index, piece)| if index % 2 == 0 { piece.split_whitespace().collect() } else { vec![piece] })
        .collect()
}

#[tokio::test]
async fn each_example_prints_what_the_page_shows() {
    let page = project_file("docs/game-time.md");
    let daemon = Daemon::start("").await;
    let mut tables = BTreeMap::new();
    let mut commands_run = 0;
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(table) = block.strip_prefix("toml\n") {
            // An example with the same header as an earlier one replaces that.
            tables.insert(table.lines().next().unwrap(), table);
            daemon.folder.write("shichen.toml", String::from_iter(tables.values().copied()));
            assert_eq!(daemon.reload().await.errors, [""; 0]);
        } else if let Some(session) = block.strip_prefix("console\n$ shichen ") {
            let (command, shown) = session.split_once('\n').unwrap();
            assert_eq!(daemon.folder.run_words(&words(&daemon.addressed(command))).await.ok(), shown);
            commands_run += 1;
        }
    }
    assert_eq!((tables.len(), commands_run), (4, 6));
}
