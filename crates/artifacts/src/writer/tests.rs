//! Fails every step of publishing in turn, in every way, on a real folder.

use std::cell::{Cell, RefCell};
use std::{fs, io};

use super::*;
use crate::Store;
use crate::disk::RealDisk;

/// 2026-02-04 11:28:32 UTC.
const NOW: i64 = 1_770_204_512;

#[derive(Clone, Copy, Debug)]
enum Fault {
    None,
    /// The step with this number fails and does nothing.
    Refused(usize),
    /// The step with this number takes effect, a write only by half, and then fails.
    Torn(usize),
    /// Like `Torn`, but no later step does anything, as if the process had died.
    Killed(usize),
    /// The disk has room for this many bytes.
    Full(usize),
}

struct FaultyDisk {
    fault: Fault,
    second: i64,
    written_bytes: Cell<usize>,
    log: RefCell<Vec<String>>,
}

impl FaultyDisk {
    fn new(fault: Fault, second: i64) -> Self {
        Self { fault, second, written_bytes: Cell::new(0), log: RefCell::default() }
    }

    /// Logs a step and returns its number.
    fn record(&self, verb: &str, path: &Path) -> usize {
        let mut log = self.log.borrow_mut();
        log.push(format!("{verb} {}", layout::name_of(path)));
        log.len() - 1
    }

    fn publish(&self, root: &Path, run: &Run) -> Result<Published> {
        Writer::lock(self, root)?.publish(run, run.content_sha256())
    }
}

impl Disk for FaultyDisk {
    fn perform(&self, step: Step<'_>) -> io::Result<()> {
        let verb = match step {
            Step::CreateFolder(_) => "create",
            Step::Write(..) => "write",
            Step::SyncFolder(_) => "sync",
            Step::Rename { .. } => "rename",
            Step::Remove(_) => "remove",
        };
        let number = self.record(verb, step.path());
        match (self.fault, step) {
            (Fault::Refused(at), _) if number == at => {}
            (Fault::Killed(at), _) if number > at => {}
            (Fault::Torn(at) | Fault::Killed(at), Step::Write(path, bytes)) if number == at => {
                RealDisk.perform(Step::Write(path, &bytes[..bytes.len() / 2]))?;
            }
            (Fault::Torn(at) | Fault::Killed(at), _) if number == at => RealDisk.perform(step)?,
            (Fault::Full(room), Step::Write(path, bytes)) => {
                let fitting = bytes.len().min(room - self.written_bytes.get());
                self.written_bytes.update(|written| written + fitting);
                RealDisk.perform(Step::Write(path, &bytes[..fitting]))?;
                return if fitting < bytes.len() {
                    Err(ErrorKind::StorageFull.into())
                } else {
                    Ok(())
                };
            }
            _ => return RealDisk.perform(step),
        }
        Err(io::Error::other("injected fault"))
    }

    fn lock(&self, path: &Path) -> io::Result<File> {
        let number = self.record("lock", path);
        match self.fault {
            Fault::Refused(at) if number == at => {}
            Fault::Torn(at) | Fault::Killed(at) if number == at => drop(RealDisk.lock(path)?),
            _ => return RealDisk.lock(path),
        }
        Err(io::Error::other("injected fault"))
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_second(self.second).unwrap()
    }
}

fn run(id: u8) -> Run {
    let mut run = Run::new(&id, &"passed", &"here").unwrap();
    run.add("data.bin", [id; 300]).unwrap();
    run
}

fn publish_at(second: i64, root: &Path, run: &Run) -> Published {
    FaultyDisk::new(Fault::None, second).publish(root, run).unwrap()
}

/// Counts the runs, having checked that all are whole and that no time-stamp folder is empty.
#[track_caller]
fn intact_runs(root: &Path) -> usize {
    if !root.exists() {
        return 0;
    }
    let audits = Store::new(root).verify().unwrap();
    assert!(audits.iter().all(|audit| audit.problems.is_empty()), "{audits:?}");
    for stamp in layout::stamp_folders(root).unwrap() {
        assert!(!layout::children(&stamp).unwrap().is_empty());
    }
    audits.len()
}

/// Publishes run 0 under a fault, after an earlier run at each of the given seconds and a killed
/// writer. Checks what is left and that a retry works. Gives the result and the number of steps.
fn check(fault: Fault, earlier: &[i64]) -> (Result<Published>, usize) {
    println!("{fault:?} after runs at {earlier:?}");
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("new/store");
    for (id, &second) in (1..).zip(earlier) {
        publish_at(second, &root, &run(id));
    }
    if !earlier.is_empty() {
        FaultyDisk::new(Fault::Killed(4), NOW).publish(&root, &run(99)).unwrap_err();
        assert!(root.join(STAGING).exists());
    }

    let disk = FaultyDisk::new(fault, NOW);
    let result = disk.publish(&root, &run(0));
    let added = intact_runs(&root) - earlier.len();
    assert!(added == 1 || (added == 0 && result.is_err()));
    if let Err(error) = &result {
        assert!(!error.is_bad_input() && error.help().is_some());
        if !matches!(fault, Fault::Killed(_) | Fault::Refused(0) | Fault::Torn(0)) {
            assert!(!root.join(STAGING).exists(), "a live writer clears up");
        }
    }

    assert_eq!(publish_at(NOW + 5, &root, &run(0)).zero_delta_stall, added == 1);
    assert_eq!(intact_runs(&root), earlier.len() + 1);
    assert!(!root.join(STAGING).exists());
    (result, disk.log.take().len())
}

#[test]
fn a_failure_at_any_step_leaves_only_whole_runs() {
    // A new store, a new time-stamp folder, and a shared one.
    for earlier in [&[][..], &[NOW - 1], &[NOW - 1, NOW]] {
        let (_, steps) = check(Fault::None, earlier);
        for step in 0..steps {
            for fault in [Fault::Refused(step), Fault::Torn(step), Fault::Killed(step)] {
                let is_final_clean_up = step == steps - 1;
                assert_eq!(check(fault, earlier).0.is_ok(), is_final_clean_up);
            }
        }
    }
}

#[test]
fn a_disk_that_fills_at_any_point_leaves_only_whole_runs() {
    let errors: Vec<_> =
        (0..2000).step_by(23).map_while(|room| check(Fault::Full(room), &[NOW]).0.err()).collect();
    assert!((30..80).contains(&errors.len()), "{} failures", errors.len());
    assert!(errors.iter().all(|error| error.help().unwrap().starts_with("free some space")));
}

#[test]
fn prepare_notices_a_full_disk() {
    let folder = tempfile::tempdir().unwrap();
    let disk = FaultyDisk::new(Fault::Full(0), NOW);
    let result = Writer::lock(&disk, folder.path()).unwrap().check_writable();
    assert!(matches!(result, Err(Error::Write { .. })));
    assert!(!folder.path().join(STAGING).exists());
}

#[test]
fn everything_is_flushed_before_the_rename_and_the_rename_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("new/store");
    let steps = || {
        let disk = FaultyDisk::new(Fault::None, NOW);
        let published = disk.publish(&root, &run(0)).unwrap();
        disk.log.take().join(", ").replace(layout::name_of(&published.path), "HASH")
    };
    let first = steps();
    let (creation, publication) = first.split_once("lock .lock, ").unwrap();
    assert!(creation.starts_with("create store, sync new, sync "), "{creation}");
    assert_eq!(
        publication,
        "remove .staging, create HASH, write data.bin, write entity.json, write environment.json, \
         write validation.json, write index.json, sync HASH, sync .staging, \
         rename 20260204_112832, sync 20260204_112832, sync store, remove .staging"
    );
    let duplicate =
        "lock .lock, remove .staging, sync 20260204_112832, sync store, remove .staging";
    assert_eq!(steps(), duplicate);
}

#[test]
fn a_damaged_copy_in_the_same_second_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let damaged = publish_at(NOW, folder.path(), &run(0)).path;
    fs::write(damaged.join("data.bin"), "damaged").unwrap();
    let again = publish_at(NOW, folder.path(), &run(0));
    assert!(again.path.starts_with(folder.path().join("20260204_112833")));
    assert_eq!(fs::read(damaged.join("data.bin")).unwrap(), b"damaged");
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_linked_time_stamp_folder() {
    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(outside.path(), folder.path().join("20260204_112832")).unwrap();
    publish_at(NOW, folder.path(), &run(0));
    assert!(layout::children(outside.path()).unwrap().is_empty());
}
