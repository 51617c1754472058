//! A type for each kind of index.
//!
//! An id names an entry of one [`Pools`](crate::Pools). For what was read from a file it equals the file's
//! index. The writer numbers everything anew.

/// An index into one of the pools.
pub trait Id: Copy {
    /// The pool.
    const KIND: PoolKind;

    /// The id of the entry at `index`.
    fn new(index: u32) -> Self;

    /// The entry's position in its pool.
    fn index(self) -> usize;
}

macro_rules! pools {
    ($($kind:ident $id:ident $name:literal $capacity:expr;)*) => {
        $(
            #[doc = concat!("Names a ", $name, ".")]
            #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $id(pub u32);

            impl Id for $id {
                const KIND: PoolKind = PoolKind::$kind;

                fn new(index: u32) -> Self {
                    Self(index)
                }

                fn index(self) -> usize {
                    self.0 as usize
                }
            }

            impl From<$id> for Reference {
                fn from(id: $id) -> Self {
                    Self::$kind(id)
                }
            }
        )*

        /// One of a file's tables of ids.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum PoolKind {
            $(#[doc = concat!("The table of each ", $name, ".")] $kind,)*
        }

        impl PoolKind {
            /// Every kind, in the order of its discriminant.
            pub const ALL: [Self; 7] = [$(Self::$kind,)*];

            /// What one entry is called.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// The most entries that one file can hold.
            pub fn capacity(self) -> usize {
                match self { $(Self::$kind => $capacity,)* }
            }
        }

        /// An id of any kind.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Reference {
            $(#[doc = concat!("A ", $name, ".")] $kind($id),)*
        }

        impl Reference {
            /// The entry at `index` of a pool.
            pub fn new(kind: PoolKind, index: u32) -> Self {
                match kind { $(PoolKind::$kind => Self::$kind($id(index)),)* }
            }

            /// The pool.
            pub fn kind(self) -> PoolKind {
                match self { $(Self::$kind(_) => PoolKind::$kind,)* }
            }

            /// The entry's position in its pool.
            pub fn index(self) -> usize {
                match self { $(Self::$kind(id) => id.index(),)* }
            }
        }
    };
}

// Types and prototypes stop one short of 16 bits (`CheckSizeLimit` in ART's dex_file_verifier.cc).
pools! {
    String StringId "string" u32::MAX as usize;
    Type TypeId "type" 0xffff;
    Proto ProtoId "prototype" 0xffff;
    Field FieldId "field" 0x10000;
    Method MethodId "method" 0x10000;
    CallSite CallSiteId "call site" 0x10000;
    MethodHandle MethodHandleId "method handle" 0x10000;
}

/// How many entries each pool has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts(pub(crate) [u32; 7]);

impl Counts {
    /// The entries of one pool.
    pub fn of(&self, kind: PoolKind) -> usize {
        self.0[kind as usize] as usize
    }

    /// Whether `reference` names an entry.
    pub fn contains(&self, reference: Reference) -> bool {
        reference.index() < self.of(reference.kind())
    }
}
