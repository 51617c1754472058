//! One method, as the passes see it.

use dexlathe_dex::edit::{Argument, Editor};
use dexlathe_dex::read::CodeItem;
use dexlathe_dex::{self as dex, Class, MethodId, PoolKind, Pools, StringId};
use dexlathe_symbols::{self as symbols, MethodName};

/// A method with code. Looking at it is cheap: it is decoded when a pass first asks for its editor.
pub struct Method<'m> {
    pub(crate) pools: &'m Pools<'m>,
    pub(crate) class: &'m Class<'m>,
    pub(crate) declaration: &'m dex::Method<'m>,
    pub(crate) code: &'m CodeItem<'m>,
    pub(crate) names: &'m symbols::Method<'m>,
    pub(crate) number: symbols::MethodId,
    pub(crate) is_selected: bool,
    pub(crate) editor: Option<Editor<'m>>,
    /// How many of its allocation sites our own pass has given a probe.
    pub(crate) probed_sites: usize,
    /// Those that the pools will get. Meanwhile their ids count on from the pools' last.
    pub(crate) strings: Vec<String>,
}

impl<'m> Method<'m> {
    /// Its real name.
    pub fn name(&self) -> MethodName<'m> {
        self.names.name()
    }

    /// The real names and lines of the code in it, which may have been inlined from elsewhere.
    pub fn names(&self) -> &'m symbols::Method<'m> {
        self.names
    }

    /// Its id in its file.
    pub fn id(&self) -> MethodId {
        self.declaration.id
    }

    /// Its number in the whole app, as the symbol file has it. Methods with code count from zero, in the order of
    /// the files, their classes and those classes' methods.
    pub fn number(&self) -> symbols::MethodId {
        self.number
    }

    /// Its flags and annotations.
    pub fn declaration(&self) -> &'m dex::Method<'m> {
        self.declaration
    }

    /// Its class.
    pub fn class(&self) -> &'m Class<'m> {
        self.class
    }

    /// What the ids of its file name.
    pub fn pools(&self) -> &'m Pools<'m> {
        self.pools
    }

    /// Its code as stored, to scan without decoding.
    pub fn code(&self) -> &'m CodeItem<'m> {
        self.code
    }

    /// Whether the job's patterns to include and exclude select it.
    pub fn is_selected(&self) -> bool {
        self.is_selected
    }

    /// A constant string, to pass in this method.
    pub fn string(&mut self, text: impl ToString) -> Argument {
        let id = StringId((self.pools.counts().of(PoolKind::String) + self.strings.len()) as u32);
        self.strings.push(text.to_string());
        Argument::String(id)
    }

    /// Its decoded code, and the changes that are queued for it. It fails if the code is malformed.
    pub fn editor(&mut self) -> dex::Result<&mut Editor<'m>> {
        Ok(match &mut self.editor {
            Some(editor) => editor,
            none => {
                let dex::Method { id, access, .. } = *self.declaration;
                none.insert(Editor::new(self.code.decode(self.pools)?, self.pools, id, access))
            }
        })
    }
}
