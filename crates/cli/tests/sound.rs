//! Sound and video from the command line.

mod common;

use std::fs;
use std::process::Command;

use common::Folder;

const STEPS: &str = "run organ.gb --steps 5 --seed 1";

/// Returns a folder with a ROM that plays notes for the buttons.
fn folder() -> Folder {
    let source = include_str!("../../emulator/tests/samples/organ.asm");
    let folder = Folder::new();
    let rom = swarmboy_roms::assemble(&format!("org $100\njp $150\norg $150\n{source}")).unwrap();
    folder.write("organ.gb", &rom.into_bytes());
    folder
}

#[test]
fn a_run_and_its_replay_give_the_same_sound() {
    let folder = folder();
    let heard = folder.swarmboy(&format!("{STEPS} --wav a.wav --record a.rec --json")).json();
    let unheard = folder.swarmboy(&format!("{STEPS} --json")).json();
    assert_eq!(heard["all_sections_sha256"], unheard["all_sections_sha256"]);
    folder.swarmboy("replay a.rec --rom organ.gb --wav b.wav").succeeds();
    let [run, replay] = ["a.wav", "b.wav"].map(|name| fs::read(folder.path(name)).unwrap());
    assert!(run == replay && run.starts_with(b"RIFF"));
    // 120 frames last a little over two seconds.
    assert_eq!(run.len() / (4 * 32_768), 2);
    assert!(run[44..].iter().any(|&byte| byte != 0));
}

#[test]
fn a_name_of_another_format_or_a_missing_ffmpeg_is_named() {
    let folder = folder();
    folder.swarmboy(&format!("{STEPS} --record a.rec")).succeeds();
    for (output, expected) in [
        ("--wav a.mp3", "its name ends in .mp3"),
        ("--video a.txt", "which format of video"),
        ("--wav a.rec", "it is an input"),
    ] {
        let refused = folder.swarmboy(&format!("replay a.rec --rom organ.gb {output}"));
        assert!(refused.stderr.contains(expected), "{}", refused.stderr);
        refused.exits_with(2);
    }
    let mut command = folder.command("replay a.rec --rom organ.gb --video a.mp4");
    let stderr = common::finish(command.env("PATH", folder.path(""))).exits_with(1).stderr;
    assert!(stderr.contains("ffmpeg could not be started"), "{stderr}");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
#[ignore = "needs ffmpeg and ffprobe on the PATH"]
fn a_video_has_pictures_and_sound_of_the_same_length() {
    let folder = folder();
    folder.swarmboy(&format!("{STEPS} --record a.rec")).succeeds();
    folder.swarmboy("replay a.rec --rom organ.gb --video=-a.mp4").succeeds();
    let mut probe = Command::new("ffprobe");
    probe.args(["-of", "json", "-show_streams"]).arg(folder.path("-a.mp4"));
    let streams = &common::finish(&mut probe).json()["streams"];
    let seconds = |index: usize| streams[index]["duration"].as_str().unwrap().parse::<f64>();
    assert_eq!((&streams[0]["width"], &streams[1]["channels"]), (&640.into(), &2.into()));
    assert!([0, 1].iter().all(|&index| (seconds(index).unwrap() - 2.01).abs() < 0.05), "{streams}");
}
