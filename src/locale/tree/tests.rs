use std::fs;
use std::sync::Arc;

use tempfile::TempDir;

use super::watcher::TreeChanges;
use super::*;
use crate::locale::Tag;

/// Locales en-001 and on, each with a clock file and 249 others.
fn tree_of(locales: usize) -> (TempDir, Tree) {
    let dir = tempfile::tempdir().unwrap();
    for region in 1..=locales {
        let folder = dir.path().join(format!("en-{region:03}"));
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("clock.ftl"), "table-604 = { -name }").unwrap();
        fs::write(folder.join("brand.ftl"), "-name = Game").unwrap();
        (0..248).for_each(|n| fs::write(folder.join(format!("{n}.ftl")), "ok = OK").unwrap());
    }
    let tree = Tree::load(dir.path(), false, None, &Rescan::All);
    (dir, tree)
}

fn changed_tags(changes: &TreeChanges) -> Vec<String> {
    let Rescan::Only(tags) = changes.rescan() else { panic!("a poll names its locales") };
    tags.iter().map(Tag::to_string).collect()
}

#[test]
fn one_poll_sees_new_files_and_saves_of_those_in_use_but_no_leftover() {
    let (dir, tree) = tree_of(8);
    assert!(TreeWatcher::default().poll(&tree).is_empty());
    for file in ["en-004/.clock.ftl.swp", "en-005/clock.ftl", "en-006/brand.ftl", "en-007/new.ftl", "en-008/7.ftl"] {
        fs::write(dir.path().join(file), "a = b").unwrap();
    }
    let mut watcher = TreeWatcher::default();
    assert_eq!(changed_tags(&watcher.poll(&tree)), ["en-005", "en-006", "en-007"]);
    let tag = Tag::parse("en-004").unwrap();
    assert!(watcher.looks_unchanged(&tag, &tree.locales[&tag]), "it is not listed again and again");
}

#[test]
fn the_sweep_takes_500_entries_a_poll_and_then_keeps_to_the_locale_that_changed() {
    let (dir, tree) = tree_of(8);
    let mut watcher = TreeWatcher::default();
    fs::write(dir.path().join("en-008/7.ftl"), "a = b").unwrap();
    let seen = [(); 6].map(|()| !watcher.poll(&tree).is_empty());
    assert_eq!(seen, [false, false, false, true, true, true]);
}

#[test]
fn only_what_changed_is_parsed_and_compiled_again() {
    let (dir, before) = tree_of(2);
    fs::write(dir.path().join("en-001/brand.ftl"), "-name = Other game").unwrap();
    fs::write(dir.path().join("en-002/7.ftl"), "a = b").unwrap();
    let after = Tree::load(dir.path(), false, Some(&before), &Rescan::All);

    let [old, new] = [&before, &after].map(|tree| Vec::from_iter(tree.tables()));
    assert!(Arc::ptr_eq(old[1], new[1]));
    let sources = old[0].sources.iter().zip(&new[0].sources);
    let reused: Vec<_> = sources.map(|(old, new)| (new.id.as_str(), Arc::ptr_eq(&old.file, &new.file))).collect();
    assert_eq!(reused, [("-name", false), ("table-604", true)]);
}
