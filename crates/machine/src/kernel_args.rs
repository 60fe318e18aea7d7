//! The arguments of the emulator's GPU kernels. The host fills these structs and the kernels read
//! them, so each is defined once, here.
//!
//! Each kernel takes one struct, whose documentation is the contract of a launch.

use core::marker::PhantomData;

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::cartridge::Chip;
use crate::fast::Op;
use crate::location::Location;
use crate::machine::Machine;
use crate::run::{Limit, Plan};
use crate::screen::ChangeLog;
use crate::screen::observe::View;
use crate::screen::picture::Picture;
use crate::tiles::TileGrid;
use crate::watchpoints::Point;

/// The arguments of one kernel.
pub trait KernelArgs: NoUninit {
    /// The name of the kernel that takes these arguments.
    const KERNEL: &'static str;
}

/// Implements [`KernelArgs`] for each struct, and lists the kernels' names.
macro_rules! kernels {
    ($($name:literal: $args:ty),* $(,)?) => {
        $(impl KernelArgs for $args {
            const KERNEL: &'static str = $name;
        })*

        /// The name of every kernel of the emulator.
        pub const KERNELS: &[&str] = &[$($name),*];
    };
}

kernels! {
    "run": Run,
    "observe": Observe,
    "observe_tiles": ObserveTiles,
    "gather": Gather,
    "scatter": Scatter,
    "copy_rows": CopyRows,
    "pick_starts": PickStarts,
    "begin_episodes": BeginEpisodes,
    "count_groups": CountGroups,
    "place_groups": PlaceGroups,
    "list_groups": ListGroups,
}

/// The address of an array of `T` in a GPU's global memory. Zero stands for no array.
pub type Array<T> = Pointer<PhantomData<T>>;

/// The type behind [`Array`]. Its parameter is a `PhantomData`, because deriving `Pod` demands that
/// of the parameter, and most elements are not `Pod`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pointer<Element> {
    /// The address of the first element.
    pub address: u64,
    element: PhantomData<Element>,
}

impl<T> Array<T> {
    /// The absence of an array.
    pub const NONE: Self = Self::at(0);

    /// Returns the array whose first element is at `address`.
    #[inline(always)]
    pub const fn at(address: u64) -> Self {
        Self { address, element: PhantomData }
    }

    /// Returns whether this array is [`Self::NONE`].
    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.address == 0
    }

    /// Returns the array without its first `count` elements.
    pub fn skip(self, count: usize) -> Self {
        Self::at(self.address + (count * size_of::<T>()) as u64)
    }
}

/// A cartridge's ROMs, its mapper and the size of its RAM.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CartridgeDescriptor {
    /// The ROM, and then the boot ROM.
    pub roms: Array<u8>,
    /// The mapper.
    pub chip: Chip,
    /// The length of the ROM.
    pub rom_bytes: u32,
    /// The length of each env's cartridge RAM.
    pub ram_bytes: u32,
    /// The length of the boot ROM, which may be 0.
    pub boot_rom_bytes: u32,
}

/// The envs of a batch, and the cartridge that they share.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Envs {
    /// A valid machine for each env.
    pub machines: Array<Machine>,
    /// The cartridge RAM of each env. The address is not zero, even if the cartridge has no RAM.
    pub rams: Array<u8>,
    /// The cartridge that every env has plugged in.
    pub cartridge: CartridgeDescriptor,
}

/// Which rows a kernel acts on, with a number for each. A row is an env, a slot or a start state.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Selection {
    /// A byte for each row, which leaves the row out if it is zero. With no array, none is left
    /// out.
    pub mask: Array<u8>,
    /// The number of each row, of which a negative one leaves the row out. With no array, every row
    /// has `constant`.
    pub numbers: Array<i32>,
    /// The number of every row, if there are no `numbers`.
    pub constant: u32,
    /// The least and the greatest number of a row that is not left out.
    pub bounds: [u32; 2],
    _padding: u32,
}

impl Selection {
    /// The selection of every row, each with the number 0.
    pub const ALL: Self = Self {
        mask: Array::NONE,
        numbers: Array::NONE,
        constant: 0,
        bounds: [0, u32::MAX],
        _padding: 0,
    };

    /// Selects the rows whose byte of `mask` is not zero, all with one number.
    pub fn masked(mask: Array<u8>, number: u32) -> Self {
        Self { mask, constant: number, ..Self::ALL }
    }

    /// Selects the rows whose element of `numbers` is not negative.
    pub fn each(numbers: Array<i32>) -> Self {
        Self { numbers, ..Self::ALL }
    }

    /// Narrows the selection to leave out the rows whose number is 0.
    pub fn positive(self) -> Self {
        Self { bounds: [1, self.bounds[1]], ..self }
    }

    /// Narrows the selection to leave out the rows whose number is `len` or more.
    pub fn below(self, len: usize) -> Self {
        match len.checked_sub(1) {
            Some(last) => {
                Self { bounds: [self.bounds[0], last.try_into().unwrap_or(u32::MAX)], ..self }
            }
            None => Self { bounds: [1, 0], ..self },
        }
    }
}

/// The watchpoints of a batch, and their results for every env. No address is zero.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Watchlist {
    /// The `point_count` watched instructions.
    pub points: Array<Point>,
    /// The `capture_count` bytes to capture, point after point.
    pub captured: Array<Location>,
    /// A row of `point_count` counts for each env.
    pub hits: Array<u32>,
    /// A row of `capture_count` bytes for each env.
    pub captures: Array<u8>,
    /// How many instructions are watched.
    pub point_count: u32,
    /// How many bytes are captured for each env.
    pub capture_count: u32,
    /// 1 if a watched instruction lies outside the ROM, and otherwise 0.
    pub reach_into_ram: u64,
}

/// The bytes to read or write in each env.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Places {
    /// `len` locations. With no array, they are the addresses from `first`.
    pub list: Array<Location>,
    /// The first address, if there is no `list`.
    pub first: u32,
    /// How many bytes there are.
    pub len: u32,
}

/// The 16 bytes that a thread copies at a time.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Chunk([u32; 4]);

/// Rows of chunks at equal distances.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Rows {
    /// The start of the first row.
    pub first: Array<Chunk>,
    /// The chunks from the start of one row to the start of the next.
    pub stride: u64,
}

/// Runs envs, `lanes` of them to a warp and one warp to a block. Every array of envs has an element
/// for each env that `order` lists.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Run {
    /// The envs of the batch.
    pub envs: Envs,
    /// The picture of each env, or no array if nothing is to be drawn.
    pub pictures: Array<Picture>,
    /// The change log of each env, if there are `pictures`.
    pub logs: Array<ChangeLog>,
    /// The control word of each byte of the ROM.
    pub ops: Array<Op>,
    /// The instructions that are watched, and where their results go.
    pub watchlist: Watchlist,
    /// The buttons of each env. With an array, the launch begins `plan`. With none, each env goes
    /// on with the plan that it has.
    pub buttons: Array<u8>,
    /// How many frames of the plan each env runs. One that is left out runs none.
    pub frames: Selection,
    /// Where to note the effort of each env that runs.
    pub efforts: Array<u32>,
    /// The `count` envs to run, none of them twice.
    pub order: Array<u32>,
    /// The plan to begin, but for each env's own buttons and frames.
    pub plan: Plan,
    /// How far this launch takes each env.
    pub limit: Limit,
    /// How many envs `order` lists.
    pub count: u32,
    /// How many lanes of each warp have an env.
    pub lanes: u32,
    /// How long lanes wait for a sprint to end, in sixteenths of an instruction each.
    pub max_wait: u32,
}

/// The size of the launches of [`Run`] that a step is cut into.
#[derive(Clone, Copy, Debug)]
pub struct LaunchSize {
    /// The most frames in a launch.
    pub frames: u32,
    /// The most envs in a launch, for each multiprocessor. A multiprocessor holds 512 at once.
    pub envs_per_multiprocessor: usize,
}

impl LaunchSize {
    /// The size of a launch on a system where a kernel may run for any time.
    pub const LONG: Self = Self { frames: 32, envs_per_multiprocessor: 2048 };
    /// The size of a launch on a system that resets a GPU whose kernel takes 2 s, as Windows does.
    /// A frame with no idle time takes up to 20 ms.
    pub const SHORT: Self = Self { frames: 8, envs_per_multiprocessor: 512 };
}

/// Makes observations from pictures, one env in each block. Each array has an element or a row for
/// each block.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Observe {
    /// The picture of each env.
    pub pictures: Array<Picture>,
    /// Where each env's observation goes.
    pub observations: Array<u32>,
    /// The envs to observe.
    pub selection: Selection,
    /// The form of the observations.
    pub view: View,
    /// Unused bytes that fill the struct to its alignment.
    pub padding: u32,
}

/// Makes grids of tile numbers, one env in each block. Each array has an element or a row for each
/// block.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ObserveTiles {
    /// The machine of each env.
    pub machines: Array<Machine>,
    /// The picture of each env, whose scrolling the grid may follow.
    pub pictures: Array<Picture>,
    /// Where each env's grid goes.
    pub observations: Array<u16>,
    /// The envs to observe.
    pub selection: Selection,
    /// The rectangle of the tile map to observe.
    pub grid: TileGrid,
}

/// Reads a row of bytes from each env, one env in each block.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Gather {
    /// An env for each block.
    pub envs: Envs,
    /// The bytes to read.
    pub places: Places,
    /// Where the bytes go: a row of `places.len` for each block.
    pub rows: Array<u8>,
}

/// Writes a row of bytes, in order, to each selected env, one env in each thread.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Scatter {
    /// The `count` envs.
    pub envs: Envs,
    /// The bytes to write.
    pub places: Places,
    /// The values: a row of `places.len` for each env.
    pub rows: Array<u8>,
    /// Which of the `count` envs to write to.
    pub selection: Selection,
    /// The bytes from the start of one row to the start of the next. With 0, all envs share a row.
    pub stride: u32,
    /// How many envs there are.
    pub count: u32,
}

/// Copies the start of a row of `from` to each selected row of `to`, one row in each block. The two
/// sides do not overlap.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CopyRows {
    /// The source, which has every row that is taken.
    pub from: Rows,
    /// The destination, which has a row for each block.
    pub to: Rows,
    /// The rows of `to` to write, each with the number of the row of `from` to take.
    pub selection: Selection,
    /// How many chunks of a row to copy.
    pub chunks: u32,
    /// 1 to take each row from the same row of `from`, whatever its number, and otherwise 0.
    pub from_same_row: u32,
}

/// Works out which start state each selected env takes next, one env in each thread. Each array has
/// `count` elements.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PickStarts {
    /// The seed of each env.
    pub seeds: Array<u64>,
    /// Where the number of each env's start state goes, or -1 if the env is not selected.
    pub picks: Array<i32>,
    /// The envs that are being reset.
    pub selection: Selection,
    /// How many start states there are.
    pub starts: u32,
    /// How many envs there are.
    pub count: u32,
}

/// Ends a reset, once the start states are copied: varies DIV and moves the seeds on, one env in
/// each thread. Each array has `count` elements.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct BeginEpisodes {
    /// The machine of each env, which is valid if the env is selected.
    pub machines: Array<Machine>,
    /// The seed of each env.
    pub seeds: Array<u64>,
    /// The envs that are being reset.
    pub selection: Selection,
    /// 1 to set DIV from the seed, and otherwise 0.
    pub varies_div: u32,
    /// How many envs there are.
    pub count: u32,
}

/// The arrays of a counting sort of envs by [`group`](crate::fast::group). Three kernels run on
/// them in turn: [`CountGroups`], [`PlaceGroups`] and [`ListGroups`].
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Sort {
    /// The effort of each env in its last launch.
    pub efforts: Array<u32>,
    /// The buttons of each env.
    pub buttons: Array<u8>,
    /// Where the group of each env is noted.
    pub groups: Array<u16>,
    /// A count for each group. All are zero before the sort.
    pub counts: Array<u32>,
    /// Where the start of each group is noted, and after those whether grouping pays.
    pub starts: Array<u32>,
    /// Where the sorted numbers of the envs go.
    pub order: Array<u32>,
    /// How many envs there are.
    pub envs: u32,
    /// How many envs the GPU runs at once.
    pub resident_envs: u32,
}

/// Notes the group of each env and counts the envs of each group, one env in each thread.
#[derive(Clone, Copy, NoUninit)]
#[repr(transparent)]
pub struct CountGroups(pub Sort);

/// Works out where each group starts, one group in each thread. One more thread decides whether
/// grouping pays.
#[derive(Clone, Copy, NoUninit)]
#[repr(transparent)]
pub struct PlaceGroups(pub Sort);

/// Lists the envs group by group if that pays, and otherwise by number, one env in each thread.
#[derive(Clone, Copy, NoUninit)]
#[repr(transparent)]
pub struct ListGroups(pub Sort);
