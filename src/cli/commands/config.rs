//! `config`.

use anyhow::{Error, Result, bail};

use crate::app::App;
use crate::cli::view::{settings, terminal};
use crate::cli::{editor, shell};
use crate::core::{SettingRow, Settings};
use crate::os;
use crate::store::{self, Durability};

const NEW_FILE: &str = "# The settings of auto-continue. To see them all: auto-continue config\n";

#[derive(clap::Args)]
pub struct Config {
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Check a value and save it, keeping the file's comments
    #[command(before_help = "Examples:\n  auto-continue config set reserve_percent 20%\n  \
                             auto-continue config set quiet_hours off")]
    Set {
        /// A key that `auto-continue config` shows
        key: String,
        #[arg(required = true, allow_hyphen_values = true)]
        value: Vec<String>,
    },
    /// Open the file in $VISUAL or $EDITOR, and check it afterwards
    Edit,
}

impl Config {
    pub fn run(self, app: &App) -> Result<()> {
        let path = app.store.config_path();
        match self.change {
            None => terminal::print(&settings::render(&rows(&app.store.config_text()?), &path))?,
            Some(Change::Set { key, value }) => set(app, &key, &value.join(" "))?,
            Some(Change::Edit) => {
                if !path.exists() {
                    store::replace(&os::real_path(&path), NEW_FILE.as_bytes(), Durability::Atomic)?;
                }
                editor::open(&path)?;
                take_effect(app)?;
                check(app)?;
                terminal::prose("The settings are in order.");
            }
        }
        check(app)
    }
}

fn rows(text: &str) -> Vec<SettingRow> {
    Settings::describe(text, &os::variables_where(Settings::is_variable).collect())
}

fn set(app: &App, key: &str, value: &str) -> Result<()> {
    // The file may be a link into the user's dotfiles, which must stay a link.
    let path = os::real_path(&app.store.config_path());
    let locked = app.store.lock(app.patience)?;
    let text = Settings::set(&app.store.config_text()?, key, value).map_err(Error::msg)?;
    store::replace(&path, text.as_bytes(), Durability::Synced)?;
    drop(locked);
    take_effect(app)?;
    let key = key.trim().replace('-', "_");
    let row = rows(&text).into_iter().find(|row| row.key.eq_ignore_ascii_case(&key));
    terminal::prose(&row.map_or_else(|| "Saved.".to_owned(), |row| settings::saved(&row)));
    Ok(())
}

/// Waiting resumers would otherwise see the change only when they next wake.
fn take_effect(app: &App) -> Result<()> {
    app.patrol([])?;
    app.ring_all();
    Ok(())
}

fn check(app: &App) -> Result<()> {
    if let Some(problem) = app.context().broken {
        bail!("{problem}\nJobs are held until that is mended: auto-continue config edit");
    }
    shell::check_variables()
}
