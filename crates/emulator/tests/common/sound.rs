//! Sound, on every backend.

use swarmboy::{Addresses, Backend, Buttons, Cartridge, Register, Sound, Step};

use super::{assert_same, builder, explain, random_buttons, rom};

/// Plays the A of 440 Hz to the left ear for as long as A is down, and makes all kinds of noise to
/// the right with each other button.
pub fn organ(header: &str) -> Cartridge {
    Cartridge::from_bytes(rom(header, include_str!("../samples/organ.asm"))).unwrap()
}

/// Returns how often the level of an ear rises, in a second.
fn pitch(sound: &Sound, ear: usize) -> f64 {
    let levels = sound.filtered();
    let rises = levels.windows(2).filter(|pair| pair[0][ear] < 0 && pair[1][ear] >= 0).count();
    rises as f64 / sound.duration().as_secs_f64()
}

pub fn a_note_has_its_pitch_in_its_own_ear_and_env(backend: Backend) {
    let mut swarm = builder(organ(""), backend, 3).build().unwrap();
    let buttons = [Buttons::NONE, Buttons::A, Buttons::A];
    let voices = |swarm: &mut swarmboy::Swarm| {
        swarm.gather(&Addresses::new().register(Register::Sound)).unwrap()
    };
    swarm.step_with(&buttons, Step::frames(3).hold(3)).unwrap();
    assert_eq!(voices(&mut swarm)[..24], [&[0; 15][..], &[15, 69, 1], &[0; 6]].concat());
    swarm.listen([2, 0], 120).unwrap();
    swarm.step_with(&buttons, Step::frames(120).hold(120)).unwrap();
    assert_eq!(voices(&mut swarm)[15..18], [15, 69, 0]);
    let [note, silence] = &swarm.take_sound().unwrap()[..] else { panic!("two envs are heard") };
    assert!(note.samples().len().abs_diff(65_835) <= 1);
    assert!((pitch(note, 0) - 440.0).abs() < 1.0 && pitch(note, 1) == 0.0, "{}", pitch(note, 0));
    assert!(silence.filtered().iter().all(|&sample| sample == [0, 0]));
    assert!(swarm.take_sound().unwrap().iter().all(|sound| sound.samples().is_empty()));
}

pub fn samples_match_the_precise_backend_and_change_nothing(backend: Backend) {
    for header in ["", "cgb $C0"] {
        let [mut precise, mut heard, mut unheard] = [Backend::Precise, backend, backend]
            .map(|backend| builder(organ(header), backend, 5).build().unwrap());
        precise.listen(0..5, 120).unwrap();
        heard.listen(0..5, 24).unwrap();
        let mut sounds = vec![Sound::default(); 5];
        for step in 0..5 {
            for swarm in [&mut precise, &mut heard, &mut unheard] {
                swarm.step(&random_buttons(5, step)).unwrap();
            }
            sounds
                .iter_mut()
                .zip(heard.take_sound().unwrap())
                .for_each(|(all, own)| all.append(&own));
        }
        assert!(sounds == precise.take_sound().unwrap() && sounds[0] != sounds[1]);
        assert_same(&mut precise, &mut heard);
        assert_same(&mut precise, &mut unheard);
    }
}

pub fn sound_that_is_lost_or_cannot_be_kept_is_an_error(backend: Backend) {
    let mut swarm = builder(organ(""), backend, 2).build().unwrap();
    assert!(swarm.take_sound().unwrap().is_empty());
    swarm.listen([1], 2).unwrap();
    assert!(explain(swarm.listen([0, 0], 2)).contains("env 0 is listed twice"));
    assert!(explain(swarm.listen([2], 2)).contains("numbered from 0 to 1"));
    assert!(explain(swarm.listen([0], u32::MAX)).contains("the limit is 900000"));
    swarm.step(&[Buttons::A; 2]).unwrap();
    assert!(explain(swarm.take_sound()).contains("env 1 has run about 25 frames"));
    swarm.step_with(&[Buttons::A; 2], Step::frames(2)).unwrap();
    assert!(swarm.take_sound().unwrap()[0].samples().len().abs_diff(1097) <= 1);
}
