//! Field builds: their captures, and what they do in an app.

mod format;
