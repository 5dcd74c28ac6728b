//! An output file that is either written whole or left as it was, or else streamed.

#[cfg(test)]
mod tests;

use std::{
    error::Error,
    fmt,
    fs::{self, File, Metadata},
    io::{self, BufWriter, Write},
    path::{self, Path, PathBuf},
};

use tempfile::NamedTempFile;

/// More symbolic links in a row than any system follows.
const MAX_LINKS: usize = 64;

/// A path that was found fit to write to.
#[derive(Clone, Debug)]
pub(crate) struct OutputFile {
    path: PathBuf,
}

/// Where a path leads.
enum Target {
    /// A regular file, or the place for one, with every link followed.
    File(PathBuf, Option<Metadata>),
    /// A device, a pipe or an open descriptor: written to, never replaced.
    Stream,
    Stdout,
    Stderr,
}

impl OutputFile {
    /// Makes sure that `path` can be written, and changes nothing. `-` is standard output.
    pub(crate) fn check(path: impl Into<PathBuf>) -> Result<Self, WriteError> {
        let output = Self { path: path.into() };
        let result = Target::of(&output.path).and_then(|target| match target {
            Target::File(path, old) => draft_for(&path, old.as_ref()).map(drop),
            // Opening a pipe waits for its reader, and closing it sends that reader away.
            Target::Stream if !is_pipe(&output.path) => open_stream(&output.path).map(drop),
            Target::Stream | Target::Stdout | Target::Stderr => Ok(()),
        });
        result.map_err(|cause| output.error(cause))?;
        Ok(output)
    }

    /// Replaces the file by what `write` writes. If that fails, the old file stays.
    pub(crate) fn replace(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let write_to = |sink: &mut dyn Write| {
            let mut buffered = BufWriter::new(sink);
            write(&mut buffered)?;
            buffered.flush()
        };
        let result = Target::of(&self.path).and_then(|target| match target {
            Target::File(path, old) => {
                let mut draft = draft_for(&path, old.as_ref())?;
                write_to(draft.as_file_mut())?;
                put_in_place(draft, &path)
            }
            Target::Stream => write_to(&mut open_stream(&self.path)?),
            Target::Stdout => write_to(&mut io::stdout().lock()),
            Target::Stderr => write_to(&mut io::stderr().lock()),
        });
        result.map_err(|cause| self.error(cause))
    }

    /// Empties the file, to write it piece by piece where others can read it meanwhile.
    pub(crate) fn stream(&self) -> Result<OutputStream, WriteError> {
        let sink = Target::of(&self.path).and_then(|target| match target {
            Target::File(path, _) => {
                let file = File::create(&path)?;
                sync_folder_of(&path)?;
                Ok(Sink::File(file))
            }
            Target::Stream => open_stream(&self.path).map(Sink::Stream),
            Target::Stdout => Ok(Sink::Stdout),
            Target::Stderr => Ok(Sink::Stderr),
        });
        Ok(OutputStream {
            sink: sink.map_err(|cause| self.error(cause))?,
            file: self.clone(),
        })
    }

    fn error(&self, cause: io::Error) -> WriteError {
        let path = self.path.clone();
        WriteError { path, cause }
    }
}

/// An output that is open, and grows.
#[derive(Debug)]
pub(crate) struct OutputStream {
    file: OutputFile,
    sink: Sink,
}

#[derive(Debug)]
enum Sink {
    File(File),
    Stream(File),
    Stdout,
    Stderr,
}

impl OutputStream {
    /// Adds what `write` writes, and hands it to the system.
    pub(crate) fn append(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let sink: &mut dyn Write = match &mut self.sink {
            Sink::File(file) | Sink::Stream(file) => file,
            Sink::Stdout => &mut io::stdout(),
            Sink::Stderr => &mut io::stderr(),
        };
        let result = write(sink).and_then(|()| sink.flush());
        result.map_err(|cause| self.file.error(cause))
    }

    /// Empties a regular file. Returns whether it is one.
    #[cfg(feature = "window")]
    pub(crate) fn empty(&mut self) -> Result<bool, WriteError> {
        let is_file = matches!(self.sink, Sink::File(_));
        if is_file {
            *self = self.file.stream()?;
        }
        Ok(is_file)
    }

    /// Waits until a regular file is on the disk.
    pub(crate) fn sync(&self) -> Result<(), WriteError> {
        match &self.sink {
            Sink::File(file) => file.sync_all().map_err(|cause| self.file.error(cause)),
            Sink::Stream(_) | Sink::Stdout | Sink::Stderr => Ok(()),
        }
    }
}

/// What two paths have in common if writing to one would spoil the other.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Stdout,
    File(PathBuf),
}

impl Place {
    /// `None` for a device such as `/dev/null`, which can be shared, and for a bad path.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match Target::of(path).ok()? {
            Target::Stdout => Some(Self::Stdout),
            Target::File(path, Some(_)) => fs::canonicalize(path).ok().map(Self::File),
            Target::File(path, None) => {
                let folder = fs::canonicalize(path.parent()?).ok()?;
                Some(Self::File(folder.join(path.file_name()?)))
            }
            Target::Stream | Target::Stderr => None,
        }
    }
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        let mut path = path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let text = path.to_string_lossy();
            let ends_as_folder = text.trim_end_matches('.').ends_with(path::is_separator);
            let (Some(folder), Some(name), false) =
                (path.parent(), path.file_name(), ends_as_folder)
            else {
                return Err(is_a_folder());
            };
            // `/dev/stdout` leads here, and from here perhaps to a file that the shell has open.
            if fs::canonicalize(folder).is_ok_and(|folder| holds_descriptors(&folder)) {
                return Ok(match name.to_str() {
                    Some("1") => Self::Stdout,
                    Some("2") => Self::Stderr,
                    _ => Self::Stream,
                });
            }
            match fs::symlink_metadata(&path) {
                Ok(old) if old.is_symlink() => path = folder.join(fs::read_link(&path)?),
                Ok(old) if old.is_dir() => return Err(is_a_folder()),
                Ok(old) if old.is_file() => return Ok(Self::File(path, Some(old))),
                Ok(_) => return Ok(Self::Stream),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                Err(_) => return Ok(Self::File(path, None)),
            }
        }
        Err(io::Error::other("its symbolic links form a loop"))
    }
}

fn is_a_folder() -> io::Error {
    io::Error::new(
        io::ErrorKind::IsADirectory,
        "it is a directory; add a file name",
    )
}

fn holds_descriptors(folder: &Path) -> bool {
    folder == Path::new("/dev/fd")
        || folder == Path::new(&format!("/proc/{}/fd", std::process::id()))
}

fn open_stream(path: &Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

/// An empty file beside `path`, with the permissions that `path` has or would get.
fn draft_for(path: &Path, old: Option<&Metadata>) -> io::Result<NamedTempFile> {
    if let Some(old) = old {
        // A rename would get past the file's own protection, so ask for it here.
        if old.permissions().readonly() {
            let problem = "the file is read-only";
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, problem));
        }
        File::options().write(true).open(path)?;
    }
    let folder = path.parent().unwrap_or(path);
    let draft = tempfile::Builder::new()
        .prefix(".nbody-demo-")
        .make_in(folder, |draft| File::create_new(draft))
        .map_err(|error| {
            let problem = format!("no file can be created in {}: {error}", folder.display());
            io::Error::new(error.kind(), problem)
        })?;
    if let Some(old) = old {
        copy_owner(old, draft.as_file());
        if draft.as_file().metadata()?.permissions() != old.permissions() {
            draft.as_file().set_permissions(old.permissions())?;
        }
    }
    Ok(draft)
}

fn put_in_place(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    // Otherwise a power cut could leave the new name on a file that is still empty.
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).or_else(|failure| {
        let (_, kept) = failure.file.keep()?;
        let problem = format!(
            "{}; the output was kept as {}",
            failure.error,
            kept.display()
        );
        Err(io::Error::new(failure.error.kind(), problem))
    })?;
    sync_folder_of(path)
}

/// A file's name is part of its directory, and can be lost in a power cut until that is synced too.
fn sync_folder_of(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    // Windows opens no directory in this way, nor does Unix one that may only be written to.
    let Some(Ok(folder)) = path.parent().map(File::open) else {
        return Ok(());
    };
    match folder.sync_all() {
        // Some network file systems cannot sync a directory.
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        outcome => outcome,
    }
}

/// Gives `file` the old group and owner, as far as this user may.
#[cfg(unix)]
fn copy_owner(old: &Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, None, Some(old.gid()));
    let _ = fchown(file, Some(old.uid()), None);
}

#[cfg(not(unix))]
fn copy_owner(_: &Metadata, _: &File) {}

#[cfg(unix)]
fn is_pipe(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    fs::metadata(path).is_ok_and(|it| it.file_type().is_fifo())
}

#[cfg(not(unix))]
fn is_pipe(_: &Path) -> bool {
    false
}

/// Why an output file could not be written.
#[derive(Debug)]
pub(crate) struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot write {}: {}", self.path.display(), self.cause)
    }
}

impl Error for WriteError {}
