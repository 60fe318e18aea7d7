//! The file system, as the store uses it. Every change is a [`Step`], so that tests can make each
//! one fail in turn.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use jiff::Timestamp;

/// One change to the file system.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step<'a> {
    /// Creates a folder and its missing parents.
    CreateFolder(&'a Path),
    /// Creates a file that must not exist yet, fills it and flushes it.
    Write(&'a Path, &'a [u8]),
    /// Flushes a folder's list of names.
    SyncFolder(&'a Path),
    /// Renames a file or a folder.
    Rename { from: &'a Path, to: &'a Path },
    /// Removes a file or a whole folder, if it exists. A link is removed without being followed.
    Remove(&'a Path),
}

impl<'a> Step<'a> {
    /// Returns the path to name in an error when the step fails.
    pub(crate) fn path(self) -> &'a Path {
        match self {
            Self::CreateFolder(path)
            | Self::Write(path, _)
            | Self::SyncFolder(path)
            | Self::Rename { to: path, .. }
            | Self::Remove(path) => path,
        }
    }
}

/// The file system and the clock that a writer uses. Tests replace them to inject faults.
pub(crate) trait Disk {
    fn perform(&self, step: Step<'_>) -> io::Result<()>;
    /// Waits for a file's exclusive lock, which ends when the file is closed or the process dies.
    fn lock(&self, path: &Path) -> io::Result<File>;
    fn now(&self) -> Timestamp;
}

pub(crate) struct RealDisk;

impl Disk for RealDisk {
    fn perform(&self, step: Step<'_>) -> io::Result<()> {
        match step {
            Step::CreateFolder(path) => fs::create_dir_all(path),
            Step::Write(path, bytes) => {
                let mut file = File::create_new(path)?;
                file.write_all(bytes)?;
                file.sync_all()
            }
            Step::SyncFolder(path) => sync_folder(path),
            Step::Rename { from, to } => fs::rename(from, to),
            Step::Remove(path) => match path.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() || metadata.is_symlink() => {
                    fs::remove_dir_all(path)
                }
                Ok(_) => fs::remove_file(path),
                Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
                Err(cause) => Err(cause),
            },
        }
    }

    fn lock(&self, path: &Path) -> io::Result<File> {
        let file = match File::create_new(path) {
            // NFS gives an exclusive lock only to a file that is open for writing.
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                open_plain_with(path, File::options().write(true))?
            }
            created => created?,
        };
        loop {
            match file.lock() {
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                locked => return locked.map(|()| file),
            }
        }
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}

/// Flushes a folder's list of names. Does nothing on Windows and on the network file systems that
/// have no way to flush a folder.
fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    File::open(path)?.sync_all().or_else(|cause| match cause.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(cause),
    })
}

/// Opens a regular file for reading. Refuses a link, which may lead anywhere, and a pipe, which may
/// never end.
pub(crate) fn open_plain(path: &Path) -> io::Result<File> {
    open_plain_with(path, File::options().read(true))
}

fn open_plain_with(path: &Path, options: &fs::OpenOptions) -> io::Result<File> {
    let seen = path.symlink_metadata()?;
    if !seen.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let file = options.open(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let opened = file.metadata()?;
        if (opened.dev(), opened.ino()) != (seen.dev(), seen.ino()) {
            return Err(io::Error::other("it was replaced while being opened"));
        }
    }
    Ok(file)
}

pub(crate) fn read_all(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
