//! A row of the system's table of processes.

pub struct Entry {
    pub id: u32,
    pub parent: u32,
    /// The id of its process group, where the system has those.
    pub group: Option<u32>,
    /// The name of its program, without a directory or `.exe`.
    pub name: String,
    /// When it started, in the system's own unit. This tells it from a later process with its id.
    pub start: u64,
    /// It has ended, and only waits for its parent to collect its status.
    pub is_zombie: bool,
}
