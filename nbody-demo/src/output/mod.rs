//! An output file that is either written whole or left as it was, or else streamed.

mod draft;
#[cfg(test)]
mod tests;

use std::{
    error::Error,
    fmt,
    fs::{self, File, Metadata},
    io::{self, BufWriter, Seek, Write},
    path::{self, Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use self::draft::{Draft, FileSystem, Stranded};

/// More symbolic links in a row than any system follows.
const MAX_LINKS: usize = 64;

/// A path that was found fit to write to.
#[derive(Clone, Debug)]
pub(crate) struct OutputFile {
    path: PathBuf,
    system: FileSystem,
    /// Whole drafts that could not take the file's place. Each stays until a later one is safe.
    stranded: Arc<Mutex<Vec<PathBuf>>>,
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
    /// Rehearses writing `path`, and changes nothing. `-` is standard output.
    pub(crate) fn check(path: impl Into<PathBuf>) -> Result<Self, WriteError> {
        Self::check_on(FileSystem::REAL, path.into())
    }

    fn check_on(system: FileSystem, path: PathBuf) -> Result<Self, WriteError> {
        let stranded = Arc::default();
        let output = Self {
            path,
            system,
            stranded,
        };
        let result = Target::of(&output.path).and_then(|target| match target {
            Target::File(path, old) => Draft::rehearse(&path, old.as_ref(), system),
            // Opening a pipe waits for its reader, and closing it sends that reader away.
            Target::Stream if !is_pipe(&output.path) => open_stream(&output.path).map(drop),
            Target::Stream | Target::Stdout | Target::Stderr => Ok(()),
        });
        result.map_err(|cause| output.error(cause))?;
        Ok(output)
    }

    /// Replaces the file by what `write` writes. If that fails, the old file stays. If all was
    /// written but cannot take its place, the error says where it is.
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
                let mut draft = Draft::beside(&path, old.as_ref())?;
                write_to(draft.file())?;
                self.keep_latest(draft.put_in_place(&path, self.system))
            }
            Target::Stream => write_to(&mut open_stream(&self.path)?),
            Target::Stdout => write_to(&mut io::stdout().lock()),
            Target::Stderr => write_to(&mut io::stderr().lock()),
        });
        result.map_err(|cause| self.error(cause))
    }

    /// Deletes the drafts that `outcome` makes needless, so that checkpoints do not fill the disk.
    fn keep_latest(&self, outcome: Result<(), Stranded>) -> io::Result<()> {
        let mut drafts = self.stranded.lock().unwrap_or_else(PoisonError::into_inner);
        // A draft that may not have reached the disk does not replace the oldest, which may have.
        let is_safe = outcome.as_ref().err().is_none_or(|it| it.is_sound);
        let kept = drafts.len().min((!is_safe).into());
        for draft in drafts.drain(kept..) {
            let _ = fs::remove_file(draft);
        }
        outcome.map_err(|Stranded { path, cause, .. }| {
            let problem = format!("{cause}; the output was kept as {}", path.display());
            drafts.push(path);
            io::Error::new(cause.kind(), problem)
        })
    }

    /// What `read` makes of the file as it is, if it is a regular file.
    pub(crate) fn read<T>(
        &self,
        read: impl FnOnce(File) -> io::Result<T>,
    ) -> Result<Option<T>, WriteError> {
        let result = Target::of(&self.path).and_then(|target| match target {
            Target::File(path, Some(_)) => read(File::open(path)?).map(Some),
            _ => Ok(None),
        });
        result.map_err(|cause| self.error(cause))
    }

    /// Cuts the file to its first `length` bytes, to add to it where others can read it meanwhile.
    pub(crate) fn stream(&self, length: u64) -> Result<OutputStream, WriteError> {
        let sink = Target::of(&self.path).and_then(|target| match target {
            Target::File(path, _) => {
                let mut file = File::options()
                    .write(true)
                    .create(true)
                    .truncate(false)
                    .open(&path)?;
                file.set_len(length)?;
                file.seek(io::SeekFrom::End(0))?;
                self.system.sync_folder_of(&path);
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

    /// Cuts a regular file to its first `length` bytes. Returns whether it is one.
    #[cfg(feature = "window")]
    pub(crate) fn cut(&mut self, length: u64) -> Result<bool, WriteError> {
        let is_file = matches!(self.sink, Sink::File(_));
        if is_file {
            *self = self.file.stream(length)?;
        }
        Ok(is_file)
    }

    /// Waits until a regular file is on the disk.
    pub(crate) fn sync(&self) -> Result<(), WriteError> {
        match &self.sink {
            Sink::File(file) => {
                (self.file.system.sync_if_offered(file)).map_err(|cause| self.file.error(cause))
            }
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
