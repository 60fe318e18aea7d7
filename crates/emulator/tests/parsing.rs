//! Regions, scripts and the random policy.

mod common;

use common::explain;
use swarmboy::{Buttons, Region, Script, Step};

#[test]
fn regions_are_read_as_people_write_them() {
    for text in ["C000:C100", "c000:c100", "0xC000:0xC100", "$C000:$C100", " C000 : C100\r\n"] {
        assert_eq!(text.parse::<Region>().unwrap(), Region::new(0xC000..0xC100).unwrap(), "{text}");
    }
    for (text, problem) in [
        ("", "has no colon"),
        ("C000-C100", "has no colon"),
        ("C000:", "not hexadecimal"),
        ("+C000:C100", "not hexadecimal"),
        ("C000:C100:C200", "not hexadecimal"),
        ("C000:C000", "is empty"),
        ("C100:C000", "ends before it starts"),
        ("C000:10001", "runs past the end"),
        ("0:FFFFFFFFFFFFFFFFFFFF", "runs past the end"),
    ] {
        let error = explain(text.parse::<Region>());
        assert!(error.contains(problem) && error.contains("such as C000:C100"), "{error}");
    }
}

#[test]
fn a_script_is_cut_into_steps_of_unchanging_buttons() {
    let script: Script = "\u{FEFF}12:A+up:4,\r\n\t10:Start:4 ".parse().unwrap();
    let (both, step) = (Buttons::A | Buttons::UP, |frames| Step::frames(frames).draw(false));
    let expected = [
        (Buttons::NONE, step(10)),
        (Buttons::START, step(2)),
        (Buttons::START | both, step(2)),
        (both, step(2)),
        (Buttons::NONE, Step::frames(4)),
    ];
    assert_eq!(script.steps(0..20).collect::<Vec<_>>(), expected);
    assert_eq!(script.steps(11..11).count(), 0);
}

#[test]
fn a_button_is_down_while_any_press_holds_it() {
    let script: Script = "4:a:2 1:a+b:4 6:a:1 2:b:1".parse().unwrap();
    let (none, a, both) = (Buttons::NONE, Buttons::A, Buttons::A | Buttons::B);
    let expected = [none, both, both, both, both, a, a, none];
    assert_eq!(Vec::from_iter((0..8).map(|frame| script.buttons_at(frame))), expected);
    assert_eq!(script.frames(), 7);
}

#[test]
fn a_bad_script_names_its_entry() {
    for (text, problem) in [
        ("300:start", "\"300:start\" does not have three parts"),
        ("1:a:1 x:a:8", "\"x:a:8\" has \"x\" where a number of frames belongs"),
        ("-1:a:8", "has \"-1\" where"),
        ("300:jump:8", "there is no button called \"jump\" (use one of right, left"),
        ("300:a:0", "holds its button for no frames"),
        ("4294967295:a:8", "ends after frame"),
    ] {
        let error = explain(text.parse::<Script>());
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn the_random_policy_is_even_and_never_changes() {
    let mut counts = [0; 8];
    for (env, step) in (0..300).flat_map(|env| (0..200).map(move |step| (env, step))) {
        counts[Buttons::random(0, env, step).bits().ilog2() as usize] += 1;
    }
    assert!(
        counts[..6].iter().all(|count| (9_600..10_400).contains(count)) && counts[6..] == [0, 0],
        "{counts:?}"
    );
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(|step| Buttons::random(1, 2, step).bits()),
        [32, 16, 32, 16, 16, 4]
    );
}
