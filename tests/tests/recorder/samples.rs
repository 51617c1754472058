//! Captures from earlier releases, which every later one must read whole.

use dexlathe_capture::{Capture, EventKind, Losses};
use dexlathe_tests::fixture;

#[test]
fn version_1_opens_whole() {
    let capture = Capture::read(&std::fs::read(fixture("captures/version-1.dlcap")).unwrap()).unwrap();
    assert_eq!((&capture.damage[..], capture.losses), (&[][..], Losses::default()));
    assert!(capture.conditions.contains(&("api".into(), "36".into())) && !capture.process.exited);
    let ([main], [startup]) = (&capture.threads[..], &capture.spans[..]) else { panic!("{capture:?}") };
    assert_eq!((&*main.name, main.open_frames.len(), &*startup.name), ("main", 1, "startup"));
    assert!(main.timeline.iter().any(|call| call.duration_ns >= 300_000_000));

    let calls: u64 = capture.trees.iter().flat_map(|tree| &tree.nodes).map(|node| node.calls).sum();
    let bytes: u64 = capture.trees.iter().flat_map(|tree| &tree.allocations).map(|site| site.bytes).sum();
    assert_eq!((calls, bytes), (16, 9 * 1016));

    let last = |kind| capture.events.iter().rfind(|event| event.kind == kind).unwrap();
    assert!(last(EventKind::Startup).duration_ns >= 1_040_000_000);
    assert_eq!(
        [EventKind::SlowFrame, EventKind::SlowMessage].map(|kind| last(kind).tree.nodes.len()),
        [1, 3]
    );
    assert!(last(EventKind::Hang).unfinished && last(EventKind::Hang).text.contains("App.hang"));
    assert!(last(EventKind::LastExit).text.starts_with("ANR"));
}
