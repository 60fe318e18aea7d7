//! `cargo xtask roms`: copies the files of the lists out of their git repositories.
//!
//! Each file goes to its path in the list, under the output folder, with the lists beside them.

use std::collections::BTreeMap;
use std::path::{self, Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

const LISTS: [&str; 2] = ["crates/verify/lists/games.tsv", "crates/verify/lists/conformance.tsv"];

#[derive(clap::Args)]
pub struct Args {
    /// Git repositories to look in, as URLs or local paths [default: those that the lists name, on GitHub]
    repositories: Vec<String>,
    /// Where to put the files [default: roms/ in the checkout]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A list with the columns repo, path and sha256. Repeatable [default: the games and the conformance ROMs]
    #[arg(long, value_name = "TSV")]
    list: Vec<PathBuf>,
}

struct Wanted {
    repo: String,
    path: String,
    /// Reference pictures are listed without one.
    sha256: Option<String>,
}

impl Wanted {
    fn is(&self, bytes: &[u8]) -> bool {
        self.sha256.as_ref().is_none_or(|hash| hash.eq_ignore_ascii_case(&crate::sha256(bytes)))
    }
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let out = args.out.as_ref().map_or(Ok(crate::root().join("roms")), path::absolute)?;
    let lists = match &args.list[..] {
        [] => LISTS.map(|list| crate::root().join(list)).to_vec(),
        lists => lists.iter().map(path::absolute).collect::<Result<_, _>>()?,
    };
    let mut missing = Vec::new();
    for list in &lists {
        let text = sh.read_file(list)?;
        missing.extend(parse(&text).with_context(|| format!("cannot read {}", list.display()))?);
        sh.write_file(out.join(list.file_name().context("a list must be a file")?), text)?;
    }
    let total = missing.len();
    missing.retain(|file| {
        !sh.read_binary_file(out.join(&file.path)).is_ok_and(|bytes| file.is(&bytes))
    });

    let mut sources = args.repositories.clone();
    if sources.is_empty() {
        sources =
            by_repo(&missing).keys().map(|repo| format!("https://github.com/{repo}")).collect();
    }
    for source in sources {
        let repository = Repository::open(sh, &source)
            .with_context(|| format!("cannot open the repository {source}"))?;
        let mut still_missing = Vec::new();
        for file in missing {
            match repository.find(sh, &file)? {
                Some(bytes) => sh.write_file(out.join(&file.path), bytes)?,
                None => still_missing.push(file),
            }
        }
        missing = still_missing;
    }
    eprintln!(
        "{} of {total} files are in {}, each ROM with its listed hash",
        total - missing.len(),
        out.display()
    );
    if !missing.is_empty() {
        let lines = by_repo(&missing)
            .into_iter()
            .map(|(repo, paths)| format!("{} of {repo}, such as {}", paths.len(), paths[0]));
        bail!(
            "not found with the listed hash: {}\nhelp: give a URL or path of each such repository",
            lines.collect::<Vec<_>>().join("; ")
        );
    }
    Ok(())
}

fn by_repo(files: &[Wanted]) -> BTreeMap<&str, Vec<&str>> {
    let mut repos = BTreeMap::<_, Vec<_>>::new();
    files.iter().for_each(|file| repos.entry(&*file.repo).or_default().push(&*file.path));
    repos
}

fn parse(list: &str) -> Result<Vec<Wanted>> {
    let lines = list.trim_start_matches('\u{FEFF}').lines().filter(|line| !line.trim().is_empty());
    let mut rows = lines.map(|line| line.split('\t').map(str::trim).collect::<Vec<_>>());
    let header = rows.next().context("it is empty")?;
    let mut files = Vec::new();
    for row in rows {
        let cell = |name| {
            header
                .iter()
                .zip(&row)
                .find(|(column, cell)| **column == name && !cell.is_empty())
                .map(|(_, cell)| cell.to_string())
        };
        let required =
            |name| cell(name).with_context(|| format!("the row {:?} has no {name}", row[0]));
        files.push(Wanted {
            repo: required("repo")?,
            path: required("path")?,
            sha256: Some(required("sha256")?),
        });
        if let Some(path) = cell("reference") {
            files.push(Wanted { repo: required("repo")?, path, sha256: None });
        }
    }
    for Wanted { path, .. } in &files {
        let stays_inside =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(stays_inside, "the path {path} leads out of the folder");
    }
    Ok(files)
}

struct Repository {
    path: PathBuf,
    _clone: Option<tempfile::TempDir>,
}

impl Repository {
    /// A local repository is read in place. A remote one is cloned without its files, which git
    /// then fetches one by one as they are asked for.
    fn open(sh: &Shell, source: &str) -> Result<Self> {
        if Path::new(source).exists() {
            let path = path::absolute(source)?;
            cmd!(sh, "git -C {path} rev-parse HEAD").quiet().ignore_stdout().run()?;
            return Ok(Self { path, _clone: None });
        }
        let clone = tempfile::tempdir()?;
        let path = clone.path().to_owned();
        cmd!(sh, "git clone --quiet --bare --filter=blob:none -- {source} {path}").run()?;
        Ok(Self { path, _clone: Some(clone) })
    }

    /// The newest version of a file that has the listed hash.
    fn find(&self, sh: &Shell, file: &Wanted) -> Result<Option<Vec<u8>>> {
        let (repository, path) = (&self.path, &file.path);
        let version = |commit: &str| {
            let output = cmd!(sh, "git -C {repository} cat-file blob {commit}:{path}")
                .quiet()
                .output()
                .ok()?;
            Some(output.stdout).filter(|bytes| file.is(bytes))
        };
        if let Some(bytes) = version("HEAD") {
            return Ok(Some(bytes));
        }
        let history = cmd!(sh, "git -C {repository} --literal-pathspecs log --format=%H -- {path}")
            .quiet()
            .read()?;
        Ok(history.lines().find_map(version))
    }
}
