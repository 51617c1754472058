//! Sending captures to a collector that works, and to one that does not.

use std::fs;
use std::net::{TcpListener, TcpStream};

use dexlathe_capture::field::Trigger;
use dexlathe_tests::need;

use crate::server::{ACCEPT, Answer, Server};
use crate::support::{HOUR, Shop, UNUSED_URL, eventually};

#[test]
fn failures_are_retried_after_a_wait_and_refusals_are_not() {
    let server = Server::new(ACCEPT);
    let mut shop = need!(Shop::new(&server.url, &["--field-no-upload"]));
    shop.run("");
    let first = shop.queued().remove(0);
    shop.properties.push("-Ddexlathe.field.uploads=on".into());

    let statuses = [500, 503, 429, 408, 302].map(|status| Answer::With(status, "rate=0\n"));
    for answer in statuses.into_iter().chain([Answer::HangUp, Answer::Never]) {
        server.answer(answer);
        let running = shop.start("launch");
        assert_eq!(server.next(), first);
        // It does its work and exits as ever, and does not try again yet.
        assert_eq!(shop.run("launch visit"), "");
        assert_eq!(server.take(), []);
        drop(running);
        shop.clock += 7 * HOUR;
    }

    server.answer(Answer::With(400, "no"));
    let running = shop.start("");
    assert_eq!(server.next(), first);
    eventually(|| shop.queued().is_empty().then_some(()));
    drop(running);
    assert!(server.take().iter().all(|capture| capture.run_id != first.run_id));
}

#[test]
fn with_the_collector_down_the_queue_is_bounded_and_later_drains_within_the_daily_limit() {
    // The near end of a connection holds a port, on which nothing listens.
    let far = TcpListener::bind("127.0.0.1:0").unwrap();
    let near = TcpStream::connect(far.local_addr().unwrap()).unwrap();
    let port = near.local_addr().unwrap().port();
    let mut shop = need!(Shop::new(&format!("http://127.0.0.1:{port}/v1/uploads/key"), &[]));
    (0..36).for_each(|_| assert_eq!(shop.run(""), ""));
    assert_eq!(shop.queued().len(), 32);
    assert_eq!(fs::read_dir(&shop.folder).unwrap().count(), 32 + 2, "with the state and a lock");

    let server = Server::new(ACCEPT);
    for path in (0..32).map(|number| shop.folder.join(format!("{number}.dlfield"))) {
        let mut gzip = fs::read(&path).unwrap();
        // A long name in its header makes each capture large.
        gzip[3] |= 8;
        gzip.splice(10..10, std::iter::repeat_n(b'x', 60_000).chain([0]));
        fs::write(path, gzip).unwrap();
    }
    shop.properties.push(format!("-Ddexlathe.field={}", server.url));
    for (day, left) in [(2, 17), (4, 3)] {
        shop.clock = day * 24 * HOUR;
        let running = shop.start("");
        // Each counts for 66,000 bytes or so, and the limit is a mebibyte.
        (0..15).for_each(|_| _ = server.next());
        eventually(|| (shop.queued().len() <= left + 1).then_some(()));
        drop(running);
        assert_eq!(server.take(), []);
    }
}

#[test]
fn the_reply_switches_recording_off_and_a_check_in_learns_when_it_is_on_again() {
    let server = Server::new(Answer::With(200, "rate=0\n"));
    let mut shop = need!(Shop::new(&server.url, &[]));
    shop.run("short-of-memory");
    shop.run("sent");
    assert_eq!(server.take()[0].rate_ppm, 1_000_000);
    assert_eq!(shop.run("threads"), "[]\n");
    assert_eq!(server.take(), []);

    server.answer(Answer::With(200, "rate=0.999999\r\n"));
    shop.clock = 25 * HOUR;
    shop.run("sent");
    assert_eq!(server.next().trigger, Trigger::CheckIn);
    shop.run("short-of-memory");
    shop.run("sent");
    assert_eq!(server.next().rate_ppm, 999_999);
}

#[test]
fn nothing_is_sent_with_the_apps_cookies() {
    let mut shop = need!(Shop::new(UNUSED_URL, &[]));
    shop.properties.extend(["-Dtest.https=true".into(), "-Dtest.cookies=true".into()]);
    assert_eq!(shop.run("short-of-memory") + &shop.run("tried"), "");
    assert!(!shop.queued().is_empty());
}

#[test]
fn https_goes_through_the_platforms_client() {
    let mut shop = need!(Shop::new(UNUSED_URL, &[]));
    shop.properties.push("-Dtest.https=true".into());
    let printed = shop.run("short-of-memory") + &shop.run("sent");
    assert_eq!(printed.lines().next().unwrap(), format!("{UNUSED_URL} by dexlathe, whole: true"));
    assert!(!shop.records());
}
