//! The released flags, which only clap's own description of the commands can show.

#[path = "../tests/released/mod.rs"]
mod released;

use std::collections::BTreeSet;

use clap::CommandFactory;

/// Adds a line for each thing about a command that a script may rely on.
fn describe(path: &str, command: &clap::Command, lines: &mut BTreeSet<String>) {
    let name = |arg: &clap::Arg| match arg.get_long() {
        Some(long) => format!("--{long}"),
        None => format!("argument {}", arg.get_index().unwrap()),
    };
    let required = command.get_arguments().filter(|arg| arg.is_required_set()).map(name);
    lines.insert(format!("{path}: requires {:?}", Vec::from_iter(required)));
    for arg in command.get_arguments() {
        let mut facts =
            vec![format!("takes {} ({:?})", arg.get_num_args().unwrap(), arg.get_action())];
        facts.extend(arg.get_short().map(|short| format!("is also -{short}")));
        facts.extend(
            arg.get_all_aliases().into_iter().flatten().map(|alias| format!("is also --{alias}")),
        );
        facts.extend(
            arg.get_default_values().iter().map(|value| format!("defaults to {}", value.display())),
        );
        facts.extend(
            arg.get_possible_values().iter().map(|value| format!("may be {}", value.get_name())),
        );
        facts.extend(arg.get_value_delimiter().map(|delimiter| format!("is split at {delimiter}")));
        lines.extend(facts.iter().map(|fact| format!("{path}: {} {fact}", name(arg))));
    }
    for inner in command.get_subcommands().filter(|inner| inner.get_name() != "help") {
        describe(&format!("{path} {}", inner.get_name()), inner, lines);
    }
}

#[test]
fn every_released_flag_is_still_there() {
    let (mut cli, mut lines) = (crate::Cli::command(), BTreeSet::new());
    cli.build();
    describe("swarmboy", &cli, &mut lines);
    released::check("flags.txt", &lines);
}

#[test]
fn help_lists_every_command_once() {
    let mut listed =
        Vec::from_iter(crate::help::GROUPS.iter().flat_map(|(_, names)| names.iter().copied()));
    let cli = crate::Cli::command();
    let mut all = Vec::from_iter(cli.get_subcommands().map(clap::Command::get_name));
    listed.sort_unstable();
    all.sort_unstable();
    assert_eq!(listed, all);
}
