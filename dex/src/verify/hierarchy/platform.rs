//! The little that is taken for granted about the platform's classes.

use crate::Access;

/// Whether a class lies in a package that the platform may define. Its definition there beats the app's.
pub(super) fn may_define(descriptor: &[u8]) -> bool {
    const PACKAGES: [&str; 12] = [
        "Landroid/",
        "Ldalvik/",
        "Ljava/",
        "Ljavax/",
        "Ljunit/",
        "Llibcore/",
        "Lorg/apache/http/",
        "Lorg/json/",
        "Lorg/w3c/",
        "Lorg/xml/",
        "Lorg/xmlpull/",
        "Lsun/",
    ];
    const LIBRARIES: [&str; 3] = ["Landroid/arch/", "Landroid/databinding/", "Landroid/support/"];
    let holds = |package: &&str| descriptor.starts_with(package.as_bytes());
    PACKAGES.iter().any(holds) && !LIBRARIES.iter().any(holds)
}

/// Whether a method of this name may be `Object`'s, or a default method of a core interface. ART lets
/// either be called on any object.
pub(super) fn is_universal(name: &[u8]) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "clone", "equals", "finalize", "getClass", "hashCode", "notify", "notifyAll", "toString", "wait",
        "chars", "codePoints", "compute", "computeIfAbsent", "computeIfPresent", "forEach",
        "forEachRemaining", "getOrDefault", "merge", "parallelStream", "putIfAbsent", "removeIf",
        "replaceAll", "sort", "spliterator", "stream",
    ];
    NAMES.iter().any(|known| known.as_bytes() == name)
}

/// Classes under `java/` that stand in the same place in every Android: flags, a superclass, and its
/// subclasses. A class comes before its own subclasses, and the first few have the order of `ClassId`'s
/// constants.
#[rustfmt::skip]
pub(super) const CORE: &[(Access, &str, &[&str])] = &[
    (OPEN, "", &["lang/Object"]),
    (OPEN, "lang/Object", &["lang/Throwable"]),
    (Access::FINAL, "lang/Object", &["lang/String", "lang/Class"]),
    (OPEN, "lang/Object", &[
        "lang/invoke/MethodHandle", "lang/invoke/MethodType", "lang/invoke/VarHandle",
        "lang/AbstractStringBuilder", "lang/ClassLoader", "lang/Enum", "lang/Number", "lang/Thread",
        "lang/ThreadLocal", "io/File", "io/InputStream", "io/OutputStream", "io/Reader", "io/Writer",
        "util/AbstractCollection", "util/AbstractMap", "util/Date",
    ]),
    (Access::FINAL, "lang/Object", &["lang/Boolean", "lang/Character", "lang/Void", "lang/StackTraceElement"]),
    (Access::FINAL, "lang/AbstractStringBuilder", &["lang/StringBuffer", "lang/StringBuilder"]),
    (Access::FINAL, "lang/Number", &[
        "lang/Byte", "lang/Double", "lang/Float", "lang/Integer", "lang/Long", "lang/Short",
    ]),
    (OPEN, "lang/Throwable", &["lang/Error", "lang/Exception"]),
    (OPEN, "lang/Error", &["lang/AssertionError"]),
    (OPEN, "lang/Exception", &["io/IOException", "lang/InterruptedException", "lang/RuntimeException"]),
    (OPEN, "lang/RuntimeException", &[
        "lang/ArithmeticException", "lang/ClassCastException", "lang/IllegalArgumentException",
        "lang/IllegalStateException", "lang/IndexOutOfBoundsException", "lang/NullPointerException",
        "lang/UnsupportedOperationException", "util/NoSuchElementException",
    ]),
    (OPEN, "io/OutputStream", &["io/FilterOutputStream"]),
    (OPEN, "io/FilterOutputStream", &["io/PrintStream"]),
    (OPEN, "util/AbstractCollection", &["util/AbstractList", "util/AbstractSet"]),
    (OPEN, "util/AbstractList", &["util/ArrayList"]),
    (OPEN, "util/AbstractSet", &["util/HashSet"]),
    (OPEN, "util/AbstractMap", &["util/HashMap"]),
    (Access::INTERFACE, "lang/Object", &[
        "io/Closeable", "io/Serializable", "lang/Appendable", "lang/CharSequence", "lang/Cloneable",
        "lang/Comparable", "lang/Iterable", "lang/Runnable", "util/Collection", "util/Comparator",
        "util/Iterator", "util/List", "util/Map", "util/Map$Entry", "util/Set",
    ]),
];

const OPEN: Access = Access::empty();
