//! How a harness is found, and which variables decide the account that it uses.

use camino::Utf8PathBuf;

use crate::os;

/// Set to the session's key in our own headless runs, so that their hooks know them.
pub const OWN_RUN: &str = "AC_OWN_RUN";

pub struct Program {
    pub name: &'static str,
    /// Where under the home directory its installer may put it, off `PATH`.
    pub folders: &'static [&'static str],
    /// Its subcommand that upgrades it.
    pub upgrade: &'static str,
    /// The variable that moves its configuration, and the usual place under the home directory.
    pub config: (&'static str, &'static str),
    /// The beginnings of the names of variables that choose its account, endpoint or restrictions.
    /// They are in groups, some of which harnesses share.
    pub account_variables: &'static [&'static [&'static str]],
    pub is_credential: fn(&str) -> bool,
    /// A credential that it hides from hooks, and its arguments that succeed if it is signed in.
    pub hidden_credential: Option<(&'static str, &'static [&'static str])>,
    /// The variable that names the session to its children.
    pub session_variable: Option<&'static str>,
    /// The other variables that it sets for them.
    pub child_variables: &'static [&'static str],
    /// Whether one process may run the hooks of sessions from many terminals.
    pub is_shared: bool,
}

const NETWORK: [&str; 6] =
    ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];

impl Program {
    pub fn config_dir(&self) -> Utf8PathBuf {
        let (variable, usual) = self.config;
        let named = os::variable(variable).and_then(|path| camino::absolute_utf8(path).ok());
        named.unwrap_or_else(|| os::home().unwrap_or_default().join(usual))
    }

    /// The program's path, on `path` or in its usual folders.
    pub fn find(&self, path: Option<&str>) -> Option<Utf8PathBuf> {
        let usual = os::home()
            .into_iter()
            .flat_map(|home| self.folders.iter().map(move |it| home.join(it).into_std_path_buf()));
        let folders =
            std::env::join_paths(path.into_iter().flat_map(std::env::split_paths).chain(usual))
                .ok()?;
        which::which_in_global(self.name, Some(folders)).ok()?.next()?.try_into().ok()
    }

    /// Whether a send must have this variable exactly as the session had it.
    pub fn keeps(&self, name: &str) -> bool {
        let mut starts = self.account_variables.iter().copied().flatten();
        name == self.config.0
            || name == "TZ"
            || is_network_variable(name)
            || starts.any(|start| name.starts_with(start))
            || (self.is_credential)(name)
    }

    pub fn marks_children(&self, name: &str) -> bool {
        self.session_variable == Some(name) || self.child_variables.contains(&name)
    }
}

pub fn is_network_variable(name: &str) -> bool {
    NETWORK.iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// Whether a variable or a setting with this name is likely to hold a secret.
pub fn names_a_secret(name: &str) -> bool {
    const WORDS: [&str; 10] = [
        "key",
        "apikey",
        "token",
        "secret",
        "password",
        "passwd",
        "credentials",
        "authorization",
        "header",
        "headers",
    ];
    let name = name.to_ascii_lowercase();
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| WORDS.iter().any(|it| word == *it || it.len() > 3 && word.ends_with(it)))
}

/// Whether `name` is that of a key which some provider's configuration may refer to.
pub fn is_provider_key(name: &str) -> bool {
    name.ends_with("_API_KEY") || name.ends_with("_AUTH_TOKEN") || is_aws_key(name)
}

pub fn is_aws_key(name: &str) -> bool {
    matches!(
        name,
        "AWS_ACCESS_KEY_ID"
            | "AWS_SECRET_ACCESS_KEY"
            | "AWS_SESSION_TOKEN"
            | "AWS_BEARER_TOKEN_BEDROCK"
    )
}
