//! The tab-separated lists of games and test ROMs.

use std::path::{Component, Path, PathBuf};

use swarmboy::{Cartridge, Sha256};

use crate::{Error, Result};

/// A line of a list, whose cells are found by the names in the first line.
pub struct Row<'a> {
    line: usize,
    cells: Vec<(&'a str, &'a str)>,
}

/// The rows of a list, of which there must be one.
pub fn rows(text: &str) -> Result<Vec<Row<'_>>> {
    let lines = text
        .trim_start_matches('\u{FEFF}')
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    let mut lines = lines.map(|(text, line)| (text.split('\t').map(unquoted), line));
    let header = lines.next().map(|(names, _)| names);
    let rows: Vec<_> = lines
        .filter_map(|(cells, line)| Some(Row { line, cells: header.clone()?.zip(cells).collect() }))
        .collect();
    if rows.is_empty() {
        Err(Error::List { line: 2, problem: "is missing".into() })
    } else {
        Ok(rows)
    }
}

/// A cell without the quotes that a spreadsheet may put around it.
fn unquoted(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

impl<'a> Row<'a> {
    pub fn optional(&self, column: &str) -> Option<&'a str> {
        let found = self.cells.iter().find(|(name, cell)| {
            name.replace([' ', '-'], "_").eq_ignore_ascii_case(column) && !cell.is_empty()
        });
        found.map(|&(_, cell)| cell)
    }

    pub fn get(&self, column: &str) -> Result<&'a str> {
        let columns = || {
            self.cells.iter().map(|(name, _)| format!("{name:?}")).collect::<Vec<_>>().join(", ")
        };
        self.optional(column)
            .ok_or_else(|| self.error(format!("has no {column}; its columns are {}", columns())))
    }

    pub fn error(&self, problem: String) -> Error {
        Error::List { line: self.line, problem }
    }

    /// The bytes of the file that a column names, under `folder`.
    pub fn read(&self, column: &str, folder: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let name = self.get(column)?;
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(
                self.error(format!("has the {column} {name}, which leads out of the folder"))
            );
        }
        let path = folder.join(name);
        match std::fs::read(&path) {
            Ok(bytes) => Ok((path, bytes)),
            Err(cause) => {
                Err(Error::TestData { path, problem: format!("cannot be read: {cause}") })
            }
        }
    }

    /// The ROM at `path`, which must have the hash in `sha256` if the row gives one.
    pub fn cartridge(&self, folder: &Path) -> Result<Cartridge> {
        let (path, bytes) = self.read("path", folder)?;
        let hash = Sha256::of(&bytes).to_string();
        if self.optional("sha256").is_some_and(|listed| !listed.eq_ignore_ascii_case(&hash)) {
            return Err(Error::TestData {
                path,
                problem: "does not have the listed SHA-256".into(),
            });
        }
        Ok(Cartridge::open(path)?)
    }
}
