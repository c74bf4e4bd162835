//! The shell commands, one file a verb.

pub mod add;
pub mod arm;
pub mod config;
pub mod demo;
pub mod doctor;
pub mod edit;
pub mod explain;
pub mod install;
pub mod jobs;
pub mod list;
pub mod log;
pub mod recovery;
pub mod report;
pub mod show;
pub mod transfer;
pub mod uninstall;
pub mod usage;
pub mod wait;
pub mod warmup;
