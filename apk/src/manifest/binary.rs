//! Binary XML, read as leniently as `libs/androidfw/ResourceTypes.cpp` reads it.

use bytes::{BufMut, Bytes};

use super::ANDROID_NAMESPACE;
use super::pool::{GrownPool, NO_STRING, Pool, RESOURCE_MAP, STRING_POOL};
use super::tree::{Attribute, Element, Node, Value};
use crate::error::{Within, fail};
use crate::wire::{PutFields, Reader};
use crate::{Result, limits};

const DOCUMENT: u16 = 0x0003;
const START_NAMESPACE: u16 = 0x0100;
const END_NAMESPACE: u16 = 0x0101;
const START_ELEMENT: u16 = 0x0102;
const END_ELEMENT: u16 = 0x0103;
const TEXT: u16 = 0x0104;
const LAST_NODE: u16 = 0x017f;
const NODE_HEADER_SIZE: u16 = 16;
/// The usual size of an attribute, and the usual offset of the first.
const ATTRIBUTE_SIZE: u16 = 20;
const TYPE_STRING: u8 = 0x03;
const TYPE_INT: u8 = 0x10;
const TYPE_HEX: u8 = 0x11;
const TYPE_BOOL: u8 = 0x12;

/// What a document holds besides its root element.
#[derive(Clone)]
pub struct Surroundings {
    pool: Pool,
    before: Vec<Bytes>,
    after: Vec<Bytes>,
}

/// A typed run of bytes, with its header.
pub struct Chunk {
    kind: u16,
    header_size: usize,
    pub bytes: Bytes,
}

impl Chunk {
    /// Takes a chunk off the front of `rest`.
    fn split_from(rest: &mut Bytes) -> Result<Self> {
        let mut reader = Reader::new(rest);
        let (kind, header_size, size) = (reader.u16()?, reader.u16()?.into(), reader.u32()? as usize);
        if header_size < 8 || header_size > size || size > rest.len() {
            fail!("a chunk's sizes do not fit");
        }
        Ok(Self { kind, header_size, bytes: rest.split_to(size) })
    }

    pub fn body(&self) -> &[u8] {
        &self.bytes[self.header_size..]
    }

    /// A node's line, and the first `length` bytes of its body.
    fn line_and_body(&self, length: usize) -> Result<Bytes> {
        Ok([Reader::at(&self.bytes, 8)?.take(4)?, Reader::new(self.body()).take(length)?].concat().into())
    }
}

pub fn put_chunk(out: &mut Vec<u8>, kind: u16, header_size: u16, rest: &[u8]) {
    out.put_u16s(&[kind, header_size]);
    out.put_u32_le(8 + rest.len() as u32);
    out.put_slice(rest);
}

pub fn read(bytes: &Bytes) -> Result<(Element, Surroundings)> {
    // Android does not look at the document's type.
    let document = Chunk::split_from(&mut bytes.clone()).within("not Android's binary XML")?;
    let mut rest = document.bytes.slice(document.header_size..);
    let (mut strings, mut map, mut nodes) = (None, None, Vec::new());
    // Android stops at the root's end, and never sees junk after it.
    while let Ok(chunk) = Chunk::split_from(&mut rest) {
        match chunk.kind {
            STRING_POOL if nodes.is_empty() => strings = Some(chunk),
            RESOURCE_MAP if nodes.is_empty() => map = Some(chunk),
            START_NAMESPACE..=LAST_NODE => nodes.push(chunk),
            _ => {}
        }
    }
    let Some(strings) = strings else { fail!("the binary XML has no string pool") };
    let pool = Pool::read(&strings, map.as_ref()).within("string pool")?;

    let attributes =
        |chunk: &Chunk| Reader::at(chunk.body(), 12).and_then(|mut count| count.u16()).unwrap_or(0);
    let elements = nodes.iter().filter(|chunk| chunk.kind == START_ELEMENT);
    if elements.map(|chunk| 1 + usize::from(attributes(chunk))).sum::<usize>() > limits::MANIFEST_ITEMS {
        fail!("has more than {} elements and attributes", limits::MANIFEST_ITEMS);
    }

    let mut nodes = nodes.iter();
    let mut before = Vec::new();
    let root = loop {
        match nodes.next() {
            Some(chunk) if chunk.kind == START_ELEMENT => break read_element(chunk, &mut nodes, &pool, 0)?,
            Some(chunk) => before.extend(read_other(chunk)),
            None => fail!("the binary XML has no element"),
        }
    };
    let after = nodes.filter(|chunk| chunk.kind == END_NAMESPACE).filter_map(read_other).collect();
    Ok((root, Surroundings { pool, before, after }))
}

/// Keeps a namespace or text node as words: its kind, its line, and its strings.
fn read_other(chunk: &Chunk) -> Option<Bytes> {
    let strings = match chunk.kind {
        START_NAMESPACE | END_NAMESPACE => 2,
        TEXT => 1,
        _ => return None,
    };
    Some([&u32::from(chunk.kind).to_le_bytes(), &chunk.line_and_body(4 * strings).ok()?[..]].concat().into())
}

fn read_element(
    start: &Chunk,
    nodes: &mut std::slice::Iter<Chunk>,
    pool: &Pool,
    depth: usize,
) -> Result<Element> {
    if depth > limits::MANIFEST_DEPTH {
        fail!("elements nest more than {} deep", limits::MANIFEST_DEPTH);
    }
    let mut body = Reader::new(start.body());
    let (_namespace, name) = (body.u32()?, body.u32()?);
    let [first, size, count] = body.read::<[u16; 3]>()?.map(usize::from);
    let mut element = Element::new(&pool.get(name).unwrap_or_default());
    element.encoded = Some(start.line_and_body(8)?);
    for index in 0..count {
        let encoded = Reader::at(start.body(), first + index * size)?.take(ATTRIBUTE_SIZE)?;
        element.attributes.push(read_attribute(start.bytes.slice_ref(encoded), pool)?);
    }
    while let Some(chunk) = nodes.next() {
        match chunk.kind {
            START_ELEMENT => element.push(read_element(chunk, nodes, pool, depth + 1)?),
            END_ELEMENT => break,
            _ => element.children.extend(read_other(chunk).map(Node::Other)),
        }
    }
    Ok(element)
}

fn read_attribute(encoded: Bytes, pool: &Pool) -> Result<Attribute> {
    let [_namespace, name, raw, kind, data] = Reader::new(&encoded).read::<[u32; 5]>()?;
    let id = pool.ids.get(name as usize).copied().unwrap_or(0);
    let value = match type_of(kind) {
        // An attribute without an id is looked up by name, and that gives its raw text.
        _ if id == 0 && raw != NO_STRING => pool.get(raw).map(Value::Text),
        TYPE_STRING => pool.get(data).map(Value::Text),
        TYPE_INT | TYPE_HEX => Some(Value::Int(data.cast_signed())),
        TYPE_BOOL => Some(Value::Bool(data != 0)),
        _ => None,
    };
    Ok(Attribute { id, name: pool.get(name).unwrap_or_default(), value, encoded: Some(encoded) })
}

/// The type in the first word of a `Res_value`.
fn type_of(word: u32) -> u8 {
    (word >> 24) as u8
}

/// The first word of a `Res_value`: its size, and its type.
fn value_header(kind: u8) -> u32 {
    8 | u32::from(kind) << 24
}

pub fn write(root: &Element, surroundings: &Surroundings) -> Vec<u8> {
    let mut names = Vec::new();
    new_attribute_names(root, &mut names);
    let mut writer = Writer { pool: GrownPool::new(&surroundings.pool, names), nodes: Vec::new() };
    surroundings.before.iter().for_each(|node| writer.other(node));
    writer.element(root);
    surroundings.after.iter().for_each(|node| writer.other(node));

    let (mut body, mut document) = (Vec::new(), Vec::new());
    writer.pool.write(&mut body);
    body.extend(writer.nodes);
    put_chunk(&mut document, DOCUMENT, 8, &body);
    document
}

fn new_attribute_names<'a>(element: &'a Element, names: &mut Vec<(u32, &'a str)>) {
    let new = element.attributes.iter().filter(|attribute| attribute.encoded.is_none());
    names.extend(new.map(|attribute| (attribute.id, attribute.name.as_str())));
    element.children().for_each(|child| new_attribute_names(child, names));
}

/// The first words of something that was kept as it was read.
fn kept_words<const N: usize>(encoded: &[u8]) -> [u32; N] {
    let words = encoded.as_chunks().0;
    std::array::from_fn(|index| words.get(index).map_or(NO_STRING, |word| u32::from_le_bytes(*word)))
}

struct Writer<'a> {
    pool: GrownPool<'a>,
    nodes: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn node(&mut self, kind: u16, line: u32, body: &[u32]) {
        let mut rest = Vec::new();
        rest.put_u32s(&[line, NO_STRING]);
        rest.put_u32s(body);
        put_chunk(&mut self.nodes, kind, NODE_HEADER_SIZE, &rest);
    }

    fn other(&mut self, encoded: &[u8]) {
        let [kind, line, first, second] = kept_words(encoded);
        let [first, second] = [first, second].map(|index| self.pool.moved(index));
        match kind as u16 {
            TEXT => self.node(TEXT, line, &[first, value_header(0), 0]),
            namespace => self.node(namespace, line, &[first, second]),
        }
    }

    fn element(&mut self, element: &'a Element) {
        let [line, namespace, name] = match element.encoded.as_deref().map(kept_words) {
            Some([line, namespace, name]) => [line, self.pool.moved(namespace), self.pool.moved(name)],
            None => [0, NO_STRING, self.pool.add(&element.name)],
        };
        // After the count come the places of `id`, `class` and `style`, which only layouts use.
        let layout = u32::from(ATTRIBUTE_SIZE) << 16 | u32::from(ATTRIBUTE_SIZE);
        let mut body = vec![namespace, name, layout, element.attributes.len() as u32, 0];
        body.extend(element.attributes.iter().flat_map(|attribute| self.attribute(attribute)));
        self.node(START_ELEMENT, line, &body);
        for child in &element.children {
            match child {
                Node::Element(child) => self.element(child),
                Node::Other(encoded) => self.other(encoded),
            }
        }
        self.node(END_ELEMENT, line, &[namespace, name]);
    }

    fn attribute(&mut self, attribute: &'a Attribute) -> [u32; 5] {
        if let Some([namespace, name, raw, kind, data]) = attribute.encoded.as_deref().map(kept_words) {
            let moved = |index| self.pool.moved(index);
            let data = if type_of(kind) == TYPE_STRING { moved(data) } else { data };
            return [moved(namespace), moved(name), moved(raw), kind, data];
        }
        let (kind, data) = match attribute.value.as_ref().expect("a new attribute has a value") {
            Value::Text(text) => (TYPE_STRING, self.pool.add(text)),
            Value::Int(number) => (TYPE_INT, number.cast_unsigned()),
            Value::Bool(flag) => (TYPE_BOOL, if *flag { u32::MAX } else { 0 }),
        };
        let raw = if kind == TYPE_STRING { data } else { NO_STRING };
        let name = self.pool.name(attribute.id, &attribute.name);
        [self.pool.add(ANDROID_NAMESPACE), name, raw, value_header(kind), data]
    }
}
