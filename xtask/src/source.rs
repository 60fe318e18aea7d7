//! A place that outside files are copied from: a git repository, a folder or an archive.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub struct Source {
    path: PathBuf,
    is_git: bool,
    _temporary: Option<tempfile::TempDir>,
}

impl Source {
    /// A local repository or folder is read in place, and a tar archive is unpacked. A URL is cloned
    /// without its files, which git then fetches as they are asked for.
    pub fn open(sh: &Shell, source: &str) -> Result<Self> {
        let open = || {
            let given = path::absolute(source)?;
            if given.is_dir() {
                let is_git = given.join(".git").exists() || given.join("HEAD").is_file();
                return anyhow::Ok(Self { path: given, is_git, _temporary: None });
            }
            let (temporary, is_git) = (tempfile::tempdir()?, !given.exists());
            let path = temporary.path().to_owned();
            match is_git {
                true => cmd!(sh, "git clone --quiet --bare --filter=blob:none -- {source} {path}")
                    .run()?,
                false => cmd!(sh, "tar -xf {given} -C {path}").run()?,
            }
            Ok(Self { path, is_git, _temporary: Some(temporary) })
        };
        open().with_context(|| format!("cannot open {source}"))
    }

    /// Returns the newest version of a file of `repo` that is `wanted`. In a folder or an archive, it
    /// lies at its path, or at that under the repository's name.
    pub fn find(
        &self,
        sh: &Shell,
        repo: &str,
        path: &str,
        wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Vec<u8>>> {
        let root = &self.path;
        if !self.is_git {
            let places = [root.join(path), root.join(Path::new(repo).join(path))];
            return Ok(places
                .iter()
                .find_map(|place| std::fs::read(place).ok().filter(|bytes| wanted(bytes))));
        }
        let version = |commit: &str| {
            let output =
                cmd!(sh, "git -C {root} cat-file blob {commit}:{path}").quiet().output().ok()?;
            Some(output.stdout).filter(|bytes| wanted(bytes))
        };
        if let Some(bytes) = version("HEAD") {
            return Ok(Some(bytes));
        }
        let history = cmd!(sh, "git -C {root} --literal-pathspecs log --format=%H -- {path}")
            .quiet()
            .read()?;
        Ok(history.lines().find_map(version))
    }
}

/// Returns the URL of a repository that a list names.
pub fn on_github(repo: &str) -> String {
    format!("https://github.com/{repo}")
}
