//! The JVMTI agent's Android library, on the host ART.

mod events;
mod heap;
mod starting;
mod support;
