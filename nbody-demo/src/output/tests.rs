//! Outputs are replaced whole or not at all.

use std::{fs, io, path::Path};

use super::{FileSystem, OutputFile};

fn write(path: &Path, text: &str) {
    let output = OutputFile::check(path).unwrap();
    output.replace(|it| it.write_all(text.as_bytes())).unwrap();
}

fn refusal(path: &Path) -> String {
    OutputFile::check(path).unwrap_err().to_string()
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn the_old_file_stays_until_the_new_one_is_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.csv");
    let output = OutputFile::check(&path).unwrap();
    assert_eq!(entries(folder.path()), 0);

    write(&path, "old");
    OutputFile::check(&path).unwrap();
    let failed = output.replace(|writer| {
        writer.write_all(&[0; 100_000])?;
        assert_eq!(fs::read(&path)?, b"old");
        Err(io::Error::other("disk full"))
    });
    assert!(
        failed
            .unwrap_err()
            .to_string()
            .contains("state.csv: disk full")
    );
    assert_eq!(fs::read(&path).unwrap(), b"old");

    write(&path, "new");
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(entries(folder.path()), 1);
}

#[test]
fn paths_that_cannot_be_written_are_refused_beforehand() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(refusal(folder).contains("directory"));
    assert!(refusal(&folder.join("new/")).contains("directory"));
    assert!(refusal(&folder.join("missing/state.csv")).contains("no file can be created"));
    // Wine reports a name that is too long as one that is not there yet.
    if std::env::var_os("WINEPREFIX").is_none() {
        assert!(refusal(&folder.join("n".repeat(300))).contains("cannot write"));
    }

    let locked = folder.join("locked");
    write(&locked, "old");
    let mut permissions = fs::metadata(&locked).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&locked, permissions).unwrap();
    assert!(refusal(&locked).contains("read-only"));
    assert_eq!(entries(folder), 1);
}

fn refuse<T>() -> io::Result<T> {
    Err(io::ErrorKind::Unsupported.into())
}

#[test]
fn a_file_system_without_sync_or_rename_gets_its_files() {
    let (mut no_sync, mut no_rename) = (FileSystem::REAL, FileSystem::REAL);
    no_sync.sync = |_| refuse();
    no_rename.rename = |_, _| refuse();
    for system in [no_sync, no_rename] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.csv");
        let output = OutputFile::check_on(system, path.clone()).unwrap();
        for text in ["the first", "second"] {
            output.replace(|it| it.write_all(text.as_bytes())).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
            assert_eq!(entries(folder.path()), 1);
        }
        output.stream(0).unwrap().sync().unwrap();
    }
}

#[test]
fn a_write_that_cannot_be_completed_fails_its_rehearsal_and_keeps_its_latest_draft() {
    let (mut failing, mut locked) = (FileSystem::REAL, FileSystem::REAL);
    failing.sync = |_| Err(io::ErrorKind::StorageFull.into());
    locked.rename = |_, _| refuse();
    locked.overwrite = |_| refuse();
    for (system, drafts) in [(failing, 2), (locked, 1)] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.csv");
        write(&path, "old");
        OutputFile::check_on(system, path.clone()).unwrap_err();
        assert_eq!(entries(folder.path()), 1);

        let mut output = OutputFile::check(&path).unwrap();
        output.system = system;
        for text in ["a", "b", "c", "d"] {
            let error = output.replace(|it| it.write_all(text.as_bytes()));
            let message = error.unwrap_err().to_string();
            let (_, kept) = message.split_once("kept as ").unwrap();
            assert_eq!(fs::read_to_string(kept).unwrap(), text);
        }
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(entries(folder.path()), 1 + drafts);

        output.system = FileSystem::REAL;
        output.replace(|it| it.write_all(b"new")).unwrap();
        assert_eq!(entries(folder.path()), 1);
    }
}

#[test]
fn a_path_may_be_long_and_a_name_as_long_as_names_go() {
    let folder = tempfile::tempdir().unwrap();
    let deep = folder.path().join("d".repeat(150)).join("e".repeat(150));
    fs::create_dir_all(&deep).unwrap();
    for length in [200, 255] {
        let path = deep.join("n".repeat(length));
        write(&path, "whole");
        assert_eq!(fs::read(&path).unwrap(), b"whole");
    }
}

#[cfg(unix)]
mod unix {
    use std::{
        os::unix::fs::{FileTypeExt, PermissionsExt, symlink},
        process::Command,
    };

    use super::*;

    #[test]
    fn links_are_followed_even_to_a_file_yet_to_be_made() {
        let folder = tempfile::tempdir().unwrap();
        let [link, target, cycle] = ["link", "target", "cycle"].map(|it| folder.path().join(it));
        symlink("target", &link).unwrap();
        for text in ["first", "second"] {
            write(&link, text);
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(&target).unwrap(), text);
        }
        symlink("cycle", &cycle).unwrap();
        assert!(refusal(&cycle).contains("loop"));
    }

    #[test]
    fn permissions_are_kept_and_a_new_file_gets_the_usual_ones() {
        let folder = tempfile::tempdir().unwrap();
        let [ours, usual] = ["ours", "usual"].map(|it| folder.path().join(it));
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        write(&ours, "old");
        fs::write(&usual, "").unwrap();
        assert_eq!(mode(&ours), mode(&usual));

        fs::set_permissions(&ours, fs::Permissions::from_mode(0o604)).unwrap();
        write(&ours, "new");
        assert_eq!(mode(&ours), 0o604);
    }

    #[test]
    fn a_pipe_is_written_to_and_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pipe");
        assert!(
            Command::new("mkfifo")
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        // With both ends held open, no call below can wait.
        let mut pipe = fs::File::options()
            .read(true)
            .write(true)
            .open(&path)
            .unwrap();
        write(&path, "state");
        assert!(fs::metadata(&path).unwrap().file_type().is_fifo());

        io::Write::write_all(&mut pipe, b".").unwrap();
        let mut received = [0; 16];
        let length = io::Read::read(&mut pipe, &mut received).unwrap();
        assert_eq!(&received[..length], b"state.");
    }
}
