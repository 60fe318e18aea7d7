//! `swarmboy play`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use swarmboy::files::{self, Kind};
use swarmboy_gym::{Draft, Game};
use swarmboy_workbench::{Options, Workbench};

use crate::args::Hardware;
use crate::failure::{Failure, Result};
use crate::game::{self, Opening, Overrides};
use crate::output::{Output, notice};
use crate::{help, interrupt};

#[derive(clap::Args)]
pub struct Args {
    /// A ROM, a game file, a name from `games list`, or a built-in name such as demo
    rom: PathBuf,
    /// Start from this state, ours or PyBoy's
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    state: Option<PathBuf>,
    /// Put the game's own save into the cartridge
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    battery: Option<PathBuf>,
    #[command(flatten)]
    opening: Opening,
    /// The game's labels, as an RGBDS .sym file
    #[arg(long, value_name = "FILE", help_heading = help::PAGE)]
    symbols: Option<PathBuf>,
    /// A folder of `explore`'s results to browse, such as artifacts
    #[arg(long, value_name = "DIR", help_heading = help::PAGE)]
    archive: Option<PathBuf>,
    /// The port of 127.0.0.1 to listen on, or 0 for any that is free
    #[arg(long, default_value_t = 0, value_name = "N", help_heading = help::PAGE)]
    port: u16,
    /// Only print the page's URL, and open no browser
    #[arg(long, help_heading = help::PAGE)]
    no_open: bool,
    /// The folder for states, recordings and a new game file [default: NAME-workbench]
    #[arg(long, value_name = "DIR", help_heading = help::OUTPUT)]
    folder: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: Args, output: Output) -> Result {
    let title = game::stem(&args.rom);
    let folder = args.folder.unwrap_or_else(|| format!("{title}-workbench").into());
    let flags = Overrides {
        state: args.state.as_deref(),
        battery: args.battery.as_deref(),
        symbols: args.symbols.as_deref(),
        opening: args.opening,
        ..Overrides::default()
    };
    let typed = format!("{:?}", flags.clone().into_options());
    let draft = draft(&args.rom, flags, &folder.join(format!("{title}.toml")))?;
    if let Some(archive) = args.archive.as_ref().filter(|archive| !archive.is_dir()) {
        let problem = format!("there is no folder {}", archive.display());
        return Err(Failure::usage(problem, "give the folder that `swarmboy explore` wrote to"));
    }
    // Work that could not be kept should not be begun.
    files::create_folder(&folder)?;
    files::check(&[(&folder.join("unsaved.txt"), Kind::Other)], &[])?;

    let hardware = Arc::new(args.hardware.applier()?);
    let options =
        Options { title, flags: typed, folder, archive: args.archive, port: args.port, hardware };
    let (workbench, was_interrupted) = (Workbench::open(draft, options)?, interrupt::watch());
    let (url, port) = (workbench.url(), workbench.port());
    let words = format!(
        "open {url}\nfrom another computer, first run: ssh -N -L {port}:127.0.0.1:{port} THIS-HOST\npress Ctrl-C to stop"
    );
    output.result_as(&json!({ "url": url, "port": port }), words)?;
    if !args.no_open && has_screen() && open::that_detached(url).is_err() {
        notice("note: no browser could be started");
    }
    workbench.run(was_interrupted)?.iter().for_each(notice);
    Ok(())
}

/// Begins the game file to edit. A game file is edited in place. Any other game gets the file `own`, and
/// goes on from it if an earlier run has saved it.
fn draft(name: &Path, flags: Overrides, own: &Path) -> Result<Draft> {
    if Game::is_named_by(name) && name.is_file() {
        return game::draft(name, flags, name);
    }
    if !own.is_file() {
        return game::draft(name, flags, own);
    }
    if Game::open(name)?.cartridge.sha256() != Game::open(own)?.cartridge.sha256() {
        let problem = format!("{} is the game file of another ROM", own.display());
        return Err(Failure::usage(problem, "give this one a --folder of its own"));
    }
    notice(format_args!("note: going on with {}", own.display()));
    game::draft(own, flags, own)
}

/// Returns whether a browser would have a window. Without one, a browser of text would take the terminal.
fn has_screen() -> bool {
    let is_set = |name| std::env::var_os(name).is_some();
    let has_desktop = !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    has_desktop && !is_set("SSH_CONNECTION")
}
