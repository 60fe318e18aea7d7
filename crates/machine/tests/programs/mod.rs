//! Random programs that keep running, and that spend their time on the machine's edges.
//!
//! Uniform bytes would lock up within about twenty instructions.

mod devices;

use fastrand::Rng;

pub use self::devices::{music, raster};

const ILLEGAL: [u8; 11] = [0xD3, 0xDB, 0xDD, 0xE3, 0xE4, 0xEB, 0xEC, 0xED, 0xF4, 0xFC, 0xFD];
/// Cartridge types with each mapper, and with RAM.
const CARTRIDGES: [u8; 6] = [0x08, 0x03, 0x06, 0x10, 0x13, 0x1B];
const BANKS: u8 = 4;
/// Switches a CGB to double speed, unless it is in that already.
const SWITCH_SPEED_ONCE: &str =
    "ld hl, rKEY1\nbit 7, [hl]\njr nz, .fast\nld [hl], 1\ndb $10, 0\n.fast:\n";

/// A ROM of any of the kinds here.
pub fn any(seed: u64, is_cgb: bool) -> Vec<u8> {
    [structured, structured, wild, raster, music][(seed % 5) as usize](seed, is_cgb)
}

/// A ROM whose main loop is a few hundred random snippets.
pub fn structured(seed: u64, is_cgb: bool) -> Vec<u8> {
    around(seed, is_cgb, |writer| writer.snippets(200, Writer::snippet))
}

/// A ROM with the main loop that `main` writes. One for a CGB uses that model's own hardware too,
/// though one in eight has a header that leaves the machine in DMG mode.
fn around(seed: u64, is_cgb: bool, main: impl FnOnce(&mut Writer) -> String) -> Vec<u8> {
    let mut writer = Writer { rng: Rng::with_seed(seed), labels: 0, is_cgb };
    let (cartridge, ram) = (writer.pick(&CARTRIDGES), writer.pick(&[0, 1, 2, 3]));
    let mut source = format!("cartridge {cartridge}\nramsize {ram}\n{}", include_str!("frame.asm"));
    if is_cgb && writer.rng.u8(..8) != 0 {
        source.insert_str(0, "cgb $80\n");
        if writer.rng.bool() {
            source += SWITCH_SPEED_ONCE;
        }
    }
    source += &main(&mut writer);
    source += "jp Main\nHandler:\npush af\n";
    source += &writer.snippets(2, Writer::register_access);
    source += &format!("pop af\n{}\n", writer.pick(&["reti", "reti", "ei\nret"]));
    for bank in 1..BANKS {
        // The byte at 4000 is also the immediate of an instruction at the end of bank 0.
        source += &format!("bank {bank}\n{}\n", ["inc b", "dec c", "cpl"][usize::from(bank - 1)]);
        source += &(writer.snippets(10, Writer::arithmetic) + "ret\n");
    }
    swarmboy_roms::assemble(&source)
        .unwrap_or_else(|error| panic!("{error}\n{source}"))
        .into_bytes()
}

/// A ROM of random legal opcodes, which soon jumps into RAM, VRAM or I/O.
pub fn wild(seed: u64, is_cgb: bool) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let mut rom = structured(seed, is_cgb);
    let header = rom[0x104..0x150].to_vec();
    rom.fill_with(|| match rng.u8(..) {
        byte if ILLEGAL.contains(&byte) || byte == 0x10 => [0xE0, 0xF0, 0xFF, 0x40][rng.usize(..4)],
        byte => byte,
    });
    rom[0x100..0x104].copy_from_slice(&[0x00, 0xC3, 0x50, 0x01]);
    rom[0x104..0x150].copy_from_slice(&header);
    rom
}

struct Writer {
    rng: Rng,
    labels: u32,
    is_cgb: bool,
}

impl Writer {
    fn snippets(&mut self, count: usize, snippet: fn(&mut Self) -> String) -> String {
        (0..count).map(|_| snippet(self) + "\n").collect()
    }

    fn snippet(&mut self) -> String {
        match self.rng.u8(..if self.is_cgb { 36 } else { 30 }) {
            0..4 => self.arithmetic(),
            4..10 => self.register_access(),
            10..14 => self.memory_access(),
            14..16 => self.wait(),
            16..20 => self.control(),
            20..23 => self.bundles(),
            23..26 => self.poll(),
            26..29 => self.transfer(),
            29 => self.retry(),
            _ => self.colour(),
        }
    }

    fn arithmetic(&mut self) -> String {
        let opcode = match self.rng.u8(..4) {
            0 => return format!("db $CB, {}", self.rng.u8(..) & !7 | self.pick(&[0, 1, 2, 3, 7])),
            1 => return format!("ld {}, {}", self.register(), self.rng.u8(..)),
            2 => {
                return self
                    .pick(&[
                        "daa",
                        "cpl",
                        "ccf",
                        "rra",
                        "rlca",
                        "inc de",
                        "dec bc",
                        "add hl, sp",
                        "ld hl, sp-3",
                    ])
                    .into();
            }
            _ => self.rng.u8(0x78..0xC0),
        };
        format!("db {opcode}")
    }

    /// Reads or writes an I/O register. Whatever is read goes on to change the run.
    fn register_access(&mut self) -> String {
        let register = match self.rng.u8(..8) {
            0 => self.pick(&[0x00, 0x01, 0x02, 0x0F, 0xFF, 0x50, 0x7F]),
            1 => self.rng.u8(0x04..=0x07),
            4 if self.is_cgb => self.pick(&[
                0x4C, 0x4F, 0x51, 0x54, 0x55, 0x56, 0x68, 0x69, 0x6A, 0x6B, 0x6C, 0x72, 0x75,
            ]),
            2 => self.rng.u8(0x10..0x40),
            3 => self.pick(&[0x10, 0x12, 0x14, 0x26, 0x41, 0x44]),
            _ => self.rng.u8(0x40..=0x4B),
        };
        let value = match register {
            0x40 | 0x26 if self.rng.u8(..8) != 0 => self.rng.u8(0x80..),
            0x06 => self.rng.u8(..0xE0),
            0x45 | 0x4A => self.rng.u8(..156),
            _ => self.rng.u8(..),
        };
        match register {
            _ if register == 0x46 || self.rng.u8(..3) == 0 => {
                format!("ldh a, [{register}]\ncall Record")
            }
            _ => format!("ld a, {value}\nldh [{register}], a"),
        }
    }

    fn memory_access(&mut self) -> String {
        let (address, value) = (self.address(), self.rng.u8(..));
        match self.rng.u8(..8) {
            0 => format!("ld a, [{address}]\ncall Record"),
            1 => format!(
                "ld hl, {address}\n{}",
                self.pick(&["inc [hl]", "swap [hl]", "ld [hl-], a", "bit 0, [hl]"])
            ),
            2 => format!(
                "ld a, {}\nld [{}], a",
                self.pick(&[0x0A, 0x0A, 0, 1, 2, 3, 8, 9, 12, value]),
                self.rng.u16(..0x8000)
            ),
            3 => format!(
                "di\nld sp, {address}\n{}\nld sp, Stack",
                self.pick(&["push bc", "pop de", "pop af"])
            ),
            4 => format!("ld [{address}], sp"),
            5 => format!(
                "ld hl, {}\nld b, {value}\ncall Scribble",
                self.pick(&[0x8000, 0x9000, 0x9800, 0x9C00, 0xC100, 0xFDF0])
            ),
            _ => format!("ld a, {value}\nld [{address}], a"),
        }
    }

    /// Loops of the kinds that the fast executor skips, and some that it must not.
    fn wait(&mut self) -> String {
        self.labels += 1;
        let (again, lcd_on) = (format!(".again{}", self.labels), "call LcdOn");
        match self.rng.u8(..10) {
            0 => format!(
                "{lcd_on}\n{again}: ldh a, [rLY]\ncp {}\njr nc, {again}",
                self.rng.u8(8..154)
            ),
            1 => {
                format!("{lcd_on}\n{again}: ldh a, [rLY]\ncp {}\njp c, {again}", self.rng.u8(..140))
            }
            2 => format!(
                "{lcd_on}\n{again}: ldh a, [rSTAT]\nand 3\ncp {}\njr nz, {again}",
                self.rng.u8(..4)
            ),
            3 => format!("ld hl, rDIV\n{again}: bit {}, [hl]\njr z, {again}", self.rng.u8(..6)),
            4 => format!(
                "ld a, {}\nldh [rTAC], a\n{again}: ldh a, [rTIMA]\nand 8\njr z, {again}",
                self.rng.u8(4..8)
            ),
            5 => format!(
                "{lcd_on}\n{again}: ld a, [{}]\ninc a\njr nz, .on{again_}\nldh a, [rDIV]\nand 8\njr z, {again}\n.on{again_}:",
                self.address(),
                again_ = self.labels
            ),
            6 => format!(
                "{lcd_on}\ndi\nxor a\nldh [rIF], a\n{again}: ldh a, [rIF]\nand {}\njr z, {again}",
                self.rng.u8(..32) | 1
            ),
            7 => format!(
                "{lcd_on}\nld a, {}\nldh [rIE], a\n{}\nhalt\ninc b",
                self.rng.u8(..) | 1,
                self.pick(&["di", "ei", "ei\nnop"])
            ),
            _ => format!(
                "{}\n{again}: dec {}\njr nz, {again}\ncall RecordAll",
                self.pick(&["di", "ei", "nop"]),
                self.register()
            ),
        }
    }

    /// Short instructions in a row, of which a GPU runs several at once, with HL and DE at any kind
    /// of memory. All the registers are then recorded.
    fn bundles(&mut self) -> String {
        let choices = [
            "ld a, [hl+]",
            "ld a, [de]",
            "ld c, [hl]",
            "ld [de], a",
            "ld [hl], b",
            "inc [hl]",
            "cp [hl]",
            "ld b, a",
            "ld a, c",
            "xor a",
            "inc bc",
            "dec b",
            "adc a, c",
            "rr c",
            "push af\npop bc",
            "ld hl, sp-8",
            "ld a, [hl+]\nld b, [hl]\ndec hl",
            "ld [hl], c\ninc hl\nld [hl], b\ndec hl",
            "ld [$2100], a\nld a, [$4000]",
            "ldh [rP1], a\nldh a, [rP1]",
            "ldh a, [rP1]",
            "ldh a, [rSTAT]",
            "ldh a, [rIF]",
            "ldh a, [$FE]\nld hl, $FFFD\nld [hl+], a\nld [hl], c\nldh a, [$FE]",
        ];
        let (hl, de, count) = (self.address(), self.address(), self.rng.usize(2..10));
        let body = Vec::from_iter((0..count).map(|_| self.pick(&choices))).join("\n");
        format!("ld hl, {hl}\nld de, {de}\n{body}\ncall RecordAll")
    }

    /// A loop that polls a register of the LCD or DIV, in any of the ways that the fast executor
    /// knows. It is followed by accesses to VRAM, at a varied distance from the next lock.
    fn poll(&mut self) -> String {
        self.labels += 1;
        let (again, outer) = (format!(".again{}", self.labels), format!(".outer{}", self.labels));
        let (register, test, condition) = self.pick(&[
            ("rSTAT", "and 2", "nz"),
            ("rSTAT", "bit 1, a", "z"),
            ("rSTAT", "and 3\ndec a", "z"),
            ("rSTAT", "and 3\nsub 2", "nc"),
            ("rSTAT", "and 3\ncp 3", "nz"),
            ("rLY", "and a", "z"),
            ("rLY", "and 7\ncp 2", "c"),
            ("rDIV", "and 1", "nz"),
        ]);
        let body = match self.rng.u8(..6) {
            0 if register == "rSTAT" && condition == "nz" => "bit 1, [hl]".into(),
            _ => {
                let absolute = format!("ld a, [{register}]");
                let high = format!("ldh a, [{register}]");
                format!("{}\n{test}", self.pick(&[&*absolute, &high, "ld a, [hl]", "ldh a, [c]"]))
            }
        };
        let (jump, rounds) = (self.pick(&["jr", "jp"]), self.rng.u8(1..4));
        let accesses = self.snippets(6, |writer| {
            let access = writer.pick(&["ld [de], a\ninc de", "ld a, [de]\nadd a, e", "inc a"]);
            "push bc\npop bc\n".repeat(writer.rng.usize(..3)) + access
        });
        format!(
            "call LcdOn\nld hl, {register}\nld c, l\nld de, $9800\nld b, {rounds}\n{outer}:\n\
             {again}: {body}\n{jump} {condition}, {again}\n{accesses}dec b\njr nz, {outer}\ncall RecordAll"
        )
    }

    /// Writes to VRAM or OAM that are each made again until they read back, through several of the LCD's
    /// locks. A locked address reads as FF, so that value gets through at once.
    fn retry(&mut self) -> String {
        self.labels += 1;
        let (again, outer) = (format!(".again{}", self.labels), format!(".outer{}", self.labels));
        let (first, value) =
            (self.pick(&["$9800", "$9FF0", "$8000", "$FE00"]), self.rng.u8(0xE8..));
        let (delay, rounds) = ("nop\n".repeat(self.rng.usize(..7)), self.rng.u8(4..40));
        format!(
            "call LcdOn\nld hl, {first}\nld a, {value}\nld b, {rounds}\n{outer}:\n{delay}\
             {again}: ld [hl], a\ncp [hl]\njr nz, {again}\ninc a\ninc l\ndec b\njr nz, {outer}\ncall RecordAll"
        )
    }

    /// A loop that copies or fills, or is nearly of that shape, across the edge of some kind of memory.
    fn transfer(&mut self) -> String {
        self.labels += 1;
        let again = format!(".again{}", self.labels);
        let fetch = self.pick(&[
            "ld a, [de]",
            "ld a, [hl+]",
            "ld a, [hl-]",
            "ld a, [bc]",
            "xor a",
            "ld a, d",
            "ld a, c",
            "",
        ]);
        let store = self.pick(&["ld [de], a", "ld [hl+], a", "ld [hl-], a", "ld [hl], a", ""]);
        let mut body = vec![fetch, store];
        for _ in 0..self.rng.u8(..3) {
            let step = self.pick(&["inc de", "inc de", "dec de", "inc hl"]);
            body.insert(self.rng.usize(..=body.len()), step);
        }
        let (count, test) = match self.rng.u8(..4) {
            0 => (self.rng.u16(1..40), "dec bc\nld a, b\nor c"),
            1 => (self.rng.u16(250..270), "dec bc\nld a, c\nor b"),
            2 => (self.rng.u16(1..40), "dec c"),
            _ => (self.rng.u16(0x100..0x2800), "dec b"),
        };
        // A long loop stays in VRAM and in the cartridge's RAM, where it cannot harm the program.
        let [hl, de] = [(); 2].map(|()| match test {
            "dec bc\nld a, c\nor b" => self.rng.u16(0x8400..0xA100),
            _ => {
                self.pick(&[0x7FF0, 0x8100, 0x9FF0, 0xBFF0, 0xC200, 0xC202, 0xCFF0, 0xDFF0, 0xFE10])
            }
        });
        format!(
            "{}\nld hl, {hl}\nld de, {de}\nld bc, {count}\n{again}:\n{}\n{test}\njr nz, {again}\ncall RecordAll",
            self.pick(&["scf", "and a"]),
            body.join("\n")
        )
    }

    fn control(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => self.pick(&["di", "ei\ndi", "ei\nei"]).into(),
            1 | 2 => "ei".into(),
            3 => format!(
                "di\nld a, {}\nld b, {}\ncall Dma",
                self.pick(&[0x02, 0x45, 0xA0, 0xC1, 0xC1, 0xE1, 0xFE]),
                self.rng.u8(40..44)
            ),
            4 => format!("di\nld a, {}\nldh [rDMA], a", self.rng.u8(0x80..0xA0)),
            5 => format!("call {}InRam", self.pick(&["", "z, ", "nc, "])),
            _ => format!(
                "ld a, {}\nld [$2100], a\ncall {}",
                self.rng.u8(1..BANKS),
                self.pick(&["$4000", "$3FFF"])
            ),
        }
    }

    /// Uses a CGB's banks, palettes, DMA to VRAM or speed switch.
    fn colour(&mut self) -> String {
        self.labels += 1;
        let (again, value) = (format!(".again{}", self.labels), self.rng.u8(..));
        match self.rng.u8(..40) {
            // KEY1 reads FF in DMG mode, where STOP would sleep for good.
            0 => format!(
                "ld hl, rKEY1\nld [hl], 0\nbit 0, [hl]\njr nz, {again}\ninc [hl]\ndb $10, 0\n{again}:"
            ),
            1..8 => format!("ld a, {value}\nldh [rSVBK], a"),
            8..14 => format!("ld a, {value}\nldh [rVBK], a"),
            14..20 => format!(
                "ld c, {}\nld b, {value}\n{again}: ldh [c], a\nrlca\nadd a, b\ndec b\njr nz, {again}",
                self.pick(&[0x69, 0x6B])
            ),
            20..24 => format!(
                "call LcdOn\nld a, {}\nldh [rHDMA5], a\n{again}: ldh a, [rHDMA5]\nrla\njr nc, {again}",
                self.rng.u8(0x80..0x88)
            ),
            _ => {
                let source =
                    self.pick(&[0x01, 0x3F, 0x40, 0x7F, 0x90, 0xA0, 0xC1, 0xCF, 0xD8, 0xDF, 0xFF]);
                let length = self.pick(&[value, value & 0x83]);
                let bytes = [source, self.rng.u8(..), self.rng.u8(..), self.rng.u8(..), length];
                let writes = bytes
                    .iter()
                    .zip(0..)
                    .map(|(byte, at)| format!("ld a, {byte}\nldh [rHDMA1 + {at}], a\n"));
                writes.collect()
            }
        }
    }

    /// An address that is safe to write, often at the edge of its kind of memory.
    fn address(&mut self) -> u16 {
        let edges = [
            0x7FFF, 0x8000, 0x9FFF, 0xA000, 0xBFFF, 0xDFFF, 0xE000, 0xFDFF, 0xFE9F, 0xFEFF, 0xFF0F,
            0xFF43, 0xFF80, 0xFFFE, 0xFFFF,
        ];
        match self.rng.u8(..4) {
            0 => self.rng.u16(0x8000..0xC800),
            1 => self.rng.u16(0xFE00..0xFEA0),
            _ => self.pick(&edges),
        }
    }

    fn register(&mut self) -> &'static str {
        self.pick(&["a", "b", "c", "d", "e", "h", "l"])
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}
