//! Which methods, blocks and lines ran, in a build with `--coverage`.

mod build;
pub(crate) mod formats;

use std::collections::BTreeMap;

use serde::Serialize;

pub(crate) use self::build::of;

/// What ran in any of the selected processes and spans. It goes into JSON as it is, so a field is never renamed.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    /// Over all packages.
    #[serde(flatten)]
    pub counts: Counts,
    /// By name.
    pub packages: Vec<Group<Group<Method>>>,
    /// The methods that a compiler made, and that ran. They are in no count.
    #[serde(skip)]
    pub generated: Vec<Method>,
}

/// A package with its classes, or a class with its methods.
#[derive(Clone, Debug, Serialize)]
pub struct Group<T> {
    /// Its full name. The default package has an empty one.
    pub name: String,
    /// Over all its members. A line that several share counts once.
    #[serde(flatten)]
    pub counts: Counts,
    /// By name.
    pub members: Vec<T>,
}

/// A method of the source. If R8 copied its code, a line ran if any copy did.
#[derive(Clone, Debug, Serialize)]
pub struct Method {
    /// As in `com.example.Cache.get(int)`.
    pub name: String,
    /// The type that it returns.
    pub returns: String,
    /// Its source file, in its package's folder: `com/example/Cache.java`.
    pub file: String,
    /// Whether any of it ran.
    pub ran: bool,
    /// Whether it ran, or R8 inlined it into a method that did. Inlined code that cannot throw leaves no trace.
    pub may_have_run: bool,
    /// Those that are its own. Code that R8 inlined lies in its caller's.
    pub blocks: Ratio,
    /// Each of its lines that has code, and whether that ran.
    pub lines: BTreeMap<u32, bool>,
}

/// How much ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Methods.
    pub methods: Ratio,
    /// Blocks.
    pub blocks: Ratio,
    /// Lines.
    pub lines: Ratio,
}

/// So many of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ratio {
    /// How many ran.
    pub ran: u64,
    /// How many there are.
    pub total: u64,
}

impl Ratio {
    fn add(&mut self, ran: bool) {
        (self.ran, self.total) = (self.ran + u64::from(ran), self.total + 1);
    }
}

impl FromIterator<bool> for Ratio {
    fn from_iter<I: IntoIterator<Item = bool>>(all: I) -> Self {
        let mut ratio = Self::default();
        all.into_iter().for_each(|ran| ratio.add(ran));
        ratio
    }
}

impl Counts {
    /// Over some methods.
    pub fn of<'a>(methods: impl IntoIterator<Item = &'a Method>) -> Self {
        let methods: Vec<_> = methods.into_iter().collect();
        let sum = |pick: fn(&Ratio) -> u64| methods.iter().map(|method| pick(&method.blocks)).sum();
        Self {
            methods: methods.iter().map(|method| method.ran).collect(),
            blocks: Ratio { ran: sum(|blocks| blocks.ran), total: sum(|blocks| blocks.total) },
            lines: by_file(methods.iter().copied())
                .values()
                .flat_map(|own| lines(own).into_values())
                .collect(),
        }
    }
}

impl Coverage {
    /// Every class.
    pub fn classes(&self) -> impl Iterator<Item = &Group<Method>> {
        self.packages.iter().flat_map(|package| &package.members)
    }

    /// Every method.
    pub fn methods(&self) -> impl Iterator<Item = &Method> {
        self.classes().flat_map(|class| &class.members)
    }
}

fn by_file<'a>(methods: impl Iterator<Item = &'a Method>) -> BTreeMap<&'a str, Vec<&'a Method>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    methods.for_each(|method| files.entry(method.file.as_str()).or_default().push(method));
    files
}

/// The lines of some methods of one file.
fn lines(methods: &[&Method]) -> BTreeMap<u32, bool> {
    let mut lines = BTreeMap::new();
    methods
        .iter()
        .flat_map(|method| &method.lines)
        .for_each(|(&line, ran)| *lines.entry(line).or_default() |= ran);
    lines
}
