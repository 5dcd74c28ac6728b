//! A new file beside an output, which takes the output's place once it is whole.
//!
//! A draft is deleted only while it is unfinished, or once its contents are safe elsewhere.

use std::{
    ffi::OsString,
    fs::{self, File, Metadata},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

/// The longest name that a draft repeats after its own, within the usual limit of 255 bytes.
const LONGEST_SUFFIX: usize = 200;

/// The calls that some file systems refuse. Tests put refusals in their place.
#[derive(Clone, Copy, Debug)]
pub(super) struct FileSystem {
    pub(super) sync: fn(&File) -> io::Result<()>,
    pub(super) rename: fn(&Path, &Path) -> io::Result<()>,
    pub(super) overwrite: fn(&Path) -> io::Result<File>,
}

impl FileSystem {
    /// `std` takes paths of any length on Windows, which the calls of `tempfile` do not.
    pub(super) const REAL: Self = Self {
        sync: File::sync_all,
        rename: |from, to| fs::rename(from, to),
        overwrite: |path| File::create(path),
    };

    /// Waits until `file` is on the disk, if the file system offers that. Many network shares do
    /// not, and have the data all the same.
    pub(super) fn sync_if_offered(self, file: &File) -> io::Result<()> {
        (self.sync)(file).or_else(|error| {
            if is_refusal(&error) {
                Ok(())
            } else {
                Err(error)
            }
        })
    }

    /// A file's name is part of its directory, and can be lost in a power cut until that is synced
    /// too. Not every system can, and the file is in place either way.
    pub(super) fn sync_folder_of(self, path: &Path) {
        if let Some(Ok(folder)) = path.parent().map(File::open) {
            let _ = (self.sync)(&folder);
        }
    }
}

/// Whether a call is not offered, as opposed to one that was tried and lost the data.
fn is_refusal(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    #[cfg(unix)]
    let codes = {
        use nix::errno::Errno;
        [Errno::ENOTSUP, Errno::EOPNOTSUPP, Errno::ENOTTY].map(|it| it as i32)
    };
    // ERROR_INVALID_FUNCTION and ERROR_NOT_SUPPORTED.
    #[cfg(not(unix))]
    let codes = [1, 50];
    matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported)
        || error.raw_os_error().is_some_and(|it| codes.contains(&it))
}

#[derive(Debug)]
pub(super) struct Draft(NamedTempFile);

/// A whole draft that could not take its place, and why.
#[derive(Debug)]
pub(super) struct Stranded {
    pub(super) path: PathBuf,
    pub(super) cause: io::Error,
    /// Whether the draft is known to have reached the disk.
    pub(super) is_sound: bool,
}

impl Draft {
    /// An empty file beside `path`, with the permissions that `path` has or would get.
    pub(super) fn beside(path: &Path, old: Option<&Metadata>) -> io::Result<Self> {
        if let Some(old) = old {
            // A rename would get past the file's own protection, so ask for it here.
            if old.permissions().readonly() {
                let problem = "the file is read-only";
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, problem));
            }
            File::options().write(true).open(path)?;
        }
        let folder = path.parent().unwrap_or(path);
        // With the output's name in its own, a draft shows whether the file system takes that name.
        let mut suffix = OsString::from("-");
        suffix.extend(path.file_name().filter(|it| it.len() <= LONGEST_SUFFIX));
        let draft = tempfile::Builder::new()
            .prefix(".nbody-demo-")
            .suffix(&suffix)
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
        Ok(Self(draft))
    }

    pub(super) fn file(&mut self) -> &mut File {
        self.0.as_file_mut()
    }

    /// Makes the finished draft the file at `path`.
    pub(super) fn put_in_place(mut self, path: &Path, system: FileSystem) -> Result<(), Stranded> {
        self.0.disable_cleanup(true);
        // Otherwise a power cut could leave the new name on a file that is still empty.
        let synced = system.sync_if_offered(self.0.as_file());
        let (draft, is_sound) = (self.0.path().to_owned(), synced.is_ok());
        // Some shares rename no file that is open.
        drop(self);
        // Where the name cannot be replaced, as of a file mounted into a container, the contents can.
        let copy = |_| {
            let mut file = (system.overwrite)(path)?;
            io::copy(&mut File::open(&draft)?, &mut file)?;
            system.sync_if_offered(&file)?;
            let _ = fs::remove_file(&draft);
            Ok(())
        };
        let placed = synced.and_then(|()| (system.rename)(&draft, path).or_else(copy));
        system.sync_folder_of(path);
        placed.map_err(|cause| Stranded {
            path: draft,
            cause,
            is_sound,
        })
    }

    /// Takes every step of replacing `path`, with a scratch file in its stead.
    pub(super) fn rehearse(
        path: &Path,
        old: Option<&Metadata>,
        system: FileSystem,
    ) -> io::Result<()> {
        let scratch = Self::beside(path, old)?.0.into_temp_path();
        let mut draft = Self::beside(path, old)?;
        // Too much to be stored in the directory itself, so it takes room on the disk.
        draft.file().write_all(&[b'\n'; 8192])?;
        draft.put_in_place(&scratch, system).map_err(|stranded| {
            let _ = fs::remove_file(stranded.path);
            stranded.cause
        })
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
