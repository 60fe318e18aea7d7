//! The headings of `--help`: playing games comes first, and looking after the GPU last.

use std::fmt::Write;

use clap::Command;

/// The headings under which `--help` lists the commands, each with the names of its commands.
pub const GROUPS: [(&str, &[&str]); 4] = [
    ("Play games", &["demo", "games", "play", "scan", "run", "explore", "replay"]),
    ("Check the emulation", &["verify", "conformance", "artifacts"]),
    ("Measure speed", &["bench", "report", "bench-runtime"]),
    ("Look after the GPU", &["doctor", "env", "monitor", "baseline"]),
];

// The headings of flags.
pub const START: &str = "Where the game starts";
pub const PLAY: &str = "How to play";
pub const COMPARE: &str = "What to compare";
pub const MEASURE: &str = "What to measure";
pub const SEARCH: &str = "What to search for";
pub const PAGE: &str = "The page";
pub const OUTPUT: &str = "What to write";
pub const BACKEND: &str = "Where to run";
pub const GPU: &str = "GPU administration";

/// Returns `cli` with a help template that lists its commands under the headings in [`GROUPS`].
/// clap itself can group flags, but not commands.
pub fn with_grouped_commands(cli: Command) -> Command {
    let (heading, literal) = (*cli.get_styles().get_header(), *cli.get_styles().get_literal());
    let mut list = String::new();
    for (group, names) in GROUPS {
        let _ = writeln!(list, "{heading}{group}:{heading:#}");
        for name in names {
            let about = cli.find_subcommand(name).and_then(Command::get_about);
            let _ = writeln!(
                list,
                "  {literal}{name:<15}{literal:#}{}",
                about.expect("it is a command")
            );
        }
        list.push('\n');
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    cli.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}"))
}
