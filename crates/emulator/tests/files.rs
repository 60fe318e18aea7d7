//! The rules for writing a file, which every `save` follows.

mod common;

use std::fs;
use std::io::{Cursor, Write};

use common::demo;
use swarmboy::files::{self, Kind};

#[track_caller]
fn assert_refused(result: swarmboy::Result<()>, expected: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.starts_with("cannot write") && error.contains(expected), "{error}");
}

#[test]
fn a_rom_is_known_by_its_name_or_by_its_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("game.gb", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(demo().rom()).unwrap();
    let mut patched = vec![0x11; 0x8000];
    patched[0x104..0x108].copy_from_slice(&[0xCE, 0xED, 0x66, 0x66]);
    let zip = zip.finish().unwrap().into_inner();
    for (name, bytes) in [
        ("a.SGB", &b"any"[..]),
        ("no-logo", demo().rom()),
        ("patched.bin", &patched),
        ("pack", &zip),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        assert_refused(files::write(&path, Kind::State, b"new"), "that would replace a ROM");
        assert!(fs::read(&path).unwrap() == bytes);
    }
}

#[test]
fn a_state_is_not_taken_for_a_rom_and_no_picture_replaces_it() {
    let folder = tempfile::tempdir().unwrap();
    let (path, state) = (folder.path().join("last.zip"), include_bytes!("samples/version-3.state"));
    for _ in 0..2 {
        files::write(&path, Kind::State, state).unwrap();
    }
    assert_refused(files::write(&path, Kind::Gif, b"new"), "would replace a state or a recording");
    assert!(fs::read(&path).unwrap() == state);
}

#[test]
fn a_battery_save_is_not_taken_for_a_rom() {
    let folder = tempfile::tempdir().unwrap();
    for filler in [0x00, 0xFF] {
        let (path, mut save) = (folder.path().join("game.sav"), vec![filler; 0x8000]);
        save[0x2000] = 7;
        fs::write(&path, save).unwrap();
        files::write(&path, Kind::Battery, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
    }
}

#[test]
fn a_read_only_file_stays() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut permissions = file.as_file().metadata().unwrap().permissions();
    permissions.set_readonly(true);
    file.as_file().set_permissions(permissions).unwrap();
    assert_refused(files::check(&[(file.path(), Kind::Other)], &[]), "it is read-only");
    assert_refused(files::write(file.path(), Kind::Other, b"new"), "it is read-only");
    assert_eq!(fs::read(file.path()).unwrap(), b"");
}

#[test]
fn a_picture_cannot_have_the_name_of_another_format() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, kind| files::write(folder.path().join(name), kind, b"new");
    assert_refused(write("out.MP4", Kind::Gif), "it would hold a GIF, and its name ends in .mp4");
    assert_refused(write("out.gif", Kind::Png), "it would hold a PNG, and its name ends in .gif");
    for name in ["out.GIF", "out.gif.part", "out"] {
        write(name, Kind::Gif).unwrap();
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn only_a_state_or_a_battery_save_may_replace_its_own_input() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let check = |output, input| files::check(&[(file.path(), output)], &[(file.path(), input)]);
    check(Kind::State, Kind::State).unwrap();
    check(Kind::Battery, Kind::Battery).unwrap();
    for (output, input) in [(Kind::State, Kind::Battery), (Kind::Recording, Kind::Recording)] {
        assert_refused(check(output, input), "it is an input");
    }
}

#[test]
#[cfg(unix)]
fn links_are_followed_even_to_a_file_that_is_not_there_yet() {
    use std::os::unix::fs::symlink;

    let folder = tempfile::tempdir().unwrap();
    let [link, file, circle] = ["link", "file", "circle"].map(|name| folder.path().join(name));
    symlink("file", &link).unwrap();
    symlink("circle", &circle).unwrap();
    assert_refused(
        files::check(&[(&link, Kind::Png), (&file, Kind::State)], &[]),
        "another output",
    );
    assert_refused(files::write(&circle, Kind::Other, b"new"), "symbolic links");
    files::check(&[(&link, Kind::Png)], &[]).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    files::write(&link, Kind::Other, b"new").unwrap();
    assert!(link.is_symlink() && fs::read(&file).unwrap() == b"new");
}

#[test]
#[cfg(target_os = "linux")]
fn an_open_descriptor_is_appended_to() {
    use std::os::fd::AsRawFd;

    let mut log = tempfile::NamedTempFile::new().unwrap();
    log.write_all(b"old ").unwrap();
    files::write(format!("/dev/fd/{}", log.as_raw_fd()), Kind::Png, b"new").unwrap();
    let input = fs::File::open(log.path()).unwrap();
    let input = files::write(format!("/dev/fd/{}", input.as_raw_fd()), Kind::Png, b"more");
    assert_refused(input, "it is not open for writing");
    assert_eq!(fs::read(log.path()).unwrap(), b"old new");
}
