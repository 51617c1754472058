//! How many bytes ART gives an object (`ClassLinker::LinkFields` in class_linker.cc).

use std::fmt::Write;

use dexlathe_dex::{Access, Dex, Kind, Mutf8};
use dexlathe_symbols::Size;
use foldhash::HashMap;

use super::classes::Classes;
use crate::pass::Defined;

/// The class pointer and the lock word.
const OBJECT_HEADER: u32 = 8;
/// The heap hands out multiples of this.
const OBJECT_ALIGNMENT: u32 = 8;

/// Where the fields of each class of Android's core library end. An app holds only their names.
const PLATFORM_SIZES: &str = include_str!("platform-sizes.txt");

pub(super) struct Layouts<'l> {
    classes: &'l Classes<'l>,
    platform: HashMap<&'static [u8], u32>,
}

impl<'l> Layouts<'l> {
    pub fn new(classes: &'l Classes<'l>) -> Self {
        let rows = PLATFORM_SIZES.lines().filter_map(|line| line.split_once(' '));
        Self {
            classes,
            platform: rows.filter_map(|(name, end)| Some((name.as_bytes(), end.parse().ok()?))).collect(),
        }
    }

    pub fn object_size(&self, descriptor: Mutf8<'l>) -> Size {
        // The platform's definition wins over one in the app.
        let is_own =
            |defined: &Defined<'_>| !self.platform.contains_key(defined.pools.descriptor(defined.class.ty).0);
        let lineage: Vec<_> = self.classes.lineage(descriptor).take_while(is_own).collect();
        let root = lineage.last().map_or(Some(descriptor), Defined::superclass);
        let known = root.and_then(|root| self.platform.get(root.0)).copied();
        let bytes = fields_end(known.unwrap_or(OBJECT_HEADER), &lineage).next_multiple_of(OBJECT_ALIGNMENT);
        // A string's characters follow its fields.
        if known.is_some() && descriptor != "Ljava/lang/String;" {
            Size::Exact(bytes)
        } else {
            Size::AtLeast(bytes)
        }
    }
}

/// Where an object's fields end, given where those of the class above its `lineage` end.
///
/// Each class puts its references first, then its primitives from the widest down, and fills the gaps that
/// aligning them leaves.
fn fields_end(mut end: u32, lineage: &[Defined<'_>]) -> u32 {
    for Defined { class, pools } in lineage.iter().rev() {
        let fields = class.fields.iter().filter(|field| !field.access.contains(Access::STATIC));
        let types = fields.map(|field| pools.descriptor(pools[field.id].ty).0);
        let mut fields: Vec<_> =
            types.map(|ty| (Kind::of(ty) == Some(Kind::Reference), value_bytes(ty))).collect();
        fields.sort_unstable_by(|a, b| b.cmp(a));
        let mut gaps: Vec<u32> = Vec::new();
        for (_, bytes) in fields {
            let fits =
                |&start: &u32| start % bytes == 0 && (start..start + bytes).all(|byte| gaps.contains(&byte));
            if let Some(start) = gaps.iter().copied().find(fits) {
                gaps.retain(|byte| !(start..start + bytes).contains(byte));
            } else {
                gaps.extend(end..end.next_multiple_of(bytes));
                end = end.next_multiple_of(bytes) + bytes;
            }
        }
    }
    end
}

/// The bytes of a field or an array element of this type.
pub(super) fn value_bytes(descriptor: &[u8]) -> u32 {
    match descriptor {
        b"Z" | b"B" => 1,
        b"S" | b"C" => 2,
        b"J" | b"D" => 8,
        _ => 4,
    }
}

pub(super) fn array_size(element_bytes: u32, length: u32) -> Size {
    let first_element = (OBJECT_HEADER + 4).next_multiple_of(element_bytes);
    Size::Exact((first_element + element_bytes * length).next_multiple_of(OBJECT_ALIGNMENT))
}

/// The table of platform classes that this crate embeds, made from the DEX files of ART's core library.
pub fn platform_sizes_table(core: &[&Dex<'_>]) -> String {
    let classes = Classes::new(core);
    let mut rows = Vec::new();
    for &Dex { pools, classes: defined, .. } in core {
        for class in defined
            .iter()
            .filter(|class| class.access & (Access::PUBLIC | Access::INTERFACE) == Access::PUBLIC)
        {
            let name = pools.descriptor(class.ty);
            if ["Ljava/", "Ljavax/", "Lorg/json/"]
                .iter()
                .any(|package| name.0.starts_with(package.as_bytes()))
            {
                rows.push((name, fields_end(0, &classes.lineage(name).collect::<Vec<_>>())));
            }
        }
    }
    rows.sort_unstable();
    rows.into_iter().fold(String::new(), |mut table, (name, end)| {
        let _ = writeln!(table, "{name} {end}");
        table
    })
}
