//! Outputs that could lose something, and commands that must stop when told to.

mod common;

use std::fs;

use common::Folder;

/// So many frames that a command which does not stop by itself never ends.
const ENDLESS: u32 = 4_000_000_000;

#[test]
#[cfg(target_os = "linux")]
fn a_picture_on_stdout_takes_its_place_in_the_log() {
    let folder = Folder::new();
    folder.swarmboy("run demo --steps 1 --screenshot s.png").succeeds();
    let png = fs::read(folder.path("s.png")).unwrap();
    for append in [true, false] {
        folder.write("log", b"earlier\n");
        let log = fs::File::options()
            .write(true)
            .append(append)
            .truncate(!append)
            .open(folder.path("log"));
        common::finish(
            folder.command("run demo --steps 1 --screenshot /dev/stdout").stdout(log.unwrap()),
        )
        .succeeds();
        let expected =
            [if append { &b"earlier\n"[..] } else { b"" }, &png, b"1 envs x 1 steps"].concat();
        assert!(fs::read(folder.path("log")).unwrap().starts_with(&expected), "{append}");
    }
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_run() {
    let folder = Folder::new();
    let mut cases = vec![
        ("--gif out.mp4", "its name ends in .mp4"),
        ("--mosaic a.png --screenshot ./a.png", "another output"),
    ];
    if cfg!(target_os = "linux") {
        cases.extend([
            ("--screenshot /proc/x.png", "no file can be created"),
            ("--record /dev/fd/99", "it is not open"),
        ]);
    }
    for (output, expected) in cases {
        let stderr = folder
            .swarmboy(&format!("run demo --start-frames {ENDLESS} {output}"))
            .exits_with(2)
            .stderr;
        assert!(stderr.contains(expected), "{stderr}");
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn a_replay_does_not_replace_the_recording_in_its_folder() {
    let folder = Folder::new();
    fs::create_dir(folder.path("find")).unwrap();
    folder.swarmboy("run demo --steps 1 --record find/buttons.rec").succeeds();
    assert!(
        folder
            .swarmboy("replay find --gif find/buttons.rec")
            .exits_with(2)
            .stderr
            .contains("it is an input")
    );
    folder.swarmboy("replay find").succeeds();
}

#[test]
fn a_gif_begins_with_the_frames_of_the_script() {
    let folder = Folder::new();
    let pictures = |arguments: &str| {
        folder.swarmboy(&format!("run demo {arguments} --gif out.gif")).succeeds();
        let decoder = gif::Decoder::new(fs::File::open(folder.path("out.gif")).unwrap()).unwrap();
        Vec::from_iter(decoder.into_iter().map(|frame| frame.unwrap().buffer))
    };
    let scripted = pictures("--start-frames 72 --policy none --steps 2");
    assert!(scripted.len() == 5 && scripted == pictures("--policy none --steps 5"));
}

#[test]
fn the_time_box_holds_in_the_opening_and_in_one_long_step() {
    let folder = Folder::new();
    let bench = "bench ALU_LOOP --backend cpu --baseline none --env-counts 2 --timebox 0.2";
    for (command, expected) in [
        (format!("{bench} --start-frames {ENDLESS}"), "nothing was measured"),
        (format!("{bench} --frames-per-step {ENDLESS}"), "nothing was measured"),
        (
            format!("explore ALU_LOOP --timebox 0.2 --start-frames {ENDLESS}"),
            "the time box ran out",
        ),
    ] {
        let stderr = folder.swarmboy(&command).exits_with(1).stderr;
        assert!(stderr.contains(expected), "{stderr}");
    }
    let long_cycle = "--backend precise --envs 2000 --cycle-steps 1 --frames-per-step 1440";
    let report =
        folder.swarmboy(&format!("explore ALU_LOOP --timebox 0.2 {long_cycle} --json")).json();
    assert_eq!((&report["stopped"], &report["cycles"]), (&"timebox".into(), &0.into()));
}

#[test]
fn a_control_character_in_a_name_stays_out_of_the_plots() {
    let folder = Folder::new();
    folder.write("a.gb", swarmboy_roms::Builtin::Demo.rom().bytes());
    folder.write("games.tsv", b"name\tpath\ra\x01<b>\t./a.gb\r");
    folder
        .swarmboy("bench --games games.tsv --baseline none --env-counts 1 --steps 1 --warmup 0")
        .succeeds();
    folder.swarmboy("report").succeeds();
    let svg = fs::read_to_string(folder.path("artifacts/throughput.svg")).unwrap();
    assert!(svg.contains("a\u{FFFD}&lt;b&gt;") && !svg.contains('\x01'), "{svg}");
}
