//! Uploads to roll-ups, and roll-ups to what the dashboard shows.

mod cause;
mod engine;
mod figures;
mod groups;
mod overview;
mod roll_up;
mod sums;

pub use self::cause::{Cause, Detail, detail, examples};
pub use self::engine::Engine;
pub use self::figures::{Figures, Percentiles};
pub use self::groups::Group;
pub use self::overview::{Overview, overview};
pub use self::roll_up::roll_up;
pub use self::sums::Scope;
