//! Captures to one profile model, and that model to each format.
