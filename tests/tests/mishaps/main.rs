//! Damaged input, interruptions, and setting up.

mod damage;
mod interruptions;
mod setup;
