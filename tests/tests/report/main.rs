//! `dexlathe report` and `dexlathe diff`, on captures whose right figures are known.

mod diff;
mod figures;
mod formats;
mod inputs;
mod recorded;
mod scale;
mod shop;
