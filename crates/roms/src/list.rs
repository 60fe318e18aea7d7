//! The tab-separated lists of games and test ROMs. docs/formats.md describes them.

use std::path::{Component, Path, PathBuf};

/// Why a list cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("line {line} of the list {problem}")]
pub struct ListError {
    /// The line at fault, from 1.
    pub line: usize,
    /// What is wrong, as the rest of a sentence about that line.
    pub problem: String,
}

type Result<T> = std::result::Result<T, ListError>;

/// A line of a list, whose cells are found by the names in the first line.
#[derive(Debug)]
pub struct Row {
    line: usize,
    /// Each column's name as it was written, with the cell.
    cells: Vec<(String, String)>,
}

/// Returns the rows of a list, of which there must be at least one.
///
/// `columns` are those that the caller reads. Others are passed over, unless one looks like a
/// misspelling of one of those.
pub fn rows(text: &str, columns: &[&str]) -> Result<Vec<Row>> {
    let mut lines = records(text)?.into_iter();
    let (header_line, header) = lines.next().unwrap_or((1, Vec::new()));
    check_header(&header, columns).map_err(|problem| ListError { line: header_line, problem })?;
    let row = |(line, cells): (usize, Vec<String>)| {
        if cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            let problem = format!("has more cells than line {header_line} has names: {header:?}");
            return Err(ListError { line, problem });
        }
        Ok(Row { line, cells: header.iter().cloned().zip(cells).collect() })
    };
    match lines.map(row).collect::<Result<Vec<_>>>()? {
        rows if rows.is_empty() => {
            Err(ListError { line: header_line + 1, problem: "is missing".into() })
        }
        rows => Ok(rows),
    }
}

/// Returns the number and the cells of each line that has any.
fn records(text: &str) -> Result<Vec<(usize, Vec<String>)>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(b'\t').has_headers(false).flexible(true);
    let mut records = Vec::new();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.expect("text is UTF-8, and rows may have any length");
        // A record's position lies before the empty lines that precede it.
        let position = record.position().expect("a reader notes positions");
        let empty_lines =
            text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n');
        let line = position.line() as usize + empty_lines.count();
        if record.iter().any(|cell| cell.contains('\t')) {
            return Err(ListError {
                line,
                problem: "has a quotation mark that is not closed in its cell".into(),
            });
        }
        if record.iter().any(|cell| !cell.trim().is_empty()) {
            records.push((line, record.iter().map(|cell| cell.trim().into()).collect()));
        }
    }
    Ok(records)
}

fn check_header(header: &[String], columns: &[&str]) -> std::result::Result<(), String> {
    let count = |column: &str| header.iter().filter(|name| normalised(name) == column).count();
    if let Some(column) = columns.iter().find(|column| count(column) > 1) {
        return Err(format!("names the column {column} twice"));
    }
    for name in header.iter().filter(|name| !columns.contains(&&*normalised(name))) {
        let written = normalised(name);
        let is_near = |column: &str| {
            strsim::damerau_levenshtein(&written, column) <= 2
                || (written.len() >= 3 && column.contains(&written))
        };
        if let Some(column) = columns.iter().find(|column| count(column) == 0 && is_near(column)) {
            return Err(format!(
                "has the column {name:?}, which looks like a misspelling of {column}"
            ));
        }
    }
    Ok(())
}

fn normalised(name: &str) -> String {
    name.replace([' ', '-'], "_").to_ascii_lowercase()
}

impl Row {
    /// Returns the cell in a column, unless it is empty or the list has no such column.
    pub fn optional(&self, column: &str) -> Option<&str> {
        let found = self.cells.iter().find(|(name, _)| normalised(name) == column);
        found.map(|(_, cell)| &**cell).filter(|cell| !cell.is_empty())
    }

    /// Returns the cell in a column, which must not be empty.
    pub fn get(&self, column: &str) -> Result<&str> {
        self.optional(column).ok_or_else(|| {
            let names = Vec::from_iter(self.cells.iter().map(|(name, _)| format!("{name:?}")));
            self.error(format!("has no {column}; its columns are {}", names.join(", ")))
        })
    }

    /// Returns the whole number in a column, if the cell is not empty.
    pub fn number(&self, column: &str) -> Result<Option<u32>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| self.error(format!("has {text:?} as its {column}")))
        };
        self.optional(column).map(parse).transpose()
    }

    /// Returns an error about this row. `problem` is the rest of a sentence about its line.
    pub fn error(&self, problem: String) -> ListError {
        ListError { line: self.line, problem }
    }

    /// Returns the path of the row's ROM, relative to the list's folder.
    pub fn rom(&self) -> Result<PathBuf> {
        self.relative_path("path", self.get("path")?)
    }

    /// Returns the paths of the pictures of which a test's screen must equal one. A test that is not
    /// judged by its screen has none.
    pub fn pictures(&self) -> Result<Vec<PathBuf>> {
        if !self.optional("signal").is_some_and(|signal| signal.eq_ignore_ascii_case("screen")) {
            return Ok(Vec::new());
        }
        self.get("reference")?
            .split('|')
            .map(|path| self.relative_path("reference", path))
            .collect()
    }

    /// Returns where one of the row's files is under `folder`: at its own path, or failing that under
    /// the name of the row's repository.
    pub fn locate(&self, file: &Path, folder: &Path) -> PathBuf {
        let repo = self.optional("repo").and_then(|repo| self.relative_path("repo", repo).ok());
        let (direct, in_repo) = (folder.join(file), repo.map(|repo| folder.join(repo).join(file)));
        in_repo.filter(|in_repo| !direct.exists() && in_repo.exists()).unwrap_or(direct)
    }

    /// Returns whether the row is for the original Game Boy, as one that names no model is.
    pub fn is_for_dmg(&self) -> Result<bool> {
        match &*self.optional("model").unwrap_or("dmg").to_ascii_lowercase() {
            "dmg" => Ok(true),
            "cgb" => Ok(false),
            other => Err(self.error(format!("has the model {other:?}, not dmg or cgb"))),
        }
    }

    fn relative_path(&self, column: &str, text: &str) -> Result<PathBuf> {
        let parts = Path::new(text).components().filter(|part| *part != Component::CurDir);
        if parts.clone().all(|part| matches!(part, Component::Normal(_))) {
            return Ok(parts.collect());
        }
        Err(self.error(format!("has the {column} {text}, which leads out of the folder")))
    }
}
