//! The arguments of the emulator's GPU kernels. The host fills these structs and the kernels read
//! them, so each is defined once, here.
//!
//! Each kernel takes one struct, whose documentation is the contract of a launch.

use core::marker::PhantomData;

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::cartridge::Chip;
use crate::course::Conditions;
use crate::fast::{GroupPlaces, Word};
use crate::location::Location;
use crate::program::Instruction;
use crate::run::{Limit, Plan};
use crate::screen::ChangeLog;
use crate::screen::observe::View;
use crate::span::Span;
use crate::tiles::TileGrid;
use crate::watchpoints::{Assignment, Entry, Point};

/// A trait for the structs that each hold the arguments of one GPU kernel.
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
    "run_course": RunCourse,
    "run_general": RunGeneral,
    "run_linked": RunLinked,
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

/// The element of an array of [machines](crate::Machine), of the model that the kernel was built
/// for.
#[derive(Clone, Copy)]
pub enum Machine {}

/// The element of an array of [pictures](crate::Picture), of the model that the kernel was built
/// for.
#[derive(Clone, Copy)]
pub enum Picture {}

/// The address of an array of `T` in a GPU's global memory. Zero stands for no array.
pub type Array<T> = Pointer<PhantomData<T>>;

/// The type behind [`Array`]. Its parameter is a `PhantomData`, because deriving `Pod` demands that
/// of the parameter, and most elements are not `Pod`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pointer<Element> {
    /// The address of the array's first element in the GPU's global memory.
    pub address: u64,
    element: PhantomData<Element>,
}

impl<T> Array<T> {
    /// The null address, which tells a kernel that there is no array.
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

/// An array of `T` in a GPU's global memory, with its length.
pub type Slice<T> = Counted<PhantomData<T>>;

/// The type behind [`Slice`]. Its parameter is a `PhantomData`, as that of [`Pointer`] is.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Counted<Element> {
    address_and_len: [u64; 2],
    element: PhantomData<Element>,
}

impl<T> Slice<T> {
    /// An array with no elements.
    pub const EMPTY: Self = Self::new(Array::NONE, 0);

    /// Returns an array of `len` elements, or one with a row of `len` elements for each env. If
    /// there is no array, the address is a dangling one, since even an empty slice needs one.
    pub const fn new(array: Array<T>, len: usize) -> Self {
        let address = if array.address == 0 { align_of::<T>() as u64 } else { array.address };
        Self { address_and_len: [address, len as u64], element: PhantomData }
    }

    /// Returns whether the array, or each of its rows, has no elements.
    pub fn is_empty(&self) -> bool {
        self.address_and_len[1] == 0
    }

    /// Returns the array and the length that [`Self::new`] was given.
    #[inline(always)]
    pub fn parts(self) -> (Array<T>, usize) {
        (Array::at(self.address_and_len[0]), self.address_and_len[1] as usize)
    }
}

/// One game of a batch as a GPU kernel is given it: its cartridge and its start states.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct GameDescriptor {
    /// The cartridge's ROM followed by the boot ROM, in one array on the GPU.
    pub roms: Array<u8>,
    /// The ROM's table of control words, as [`predecode`](crate::fast::predecode) has filled it.
    pub words: Array<Word>,
    /// The kind of mapper chip that the cartridge has.
    pub chip: Chip,
    /// The length of the ROM.
    pub rom_bytes: u32,
    /// The length of the cartridge's RAM.
    pub ram_bytes: u32,
    /// The length of the boot ROM, which may be 0.
    pub boot_rom_bytes: u32,
    /// Which of the batch's start states are this game's.
    pub starts: Span,
}

/// The envs of a batch, and the games that they run.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Envs {
    /// A valid machine for each env.
    pub machines: Array<Machine>,
    /// A row for each env, which begins with its cartridge's RAM.
    pub rams: Slice<u8>,
    /// A row for each env with its [annex](crate::program::Notes::annex).
    pub annexes: Slice<u64>,
    /// The descriptor of each game that a machine names.
    pub games: Array<GameDescriptor>,
}

/// Which envs or stored states a kernel acts on, with a number for each, such as how many frames to
/// run or which state to copy from.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Selection {
    /// A byte for each env, slot or start state, which leaves it out of the selection if the byte
    /// is zero. With no array, the mask leaves nothing out.
    pub mask: Array<u8>,
    /// The number that a kernel is given for each env or stored state, such as how many frames to
    /// run, where a negative number makes the kernel skip it. With no array, each has `constant`.
    pub numbers: Array<i32>,
    /// The number that a kernel is given for every env or stored state that it acts on, such as how
    /// many frames to run, if there is no `numbers` array.
    pub constant: u32,
    /// The least and the greatest value allowed for the number, such as a count of frames, that a
    /// kernel is given for each env or stored state. The kernel skips any whose number is outside
    /// these bounds.
    pub bounds: [u32; 2],
    /// How the two rows of a pair share their mask and their numbers.
    pub pairing: Pairing,
}

/// How the two envs or slots of a linked pair, which are rows 2n and 2n + 1, share a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Pairing {
    /// Each row is by itself.
    None,
    /// Both rows are selected if either is, with the greater of their numbers.
    Count,
    /// Like `Count`, but the number names a pair by either of its rows, and each row gets its own half.
    Index,
}

impl Pairing {
    /// Returns the number of a row, if it is selected, given what each row would have by itself.
    #[inline(always)]
    pub fn join(self, row: usize, alone: impl Fn(usize) -> Option<u32>) -> Option<u32> {
        let joined = if self == Self::None { alone(row) } else { alone(row).max(alone(row ^ 1)) };
        joined.map(|number| if self == Self::Index { number & !1 | row as u32 & 1 } else { number })
    }
}

impl Selection {
    /// The selection that makes a kernel act on every env or stored state, and passes it the number
    /// 0 for each.
    pub const ALL: Self = Self {
        mask: Array::NONE,
        numbers: Array::NONE,
        constant: 0,
        bounds: [0, u32::MAX],
        pairing: Pairing::None,
    };

    /// Returns a selection of the envs, slots or start states whose byte of `mask` is not zero, and
    /// gives them all `number`.
    pub fn masked(mask: Array<u8>, number: u32) -> Self {
        Self { mask, constant: number, ..Self::ALL }
    }

    /// Returns a selection that gives each env, slot or start state its element of `numbers`, and
    /// leaves out those whose element is negative.
    pub fn each(numbers: Array<i32>) -> Self {
        Self { numbers, ..Self::ALL }
    }

    /// Narrows the selection of envs or stored states that a kernel acts on, to leave out those for
    /// which it is given the number 0, such as an env with no frames to run.
    pub fn positive(self) -> Self {
        Self { bounds: [1, self.bounds[1]], ..self }
    }

    /// Narrows the selection of envs or stored states that a kernel acts on, to leave out those for
    /// which the number that it is given, such as the index of a state to copy, is `len` or more.
    pub fn below(self, len: usize) -> Self {
        match len.checked_sub(1) {
            Some(last) => {
                Self { bounds: [self.bounds[0], last.try_into().unwrap_or(u32::MAX)], ..self }
            }
            None => Self { bounds: [1, 0], ..self },
        }
    }
}

/// The watchpoints of a batch and their results for every env, as arrays on the GPU. The fields are
/// those of [`Watchpoints`](crate::Watchpoints).
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
#[allow(missing_docs, reason = "they are described where they are borrowed")]
pub struct Watchlist {
    pub table: Slice<Entry>,
    pub marks: Slice<u8>,
    pub points: Slice<Point>,
    pub captured: Slice<Location>,
    pub assignments: Slice<Assignment>,
    pub code: Slice<Instruction>,
    /// A row of hit counts for each env.
    pub hits: Slice<u32>,
    /// A row of captured bytes for each env.
    pub captures: Slice<u8>,
}

/// The locations of the bytes that a kernel reads or writes in each env: a list, or a range of
/// addresses.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Places {
    /// The `len` locations that a kernel reads or writes in each env. With no array, they are the
    /// consecutive addresses from `first`.
    pub list: Array<Location>,
    /// The first of the consecutive addresses that a kernel reads or writes in each env, if there
    /// is no `list`.
    pub first: u32,
    /// The number of bytes that a kernel reads or writes in each env.
    pub len: u32,
}

/// The 16 bytes that a thread copies at a time.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Chunk([u32; 4]);

/// The source or destination of a copy on the GPU: evenly spaced rows of 16-byte chunks.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Rows {
    /// The GPU address of the first row of a copy's source or destination.
    pub first: Array<Chunk>,
    /// The distance from the start of one row of a copy's source or destination to the start of the
    /// next, in 16-byte chunks.
    pub stride: u64,
}

/// The arguments of the `run` kernel, which runs envs, at most `lanes` to a warp and one warp to a
/// block. Every array of envs has an element for each env that `order` lists.
///
/// Every env must run `game`.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Run {
    /// The batch of envs, of which the `run` kernel runs those that `order` lists.
    pub envs: Envs,
    /// The picture of each env, or no array if nothing is to be drawn.
    pub pictures: Array<Picture>,
    /// Each env's log of the changes that affect its picture. The logs are needed only if there are
    /// `pictures`.
    pub logs: Array<ChangeLog>,
    /// The descriptor of the batch's first game. As an argument, it takes none of a thread's
    /// registers.
    pub game: GameDescriptor,
    /// The buttons of each env. With an array, each env begins the frames that `plan` describes;
    /// with none, it goes on with the frames that an earlier launch left unfinished.
    pub buttons: Array<u8>,
    /// The number of frames that each env is to run, up to the number in `plan`. An env that this
    /// selection leaves out runs none.
    pub frames: Selection,
    /// For how many frames each env holds its buttons, in place of the number in `plan`, or no array.
    /// A negative number counts as 0.
    pub holds: Array<i32>,
    /// The array in which the kernel notes the effort of each env that it runs, in passes of
    /// a sprint.
    pub efforts: Array<u32>,
    /// The numbers of the envs to run, in the order in which they fill the warps. No env is listed
    /// twice, and [`NO_ENV`](crate::fast::NO_ENV) leaves a lane empty.
    pub order: Array<u32>,
    /// How many frames the envs are to run, how long they hold their buttons and whether they draw,
    /// which takes effect only if there are `buttons`. Each env's own buttons and number of frames
    /// replace those given here.
    pub plan: Plan,
    /// The most frames and dots for which this launch of the kernel runs each env.
    pub limit: Limit,
    /// How many places `order` has.
    pub count: u32,
    /// How many places of `order` each warp takes.
    pub lanes: u32,
    /// How long a warp's lanes may wait, on average, for the others to leave the branch-free
    /// instruction loop, in sixteenths of a pass of that loop.
    pub max_wait: u16,
    /// For how many clocks of another lane's way to its next event a lane waits before it takes its own.
    pub near_event: u16,
}

/// The arguments of the `run_course` kernel, which is the `run` kernel with a
/// [`Course`](crate::Course) for each step.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct RunCourse {
    /// The envs to run, and how.
    pub run: Run,
    /// The conditions of each game. A game that has no element here has none.
    pub conditions: Slice<Conditions>,
    /// The programs of the conditions.
    pub code: Slice<Instruction>,
    /// The presses of buttons that the machines' steps refer to.
    pub presses: Slice<Plan>,
    /// The earlier picture of each env, or no array if pictures are not pooled.
    pub earlier_pictures: Array<Picture>,
}

/// The arguments of the `run_general` kernel, which is the `run_course` kernel with all else that
/// costs speed: watchpoints, sound, and a game for each env.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct RunGeneral {
    /// The envs to run, and how. Their games may be any.
    pub course: RunCourse,
    /// The watchpoints, and where their results go.
    pub watchlist: Watchlist,
    /// Where the envs' sound goes.
    pub speakers: Speakers,
}

/// The arguments of the `run_linked` kernel, which is the `run_general` kernel for [pairs](crate::link).
///
/// The order must list whole pairs, each with its even env first, and `lanes` must be even. The two
/// machines of a pair must be given the same number of frames.
#[derive(Clone, Copy, NoUninit)]
#[repr(transparent)]
pub struct RunLinked(pub RunGeneral);

/// The [speakers](crate::Speaker) of some envs of a batch.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Speakers {
    /// A row of words for each speaker.
    pub rows: Slice<u32>,
    /// The number of each env's own row, or -1 if it has none. With no array, no env has one.
    pub row_of_env: Array<i32>,
}

impl Speakers {
    /// The speakers of a batch that makes no sound.
    pub const NONE: Self = Self { rows: Slice::EMPTY, row_of_env: Array::NONE };
}

/// All that a batch has on a GPU, for the kernels of a higher layer. Each array has an element or a
/// row for each env.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Batch {
    /// The machines, with their games and annexes.
    pub envs: Envs,
    /// The picture of each env, or no array if the batch has none.
    pub pictures: Array<Picture>,
    /// The observation of each env.
    pub observations: Slice<u8>,
    /// The hit counts of each env.
    pub hits: Slice<u32>,
    /// The captured bytes of each env.
    pub captures: Slice<u8>,
}

/// The size of the launches of [`Run`] that a step is cut into.
#[derive(Clone, Copy, Debug)]
pub struct LaunchSize {
    /// The most frames in a launch.
    pub frames: u32,
    /// The most envs in a launch, for each multiprocessor. The last launch also has the order's spare
    /// places, which busy envs may have pushed other envs into.
    pub envs_per_multiprocessor: usize,
}

impl LaunchSize {
    /// How many envs a multiprocessor runs at once, at the 128 registers that a thread takes.
    pub const RESIDENT_ENVS: usize = 512;
    /// The size of a launch on a system where a kernel may run for any time.
    pub const LONG: Self = Self { frames: 32, envs_per_multiprocessor: 2048 };
    /// The size of a launch on a system that resets a GPU whose kernel takes 2 s, as Windows does.
    /// A frame with no idle time takes up to 20 ms.
    pub const SHORT: Self = Self { frames: 8, envs_per_multiprocessor: Self::RESIDENT_ENVS };
}

/// The arguments of the `observe` kernel, which makes observations from pictures, one env in each
/// block. Each array has an element or a row for each block.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Observe {
    /// The picture of each env, from which the kernel makes its observation.
    pub pictures: Array<Picture>,
    /// The array in GPU memory into which the kernel writes each env's observation.
    pub observations: Array<u32>,
    /// The envs whose pictures the kernel turns into observations.
    pub selection: Selection,
    /// The form of the observations.
    pub view: View,
    /// Unused bytes that fill the struct to its alignment.
    pub padding: u32,
}

/// The arguments of the `observe_tiles` kernel, which makes grids of tile numbers, one env in each
/// block. Each array has an element or a row for each block.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ObserveTiles {
    /// The machine of each env, whose tile map the kernel reads.
    pub machines: Array<Machine>,
    /// The picture of each env, whose scrolling the grid may follow.
    pub pictures: Array<Picture>,
    /// The array to which the kernel writes each env's grid of tile numbers.
    pub observations: Array<u16>,
    /// The envs for which the kernel makes grids of tile numbers.
    pub selection: Selection,
    /// The rectangle of the tile map to observe.
    pub grid: TileGrid,
}

/// The arguments of the `gather` kernel, which reads a row of bytes from each env, one env in each
/// block.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Gather {
    /// The envs that the `gather` kernel reads from, one for each block.
    pub envs: Envs,
    /// The locations of the bytes that the `gather` kernel reads from each env.
    pub places: Places,
    /// The array to which the `gather` kernel writes what it reads, in a row of `places.len` bytes
    /// for each env.
    pub rows: Array<u8>,
}

/// The arguments of the `scatter` kernel, which writes a row of bytes, in order, to each selected
/// env, one env in each thread.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Scatter {
    /// The `count` envs, of which the `scatter` kernel writes to those that are selected.
    pub envs: Envs,
    /// The locations that the `scatter` kernel writes to in each selected env.
    pub places: Places,
    /// The values that the `scatter` kernel writes, in a row of `places.len` bytes for each env, or
    /// in one shared row if `stride` is 0.
    pub rows: Array<u8>,
    /// Which of the `count` envs to write to.
    pub selection: Selection,
    /// The distance in bytes between successive envs' rows in the array of values that the
    /// `scatter` kernel writes to the envs' memory. With 0, all envs share a row.
    pub stride: u32,
    /// How many envs the `scatter` kernel, which writes bytes to the memory of selected envs, is
    /// launched for. Envs that are not selected count too.
    pub count: u32,
}

/// The arguments of the kernel that copies the start of a row of `from` to each selected row of
/// `to`, one row in each block. A row is the GPU memory that holds data of one env or of one stored
/// state, and the two sides do not overlap.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CopyRows {
    /// The rows of GPU memory that the copy kernel reads. They include every row that the selection
    /// asks for.
    pub from: Rows,
    /// The rows of GPU memory that the copy kernel may write, one for each block of threads.
    pub to: Rows,
    /// Which destination rows the copy kernel writes, each with the number of the source row to
    /// copy.
    pub selection: Selection,
    /// How many 16-byte chunks the copy kernel copies from the start of each source row.
    pub chunks: u32,
    /// 1 if the copy kernel fills each destination row from the source row at the same index, and 0
    /// if it uses the source row whose number is given for that destination.
    pub from_same_row: u32,
}

/// The arguments of the kernel that picks the saved state from which each env that is being reset
/// starts again, one env in each thread. Each array has `count` elements.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PickStarts {
    /// The envs, each of which starts its own game again.
    pub envs: Envs,
    /// The seed of each env.
    pub seeds: Array<u64>,
    /// Where the number of each env's start state goes, or -1 if the env is not selected.
    pub picks: Array<i32>,
    /// The envs that are being reset. If it has pairs, both envs of each pick by the seed of the first.
    pub selection: Selection,
    /// 0 to pick a start state. Otherwise the pick is a number below this one, such as of frames to
    /// idle for.
    pub choices: u32,
    /// How many envs the kernel that picks start states covers, selected or not.
    pub count: u32,
}

/// The arguments of the kernel that ends a reset once the start states are copied: it varies DIV
/// and advances the seed of each selected env, one env in each thread. Each array has `count`
/// elements.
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
    pub varies_div: u16,
    /// 1 to fill the RAM of a machine at power-on from the seed, and otherwise 0.
    pub varies_ram: u16,
    /// How many envs the kernel that ends a reset covers, selected or not.
    pub count: u32,
}

/// The arrays of a counting sort that orders envs by [`group`](crate::fast::group), so that envs
/// that will behave alike share a warp. Three kernels run on them in turn: [`CountGroups`],
/// [`PlaceGroups`] and [`ListGroups`].
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Sort {
    /// The effort of each env in its last launch, which is about how many passes it made in
    /// sprints.
    pub efforts: Array<u32>,
    /// The buttons of each env, or no array to take them from the plans of the `machines`.
    pub buttons: Array<u8>,
    /// The machine of each env.
    pub machines: Array<Machine>,
    /// The array that receives each env's group number, which is the key of the sort.
    pub groups: Array<u16>,
    /// The words of a [`GroupCounts`](crate::fast::GroupCounts). All are zero before the sort.
    pub counts: Array<u32>,
    /// The array that receives the places of each group in the order.
    pub group_places: Array<GroupPlaces>,
    /// Where the sorted numbers of the envs go. It has `envs + spare` places.
    pub order: Array<u32>,
    /// How many envs are sorted into groups.
    pub envs: u64,
    /// How many places of the order stay empty. Those that are not beside busy envs are at its end.
    pub spare: u32,
    /// How many of the envs the GPU runs at once.
    pub resident: u32,
}

/// The arguments of the first kernel of the sort of envs, which empties the order, notes each env's
/// group and counts the envs of each group. It has a thread for each place of the order.
#[derive(Clone, Copy, NoUninit)]
#[repr(transparent)]
pub struct CountGroups(pub Sort);

/// The arguments of the second kernel of the counting sort that puts similar envs into the same
/// warps. Each thread works out the places of one group in the sorted order.
#[derive(Clone, Copy, NoUninit)]
#[repr(transparent)]
pub struct PlaceGroups(pub Sort);

/// The arguments of the last kernel of the counting sort that puts similar envs into the same
/// warps. It lists the envs group by group. Any number of threads take the envs in turn, so the fewer
/// there are, the closer each group comes to being in the order of its envs' numbers.
#[derive(Clone, Copy, NoUninit)]
#[repr(transparent)]
pub struct ListGroups(pub Sort);
