//! One DEX file, as a pass prepares it.

use dexlathe_dex::{self as dex, Class, Dex, Field, Pools, TypeId};

/// One of the app's DEX files. A pass can add to it; its methods change in the next step.
pub struct File<'f, 'a> {
    pub(crate) dex: &'f mut Dex<'a>,
    pub(crate) position: usize,
}

impl<'a> File<'_, 'a> {
    /// Its position in [`Program::files`](super::Program::files).
    pub fn position(&self) -> usize {
        self.position
    }

    /// The file, to read.
    pub fn dex(&self) -> &Dex<'a> {
        self.dex
    }

    /// Its pools, to add to.
    pub fn pools(&mut self) -> &mut Pools<'a> {
        &mut self.dex.pools
    }

    /// Adds a class that was built with this file's pools. No pass sees its methods.
    ///
    /// A class that the whole app shares goes to [`Program::add_classes`](super::Program::add_classes) instead.
    pub fn add_class(&mut self, class: Class<'static>) {
        self.dex.classes.push(class);
    }

    /// Adds a field to the class that its id names, which this file must define.
    pub fn add_field(&mut self, field: Field) -> dex::Result<()> {
        self.class(self.dex.pools[field.id].class).map(|class| class.fields.push(field))
    }

    /// Adds a method to the class that its id names, which this file must define. No pass sees it.
    pub fn add_method(&mut self, method: dex::Method<'static>) -> dex::Result<()> {
        self.class(self.dex.pools[method.id].class).map(|class| class.methods.push(method))
    }

    fn class(&mut self, ty: TypeId) -> dex::Result<&mut Class<'a>> {
        let Dex { classes, pools, .. } = &mut *self.dex;
        let class = classes.iter_mut().find(|class| class.ty == ty);
        class.ok_or_else(|| {
            dex::Error::new(format_args!("this file does not define {}", pools.descriptor(ty)))
        })
    }
}
