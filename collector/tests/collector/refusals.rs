//! What the collector turns away.

use std::io::Write;
use std::time::Instant;

use dexlathe_capture::field::{FieldCapture, MAGIC, Trigger};
use flate2::{Compression, write::GzEncoder};
use tempfile::tempdir;

use crate::server::Server;
use crate::shop::{example, files, symbol_file};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(bytes).and_then(|()| gzip.finish()).unwrap()
}

#[test]
fn bad_uploads_get_a_4xx_and_leave_nothing() {
    let data = tempdir().unwrap();
    let server = Server::start(data.path(), &[]);
    let sound = example(1, 1).to_gzip();
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    let cases = [
        (Vec::new(), 400, "not a dexlathe field capture"),
        (gzip(b"something else"), 400, "not a dexlathe field capture"),
        (sound[..sound.len() - 1].to_vec(), 400, "damaged"),
        (flipped, 400, "damaged"),
        (gzip(&[&MAGIC[..], &[1, 1, 200]].concat()), 400, "damaged at byte"),
        (gzip(&[&MAGIC[..], &[99]].concat()), 400, "version 99"),
        (vec![0x1f; 20 << 20], 413, "over 262144 bytes"),
        (gzip(&vec![0; 50 << 20]), 413, "once inflated"),
    ];
    for (body, status, words) in cases {
        let reply = server.try_upload(&body).unwrap();
        assert!(reply.status == status && reply.body.contains(words), "{words}: {reply:?}");
    }
    for key in ["0123456789abcdef", &server.token, "..%2F..%2Faccess"] {
        assert_eq!(server.send(&format!("POST /v1/uploads/{key}"), "", &sound).unwrap().status, 401);
    }
    let check_in = FieldCapture { trigger: Trigger::CheckIn, ..FieldCapture::default() };
    assert_eq!(server.try_upload(&check_in.to_gzip()).unwrap().ok(), "rate=1\n");

    let symbols = symbol_file(1, &[], "");
    for (body, words) in [(&sound[..], "the body: not a symbol file"), (&symbols[..500], "cut short")] {
        let reply = server.with_token("PUT /v1/symbols", body);
        assert!(reply.status == 400 && reply.body.contains(words), "{reply:?}");
    }
    assert_eq!(files(data.path()), ["access/keys.json", "store.json"].map(|name| data.path().join(name)));
    assert!(server.get("/metrics").contains("dexlathe_uploads_total{status=\"413\"} 2\n"));
}

#[test]
fn only_the_token_reads_or_changes_anything() {
    let data = tempdir().unwrap();
    let server = Server::start(data.path(), &[]);
    let key = server.upload_path.rsplit('/').next().unwrap();
    let reads =
        ["/", "/cause", "/report", "/v1/summary", "/v1/rate", "/metrics"].map(|path| format!("GET {path}"));
    let changes = ["PUT /v1/symbols", "POST /v1/symbols", "PUT /v1/rate", "POST /rate", "POST /v1/upkeep"];
    let wrong = [format!("Authorization: Bearer {key}\r\n"), format!("Cookie: dexlathe-token={key}\r\n")];
    for request in reads.iter().map(String::as_str).chain(changes) {
        for headers in ["", "Accept: text/html\r\n", &wrong[0], &wrong[1]] {
            let reply = server.send(request, headers, b"").unwrap();
            assert!(reply.status == 401 && !reply.body.contains(key), "{request} {headers}: {reply:?}");
        }
    }
    assert_eq!(server.send("GET /health", "", b"").unwrap().ok(), "ok\n");

    let form = "Content-Type: application/x-www-form-urlencoded\r\n";
    let sign_in = |body: String| server.send("POST /sign-in", form, body.as_bytes()).unwrap();
    assert_eq!(sign_in(format!("token={key}")).status, 401);
    let signed_in = sign_in(format!("token={}&next=//elsewhere.example/", server.token));
    assert!(
        signed_in.head.contains("location: /\r\n") && signed_in.head.contains("HttpOnly"),
        "{signed_in:?}"
    );
    let from = |site| {
        let headers = format!("Cookie: dexlathe-token={}\r\nSec-Fetch-Site: {site}\r\n", server.token);
        server.send("POST /rate", &headers, b"rate=0").unwrap().status
    };
    assert_eq!(["same-site", "same-origin"].map(from), [403, 303]);
}

#[test]
fn uploads_beyond_the_rate_are_told_to_come_back() {
    let data = tempdir().unwrap();
    let start = Instant::now();
    let server = Server::start(data.path(), &["--max-rate", "1"]);
    let replies = (0..300).map(|seed| server.try_upload(&example(1, seed).to_gzip()).unwrap());
    let (taken, refused): (Vec<_>, Vec<_>) = replies.partition(|reply| reply.status == 200);
    assert!((1..=start.elapsed().as_secs() + 1).contains(&(taken.len() as u64)));
    assert!(refused.iter().all(|reply| reply.status == 429 && reply.head.contains("retry-after")));
    assert_eq!(server.summary("")["captures"], taken.len());
}

#[test]
fn the_reply_has_the_sampling_rate_which_outlives_the_collector() {
    let data = tempdir().unwrap();
    let (first, body) = (Server::start(data.path(), &[]), example(1, 1).to_gzip());
    assert_eq!(first.with_token("PUT /v1/rate", b"0.00001\r\n").ok(), "rate=0.00001\n");
    for wrong in ["1.5", "-1", "NaN", "half", ""] {
        assert_eq!(first.with_token("PUT /v1/rate", wrong.as_bytes()).status, 400);
    }
    assert_eq!(first.try_upload(&body).unwrap().ok(), "rate=0.00001\n");
    first.with_token("PUT /v1/rate", b"rate=0").ok();
    assert_eq!(Server::start(data.path(), &[]).try_upload(&body).unwrap().ok(), "rate=0\n");
}
