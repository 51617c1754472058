//! The protobuf XML of bundles (aapt2's `Resources.proto`).
//!
//! Nodes and elements are walked field by field, because decoding them into structs would lose the
//! fields that we do not know.

use bytes::Bytes;
use prost::Message;
use prost::encoding::{self, DecodeContext, WireType};

use super::ANDROID_NAMESPACE;
use super::tree::{Attribute, Element, Node, Value};
use crate::error::{Within, fail};
use crate::{Result, limits};

const NODE_ELEMENT: u32 = 1;
const ELEMENT_NAME: u32 = 3;
const ELEMENT_ATTRIBUTE: u32 = 4;
const ELEMENT_CHILD: u32 = 5;
const MALFORMED: &str = "not protobuf XML";

#[derive(Message)]
struct XmlAttribute {
    #[prost(string, tag = "1")]
    namespace_uri: String,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(string, tag = "3")]
    value: String,
    #[prost(uint32, tag = "5")]
    resource_id: u32,
    #[prost(message, optional, tag = "6")]
    compiled_item: Option<Item>,
}

#[derive(Message)]
struct Item {
    #[prost(message, optional, tag = "2")]
    string: Option<String>,
    #[prost(message, optional, tag = "7")]
    primitive: Option<Primitive>,
}

#[derive(Message)]
struct Primitive {
    #[prost(int32, optional, tag = "6")]
    decimal: Option<i32>,
    #[prost(uint32, optional, tag = "7")]
    hexadecimal: Option<u32>,
    #[prost(bool, optional, tag = "8")]
    boolean: Option<bool>,
}

/// A field of a message.
struct Field {
    tag: u32,
    whole: Bytes,
    /// What follows the length, if it has one.
    payload: Bytes,
}

fn fields(message: &Bytes) -> Result<Vec<Field>> {
    let (mut rest, mut fields) = (message.clone(), Vec::new());
    while !rest.is_empty() {
        let (mut whole, mut payload) = (rest.clone(), Bytes::new());
        let (tag, kind) = encoding::decode_key(&mut rest).within(MALFORMED)?;
        let context = DecodeContext::default();
        match kind {
            WireType::LengthDelimited => encoding::bytes::merge(kind, &mut payload, &mut rest, context),
            _ => encoding::skip_field(kind, tag, &mut rest, context),
        }
        .within(MALFORMED)?;
        whole.truncate(whole.len() - rest.len());
        fields.push(Field { tag, whole, payload });
    }
    Ok(fields)
}

pub fn read(bytes: &Bytes) -> Result<Element> {
    match read_node(bytes, 0)? {
        Node::Element(root) => Ok(root),
        Node::Other(_) => fail!("{MALFORMED}: it has no element"),
    }
}

fn read_node(node: &Bytes, depth: usize) -> Result<Node> {
    if depth > limits::MANIFEST_DEPTH {
        fail!("elements nest more than {} deep", limits::MANIFEST_DEPTH);
    }
    // An element's node also has its place in the source, which nothing reads after the build.
    let Some(body) = fields(node)?.into_iter().find(|field| field.tag == NODE_ELEMENT) else {
        return Ok(Node::Other(node.clone()));
    };
    let (mut element, mut kept) = (Element::new(""), Vec::new());
    for field in fields(&body.payload)? {
        match field.tag {
            ELEMENT_NAME => element.name = String::from_utf8_lossy(&field.payload).into(),
            ELEMENT_ATTRIBUTE => element.attributes.push(read_attribute(field.payload)?),
            ELEMENT_CHILD => element.children.push(read_node(&field.payload, depth + 1)?),
            _ => kept.extend(field.whole),
        }
    }
    element.encoded = Some(kept.into());
    Ok(Node::Element(element))
}

fn read_attribute(encoded: Bytes) -> Result<Attribute> {
    let attribute = XmlAttribute::decode(&encoded[..]).within(MALFORMED)?;
    let value = match attribute.compiled_item {
        None => Some(Value::Text(attribute.value)),
        Some(Item { primitive: Some(Primitive { decimal, hexadecimal, boolean }), .. }) => {
            decimal.or(hexadecimal.map(u32::cast_signed)).map(Value::Int).or(boolean.map(Value::Bool))
        }
        Some(item) => item.string.map(Value::Text),
    };
    Ok(Attribute { id: attribute.resource_id, name: attribute.name, value, encoded: Some(encoded) })
}

/// Encodes `element` as a node.
pub fn write(element: &Element) -> Vec<u8> {
    let mut body = element.encoded.as_deref().unwrap_or_default().to_vec();
    encoding::string::encode(ELEMENT_NAME, &element.name, &mut body);
    for attribute in &element.attributes {
        let encoded = attribute.encoded.clone().unwrap_or_else(|| write_attribute(attribute).into());
        encoding::bytes::encode(ELEMENT_ATTRIBUTE, &encoded, &mut body);
    }
    for child in &element.children {
        let encoded = match child {
            Node::Element(child) => write(child).into(),
            Node::Other(encoded) => encoded.clone(),
        };
        encoding::bytes::encode(ELEMENT_CHILD, &encoded, &mut body);
    }
    let mut node = Vec::new();
    encoding::bytes::encode(NODE_ELEMENT, &body, &mut node);
    node
}

fn write_attribute(attribute: &Attribute) -> Vec<u8> {
    let (value, primitive) = match attribute.value.clone().expect("a new attribute has a value") {
        Value::Text(text) => (text, None),
        Value::Int(int) => (int.to_string(), Some(Primitive { decimal: Some(int), ..Primitive::default() })),
        Value::Bool(flag) => {
            (flag.to_string(), Some(Primitive { boolean: Some(flag), ..Primitive::default() }))
        }
    };
    let encoded = XmlAttribute {
        namespace_uri: ANDROID_NAMESPACE.to_owned(),
        name: attribute.name.clone(),
        value,
        resource_id: attribute.id,
        compiled_item: primitive.map(|primitive| Item { string: None, primitive: Some(primitive) }),
    };
    encoded.encode_to_vec()
}
