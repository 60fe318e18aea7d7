//! How the LCD and the sound unit keep up with the processor.

use crate::console::Console;
use crate::devices::interrupts::Interrupts;
use crate::lcd::beam::LINE;
use crate::lcd::pipeline::{Action, Pipeline};
use crate::lcd::registers::Registers;
use crate::lcd::{Lcd, Moment};
use crate::machine::Machine;
use crate::screen::{Canvas, Model};
use crate::time::{DotTime, Time};

/// A way to bring a console's devices up to an instant.
pub(crate) trait Clockwork<M: Model> {
    /// Whether the devices fall behind unless they are caught up before every access.
    const TICKS: bool;

    fn catch_up(&mut self, console: &mut Console<M>, now: Time);
}

/// The fast executor's way, by events and formulas, for the instructions that it hands over.
pub(crate) struct Events;

impl<M: Model> Clockwork<M> for Events {
    const TICKS: bool = false;

    #[inline(always)]
    fn catch_up(&mut self, console: &mut Console<M>, now: Time) {
        console.catch_up(now);
    }
}

/// The reference: the LCD runs every dot and draws as it goes, and the sound unit runs every tick.
pub(super) struct Ticker<'a, M: Model> {
    /// The last dot that has run.
    dot: DotTime,
    pub picture: Option<&'a mut M::Picture>,
}

impl<'a, M: Model> Ticker<'a, M> {
    /// Takes over the LCD of a console that has been resumed at `now`.
    pub fn start(console: &mut Console<M>, picture: Option<&'a mut M::Picture>, now: Time) -> Self {
        let moment = console.machine.moment(now);
        let mut ticker = Self { dot: moment.dot, picture };
        // An imported state may lie within its frame, whose lines so far are drawn as it stands.
        let core = &console.machine.core;
        for line in u32::from(core.cursor.lines_drawn)..core.lcd.lines_before(moment) {
            let start = console.machine.core.cursor.window.start();
            ticker.with_lcd(console, |lcd, memories, act| {
                let registers = &lcd.registers;
                Pipeline::new(line as u8, registers, memories.is_cgb(), start).run(
                    LINE,
                    registers,
                    &memories.oam,
                    |action, pipeline| act(action, pipeline, registers),
                );
            });
        }
        console.machine.set_ticked(true, now);
        if console.machine.core.lcd.is_on() {
            ticker.with_lcd(console, |lcd, memories, act| {
                lcd.continue_line(&memories.oam, moment, act)
            });
        }
        ticker
    }

    /// Calls `run` with the LCD, the memories, and a function that draws if the frame is wanted.
    #[inline(always)]
    fn with_lcd<T>(
        &mut self,
        console: &mut Console<M>,
        run: impl FnOnce(&mut Lcd, &M, &mut dyn FnMut(Action, &Pipeline, &Registers)) -> T,
    ) -> T {
        let is_in_dmg_mode = console.machine.is_in_dmg_mode();
        let Machine { core, memories, .. } = &mut *console.machine;
        let (cursor, memories) = (&mut core.cursor, &*memories);
        match (self.picture.as_deref_mut(), console.log.as_deref_mut()) {
            (Some(picture), Some(log)) if cursor.is_active && core.lcd.shows_picture() => {
                let (window, shifter) = (&mut cursor.window, &mut log.shifter);
                let mut canvas = Canvas { memories, is_in_dmg_mode, window, shifter, picture };
                run(&mut core.lcd, memories, &mut |action, pipeline, registers| {
                    if pipeline.line < cursor.lines_drawn {
                        return;
                    }
                    canvas.act(action, pipeline, registers);
                    if let Action::End { .. } = action {
                        cursor.lines_drawn = pipeline.line + 1;
                    }
                })
            }
            _ => run(&mut core.lcd, memories, &mut |_, _, _| {}),
        }
    }

    fn tick(&mut self, console: &mut Console<M>, moment: Moment) {
        let time = console.machine.speed().time(moment.dot);
        if console.machine.core.lcd.is_on() {
            let requested: Interrupts =
                self.with_lcd(console, |lcd, memories, act| lcd.tick(&memories.oam, moment, act));
            console.request_for_lcd(requested, time);
            if console.machine.is_cgb() {
                console.machine.ask_for_block(time);
            }
        }
        console.catch_up(time);
    }
}

impl<M: Model> Clockwork<M> for Ticker<'_, M> {
    const TICKS: bool = true;

    fn catch_up(&mut self, console: &mut Console<M>, now: Time) {
        let Moment { dot: end, timing } = console.machine.moment(now);
        while !self.dot.reached(end) {
            self.dot += 1;
            self.tick(console, Moment { dot: self.dot, timing });
        }
        console.catch_up(now);
        let core = &mut console.machine.core;
        core.sound.tick_until(core.divider, timing, now, console.speaker);
    }
}
