//! Which methods' calls a build hides from its probes.
//!
//! The other build of a comparison may count them, and they must not be taken for new calls. That needs every
//! method without probes, which in a large app are a hundred thousand, so only a hash of each is kept.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use dexlathe_symbols::{Mapping, MethodId, Probing, Symbols};
use foldhash::HashMap;
use rayon::prelude::*;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::layout::grouped;

/// How much of a method's calls goes uncounted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hidden {
    /// Those from this many methods, into which R8 inlined it. Zero also stands for a method that is not there.
    From(u32),
    /// All, as it was inlined everywhere or has no probes.
    Wholly,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Probes {
    /// The methods that have probes and were also inlined, with the number of methods that they went into.
    #[serde(with = "grouped")]
    inlined: BTreeMap<String, u32>,
    /// The CRC-32 of each name that has no probes.
    #[serde(serialize_with = "write_hashes", deserialize_with = "read_hashes")]
    without: BTreeSet<u32>,
    /// Each method, and whether it has probes. It is not stored.
    #[serde(skip)]
    pub methods: Vec<(String, bool)>,
}

impl Probes {
    pub fn new(symbols: &Symbols, mapping: &Mapping) -> Self {
        // Whether each is timed, and how many methods it was inlined into.
        let mut methods = HashMap::<_, (bool, u32)>::default();
        for method in (0..symbols.method_count() as u32).filter_map(|id| symbols.method(MethodId(id))) {
            methods.entry(method.start.method).or_default().0 |=
                matches!(method.probing, Probing::Timed | Probing::Called(_));
        }
        for name in mapping.inlined().collect::<Vec<_>>() {
            methods.entry(name).or_default().1 += 1;
        }
        let mut probes = Self::default();
        for (name, (is_timed, hosts)) in methods {
            let name = name.to_string();
            if !is_timed {
                probes.without.insert(crc32fast::hash(name.as_bytes()));
            } else if hosts > 0 {
                probes.inlined.insert(name.clone(), hosts);
            }
            probes.methods.push((name, is_timed));
        }
        probes
    }

    pub fn hidden(&self, method: &str) -> Hidden {
        if self.without.contains(&crc32fast::hash(method.as_bytes())) {
            return Hidden::Wholly;
        }
        Hidden::From(self.inlined.get(method).copied().unwrap_or(0))
    }
}

/// A row for each first byte, with the other three of each hash in Base64.
fn write_hashes<S: Serializer>(hashes: &BTreeSet<u32>, to: S) -> Result<S::Ok, S::Error> {
    let mut rows = BTreeMap::<u8, String>::new();
    for [first, rest @ ..] in hashes.iter().map(|hash| hash.to_be_bytes()) {
        STANDARD.encode_string(rest, rows.entry(first).or_default());
    }
    rows.serialize(to)
}

fn read_hashes<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeSet<u32>, D::Error> {
    let mut hashes = BTreeSet::new();
    for (first, row) in BTreeMap::<u8, String>::deserialize(from)? {
        let bytes = STANDARD.decode(row).map_err(D::Error::custom)?;
        hashes.extend(bytes.as_chunks().0.iter().map(|&[a, b, c]| u32::from_be_bytes([first, a, b, c])));
    }
    Ok(hashes)
}
