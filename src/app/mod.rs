//! Running a transaction, and acting on its effects: starting resumers, and telling the user.

mod environment;
mod notify;
mod patrol;
mod process;
mod transact;
mod transfer;

pub use environment::{BARE, Owner, strength};
pub use notify::deliver_alert;
pub use patrol::Overview;
pub use process::App;
pub use transfer::{Destination, headless_transfer};
