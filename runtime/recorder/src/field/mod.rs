//! The recorder of a field build. It has no mapped file and no tree: it keeps a few samples in memory, and hands
//! the shim a small capture now and then.
//!
//! | module | job |
//! |---|---|
//! | [`jni`] | what the shim calls |
//! | [`run`] | the stretch being recorded, and when to save it |
//! | [`stacks`] | the ring of the main thread's latest stacks |
//! | [`objects`] | sampled objects, their lifetimes, and leak suspects |
//! | [`outbox`] | the queue on disk, and whether to record and when to send |
//! | [`state`], [`folder`] | what outlasts a run, and the files that hold it |

mod folder;
mod jni;
mod limits;
mod objects;
mod outbox;
mod run;
mod stacks;
mod state;
