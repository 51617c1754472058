//! Adds probes to a finished Android app.
