//! `size`, `baseline`, `gate`, `dexlathe.toml` and the Action.

mod action;
mod budgets;
mod config;
mod made_up;
mod reruns;
mod size;
mod support;
