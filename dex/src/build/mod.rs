//! Making classes from nothing.
//!
//! Code is written with [`Var`]s and [`Mark`]s. Registers, the frame's size, range calls, the moves that high
//! registers need and the table of tries follow from them.
//!
//! ```
//! use dexlathe_dex::build::ClassBuilder;
//! use dexlathe_dex::{Access, Dex, Opcode, Version};
//!
//! let mut dex = Dex::new(Version::V035);
//! let mut class = ClassBuilder::new(&mut dex.pools, "Lcom/example/Numbers;");
//! class.method(Access::PUBLIC | Access::STATIC, "describe(I)Ljava/lang/String;", |code| {
//!     let (number, negative) = (code.parameter(0), code.mark());
//!     code.branch(Opcode::IfLtz, &[number], negative);
//!     let text = code.call(Opcode::InvokeStatic, "Ljava/lang/Integer;->toHexString(I)Ljava/lang/String;", &[number]);
//!     code.return_value(text);
//!     code.place(negative);
//!     let text = code.string("negative");
//!     code.return_value(text);
//! })?;
//! dex.classes.push(class.finish());
//! assert!(dex.write()?.starts_with(b"dex\n035"));
//! # Ok::<(), dexlathe_dex::Error>(())
//! ```

mod code;
mod lower;
mod values;

pub use code::{CodeBuilder, Mark, Named, Var};
pub use values::wrapper_of;

use crate::{Access, Class, Field, FieldId, Method, MethodId, Pools, Result};

/// Makes one class.
pub struct ClassBuilder<'p, 'a> {
    pools: &'p mut Pools<'a>,
    class: Class<'static>,
}

impl<'p, 'a> ClassBuilder<'p, 'a> {
    /// A public class that extends `Object`.
    pub fn new(pools: &'p mut Pools<'a>, descriptor: &str) -> Self {
        let class = Class::new(
            pools.add_type(descriptor),
            Access::PUBLIC,
            Some(pools.add_type("Ljava/lang/Object;")),
        );
        Self { pools, class }
    }

    /// Goes on with a class whose ids belong to `pools`.
    pub fn resume(pools: &'p mut Pools<'a>, class: Class<'static>) -> Self {
        Self { pools, class }
    }

    /// Sets its flags.
    pub fn access(mut self, access: Access) -> Self {
        self.class.access = access;
        self
    }

    /// Sets its superclass.
    pub fn extends(mut self, descriptor: &str) -> Self {
        self.class.superclass = Some(self.pools.add_type(descriptor));
        self
    }

    /// Adds an interface.
    pub fn implements(mut self, descriptor: &str) -> Self {
        self.class.interfaces.push(self.pools.add_type(descriptor));
        self
    }

    /// Adds a field, such as `count:I`.
    pub fn field(&mut self, access: Access, name_and_type: &str) -> Result<FieldId> {
        let id = self.pools.parse_field(&self.qualified(name_and_type))?;
        if self.class.fields.iter().any(|field| field.id == id) {
            return Err(crate::Error::new("it is defined twice").within(self.pools.show_field(id)));
        }
        self.class.fields.push(Field::new(id, access));
        Ok(id)
    }

    /// Adds a method, such as `max(JJ)J`, whose code `write` writes. A `void` method returns at its end.
    pub fn method(
        &mut self,
        access: Access,
        signature: &str,
        write: impl FnOnce(&mut CodeBuilder<'_, 'a>),
    ) -> Result<MethodId> {
        let id = self.declare(access, signature)?;
        let mut code = CodeBuilder::new(self.pools, id, access);
        write(&mut code);
        let (body, declared) = (code.finish(), self.class.methods.pop().expect("it was just declared"));
        let body = body.map_err(|error| error.within(self.pools.show_method(id)))?;
        self.class.methods.push(Method { code: Some(body.into()), ..declared });
        Ok(id)
    }

    /// Adds a method without code: an abstract or a native one.
    pub fn declare(&mut self, mut access: Access, signature: &str) -> Result<MethodId> {
        let id = self.pools.parse_method(&self.qualified(signature))?;
        if self.class.methods.iter().any(|method| method.id == id) {
            return Err(crate::Error::new("it is defined twice").within(self.pools.show_method(id)));
        }
        access.set(Access::CONSTRUCTOR, signature.starts_with('<'));
        self.class.methods.push(Method::new(id, access, None));
        Ok(id)
    }

    /// The class, to push onto [`Dex::classes`](crate::Dex::classes).
    pub fn finish(self) -> Class<'static> {
        self.class
    }

    fn qualified(&self, member: &str) -> String {
        format!("{}->{member}", self.pools.descriptor(self.class.ty))
    }
}
