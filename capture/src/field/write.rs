//! From the model to bytes. This states the numbers of each record, in order.

use super::{FieldCapture, Frame, MAGIC, VERSION, limits, tag};

struct Writer<'a>(&'a mut dyn FnMut(u8));

impl Writer<'_> {
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0(number as u8 | 0x80);
            number >>= 7;
        }
        self.0(number as u8);
    }

    /// A record that ends in a stack, with two numbers for each frame.
    fn with_stack(&mut self, tag: u64, numbers: &[u64], frames: &[Frame]) {
        self.number(tag);
        self.number((numbers.len() + 2 * frames.len()) as u64);
        numbers.iter().for_each(|&number| self.number(number));
        for frame in frames {
            self.number(frame.method.0);
            self.number(u64::from(frame.line) * 2 + u64::from(frame.is_platform));
        }
    }

    fn record(&mut self, tag: u64, numbers: &[u64]) {
        self.with_stack(tag, numbers, &[]);
    }
}

fn figure(number: u64) -> u64 {
    number.min(limits::FIGURE - 1)
}

impl FieldCapture {
    /// Gives `put` each byte of the capture, before compression.
    pub fn encode(&self, put: &mut dyn FnMut(u8)) {
        MAGIC.into_iter().for_each(&mut *put);
        let mut out = Writer(put);
        out.number(VERSION);
        let build_id = u128::from_be_bytes(self.build_id);
        let run = [
            (build_id >> 64) as u64,
            build_id as u64,
            self.run_id,
            self.sequence.into(),
            self.trigger as u64,
            self.version_code.into(),
            self.api_level.into(),
            self.rate_ppm.into(),
            self.is_side_process.into(),
            figure(self.end_ms),
            figure(self.dropped),
        ];
        out.record(tag::RUN, &run);
        let Self { device, heap, .. } = self;
        out.record(tag::DEVICE, &[device.maker.into(), device.model.into(), device.memory_gb.into()]);
        for (tag, number) in [(tag::STARTUP, self.startup_ms), (tag::LAST_EXIT, self.last_exit)] {
            if let Some(number) = number {
                out.record(tag, &[number.into()]);
            }
        }
        out.record(tag::FRAME_TIMES, &self.frames.0.map(u64::from));
        let heap = [
            heap.used_bytes,
            heap.peak_bytes,
            heap.limit_bytes,
            heap.collections,
            heap.blocking_collections,
            heap.collection_ms,
        ];
        out.record(tag::HEAP, &heap.map(figure));

        for incident in &self.incidents {
            let numbers = [
                incident.kind as u64,
                figure(incident.end_ms),
                figure(incident.duration_ms),
                incident.unfinished.into(),
                incident.exception.unwrap_or_default().0,
            ];
            out.record(tag::INCIDENT, &numbers);
            for sample in &incident.samples {
                out.with_stack(tag::SAMPLE, &[sample.ms.into()], &sample.frames);
            }
        }
        for site in &self.sites {
            let numbers = [
                site.id.into(),
                site.allocated.count,
                site.allocated.array_bytes,
                site.freed,
                site.lifetimes_ms,
                site.live.count,
                site.live.array_bytes,
            ];
            out.record(tag::SITE, &numbers.map(figure));
        }
        for leak in &self.leaks {
            let numbers = [leak.site.into(), leak.growth, leak.live.count, leak.live.array_bytes];
            out.record(tag::LEAK, &numbers.map(figure));
            out.with_stack(tag::LEAK_STACK, &[], &leak.frames);
        }
    }

    /// The capture as an app would send it.
    #[cfg(feature = "std")]
    pub fn to_gzip(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.encode(&mut |byte| bytes.push(byte));
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        std::io::Write::write_all(&mut gzip, &bytes)
            .and_then(|()| gzip.finish())
            .expect("a vector takes any bytes")
    }
}
