//! Access flags of classes, fields and methods.

bitflags::bitflags! {
    /// `access_flags`. Bits without a name survive.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Access: u32 {
        /// Visible everywhere.
        const PUBLIC = 0x1;
        /// Visible to the defining class.
        const PRIVATE = 0x2;
        /// Visible to the package and to subclasses.
        const PROTECTED = 0x4;
        /// Has no `this`.
        const STATIC = 0x8;
        /// Cannot be extended, overridden or assigned again.
        const FINAL = 0x10;
        /// A native method that holds its object's lock.
        const SYNCHRONIZED = 0x20;
        /// Of a field: accesses are ordered between threads.
        const VOLATILE = 0x40;
        /// Of a method: a bridge that the compiler added.
        const BRIDGE = 0x40;
        /// Of a field: not serialised.
        const TRANSIENT = 0x80;
        /// Of a method: the last parameter takes the remaining arguments.
        const VARARGS = 0x80;
        /// Implemented in native code.
        const NATIVE = 0x100;
        /// An interface.
        const INTERFACE = 0x200;
        /// Has no instances, or no body.
        const ABSTRACT = 0x400;
        /// Strict floating point.
        const STRICT = 0x800;
        /// Not in the source.
        const SYNTHETIC = 0x1000;
        /// An annotation class.
        const ANNOTATION = 0x2000;
        /// An enum class or constant.
        const ENUM = 0x4000;
        /// `<init>` or `<clinit>`.
        const CONSTRUCTOR = 0x10000;
        /// Declared `synchronized`. Only reflection reads it: the body takes the lock itself.
        const DECLARED_SYNCHRONIZED = 0x20000;

        const _ = !0;
    }
}
