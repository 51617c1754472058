//! Sharing out the bytes of DEX files among classes and methods.
//!
//! A class is given only the bytes that stay the same when R8 renames it or moves it to another file: its
//! items of fixed size, its instructions in their shortest form, and the strings that it alone uses. Names,
//! line tables and whatever holds an index of varying width are counted once, as shared.

use std::collections::BTreeMap;

use dexlathe_apk::inspect::DexSummary;
use dexlathe_apk::{DexFile, Part};
use dexlathe_dex::format::Section;
use dexlathe_dex::read::{self, CodeItem};
use dexlathe_dex::{Dex, Mutf8, Opcode, Pools, Reference, StringId, Value};
use dexlathe_symbols::{Mapping, Position};
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Class, Code};
use crate::Error;

const STRINGS: &str = "names and shared strings";
const IDS: &str = "references and member lists";
const DEBUG_INFO: &str = "debug info";
const ANNOTATIONS: &str = "annotations and constants";
/// It is negative where R8 stores the code of many methods once.
const CODE: &str = "handlers and padding, less shared code";
const HEADERS: &str = "headers";

/// A `class_def_item` and a `type_id_item`.
const CLASS_BYTES: i64 = 32 + 4;
/// A `field_id_item` or a `method_id_item`.
const MEMBER_BYTES: i64 = 8;
const CODE_HEADER_BYTES: i64 = 16;
const TRY_BYTES: i64 = 8;
/// A `string_id_item`, the shortest length, and the closing zero.
const STRING_BYTES: i64 = 4 + 1 + 1;
const LONGEST_NAME: usize = 255;

/// A class, or one of its methods with code.
struct Item<'a> {
    /// The real class. R8 may have moved a method to another.
    class: String,
    method: Option<String>,
    id_bytes: i64,
    code_bytes: i64,
    code_units: i64,
    method_ids: i64,
    strings: Vec<Mutf8<'a>>,
}

pub fn measure(parts: &[&Part], mapping: &Mapping) -> Result<Code, Error> {
    let files = parts.iter().map(|part| part.dex_files()).collect::<Result<Vec<_>, _>>()?.concat();
    let read: Vec<_> = files.par_iter().with_max_len(1).map(read_file).collect();
    let (summaries, models): (Vec<_>, Vec<_>) =
        read.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().unzip();

    let classes = || models.iter().flat_map(|dex| dex.classes.iter().map(|class| (&dex.pools, class)));
    let origins = || models.iter().flat_map(Dex::origins);
    mapping.check(origins(), models.iter().flat_map(Dex::descriptors))?;
    let is_by_r8 =
        origins().any(|marker| marker.starts_with("~~R8") && !marker.contains(r#""backend":"cf""#));

    let items =
        classes().collect::<Vec<_>>().into_par_iter().map(|(pools, class)| items(pools, class, mapping));
    let mut code = Code {
        shared: sections(&files, &summaries),
        dex: summaries,
        is_obfuscated: is_by_r8 && mapping.is_empty(),
        ..Code::default()
    };
    share_out(items.collect(), &mut code);
    Ok(code)
}

fn read_file(file: &DexFile) -> Result<Vec<(DexSummary, Dex<'_>)>, Error> {
    let read = || {
        let members = read::DexFile::parse_all(&file.bytes)?.into_iter().map(|member| {
            let summary = DexSummary::of(file, &member);
            if !summary.checksum_valid {
                member.check_checksum()?;
            }
            Ok((summary, member.into_model()?))
        });
        members.collect::<dexlathe_dex::Result<_>>()
    };
    read().map_err(|cause| Error::Unfit(format!("{}: {cause}", file.location)))
}

/// The bytes of all files, by the sections that their maps list.
fn sections(files: &[DexFile], summaries: &[DexSummary]) -> BTreeMap<&'static str, i64> {
    use Section as S;
    let groups: [(_, &[Section]); 5] = [
        (STRINGS, &[S::STRING_IDS, S::STRING_DATA]),
        (
            IDS,
            &[
                S::TYPE_IDS,
                S::PROTO_IDS,
                S::FIELD_IDS,
                S::METHOD_IDS,
                S::CLASS_DEFS,
                S::CLASS_DATA,
                S::TYPE_LISTS,
            ],
        ),
        (CODE, &[S::CODE]),
        (DEBUG_INFO, &[S::DEBUG_INFO]),
        (
            ANNOTATIONS,
            &[
                S::ANNOTATIONS,
                S::ANNOTATION_SETS,
                S::ANNOTATION_SET_REF_LISTS,
                S::ANNOTATION_DIRECTORIES,
                S::ENCODED_ARRAYS,
            ],
        ),
    ];
    let bytes = |kinds: &[Section]| {
        let all = summaries.iter().flat_map(|summary| &summary.sections);
        let own = all.filter(|section| kinds.iter().any(|kind| kind.name() == Some(section.name)));
        own.map(|section| i64::from(section.size)).sum()
    };
    let mut shared: BTreeMap<_, i64> = groups.into_iter().map(|(name, kinds)| (name, bytes(kinds))).collect();
    let whole: usize = files.iter().map(|file| file.bytes.len()).sum();
    shared.insert(HEADERS, whole as i64 - shared.values().sum::<i64>());
    shared
}

/// A class's own item, and one for each method with code.
fn items<'a>(pools: &'a Pools<'_>, class: &dexlathe_dex::Class<'_>, mapping: &Mapping) -> Vec<Item<'a>> {
    let names = mapping.class(&pools.descriptor(class.ty).to_str(), None);
    let mut items = Vec::with_capacity(class.methods.len() + 1);
    for method in &class.methods {
        let Some(dexlathe_dex::Code::Stored(code)) = &method.code else { continue };
        let (name, proto) = (pools.string(pools[method.id].name).to_str(), &pools[pools[method.id].proto]);
        let parameters = proto.parameters.iter().map(|&ty| pools.descriptor(ty).to_str());
        let first = if mapping.is_empty() { None } else { code.lines(pools).next() };
        let returns = pools.descriptor(proto.returns).to_str();
        let real = names.method(&name, parameters, &returns, first.map_or(Position::Pc(0), Position::Line));
        let real = real.name();
        let (units, strings) = scan(code, pools);
        items.push(Item {
            class: real.class.to_owned(),
            method: Some([real.name, "(", real.parameters, ")"].concat()),
            id_bytes: MEMBER_BYTES,
            code_bytes: CODE_HEADER_BYTES + 2 * units + TRY_BYTES * i64::from(code.header.tries_size),
            code_units: code.header.insns_size.into(),
            method_ids: 1,
            strings,
        });
    }
    let without_code = (class.methods.len() - items.len()) as i64;
    let constants = class.fields.iter().filter_map(|field| match field.initial {
        Some(Value::String(id)) => literal(pools, id),
        _ => None,
    });
    items.push(Item {
        class: names.name().to_owned(),
        method: None,
        id_bytes: CLASS_BYTES + MEMBER_BYTES * (class.fields.len() as i64 + without_code),
        code_bytes: 0,
        code_units: 0,
        method_ids: without_code,
        strings: constants.collect(),
    });
    items
}

/// The code units of a method's instructions in their shortest form, and the strings that they load.
fn scan<'a>(code: &CodeItem<'_>, pools: &'a Pools<'_>) -> (i64, Vec<Mutf8<'a>>) {
    let (mut units, mut strings, counts) = (0, Vec::new(), pools.counts());
    for instruction in code.instructions() {
        // A string's index decides its instruction's width, and so the length of jumps and the padding after it.
        units += match instruction.opcode {
            Some(Opcode::ConstStringJumbo) => 2,
            Some(Opcode::Goto16 | Opcode::Goto32) => 1,
            Some(Opcode::Nop) if instruction.units.len() == 1 => 0,
            _ => instruction.units.len() as i64,
        };
        if let Some(reference @ Reference::String(id)) = instruction.reference()
            && counts.contains(reference)
        {
            strings.extend(literal(pools, id));
        }
    }
    (units, strings)
}

/// A string, unless it may be a name. R8 renames those that reflection uses, and folds `getName` into more.
fn literal<'a>(pools: &'a Pools<'_>, id: StringId) -> Option<Mutf8<'a>> {
    let text = pools.string(id);
    let fits_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
    (text.0.len() > LONGEST_NAME || !text.0.iter().all(fits_name)).then_some(text)
}

/// Who uses a string, in the whole app.
#[derive(Clone, Copy)]
enum Users<'i> {
    Item(&'i str, Option<&'i str>),
    Several,
}

/// Moves what belongs to each item from the shared bytes to its class.
fn share_out(items: Vec<Vec<Item<'_>>>, code: &mut Code) {
    let mut users = HashMap::default();
    for item in items.iter().flatten() {
        let (class, method) = (item.class.as_str(), item.method.as_deref());
        for text in &item.strings {
            let known = users.entry(text.0).or_insert(Users::Item(class, method));
            *known = match *known {
                Users::Item(first, _) if first != class => Users::Several,
                Users::Item(_, first) if first != method => Users::Item(class, None),
                same => same,
            };
        }
    }
    let mut classes = HashMap::<String, Class>::default();
    let mut taken = [(STRINGS, 0), (IDS, 0), (CODE, 0)];
    for (text, users) in users {
        if let Users::Item(class, method) = users {
            let bytes = STRING_BYTES + text.len() as i64;
            classes.entry(class.to_owned()).or_default().add(method.map(str::to_owned), bytes, 0);
            taken[0].1 += bytes;
        }
    }
    for item in items.into_iter().flatten() {
        let class = classes.entry(item.class).or_default();
        class.add(item.method, item.id_bytes + item.code_bytes, item.code_units);
        class.method_ids += item.method_ids;
        taken[1].1 += item.id_bytes;
        taken[2].1 += item.code_bytes;
    }
    code.classes = classes.into_iter().collect();
    for (group, bytes) in taken {
        *code.shared.entry(group).or_default() -= bytes;
    }
}

impl Class {
    fn add(&mut self, method: Option<String>, bytes: i64, code_units: i64) {
        let Some(name) = method else { return self.own += bytes };
        let method = self.methods.entry(name).or_default();
        method.bytes += bytes;
        method.code_units += code_units;
    }
}
