//! The table of harnesses. Each has a row here, a folder in `harness/`, and its plugin files.

/// Calls the macro `$make` with every row. The core makes its `Harness` enum from them, and the
/// harness layer its list of adapters.
macro_rules! for_each_harness {
    ($make:ident) => {
        $make! {
            Claude in claude: Traits {
                prompts_itself: true,
                slash_commands: SlashCommands::All,
                ..Traits::named("Claude Code")
            },
            Codex in codex: Traits {
                command: "$auto-continue",
                slash_commands: SlashCommands::Only(&["compact"]),
                ..Traits::named("Codex")
            },
            OpenCode in opencode: Traits {
                can_abort: true,
                slash_commands: SlashCommands::All,
                ..Traits::named("OpenCode")
            },
            Cursor in cursor: Traits { starts_sessions: false, ..Traits::named("Cursor") },
            Pi in pi: Traits {
                slash_commands: SlashCommands::Only(&["compact"]),
                ..Traits::named("pi")
            },
            Kilo in kilo: Traits {
                can_abort: true,
                slash_commands: SlashCommands::All,
                ..Traits::named("Kilo")
            },
            Copilot in copilot: Traits {
                slash_commands: SlashCommands::Only(&["compact"]),
                ..Traits::named("Copilot CLI")
            },
        }
    };
}
pub(crate) use for_each_harness;
