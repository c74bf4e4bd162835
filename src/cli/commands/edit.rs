//! `edit`.

use std::time::Duration;

use anyhow::{Context, Error, Result};
use camino::Utf8PathBuf;

use crate::app::{App, Owner};
use crate::cli::view::terminal;
use crate::cli::{editor, lookup, prompt, shell};
use crate::core::{Edit as Change, Input, JobId, Need, SessionKey, Side, parse};
use crate::store::{self, Durability};

#[derive(clap::Args)]
pub struct Edit {
    /// The job's id, or a unique start of it. With no option, its prompt opens in $VISUAL or $EDITOR
    #[arg(value_name = "ID")]
    job: String,
    /// Send it at this time instead: 3pm, +90m, "tomorrow 9am", reset or now
    #[arg(long, value_name = "TIME", num_args = 1..)]
    at: Vec<String>,
    /// Replace its prompt with this file's text. "-" reads it from stdin
    #[arg(long, value_name = "PATH")]
    file: Option<Utf8PathBuf>,
    /// Move it ahead of another prompt of the same session
    #[arg(long, value_name = "ID", conflicts_with_all = ["after", "at"])]
    before: Option<String>,
    /// Move it behind another prompt of the same session
    #[arg(long, value_name = "ID", conflicts_with = "at")]
    after: Option<String>,
}

impl Edit {
    pub fn run(self, app: &mut App) -> Result<()> {
        let (key, id) = lookup::peek_job(app, &self.job)?;
        app.owner = Owner::Session(key.clone());
        let (cx, mut changes) = (app.context(), Vec::new());
        changes.extend(self.file.as_deref().map(prompt::from_file).transpose()?.map(Change::Text));
        if !self.at.is_empty() {
            changes.push(Change::Time(
                parse::when(&self.at.join(" "), cx.now, &cx.zone()).map_err(Error::msg)?,
            ));
        }
        changes.extend(self.before.map(|other| Change::Move(Side::Before, other)));
        changes.extend(self.after.map(|other| Change::Move(Side::After, other)));
        let job = Edited { app, key, id };
        terminal::prose(&if changes.is_empty() { job.in_editor()? } else { job.change(changes)? });
        Ok(())
    }
}

struct Edited<'a> {
    app: &'a App,
    key: SessionKey,
    id: JobId,
}

impl Edited<'_> {
    /// Makes all of the changes or none, and returns the last reply.
    fn change(&self, changes: impl IntoIterator<Item = Change>) -> Result<String> {
        self.app.transact(|tx| {
            let (key, mut reply) = (lookup::follow(tx, &self.key, &self.id)?, None);
            tx.reconcile(&key)?;
            for change in changes {
                if let Change::Move(_, other) = &change {
                    tx.meet(Need::Job(other.clone()))?;
                }
                reply = tx.apply(Input::Edit(self.id.clone(), change, shell::caller()))?.reply;
            }
            Ok(reply.unwrap_or_default())
        })
    }

    fn in_editor(&self) -> Result<String> {
        let (store, id) = (&self.app.store, &self.id);
        // An earlier editor that was killed has left its hold, which this look lifts.
        self.change([])?;
        // The job is held for as long as we have the lease, so a crash cannot leave it held.
        let lease = store.editor(id).claim(Some(Duration::from_millis(200)))?;
        let _lease = lease.with_context(|| format!("{id} is open in another editor."))?;
        self.change([Change::Open])?;

        // A name of its own, so that it does not replace a draft that an earlier edit has kept.
        let draft = store.run_dir().join(format!("editor-{id}-{}.md", std::process::id()));
        let old = std::fs::read(store.prompt_path(id)).unwrap_or_default();
        let edited = store::replace(&draft, &old, Durability::Atomic)
            .and_then(|()| editor::open(&draft))
            .and_then(|()| prompt::from_file(&draft));
        match edited.and_then(|text| self.change([Change::Text(text), Change::Close])) {
            Ok(reply) => store::remove(&draft).map(|_| reply),
            Err(error) => {
                // This is refused if the job was cancelled meanwhile, and then it has no hold to lift.
                let _ = self.change([Change::Close]);
                if std::fs::read(&draft).is_ok_and(|new| new != old && !new.trim_ascii().is_empty())
                {
                    return Err(
                        error.context(format!("{id} was not changed, and your text is in {draft}"))
                    );
                }
                store::remove(&draft)?;
                Err(error.context(format!("{id} was not changed")))
            }
        }
    }
}
