//! Damaged input, interruptions, and setting up.

mod crafted;
mod damage;
mod interruptions;
mod setup;
