//! The pure core, with the clock and the zone pinned.

mod arming;
mod desk;
mod guards;
mod messages;
mod properties;
mod queue;
mod schedule;
mod sending;
mod settings;
mod simulation;
mod typing;
