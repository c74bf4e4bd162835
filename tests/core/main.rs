//! The pure core, with the clock and the zone pinned.

mod arming;
mod attention;
mod daily;
mod desk;
mod editing;
mod fallback;
mod forecast;
mod guards;
mod hand_off;
mod messages;
mod native;
mod new_sessions;
mod properties;
mod queue;
mod schedule;
mod sending;
mod settings;
mod shared_limits;
mod simulation;
mod stops;
mod transfer;
mod typing;
