//! A kind of device, too coarse to tell one person from another.

use core::fmt;

use super::NameKey;

/// A maker's number is its position here, from 1. The list only ever grows at its end.
const MAKERS: [&str; 24] = [
    "Google", "Samsung", "Xiaomi", "OPPO", "vivo", "Huawei", "Honor", "Motorola", "OnePlus", "realme",
    "Tecno", "Infinix", "itel", "Sony", "LGE", "HMD", "Lenovo", "Asus", "ZTE", "TCL", "Amazon", "Nothing",
    "Sharp", "Zebra",
];

/// A kind of device. It displays as `Samsung 3fa2, 4 GB`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Device {
    /// One of the large makers, or zero.
    pub maker: u8,
    /// 16 bits of a hash of `Build.MODEL`. It groups a common model, and a rare one shares it with others.
    pub model: u16,
    /// Its memory, rounded up. Zero if unknown.
    pub memory_gb: u16,
}

impl Device {
    /// From `Build.MANUFACTURER`, `Build.MODEL` and the size of the memory.
    pub fn new(manufacturer: &[u8], model: &[u8], memory_bytes: u64) -> Self {
        let first_word = manufacturer.split(|&byte| byte == b' ').next().unwrap_or_default();
        let maker = MAKERS.iter().position(|maker| maker.as_bytes().eq_ignore_ascii_case(first_word));
        let key = NameKey::of([model]).0;
        Self {
            maker: maker.map_or(0, |at| at as u8 + 1),
            model: (key ^ (key >> 16) ^ (key >> 32)) as u16,
            memory_gb: memory_bytes.div_ceil(1 << 30).min(1024) as u16,
        }
    }

    /// The maker's name, or `other`.
    pub fn maker_name(self) -> &'static str {
        usize::from(self.maker).checked_sub(1).and_then(|at| MAKERS.get(at)).unwrap_or(&"other")
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {:04x}, {} GB", self.maker_name(), self.model, self.memory_gb)
    }
}
