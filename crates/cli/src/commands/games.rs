//! `swarmboy games`.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use swarmboy_gym::Draft;
use swarmboy_gym::catalogue::{self, ENTRIES, Entry};

use crate::failure::{Failure, Result};
use crate::output::{Output, notice};

#[derive(clap::Subcommand)]
pub enum Args {
    /// List the games, with their authors and licences
    List,
    /// Download ROMs into the cache, unless they are there or in the folder SWARMBOY_ROMS
    Fetch {
        /// The games to fetch [default: all]
        names: Vec<String>,
    },
    /// Print a game's file, to read or to start your own from
    Show {
        /// The game's name
        name: String,
    },
    /// Turn an integration of stable-retro into a game file, and name what cannot be converted
    Import {
        /// The folder with data.json, scenario.json, metadata.json, rom.sha and the states
        folder: PathBuf,
        /// The game's ROM [default: rom.gb or rom.gbc in the folder]
        #[arg(long, value_name = "FILE")]
        rom: Option<PathBuf>,
        /// The new game file [default: the folder's name with .toml]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

#[derive(Serialize)]
struct Listing {
    games: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    name: &'static str,
    id: String,
    title: &'static str,
    genre: &'static str,
    model: &'static str,
    author: &'static str,
    licence: &'static str,
    credits: &'static str,
    source: &'static str,
    rom_sha256: &'static str,
    /// The path of the ROM, if it is on this computer.
    rom: Option<String>,
}

pub fn run(args: Args, output: Output) -> Result {
    match args {
        Args::List => output.result(&Listing { games: ENTRIES.iter().map(Row::new).collect() }),
        Args::Fetch { names } => fetch(&names, output),
        Args::Import { folder, rom, out } => import(&folder, rom.as_deref(), out, output),
        Args::Show { name } => {
            let entry = catalogue::find(&name)?;
            let Entry { name, title, author, licence, source, credits, text, .. } = entry;
            let credit =
                format!("# {title} is by {author}, under {licence}: {source}\n# {credits}");
            let text = format!("{}\n{text}", credit.trim_end_matches(['#', ' ', '\n']));
            output.result_as(&json!({"name": name, "text": text}), &text)
        }
    }
}

fn fetch(names: &[String], output: Output) -> Result {
    let named = names.iter().map(|name| catalogue::find(name)).collect::<Result<Vec<_>, _>>()?;
    let entries = if named.is_empty() { ENTRIES.iter().collect() } else { named };
    for entry in &entries {
        notice(format_args!("{}: {}", entry.name, entry.fetch()?.display()));
    }
    output.result(&Listing { games: entries.into_iter().map(Row::new).collect() })
}

fn import(folder: &Path, rom: Option<&Path>, out: Option<PathBuf>, output: Output) -> Result {
    let name = folder.canonicalize().ok().and_then(|folder| folder.file_name().map(Into::into));
    let path =
        out.unwrap_or_else(|| name.unwrap_or(PathBuf::from("game")).with_added_extension("toml"));
    if path.exists() {
        return Err(Failure::usage(
            format!("{} exists already", path.display()),
            "name a new file with --out",
        ));
    } else if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Err(Failure::usage("the name of a game file must end in .toml", "change --out"));
    }
    let (draft, notes) = Draft::from_retro(folder, rom, &path)?;
    draft.save()?;
    notes.iter().for_each(|note| notice(format_args!("note: {note}")));
    let file = path.to_string_lossy();
    output.result_as(&json!({"game_file": file, "notes": notes}), format!("wrote {file}"))
}

impl Row {
    fn new(entry: &'static Entry) -> Self {
        let &Entry {
            name, title, genre, model, author, licence, credits, source, rom_sha256, ..
        } = entry;
        let (id, rom) = (entry.id(), entry.local_rom().map(|path| path.display().to_string()));
        Self { name, id, title, genre, model, author, licence, credits, source, rom_sha256, rom }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.games.iter().map(|game| {
            let rom = if game.rom.is_some() { "here" } else { "to fetch" };
            [game.name, game.model, game.genre, rom, game.licence, game.author]
        });
        let rows = Vec::from_iter(
            [["Name", "Model", "Genre", "ROM", "Licence", "Author"]].into_iter().chain(rows),
        );
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(width);
        rows.iter().try_for_each(|[name, model, genre, rom, licence, author]| {
            writeln!(f, "{name:a$}  {model:b$}  {genre:c$}  {rom:d$}  {licence:e$}  {author}")
        })
    }
}
