//! DEX to smali text and back.
