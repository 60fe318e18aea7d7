//! What a path leads to, and how bytes get there.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

/// The most symbolic links that are followed from one name, as on Linux.
const MAX_LINKS: usize = 40;

/// The file or stream that a write to a path reaches, once the path's links have been followed.
pub struct Target {
    /// The path to write to, with every link resolved, even a link whose file does not exist yet.
    pub path: PathBuf,
    existing: Option<Metadata>,
    /// The name of the open descriptor that the path led through, such as `/proc/7/fd/1`.
    descriptor: Option<PathBuf>,
}

impl Target {
    pub fn of(given: &Path) -> io::Result<Self> {
        let is_a_folder = || io::Error::new(ErrorKind::IsADirectory, "it is a folder");
        let existing = match fs::metadata(given) {
            Ok(metadata) if metadata.is_dir() => return Err(is_a_folder()),
            Ok(metadata) => Some(metadata),
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(cause) => return Err(cause),
        };
        let mut path = path::absolute(given)?;
        for _ in 0..=MAX_LINKS {
            let ends_in_separator = path.to_string_lossy().ends_with(path::is_separator);
            let parts = path.parent().zip(path.file_name()).filter(|_| !ends_in_separator);
            let (folder, name) = parts.ok_or_else(is_a_folder)?;
            let folder = fs::canonicalize(folder)
                .map_err(|cause| io::Error::new(cause.kind(), "its folder does not exist"))?;
            let resolved = folder.join(name);
            if lists_descriptors(&folder) {
                let path = fs::canonicalize(&resolved).unwrap_or_else(|_| resolved.clone());
                return Ok(Self { path, existing, descriptor: Some(resolved) });
            }
            match fs::read_link(&resolved) {
                Ok(link) => path = folder.join(link),
                Err(_) => return Ok(Self { path: resolved, existing, descriptor: None }),
            }
        }
        Err(io::Error::other("it leads through too many symbolic links"))
    }

    /// Fails if the file to be written is read-only, or if its path names a file descriptor that is
    /// not open for writing. Replacing a file takes only the permission of its folder, so the system
    /// would not check the file's own.
    pub fn check_permission(&self) -> io::Result<()> {
        let denied = |reason| Err(io::Error::new(ErrorKind::PermissionDenied, reason));
        match (&self.descriptor, &self.existing) {
            // A descriptor's own permissions say how it was opened.
            (Some(descriptor), _) => match fs::symlink_metadata(descriptor) {
                Ok(metadata) if !metadata.permissions().readonly() => Ok(()),
                _ => denied("it is not open for writing"),
            },
            (None, Some(file)) if file.is_file() => match file.permissions().readonly() {
                true => denied("it is read-only"),
                false => File::options().write(true).open(&self.path).map(drop),
            },
            _ => Ok(()),
        }
    }

    /// Checks that the target file could be written, by creating its temporary file and removing
    /// it. A stream is left alone, since opening a pipe could wait for a reader.
    pub fn check_creatable(&self) -> io::Result<()> {
        if self.stream().is_some() { Ok(()) } else { self.temporary_file().map(drop) }
    }

    pub fn write(self, bytes: &[u8]) -> io::Result<()> {
        if let Some(stream) = self.stream() {
            // Opened anew, the process's own output would have a position of its own.
            let number =
                self.descriptor.as_deref().filter(|path| is_own(path)).and_then(Path::file_name);
            let mut stream: Box<dyn Write> = match number.and_then(|number| number.to_str()) {
                Some("1") => Box::new(io::stdout()),
                Some("2") => Box::new(io::stderr()),
                _ => Box::new(File::options().append(true).open(stream)?),
            };
            return stream.write_all(bytes).and_then(|()| stream.flush());
        }
        let mut file = self.temporary_file()?;
        if let Some(metadata) = &self.existing {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        Ok(())
    }

    /// Returns the name to open if this is a descriptor, a pipe or a device, which is never
    /// replaced.
    fn stream(&self) -> Option<&Path> {
        let is_special = self.existing.as_ref().is_some_and(|metadata| !metadata.is_file());
        self.descriptor.as_deref().or(is_special.then_some(&self.path))
    }

    /// Creates a file beside the target, with the permissions that any new file gets.
    fn temporary_file(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).map_err(|cause| {
            // The folder exists, but one such as /proc answers that it does not.
            let kind = match cause.kind() {
                ErrorKind::NotFound => ErrorKind::PermissionDenied,
                kind => kind,
            };
            io::Error::new(kind, format!("no file can be created in its folder ({kind})"))
        })
    }
}

/// Returns whether a folder is a process's list of open descriptors, on Linux or on macOS.
fn lists_descriptors(folder: &Path) -> bool {
    folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

fn is_own(descriptor: &Path) -> bool {
    descriptor.starts_with("/dev/fd")
        || descriptor.starts_with(format!("/proc/{}", std::process::id()))
}
