//! The header's Adler-32.

use rayon::prelude::*;

/// The prime that both of its sums are kept below (RFC 1950).
const MODULUS: u64 = 65_521;

/// Works on all cores.
pub(crate) fn adler32(bytes: &[u8]) -> u32 {
    let parts =
        bytes.par_chunks(1 << 18).map(|part| (adler32::RollingAdler32::from_buffer(part).hash(), part.len()));
    parts.reduce(|| (1, 0), |first, second| (join_adler32(first.0, second.0, second.1), first.1 + second.1)).0
}

/// The checksum of two runs of bytes, from that of each. The second has this `length`.
pub(crate) fn join_adler32(first: u32, second: u32, length: usize) -> u32 {
    let sums = |checksum: u32| (u64::from(checksum & 0xffff), u64::from(checksum >> 16));
    let ((low, high), (second_low, second_high)) = (sums(first), sums(second));
    // The low sum starts at one. Each byte of the second run adds it to the high sum once more.
    let gained = low + MODULUS - 1;
    let high = high + second_high + length as u64 % MODULUS * gained;
    ((high % MODULUS) << 16 | ((gained + second_low) % MODULUS)) as u32
}

#[cfg(test)]
mod tests {
    #[test]
    fn parts_give_the_checksum_of_the_whole() {
        let bytes: Vec<u8> = (0..1_000_003u32).map(|at| (at.wrapping_mul(at) >> 7) as u8).collect();
        for bytes in [&[][..], b"Wikipedia", &[0xff; 600_000], &bytes] {
            assert_eq!(super::adler32(bytes), adler32::RollingAdler32::from_buffer(bytes).hash());
        }
    }
}
