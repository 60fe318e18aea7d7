//! The sections of a state: how each part of a machine is saved and loaded.
//!
//! docs/formats.md describes the file. A section that has been released never changes. To store a
//! new field, add a section to [`SECTIONS`], or a new entry to the `versions` of one that is there.

use crate::cartridge::Cartridge;
use crate::cartridge::clock::Clock;
use crate::codec::{self, InvalidState, Reader, Writer, require, within};
use crate::cpu::{Cpu, Mode};
use crate::devices::cable::Cable;
use crate::devices::colour::ColourRegisters;
use crate::devices::divider::Divider;
use crate::devices::dma::Dma;
use crate::devices::interrupts::Controller;
use crate::devices::joypad::Joypad;
use crate::devices::serial::{Serial, SerialOutput};
use crate::devices::sound::Sound;
use crate::devices::timer::Timer;
use crate::devices::vram_dma::VramDma;
use crate::lcd::Lcd;
use crate::lcd::registers::{DMA_ORIGIN, DMA_RATE};
use crate::lcd::sprites::Oam;
use crate::machine::{Machine, SWITCH_CLOCKS};
use crate::memories::CGB_ONLY;
use crate::screen::picture::{Picture, Scrolling};
use crate::time::{CYCLE, DOTS_PER_CYCLE, Speed};

/// The four characters that name a section of a saved state.
pub type Tag = [u8; 4];

/// The tag of the section of a saved state that holds the picture. It is the only section that the
/// machine's future does not depend on.
pub const PICTURE_TAG: Tag = *b"PICT";

/// One part of a machine, as a state stores it.
struct Section {
    tag: Tag,
    /// The fields that each version adds. Version n of the section is the first n entries, so an
    /// older version is a prefix of a newer one, and fields that it lacks keep their defaults.
    versions: &'static [Fields],
}

struct Fields {
    save: fn(&Snapshot, &mut dyn Writer),
    load: fn(&mut Loading, &mut Reader) -> codec::Result<()>,
}

/// Makes a section from its tag and the `(save, load)` of each version.
macro_rules! section {
    ($tag:expr, $(($save:expr, $load:expr $(,)?)),+ $(,)?) => {
        Section { tag: *$tag, versions: &[$(Fields { save: $save, load: $load }),+] }
    };
}

/// How many of [`SECTIONS`] the formats without sections (1 and 2) hold. Version 1 of each, with
/// nothing in between, is the body of such a file up to its picture, and the input of hash version
/// 1.
const ORIGINAL_SECTIONS: usize = 17;

/// Every section but the picture's, in the order in which they are saved and loaded. New ones go at
/// the end.
#[rustfmt::skip]
const SECTIONS: &[Section] = &[
    section!(b"TIME", (save_time, load_time)),
    section!(b"CPU ", (
        |from, out| from.machine.core.status.cpu.save(out),
        |to, input| put(&mut to.machine.core.status.cpu, Cpu::load(input)?),
    ), (
        |from, out| out.bytes(&[(from.machine.core.is_blanked && from.machine.core.status.cpu.mode == Mode::Stopped).into()]),
        |to, input| put(&mut to.machine.core.is_blanked, input.bool("STOP flag")?),
    )),
    section!(b"INTR", (
        |from, out| from.machine.core.interrupts.save(out),
        |to, input| put(&mut to.machine.core.interrupts, Controller::load(input)?),
    )),
    section!(b"JOYP", (
        |from, out| from.machine.core.joypad.save(out),
        |to, input| put(&mut to.machine.core.joypad, Joypad::load(input)?),
    ), (
        |from, out| from.machine.core.joypad.save_lingering(out, from.machine.now()),
        |to, input| { let now = to.machine.now(); to.machine.core.joypad.load_lingering(input, now) },
    )),
    section!(b"BOOT", (
        |from, out| out.bytes(&[from.machine.core.boot_rom_mapped.into()]),
        |to, input| put(&mut to.machine.core.boot_rom_mapped, input.bool("boot ROM flag")?),
    )),
    section!(b"DIV ", (
        |from, out| out.u16(from.machine.core.divider.count(from.machine.now())),
        load_divider,
    )),
    section!(b"DMA ", (
        |from, out| from.machine.core.dma.save(out, from.machine.now()),
        |to, input| Dma::load(input, to.machine.now()).map(|dma| to.machine.core.dma = dma),
    ), (
        |from, out| from.machine.core.dma.save_copy(out),
        |to, input| { let now = to.machine.now(); to.machine.core.dma.load_copy(input, now) },
    )),
    section!(b"LCD ", (
        |from, out| from.machine.core.lcd.save(out, from.machine.core.dot()),
        |to, input| Lcd::load(input, to.machine.is_cgb(), to.machine.core.dot()).map(|lcd| to.machine.core.lcd = lcd),
    ), (
        |from, out| from.machine.core.lcd.save_window(out, from.machine.moment(from.machine.now())),
        |to, input| { let now = to.machine.moment(to.machine.now()); to.machine.core.lcd.load_window(input, now) },
    )),
    section!(b"TIMR", (
        |from, out| from.machine.core.timer.save(out),
        |to, input| Timer::load(input, to.machine.now()).map(|timer| to.machine.core.timer = timer),
    )),
    section!(b"SERL", (
        |from, out| from.machine.core.serial.save(out),
        |to, input| Serial::load(input, to.machine.is_cgb(), to.machine.now()).map(|serial| to.machine.core.serial = serial),
    )),
    section!(b"MAPR", (
        |from, out| from.machine.core.mapper.save(out),
        |to, input| to.machine.core.mapper.load(input, to.cartridge),
    )),
    section!(b"RTC ", (
        |from, out| from.machine.core.mapper.clock.save(out),
        |to, input| Clock::load(input, to.machine.core.dot()).map(|clock| to.machine.core.mapper.clock = clock),
    )),
    section!(b"SND ", (
        |from, out| from.machine.core.sound.save(out),
        |to, input| Sound::load(input, to.machine.now()).map(|sound| to.machine.core.sound = sound),
    ), (
        |from, out| from.machine.core.sound.save_waveforms(out),
        |to, input| to.machine.core.sound.load_waveforms(input),
    )),
    section!(b"RAM ", (save_ram, load_ram)),
    section!(b"VRAM", (save_video, load_video)),
    section!(b"SOUT", (
        |from, out| from.machine.serial_output.save(out),
        |to, input| put(&mut to.machine.serial_output, SerialOutput::load(input)?),
    )),
    section!(b"CRAM", (
        |from, out| out.bytes(from.cartridge_ram),
        |to, input| input.fill(to.cartridge.ram),
    )),
];

/// The sections that only a Game Boy Color has, which follow [`SECTIONS`].
#[rustfmt::skip]
const CGB_SECTIONS: &[Section] = &[
    section!(b"SPED", (save_speed, load_speed)),
    section!(b"CREG", (
        |from, out| from.machine.core.cgb.registers.save(out),
        |to, input| put(&mut to.machine.core.cgb.registers, ColourRegisters::load(input)?),
    )),
    section!(b"HDMA", (
        |from, out| from.machine.core.cgb.vram_dma.save(out),
        |to, input| VramDma::load(input, to.machine.core.dot()).map(|dma| to.machine.core.cgb.vram_dma = dma),
    )),
    section!(b"CMEM", (
        |from, out| out.bytes(&from.machine.memories.bytes()[CGB_ONLY..]),
        |to, input| input.fill(&mut to.machine.memories.bytes_mut()[CGB_ONLY..]),
    )),
];
/// How many of [`CGB_SECTIONS`] count as original sections of a Game Boy Color.
const ORIGINAL_CGB_SECTIONS: usize = 4;

/// Returns whether a machine has one of the [`OPTIONAL_SECTIONS`].
type IsPresent = fn(&Machine) -> bool;

/// The sections that few machines have, which follow those of a model.
#[rustfmt::skip]
const OPTIONAL_SECTIONS: &[(IsPresent, Section)] = &[
    (|machine| machine.core.mapper.rare.0 != [0; _], section!(b"CHIP", (
        |from, out| out.bytes(&from.machine.core.mapper.rare.0),
        |to, input| to.machine.core.mapper.load_rare(input, to.cartridge),
    ))),
    (|machine| machine.core.is_linked, section!(b"LINK", (
        |from, out| from.machine.core.cable.save(out, from.machine.core.dot()),
        load_cable,
    ))),
];

/// The picture's section. Version 1 has the pixels, and version 2 adds how they were scrolled.
#[rustfmt::skip]
const PICTURE: Section = section!(
    &PICTURE_TAG,
    (|from, out| from.picture.save_pixels(out), load_pixels),
    (|from, out| from.picture.scrolling().save(out), |to, input| put(to.picture.scrolling_mut(), Scrolling::load(input)?)),
);

/// Borrowed references to everything that a saved state holds: a machine, its cartridge's RAM and
/// its picture. The machine must stand between two frames.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    /// The machine whose state is to be saved.
    pub machine: &'a Machine,
    /// The RAM of the machine's cartridge.
    pub cartridge_ram: &'a [u8],
    /// The last frame that the machine drew.
    pub picture: &'a dyn Picture,
}

impl Snapshot<'_> {
    /// Writes every section of a saved state, each after its tag, its version and its length.
    pub fn save(&self, out: &mut dyn Writer) {
        for section in sections(self.machine, |is_present| is_present(self.machine)) {
            let save = |out: &mut dyn Writer| {
                section.versions.iter().for_each(|fields| (fields.save)(self, out))
            };
            let mut len = 0;
            save(&mut |bytes: &[u8]| len += bytes.len() as u32);
            out.bytes(&section.tag);
            out.u32(section.versions.len() as u32);
            out.u32(len);
            save(out);
        }
    }

    /// Writes the bytes that version 1 of the state hash covers: the fields of state formats 1 and
    /// 2, without the picture, and then a Game Boy Color's first sections. Fields that are added
    /// later never appear here.
    pub fn save_original_fields(&self, out: &mut dyn Writer) {
        for section in original_sections(self.machine) {
            (section.versions[0].save)(self, out);
        }
    }
}

/// One section of a saved state, with its tag, its version and its undecoded bytes.
#[derive(Clone, Copy, Debug)]
pub struct StoredSection<'a> {
    /// The four characters that name this section of a saved state.
    pub tag: Tag,
    /// The version of this section of a saved state, counted from 1.
    pub version: u32,
    /// The undecoded bytes of the fields in this section of a saved state.
    pub bytes: &'a [u8],
}

/// Splits the body of a saved state, as [`Snapshot::save`] wrote it, into its sections. The
/// iterator ends after the first error.
pub fn stored_sections(
    body: &[u8],
) -> impl Iterator<Item = Result<StoredSection<'_>, InvalidState>> {
    let mut input = Reader(body);
    core::iter::from_fn(move || {
        (!input.0.is_empty()).then(|| next_section(&mut input).inspect_err(|_| input.0 = &[]))
    })
}

fn next_section<'a>(input: &mut Reader<'a>) -> codec::Result<StoredSection<'a>> {
    let (tag, version, len) = (input.array()?, input.u32()?, input.u32()?);
    Ok(StoredSection { tag, version, bytes: input.bytes(len as usize)? })
}

/// Loads the body of a state file into a machine at power-on, a white picture of its model and the
/// cartridge's RAM. `format` is the version of the file's format.
///
/// A part that has no section is as the boot ROM leaves it, with zeros in RAM and a white picture.
pub fn load_state(
    format: u32,
    body: &[u8],
    machine: &mut Machine,
    picture: &mut dyn Picture,
    cartridge: &mut Cartridge,
) -> Result<(), InvalidState> {
    cartridge.ram.fill(0);
    machine.skip_boot(cartridge.rom);
    let mut loading = Loading { machine, cartridge, picture };
    match format {
        1 | 2 => loading.load_unsectioned(format, body)?,
        _ => loading.load_sections(body)?,
    }
    let rate = if machine.core.dma.is_known_to_lcd() { machine.dma_rate() } else { 0 };
    let (copied, now) = (machine.core.dma.bytes_due(machine.now()), machine.moment(machine.now()));
    let lcd = &mut machine.core.lcd;
    *lcd.registers.get_mut(DMA_ORIGIN) = lcd.dma_origin(copied, rate, now);
    *lcd.registers.get_mut(DMA_RATE) = rate;
    machine.settle_devices(machine.now());
    Ok(())
}

struct Loading<'a, 'b> {
    machine: &'a mut Machine,
    cartridge: &'a mut Cartridge<'b>,
    picture: &'a mut dyn Picture,
}

impl Loading<'_, '_> {
    /// Loads the body of format 1 or 2, which has no tags. The two differ only in the version of
    /// their picture.
    fn load_unsectioned(&mut self, format: u32, body: &[u8]) -> codec::Result<()> {
        let mut input = Reader(body);
        for section in original_sections(self.machine) {
            self.load_fields(section, 1, &mut input)?;
        }
        self.load_fields(&PICTURE, format, &mut input)?;
        input.finish()
    }

    fn load_sections(&mut self, body: &[u8]) -> codec::Result<()> {
        // To pass over a section or a field would lose what a later release has stored there.
        for stored in stored_sections(body) {
            let StoredSection { tag, version, .. } = stored?;
            let known = sections(self.machine, |_| true).find(|section| section.tag == tag);
            if !known.is_some_and(|known| (1..=known.versions.len()).contains(&(version as usize)))
            {
                return Err(InvalidState::UnknownSection { tag, version });
            }
        }
        for section in sections(self.machine, |_| true) {
            let mut found =
                stored_sections(body).flatten().filter(|stored| stored.tag == section.tag);
            let Some(stored) = found.next() else { continue };
            if found.next().is_some() {
                return Err(InvalidState::RepeatedSection(section.tag));
            }
            let mut input = Reader(stored.bytes);
            self.load_fields(section, stored.version, &mut input)?;
            input.finish()?;
        }
        Ok(())
    }

    fn load_fields(
        &mut self,
        section: &Section,
        version: u32,
        input: &mut Reader,
    ) -> codec::Result<()> {
        section
            .versions
            .iter()
            .take(version as usize)
            .try_for_each(|fields| (fields.load)(self, input))
    }
}

/// Returns the sections of a machine's model, with those of the optional ones that `includes` accepts.
fn sections<Includes: Fn(IsPresent) -> bool>(
    machine: &Machine,
    includes: Includes,
) -> impl Iterator<Item = &'static Section> + use<Includes> {
    let optional = OPTIONAL_SECTIONS.iter().filter(move |(is_present, _)| includes(*is_present));
    let of_model = SECTIONS.iter().chain(if machine.is_cgb() { CGB_SECTIONS } else { &[] });
    of_model.chain(optional.map(|(_, section)| section)).chain([&PICTURE])
}

fn original_sections(machine: &Machine) -> impl Iterator<Item = &'static Section> + use<> {
    let of_cgb = if machine.is_cgb() { ORIGINAL_CGB_SECTIONS } else { 0 };
    SECTIONS[..ORIGINAL_SECTIONS].iter().chain(&CGB_SECTIONS[..of_cgb])
}

fn put<T>(field: &mut T, value: T) -> codec::Result<()> {
    *field = value;
    Ok(())
}

fn save_time(from: &Snapshot, out: &mut dyn Writer) {
    out.u64(from.machine.core.status.clock);
    out.u64(from.machine.core.status.frames);
}

/// Loads the clock and the count of frames. Devices keep instants, so the defaults of all the other
/// sections are made anew for this clock.
fn load_time(to: &mut Loading, input: &mut Reader) -> codec::Result<()> {
    let clock = within("clock", input.u64()?, ..1 << 63)?;
    require("clock", to.machine.is_cgb() || clock.is_multiple_of(DOTS_PER_CYCLE.into()))?;
    to.machine.skip_boot_at(clock, to.cartridge.rom);
    put(&mut to.machine.core.status.frames, within("frame count", input.u64()?, ..1 << 63)?)
}

fn load_divider(to: &mut Loading, input: &mut Reader) -> codec::Result<()> {
    let (count, now) = (input.u16()?, to.machine.now());
    require("divider", u32::from(count).is_multiple_of(CYCLE))?;
    put(&mut to.machine.core.divider, Divider::new(now, count))
}

/// Writes whether the processor runs at double speed, and in how many clocks it will have woken
/// after a switch, or 0 if it is not switching.
fn save_speed(from: &Snapshot, out: &mut dyn Writer) {
    let cgb = &from.machine.core.cgb;
    out.bytes(&[cgb.speed.is_double().into()]);
    out.u32(if cgb.is_switching_speed {
        from.machine.now().until(cgb.switch_end) + CYCLE
    } else {
        0
    });
}

fn load_speed(to: &mut Loading, input: &mut Reader) -> codec::Result<()> {
    let (now, core) = (to.machine.now(), &mut to.machine.core);
    core.cgb.speed = Speed::new(now, core.dot(), input.bool("speed")?);
    let left = within("speed switch", input.u32()?, ..=SWITCH_CLOCKS + CYCLE)?;
    let is_halted = core.status.cpu.mode == Mode::Halted;
    require("speed switch", left.is_multiple_of(CYCLE) && (left == 0 || is_halted))?;
    (core.cgb.is_switching_speed, core.cgb.switch_end) = (left > 0, now + left - CYCLE);
    Ok(())
}

fn load_cable(to: &mut Loading, input: &mut Reader) -> codec::Result<()> {
    let core = &mut to.machine.core;
    (core.cable, core.is_linked) = (Cable::load(input, core.dot())?, true);
    require("link cable", core.serial.set_progress(0) == 0)
}

fn save_ram(from: &Snapshot, out: &mut dyn Writer) {
    out.bytes(&from.machine.memories.wram);
    out.bytes(&from.machine.memories.hram);
}

fn load_ram(to: &mut Loading, input: &mut Reader) -> codec::Result<()> {
    input.fill(&mut to.machine.memories.wram)?;
    input.fill(&mut to.machine.memories.hram)
}

fn save_video(from: &Snapshot, out: &mut dyn Writer) {
    out.bytes(&from.machine.memories.oam.0);
    out.bytes(&from.machine.memories.vram);
}

fn load_video(to: &mut Loading, input: &mut Reader) -> codec::Result<()> {
    to.machine.memories.oam = Oam(input.array()?);
    input.fill(&mut to.machine.memories.vram)
}

/// Loads the picture's pixels. Unless version 2 says otherwise, every line was scrolled as the
/// registers are now.
fn load_pixels(to: &mut Loading, input: &mut Reader) -> codec::Result<()> {
    *to.picture.scrolling_mut() = Scrolling::uniform(&to.machine.core.lcd.registers);
    to.picture.load_pixels(input)
}
