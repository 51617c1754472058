//! The recorder: turns probes into a capture, inside the app.
//!
//! | module | job |
//! |---|---|
//! | [`jni`] | what the Java shim calls |
//! | [`probes`] | each probe: finds the thread's tree, and updates it |
//! | [`threads`] | gives each thread a tree, and takes it back |
//! | [`tree`] | one thread's calls and allocations |
//! | [`spans`], [`cost`] | named stretches of the run; measuring the probes themselves |
//! | [`agent`] | the JVMTI agent |
//! | [`field`] | what a build to ship records instead |
//! | [`coverage`] | the flags of the blocks that ran |
//! | [`events`] | start-up, slow messages and hangs |
//! | [`process`] | starting, exiting and forking |
//! | [`store`] | the mapped file, and room in it |
//! | [`clock`], [`sys`], [`limits`] | the machine, and our bounds |
//!
//! A probe runs with the collector held off and perhaps little stack, so it takes no lock of ours and
//! never recurses. Nothing here may panic: memory is reserved with `try_reserve`, and whatever finds no
//! room is counted as dropped.
#![no_std]

extern crate alloc;

mod agent;
mod clock;
mod cost;
mod coverage;
mod events;
mod field;
mod jni;
mod limits;
mod probes;
mod process;
mod spans;
mod store;
mod sys;
mod threads;
mod tree;
