//! What a field build costs: time and memory on the host ART, and download size.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener};
use std::{fs, thread};

use super::Bench;
use super::probes::WORKLOADS;

/// Starts a stand-in for the collector that accepts everything and asks for `rate`. Gives its URL.
fn collector(rate: u8) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/", listener.local_addr()?);
    let serve = move |mut stream: std::net::TcpStream| {
        write!(stream, "HTTP/1.0 200 OK\r\n\r\nrate={rate}\n")?;
        stream.shutdown(Shutdown::Write)?;
        io::copy(&mut stream, &mut io::sink())
    };
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = serve(stream)));
    Ok(url)
}

impl Bench {
    pub fn field(&self) -> anyhow::Result<()> {
        println!("\n| workload | seconds, MiB | recording | switched off |\n|---|--:|--:|--:|");
        let (urls, mut products) = ([collector(1)?, collector(0)?], [1.0; 2]);
        let percent = |ratio: f64| format!("{:+.1}%", 100.0 * (ratio - 1.0));
        for (name, build, main) in WORKLOADS {
            self.build_workload(build)?;
            let mut scripts = vec![format!("dalvikvm -cp app.jar {main}")];
            for (index, url) in urls.iter().enumerate() {
                let run = format!("dalvikvm -Ddexlathe.dir={name}-{index} -cp {index}.jar {main}");
                // The first run learns the rate.
                self.shell(&format!(
                    "dexlathe instrument app.jar -o {index}.jar --no-sign --field {url}; art-compile {index}.jar; {run}"
                ))?;
                scripts.push(run);
            }
            let figures = self.time(&scripts.iter().map(String::as_str).collect::<Vec<_>>())?;
            print!("| {name} | {:.2}, {:.1} |", figures[0].seconds, figures[0].peak_mib);
            for (field, product) in figures[1..].iter().zip(&mut products) {
                let ratio = field.seconds / figures[0].seconds;
                *product *= ratio;
                print!(" {}, {:+.1} MiB |", percent(ratio), field.peak_mib - figures[0].peak_mib);
            }
            println!();
        }
        let means = products.map(|product| percent(product.powf(1.0 / WORKLOADS.len() as f64)));
        println!("| geometric mean | | {} |", means.join(" | "));

        println!("\n| app | KiB, gzipped | as a field build |\n|---|--:|--:|");
        for app in &self.args.apps {
            fs::copy(app, self.work.path().join("app.apk"))?;
            self.shell(&format!("dexlathe instrument app.apk -o field.apk --field {}", urls[0]))?;
            let kib = |file| {
                anyhow::Ok(self.shell(&format!("gzip -9 <{file} | wc -c"))?.trim().parse::<i64>()? / 1024)
            };
            let (name, before) = (app.file_name().unwrap_or_default().display(), kib("app.apk")?);
            println!("| {name} | {before} | {:+} |", kib("field.apk")? - before);
        }
        Ok(())
    }
}
