//! Finding variables, by a scan and by hand.

mod common;

use common::demo;
use swarmboy::Variable;
use swarmboy_explore::ram::{Clue, Narrowing, Ram};
use swarmboy_explore::{Role, Scan};
use swarmboy_gym::Draft;

#[test]
fn a_scan_finds_the_built_in_games_variables_and_drafts_a_game_file_of_them() {
    let scan = Scan::run(demo(), 16, 0, |_| {}).unwrap();
    let best =
        |role| scan.candidates.iter().find(|candidate| candidate.role == role).unwrap().variable;
    assert_eq!(
        [Role::Score, Role::Lives].map(best),
        [0xC000, 0xC002].map(Variable::from),
        "{scan}"
    );
    assert!(
        scan.candidates.iter().any(|one| (one.name, one.variable) == ("y", 0xC003.into())),
        "{scan}"
    );

    let mut draft = Draft::new("demo".as_ref(), "draft.toml".as_ref()).unwrap();
    scan.add_to(&mut draft).unwrap();
    let game = draft.game().unwrap();
    assert_eq!(game.reward[0].1.to_string(), "gain(score)");
    assert!(game.terminated.is_some() && game.variables.contains(&("score".into(), 0xC000.into())));
}

#[test]
fn the_same_clues_narrow_each_type_to_its_own_addresses() {
    let ram = Ram::of(&demo().build().unwrap());
    let look = |clue, bytes: [u8; 8]| (clue, [&bytes[..], &vec![0; ram.bytes() - 8]].concat());
    let mut narrowing = Narrowing {
        looks: vec![
            look(Clue::EqualTo(95), [95, 0, 0, 0x95, 0xFF, 0, 9, 5]),
            look(Clue::Rose, [105, 0, 0x01, 0x05, 0xFF, 1, 0, 5]),
        ],
    };
    let byte = Variable::from(0);
    let big = |form: Variable, bytes| form.bytes(bytes).big_endian();
    for (form, address) in
        [(byte, 0xC000), (big(byte.bcd(), 2), 0xC002), (big(byte.digits(), 3), 0xC005)]
    {
        assert_eq!(narrowing.matches(&ram, form), [form.at(address.into())]);
    }

    narrowing.looks =
        vec![look(Clue::Unknown, [0b11; 8]), look(Clue::Fell, [3, 3, 1, 3, 3, 3, 3, 3])];
    assert_eq!(narrowing.matches(&ram, byte.bit(0)), [Variable::from(0xC002).bit(1)]);
}
