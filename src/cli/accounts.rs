//! The configuration directories that `install`, `doctor` and `uninstall` go through.

use crate::app::App;
use crate::core::Harness;
use crate::harness::{self, install::Site};
use crate::os;
use crate::store::Installation;

/// This shell's configuration of `harness`, then each other that was set up and is still there.
pub fn of(app: &App, harness: Harness) -> Vec<Installation> {
    let named = harness::adapter(harness).config_variable().and_then(os::variable);
    let own = Installation { harness, config: named.and_then(|it| camino::absolute_utf8(it).ok()) };
    let mut others = app.store.installations();
    others.retain(|it| {
        it.harness == harness && *it != own && it.config.as_ref().is_none_or(|path| path.exists())
    });
    [own].into_iter().chain(others).collect()
}

pub fn site(base: &Site, account: &Installation) -> Site {
    let mut site = base.clone();
    site.config.clone_from(&account.config);
    site
}

pub fn heading(account: &Installation) -> String {
    let label = account.harness.label();
    account.config.as_ref().map_or_else(|| label.to_owned(), |path| format!("{label} ({path})"))
}
