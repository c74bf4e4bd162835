//! `log`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::app::App;
use crate::core::{JobId, messages};

#[derive(clap::Args)]
pub struct Log {
    /// The job's id, or a unique start of it
    #[arg(value_name = "ID")]
    job: String,
    /// Keep printing until the job ends or is held
    #[arg(short, long)]
    follow: bool,
}

impl Log {
    pub fn run(self, app: &App) -> Result<()> {
        // A log outlasts its job's place in the session's short history.
        let whole = self
            .job
            .trim()
            .to_lowercase()
            .parse()
            .ok()
            .filter(|id| app.store.log_path(id).exists());
        let id: JobId = whole.map_or_else(
            || app.transact(|tx| super::find_job(tx, &self.job)).map(|(_, id)| id),
            Ok,
        )?;
        let mut shown = 0;
        loop {
            let moving = app.transact(|tx| {
                Ok(self.follow && tx.world.jobs().any(|(_, job)| job.id == id && job.is_moving()))
            })?;
            let path = app.store.log_path(&id);
            shown =
                shown.min(path.metadata().with_context(|| format!("could not read {path}"))?.len());
            let mut bytes = app.store.read_log(&id, shown)?;
            if moving {
                bytes.truncate(
                    bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1),
                );
            }
            shown += bytes.len() as u64;
            let mut stdout = std::io::stdout().lock();
            for line in String::from_utf8_lossy(&bytes).lines() {
                let indent = line.len() - line.trim_start_matches(' ').len();
                writeln!(stdout, "{}{}", &line[..indent], messages::plain(line))?;
            }
            if !moving {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(500));
        }
    }
}
