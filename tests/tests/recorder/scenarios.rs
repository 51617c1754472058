//! What the recorder must get right on any machine. A busy machine only makes sleeps longer, so times are
//! checked from below, and against each other.

use std::fs;
use std::iter::successors;
use std::path::Path;
use std::process::Output;

use dexlathe_capture::{Capture, MethodId, SpanId, Tree};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::only_capture;
use crate::script::{Counts, Script};

/// Plays the script in a file, into a folder, with a limit on the capture's size or zero.
pub type Player<'a> = &'a dyn Fn(&Path, &Path, u32) -> Output;

/// A millisecond, less a margin for the cost of probes, which is taken out.
const MS: u64 = 950_000;

pub fn all(player: Player) {
    counts_are_exact_on_many_threads(player);
    a_full_tree_keeps_exact_totals(player);
    a_full_file_counts_what_it_drops(player);
    deep_recursion_counts_each_moment_once(player);
    short_lived_threads_share_room(player);
    a_rare_slow_call_shows(player);
    spans_split_open_frames(player);
    many_spans_each_keep_their_calls(player);
    open_frames_outlast_the_process(player);
}

fn play(player: Player, script: &Script, limit: u32) -> (Capture, usize) {
    let work = tempfile::tempdir().unwrap();
    let (file, folder) = (work.path().join("script"), work.path().join("new folder"));
    fs::write(&file, &script.bytes).unwrap();
    let output = player(&file, &folder, limit);
    assert!(matches!(output.status.code(), Some(0) | None) && output.stderr.is_empty(), "{output:?}");
    only_capture(&folder)
}

#[track_caller]
fn play_exactly(player: Player, script: &Script, limit: u32) -> (Capture, usize) {
    let (capture, bytes) = play(player, script, limit);
    assert!(Counts::of(&capture) == script.counts, "the counts differ: {:?}", capture.losses);
    assert_eq!(capture.losses.dropped, 0);
    (capture, bytes)
}

/// A method's total by the rule that [`Tree`] states.
fn total<'a>(trees: impl IntoIterator<Item = &'a Tree>, method: u32) -> u64 {
    let in_tree = |tree: &Tree| {
        let path = |node| {
            successors(Some(node), |node: &&dexlathe_capture::Node| Some(&tree.nodes[node.parent?.index()]))
        };
        let is_outermost = |node| path(node).skip(1).all(|above| above.method != MethodId(method));
        let nodes = tree.nodes.iter().filter(|node| node.method == MethodId(method) && is_outermost(node));
        let flat = tree.flat.iter().filter(|flat| flat.method == MethodId(method));
        nodes.map(|node| node.total_ns).chain(flat.map(|flat| flat.total_ns)).sum::<u64>()
    };
    trees.into_iter().map(in_tree).sum()
}

/// Calls of `methods` methods, with recursion, errors that cross frames, and allocations.
fn wander(script: &mut Script, steps: u32, methods: u32) {
    let (mut random, floor) = (StdRng::seed_from_u64(steps.into()), script.depth);
    for _ in 0..steps {
        let (open, id) = (script.depth - floor, random.random_range(0..methods));
        match random.random_range(0..100) {
            0..3 if open > 1 => script.catch(random.random_range(0..open)),
            3..6 if open > 0 => script.abandon(random.random_range(1..=open), 2),
            6..30 if open > 0 => script.exit(),
            30..40 => script.object(id),
            40..50 => script.array(methods + id, 1 << (id % 4), random.random_range(-2..100)),
            _ => script.enter(id),
        };
    }
    while script.depth > floor {
        script.exit();
    }
}

fn counts_are_exact_on_many_threads(player: Player) {
    let (mut script, mut body) = (Script::default(), Script::default());
    wander(&mut body, 20_000, 4);
    script.object(9).array(10, 8, i32::MAX).threads(8, &body).enter(5);
    (0..5000).for_each(|callee| _ = script.call(100 + callee));
    let (capture, _) = play_exactly(player, script.exit(), 0);
    assert_eq!((capture.threads.len(), capture.losses.folded_calls), (9, 0));
    assert!(capture.process.exited && capture.cost.inside_ns + capture.cost.outside_ns > 0.0);
}

fn a_full_tree_keeps_exact_totals(player: Player) {
    let mut script = Script::default();
    script.enter(1000).enter(1001);
    wander(&mut script, 60_000, 50);
    // With the tree full, 1001 is both in the tree and folded, and 1002 is folded twice.
    script.enter(1002).enter(1001).enter(1002).sleep(50).abandon(4, 1);
    script.begin_span('s').enter(1001).sleep(20).exit().end_span();
    let (capture, bytes) = play_exactly(player, script.exit(), 256 << 10);
    assert!(bytes <= 256 << 10 && capture.losses.folded_calls > 0 && capture.losses.folded_allocations > 0);
    let [outer, twice_over, folded] = [1000, 1001, 1002].map(|method| total(&capture.trees, method));
    assert!(folded >= 50 * MS && twice_over >= folded + 20 * MS, "{twice_over} {folded}");
    assert!(twice_over <= outer + 5 * MS && outer <= capture.process.duration_ns, "{outer} {twice_over}");
}

fn a_full_file_counts_what_it_drops(player: Player) {
    let (mut script, mut body) = (Script::default(), Script::default());
    wander(&mut script, 20_000, 5000);
    let (capture, _) = play(player, script.threads(4, body.call(1).object(1)), 64 << 10);
    assert!(capture.losses.dropped > 0);
    assert_eq!(Counts::of(&capture).events() + capture.losses.dropped, script.counts.events());
}

fn deep_recursion_counts_each_moment_once(player: Player) {
    let mut script = Script::default();
    script.enter(0);
    (0..100_000).for_each(|depth| _ = script.enter(1 + depth % 2));
    script.enter(3).object(0).sleep(40).catch(100_001).enter(4).sleep(10).exit().exit();
    let (capture, bytes) = play_exactly(player, &script, 0);
    assert!(bytes < 256 << 10, "{bytes}");
    let [whole, even, odd, innermost, later] = [0, 1, 2, 3, 4].map(|method| total(&capture.trees, method));
    assert!(innermost >= 40 * MS && later >= 10 * MS, "{innermost} {later}");
    assert!(innermost <= odd && odd <= even && even + later <= whole, "{odd} {even} {whole}");
    let last = capture.trees[0].nodes.last().unwrap();
    assert_eq!((last.method, last.parent.map(|id| id.index())), (MethodId(4), Some(0)));
}

fn short_lived_threads_share_room(player: Player) {
    let (mut script, mut body) = (Script::default(), Script::default());
    // The last frame is left open, as `pthread_exit` would leave it.
    body.enter(1).call(2).object(0).exit().enter(3);
    (0..500).for_each(|_| _ = script.threads(4, &body));
    let (capture, bytes) = play_exactly(player, &script, 0);
    assert_eq!(capture.threads.iter().map(|thread| thread.lives).sum::<u32>(), 2000);
    assert!(capture.threads.len() < 300 && bytes < 1 << 20, "{} threads, {bytes}", capture.threads.len());
    assert!(capture.threads.iter().all(|thread| (thread.lives > 1) == (thread.name == "worker-#")));
    assert!(capture.trees.iter().all(|tree| tree.nodes.len() == 3));
}

fn a_rare_slow_call_shows(player: Player) {
    let mut script = Script::default();
    script.enter(0).enter(1);
    for call in 0..100_000 {
        if call == 70_000 {
            script.enter(2).sleep(100).exit()
        } else {
            script.call(2)
        };
    }
    let (capture, _) = play_exactly(player, script.exit().enter(3).sleep(30).exit().exit(), 0);
    let [whole, caller, brief, steady] = capture.trees[0].nodes[..] else { panic!("{:?}", capture.trees) };
    assert!(caller.total_ns >= 90 * MS && brief.total_ns <= caller.total_ns, "{caller:?} {brief:?}");
    assert!(whole.total_ns <= capture.process.duration_ns);
    assert!(steady.self_ns >= 30 * MS && steady.untimed_calls == 0);
    let timeline = &capture.threads[0].timeline;
    assert!(timeline.iter().any(|call| call.method == MethodId(3) && call.duration_ns >= 30 * MS));
}

fn spans_split_open_frames(player: Player) {
    let (mut script, mut body) = (Script::default(), Script::default());
    // The main thread only waits while another begins and ends the inner span.
    body.enter(5).begin_span('b').sleep(30).call(6).end_span().exit();
    script.enter(0).enter(1).sleep(10).begin_span('a').sleep(20).call(2).threads(1, &body).end_span();
    script.exit().call(3).begin_span('a').call(2).end_span().end_span().exit();
    let (capture, _) = play_exactly(player, &script, 0);

    let spans: Vec<_> =
        capture.spans.iter().map(|span| (&*span.name, span.parent, span.intervals.len())).collect();
    assert_eq!(spans, [("a", None, 2), ("b", Some(SpanId(0)), 1)]);
    let trees = |span| capture.trees.iter().filter(move |tree| tree.span == span);
    for (span, ms, called) in
        [(None, 10, &[0, 1, 3][..]), (Some(SpanId(0)), 20, &[2, 2, 5]), (Some(SpanId(1)), 30, &[6])]
    {
        assert!(total(trees(span), 1) >= ms * MS, "{span:?}");
        let mut found: Vec<_> = trees(span)
            .flat_map(|tree| &tree.nodes)
            .flat_map(|node| vec![node.method.0; node.calls as usize])
            .collect();
        found.sort_unstable();
        assert_eq!(found, called);
    }
    assert!(total(&capture.trees, 0) <= capture.process.duration_ns);
}

fn many_spans_each_keep_their_calls(player: Player) {
    let mut script = Script::default();
    script.enter(0);
    ('A'..='z').for_each(|name| _ = script.begin_span(name).call(1).end_span());
    let (capture, _) = play_exactly(player, script.exit(), 0);
    assert_eq!((capture.spans.len(), capture.trees.len()), (58, 59));
}

fn open_frames_outlast_the_process(player: Player) {
    for killed in [false, true] {
        let (mut script, mut body) = (Script::default(), Script::default());
        body.enter(7).end_span().sleep(30).call(8);
        if killed {
            body.kill()
        } else {
            body.quit()
        };
        // The main thread never fires another probe, so it does not notice that the span has ended.
        script.enter(0).enter(1).begin_span('a').sleep(10).threads(1, &body);
        let (capture, _) = play_exactly(player, &script, 0);
        assert_eq!(capture.process.exited, !killed);
        let open: Vec<_> = capture.threads[0].open_frames.iter().map(|frame| frame.method.0).collect();
        assert_eq!(open, [0, 1]);
        let outside = || capture.trees.iter().filter(|tree| tree.span.is_none());
        assert!(total(outside(), 1) >= 30 * MS && total(outside(), 7) >= 30 * MS);
        assert!((40 * MS..=capture.process.duration_ns).contains(&total(&capture.trees, 1)));
    }
}

pub fn a_forked_child_records_nothing(player: Player) {
    let (mut script, mut body) = (Script::default(), Script::default());
    script.enter(0).call(1).object(0).fork().call(1).object(0).begin_span('a').call(2).exit();
    let (capture, _) = play_exactly(player, script.threads(1, body.call(3)), 0);
    assert_eq!((capture.threads.len(), capture.spans.len()), (2, 1));
}
