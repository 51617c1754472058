//! What runs inside an instrumented app, as bytes to add to it.
