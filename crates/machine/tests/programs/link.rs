//! Random programs for one side of a link cable.

/// Returns a ROM that uses its serial port in every way, at random times, and folds all that it sees
/// into registers and work RAM.
pub fn talkative(seed: u64, is_cgb: bool) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let put = |register: &str, value: u8| format!("ld a, {value}\nldh [{register}], a");
    let fold = |register: &str| format!("ldh a, [{register}]\nadd a, [hl]\nld [hl], a\ninc l");
    let step = |index| match rng.u8(..20) {
        0..3 => "ld a, [hl]\nadd a, e\nldh [rSB], a".into(),
        3..8 => put("rSC", [0x80, 0x80, 0x80, 0x81, 0x81, 0x83, 0x82, 0, 1][rng.usize(..9)]),
        8 => "ldh [rDIV], a".into(),
        9 => put("rIF", rng.u8(..) & 8),
        10 => put("rIE", rng.u8(..) & 8 | 1),
        11..14 => fold(["rSB", "rSC", "rIF"][rng.usize(..3)]),
        14 => ["ei", "di", "halt\nnop", "ei\nhalt\nnop"][rng.usize(..4)].into(),
        15 => format!(
            "ld b, {}\n.poll{index}: ldh a, [rSC]\nadd a, a\njr nc, @ + 5\ndec b\njr nz, .poll{index}\n{}",
            rng.u8(..),
            fold("rDIV")
        ),
        16 => format!(
            "{}\nldh a, [rP1]\nrra\njr c, @ + 4\nldh [rSC], a\nld a, [hl]\nldh [rSCX], a",
            put("rP1", 0x10)
        ),
        17 if is_cgb && rng.u8(..8) == 0 => {
            format!("{}\n{}\nstop", put("rP1", 0x30), put("$4D", 1))
        }
        _ => format!(
            "ld b, {}\n.wait{index}: dec b\njr nz, .wait{index}",
            1 + (rng.u8(..255) >> rng.u8(..6))
        ),
    };
    let steps = Vec::from_iter((0..120).map(step)).join("\n");
    let source = format!(
        "cgb {}\norg $40\nreti\norg $58\npush af\nldh a, [rDIV]\nadd a, e\nld e, a\n{}\npop af\nreti\n\
         org $100\njp Main\norg $150\nMain: ld sp, $E000\nld hl, $C000\n{}\nAgain:\n{steps}\njp Again",
        if is_cgb { 0x80 } else { 0 },
        fold("rSB"),
        put("rIE", 9),
    );
    swarmboy_roms::assemble(&source).unwrap_or_else(|error| panic!("{error}")).into_bytes()
}
