//! A manifest as a tree, whichever its encoding. What is not edited keeps its encoded form.

use bytes::Bytes;

use super::attr::Attr;

/// An XML element.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Element {
    pub(super) name: String,
    pub(super) attributes: Vec<Attribute>,
    pub(super) children: Vec<Node>,
    /// All of it but the attributes and children, as it was read. A new element has none.
    pub(super) encoded: Option<Bytes>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Node {
    Element(Element),
    /// Text or a namespace, as it was read.
    Other(Bytes),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Attribute {
    /// Its resource id, or 0.
    pub id: u32,
    pub name: String,
    /// Absent for a reference to a resource, and for other kinds that we have no use for.
    pub value: Option<Value>,
    /// The attribute as it was read. A new one has none.
    pub encoded: Option<Bytes>,
}

/// The literal value of an attribute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    /// A string.
    Text(String),
    /// An integer.
    Int(i32),
    /// True or false.
    Bool(bool),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Int(number)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl Value {
    fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl Element {
    /// An empty element, to be added with [`push`](Self::push).
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), attributes: Vec::new(), children: Vec::new(), encoded: None }
    }

    /// Its tag.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has an attribute, be its value a literal or a reference to a resource.
    pub fn has(&self, attr: Attr) -> bool {
        self.attributes.iter().any(|attribute| attribute.id == attr.id)
    }

    /// The literal value of an attribute. It is found by id, because names may be obfuscated.
    pub fn get(&self, attr: Attr) -> Option<&Value> {
        self.attributes.iter().find(|attribute| attribute.id == attr.id)?.value.as_ref()
    }

    /// The value of an attribute that is a string.
    pub fn text(&self, attr: Attr) -> Option<&str> {
        self.get(attr)?.as_text()
    }

    /// The value of an attribute that is an integer.
    pub fn int(&self, attr: Attr) -> Option<i32> {
        match self.get(attr)? {
            Value::Int(number) => Some(*number),
            Value::Text(text) => text.parse().ok(),
            Value::Bool(_) => None,
        }
    }

    /// The value of an attribute that is true or false.
    pub fn flag(&self, attr: Attr) -> Option<bool> {
        match self.get(attr)? {
            Value::Bool(flag) => Some(*flag),
            Value::Int(number) => Some(*number != 0),
            Value::Text(text) => text.parse().ok(),
        }
    }

    /// The value of a string attribute that has no resource id, such as `package`.
    pub fn plain_text(&self, name: &str) -> Option<&str> {
        let attribute = self.attributes.iter().find(|attribute| attribute.id == 0 && attribute.name == name);
        attribute?.value.as_ref()?.as_text()
    }

    /// Adds or replaces an attribute.
    pub fn set(&mut self, attr: Attr, value: impl Into<Value>) {
        let new = Attribute { id: attr.id, name: attr.name.into(), value: Some(value.into()), encoded: None };
        self.attributes.retain(|old| old.id != attr.id);
        // Android's lookup is a merge (`AttributeFinder.h`): it misses an id that is out of order.
        let before = self.attributes.iter().rposition(|old| (1..attr.id).contains(&old.id));
        self.attributes.insert(before.map_or(0, |position| position + 1), new);
    }

    /// The element with an attribute [`set`](Self::set).
    #[must_use]
    pub fn with(mut self, attr: Attr, value: impl Into<Value>) -> Self {
        self.set(attr, value);
        self
    }

    /// The elements directly inside it.
    pub fn children(&self) -> impl Iterator<Item = &Element> {
        self.children
            .iter()
            .filter_map(|node| if let Node::Element(child) = node { Some(child) } else { None })
    }

    /// The elements directly inside it that have the tag `name`.
    pub fn children_named(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.children().filter(move |child| child.name == name)
    }

    /// The first element directly inside it that has the tag `name`.
    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children_named(name).next()
    }

    /// The elements directly inside it, to edit.
    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Element> {
        let nodes = self.children.iter_mut();
        nodes.filter_map(|node| if let Node::Element(child) = node { Some(child) } else { None })
    }

    /// The first child with the tag `name`. If there is none, it is added before the others.
    pub fn child_or_insert(&mut self, name: &str) -> &mut Element {
        if self.child(name).is_none() {
            self.children.insert(0, Node::Element(Self::new(name)));
        }
        self.children_mut().find(|child| child.name == name).expect("it is there now")
    }

    /// Adds a last child.
    pub fn push(&mut self, child: Element) {
        self.children.push(Node::Element(child));
    }
}
