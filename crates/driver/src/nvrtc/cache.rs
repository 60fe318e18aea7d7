//! The cache of compiled programs on disk.
//!
//! An entry's file name is the hash of all the inputs to the compilation. The file starts with the
//! SHA-256 of the rest, which is the PTX, the log, the binary and each kernel's symbol, each
//! preceded by its length.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use sha2::{Digest, Sha256};

use super::search::variable;
use super::{Compiled, Nvrtc, Program};

/// The version of the file layout. It is part of every key, so that another layout is never read as
/// this one.
const FORMAT: &str = "1";

/// The location of one program's file in the disk cache of NVRTC's compilations. The file need not
/// exist.
pub struct Entry {
    folder: PathBuf,
    name: String,
}

impl Entry {
    /// Returns the entry for `program` in the disk cache of NVRTC's compilations, or `None` if the
    /// program cannot be cached or there is no cache folder.
    pub fn of(nvrtc: &Nvrtc, program: &Program) -> Option<Self> {
        let folder = folder().filter(|_| program.cache)?.join("nvrtc");
        // The size tells apart the patch releases, whose version is the same.
        let library = (nvrtc.version(), fs::metadata(nvrtc.path()).ok()?.len());
        let Program { source, name, options, kernels, .. } = program;
        let settings = format!("{:?}", (FORMAT, library, name, options, kernels, source));
        let key = Sha256::new_with_prefix(settings).chain_update(hash_headers(program)?);
        Some(Self { folder, name: format!("{:x}", key.finalize()) })
    }

    /// Reads the compiled program from this cache entry's file, or returns `None` if the file is
    /// missing or damaged.
    pub fn read(&self, program: &Program) -> Option<Compiled> {
        let file = fs::read(self.folder.join(&self.name)).ok()?;
        let (hash, mut rest) = file.split_first_chunk::<32>()?;
        if Sha256::digest(rest)[..] != hash[..] {
            return None;
        }
        let mut parts = iter::from_fn(|| {
            let (len, after) = rest.split_first_chunk()?;
            let (part, after) =
                after.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
            rest = after;
            Some(part.to_vec())
        });
        let text = |part: Option<Vec<u8>>| String::from_utf8(part?).ok();
        let (ptx, log, cubin) = (text(parts.next())?, text(parts.next())?, parts.next()?);
        let names = program.kernels.iter().map(|name| Some((name.clone(), text(parts.next())?)));
        Some(Compiled { ptx, log, cubin, names: names.collect::<Option<_>>()?, was_cached: true })
    }

    /// Writes a compiled program to this cache entry's file atomically, so that a reader sees a
    /// whole file even if several processes write at once.
    pub fn write(&self, compiled: &Compiled) -> io::Result<()> {
        let symbols = compiled.names.iter().map(|(_, symbol)| symbol.as_bytes());
        let mut body = Vec::new();
        for part in [compiled.ptx.as_bytes(), compiled.log.as_bytes(), &compiled.cubin]
            .into_iter()
            .chain(symbols)
        {
            body.extend((part.len() as u64).to_le_bytes());
            body.extend(part);
        }
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&Sha256::digest(&body))?;
        file.write_all(&body)?;
        Ok(file.persist(self.folder.join(&self.name)).map(drop)?)
    }
}

fn folder() -> Option<PathBuf> {
    let path = |name| variable(name).map(PathBuf::from);
    let users = || match cfg!(windows) {
        true => path("LOCALAPPDATA"),
        false => path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache"))),
    };
    path("SWARMBOY_CACHE_DIR").or_else(|| Some(users()?.join("swarmboy")))
}

/// Hashes every file that the program may include, ignoring `#if` conditions. Returns `None` if a
/// macro names a header, since only the preprocessor could tell which.
fn hash_headers(program: &Program) -> Option<[u8; 32]> {
    let beside = |file: &Path| file.parent().unwrap_or(file).to_owned();
    let own =
        includes(&program.source)?.into_iter().chain(program.pre_includes().map(String::from));
    let mut wanted: Vec<_> = own.map(|name| (name, beside(Path::new(&program.name)))).collect();
    let (mut seen, mut hash) = (BTreeSet::new(), Sha256::new());
    while let Some((name, near)) = wanted.pop() {
        let folders =
            [near, ".".into()].into_iter().chain(program.include_folders().map(PathBuf::from));
        for path in folders.map(|folder| folder.join(&name)).filter(|path| path.is_file()) {
            if seen.insert(path.canonicalize().ok()?) {
                let text = fs::read(&path).ok()?;
                hash.update(
                    Sha256::new_with_prefix(path.as_os_str().as_encoded_bytes()).finalize(),
                );
                hash.update(Sha256::digest(&text));
                let names = includes(&String::from_utf8_lossy(&text))?;
                wanted.extend(names.into_iter().map(|name| (name, beside(&path))));
            }
        }
    }
    Some(hash.finalize().into())
}

/// Returns the file name in each `#include`, or `None` if one has no name in quotes or brackets.
fn includes(text: &str) -> Option<Vec<String>> {
    let directives = text
        .lines()
        .filter_map(|line| line.split_once('#')?.1.trim_start().strip_prefix("include"));
    let name = |rest: &str| {
        let name = rest.trim_start_matches("_next").trim_start().strip_prefix(['"', '<'])?;
        Some(name.split_once(['"', '>'])?.0.to_owned())
    };
    directives.map(name).collect()
}
