//! `log`.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::app::App;
use crate::cli::lookup;
use crate::cli::view::terminal;
use crate::core::JobId;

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
        let id = self.log_id(app)?;
        let path = app.store.log_path(&id);
        let mut shown = 0;
        loop {
            let moving = self.follow && is_moving(app, &id)?;
            shown =
                shown.min(path.metadata().with_context(|| format!("could not read {path}"))?.len());
            let mut bytes = app.store.read_log(&id, shown)?;
            if moving {
                bytes.truncate(
                    bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1),
                );
            }
            shown += bytes.len() as u64;
            let text = terminal::plain_lines(&String::from_utf8_lossy(&bytes));
            let has_reader = bytes.is_empty() || terminal::offer(&text)?;
            if !moving || !has_reader {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    fn log_id(&self, app: &App) -> Result<JobId> {
        // A log outlasts its job's place in the session's short history.
        let whole = self.job.trim().to_lowercase().parse().ok();
        if let Some(id) = whole.filter(|id| app.store.log_path(id).exists()) {
            return Ok(id);
        }
        let (key, id) = lookup::peek_job(app, &self.job)?;
        let session = lookup::peek(app, [key]).next();
        Ok(session.and_then(|it| Some(it.queue().job(&id)?.file_id().clone())).unwrap_or(id))
    }
}

fn is_moving(app: &App, id: &JobId) -> Result<bool> {
    app.transact(|tx| {
        let Some(mark) = app.store.job_marks().find(|it| it.id == *id) else { return Ok(false) };
        Ok(tx
            .load(&mark.session)?
            .and_then(|it| it.queue().job(id))
            .is_some_and(|job| job.is_moving()))
    })
}
