//! The page on which a person plays a game and writes its game file.

mod document;
mod history;
mod jobs;
mod player;
mod requests;
mod search;
mod states;
#[cfg(test)]
mod tests;
mod timeline;
mod variables;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;
use swarmboy::{Address, Buttons, Sound, Step};
use swarmboy_gym::Draft;

use self::document::Document;
use self::jobs::{Hardware, Job};
use self::player::Player;
use self::requests::Request;
use self::search::Search;
use self::states::{Archive, SavedStates};
use self::variables::Labels;
use crate::server::{Requests, Server, png_url};
use crate::{Error, Result};

/// How many frames pass in each tick of fast-forward, and are taken back in each tick of rewind.
const FAST_FRAMES: u32 = 6;
const REWOUND_FRAMES: u32 = 2;
/// The ticks from one view of the variables and the plots to the next.
const TICKS_PER_VIEW: u64 = 8;
/// For how long the page must have been quiet before a paused game's history is made again.
const QUIET: Duration = Duration::from_millis(120);

/// What a [`Workbench`] is given besides its game file.
pub struct Options {
    /// The game's name, for the page's title.
    pub title: String,
    /// The keys that the command's flags have set in the draft, in any form that tells one set of them
    /// from another. Unsaved changes come back only with the same.
    pub flags: String,
    /// The workbench's own folder.
    pub folder: PathBuf,
    /// A folder of `explore`'s results to browse.
    pub archive: Option<PathBuf>,
    /// The port of loopback to listen on, or 0 for any that is free.
    pub port: u16,
    /// A function that sets the backend and the like for the swarms of trials and scans.
    pub hardware: Hardware,
}

/// A game that is played in a browser, with the game file that is being written for it.
pub struct Workbench {
    server: Server,
    requests: Requests,
    folder: PathBuf,
    hardware: Hardware,
    document: Document,
    labels: Labels,
    player: Player,
    controls: Controls,
    /// Whether the page has asked for the game's sound.
    has_sound: bool,
    states: SavedStates,
    archive: Option<Archive>,
    search: Search,
    shown_memory: Address,
    trial: Option<Job>,
    scan: Option<Job>,
    /// How many notices there have been, by which the page tells one from an equal one before it.
    notices: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Speed {
    #[default]
    Normal,
    Fast,
    Rewind,
}

/// What the person is holding down.
#[derive(Default)]
struct Controls {
    held: Buttons,
    /// The buttons that have been down since the last tick, so that a very short tap still counts.
    tapped: Buttons,
    speed: Speed,
    is_paused: bool,
}

impl Controls {
    fn hold(&mut self, buttons: Buttons, speed: Speed) {
        (self.held, self.tapped, self.speed) = (buttons, self.tapped | buttons, speed);
    }
}

impl Workbench {
    /// Starts the game and the server. Nothing moves until [`Self::run`] is called.
    pub fn open(
        draft: Draft,
        Options { title, flags, folder, archive, port, hardware }: Options,
    ) -> Result<Self> {
        let document = Document::open(draft, flags, &folder);
        let game = document.draft.game()?;
        let (server, requests) = Server::start(port, "play.html")?;
        let about = json!({ "title": title, "model": game.model.name(), "folder": folder.to_string_lossy() });
        server.publisher.publish("about", about);
        // A game that begins in play would be lost before the person has found the keys.
        let is_paused = game.start_frames > 0 || !game.states.is_empty();
        let mut workbench = Self {
            labels: Labels::new(&game.symbols),
            states: SavedStates::open(folder.join("states"), &game),
            player: Player::new(game)?,
            controls: Controls { is_paused, ..Controls::default() },
            has_sound: false,
            archive: archive.map(Archive::new),
            search: Search::new(),
            shown_memory: 0xC000.into(),
            trial: None,
            scan: None,
            notices: 0,
            server,
            requests,
            folder,
            hardware,
            document,
        };
        workbench.answer(Request::BrowseArchive { page: 0 })?;
        if workbench.document.has_changes() {
            workbench.tell("The changes that you did not save last time are back.".into());
        } else if workbench.document.differs_from_its_file() {
            workbench.tell(
                "The command's flags have changed the game file. Saving would keep that.".into(),
            );
        }
        Ok(workbench)
    }

    /// Returns the page's address, with its token.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Returns the port that the server listens on.
    pub fn port(&self) -> u16 {
        self.server.port
    }

    /// Plays until `should_stop` says so, and returns a sentence for each thing that is left unsaved or
    /// has been put away. The game stands still while no page is open.
    pub fn run(mut self, should_stop: impl Fn() -> bool) -> Result<Vec<String>> {
        let (period, mut due) = (Step::frames(1).duration(), Instant::now());
        let mut last_request = due;
        self.publish_files();
        for tick in (0..).take_while(|_| !should_stop()) {
            // After a delay, the game catches up by a few frames at most.
            due = (due + period).max(Instant::now() - 3 * period);
            while let Some(text) = self.requests.next_before(due) {
                self.receive(&text);
                last_request = Instant::now();
            }
            if let Err(error) = self.tick(tick, last_request.elapsed() > QUIET) {
                self.controls = Controls { is_paused: true, ..Controls::default() };
                self.complain(&error);
            }
        }
        self.put_away()
    }

    fn receive(&mut self, text: &str) {
        let unknown = |error| {
            Error::refused(format!("the page sent a request that is not valid: {error}"), "")
        };
        let request = serde_json::from_str(text).map_err(unknown);
        let is_of_play =
            matches!(request, Ok(Request::Hold { .. } | Request::Seek { .. } | Request::Step));
        if let Err(error) = request.and_then(|request| self.answer(request)) {
            self.complain(&error);
        }
        if !is_of_play {
            self.publish_files();
        }
    }

    fn tick(&mut self, tick: u64, is_quiet: bool) -> Result {
        if !self.server.publisher.has_viewers() {
            self.controls = Controls { is_paused: self.controls.is_paused, ..Controls::default() };
            return Ok(());
        }
        let buttons = std::mem::take(&mut self.controls.tapped) | self.controls.held;
        match (self.controls.speed, self.controls.is_paused) {
            (Speed::Rewind, _) => {
                self.player.seek(self.player.timeline.position.saturating_sub(REWOUND_FRAMES))?
            }
            (Speed::Fast, _) => self.player.play(buttons, FAST_FRAMES)?,
            (Speed::Normal, false) if self.has_sound => {
                let sound = self.player.play_aloud(buttons)?;
                let bytes =
                    sound.samples().as_flattened().iter().flat_map(|level| level.to_le_bytes());
                let samples = BASE64_STANDARD.encode(Vec::from_iter(bytes));
                // The tick tells two frames of the same sound apart.
                let sound = json!({ "tick": tick, "rate": Sound::SAMPLE_RATE, "samples": samples });
                self.server.publisher.publish("sound", sound);
            }
            (Speed::Normal, false) => self.player.play(buttons, 1)?,
            (Speed::Normal, true) if is_quiet => self.player.refresh()?,
            (Speed::Normal, true) => {}
        }
        let (player, publisher) = (&mut self.player, &self.server.publisher);
        publisher.publish(
            "screen",
            png_url(&player.with_swarm(|swarm| swarm.screen(0))?.to_png()).into(),
        );
        let time = json!({
            "position": player.timeline.position,
            "length": player.timeline.inputs.len(),
            "is_paused": self.controls.is_paused,
            "can_go_back": player.earlier.is_some(),
        });
        publisher.publish("time", time);
        if tick.is_multiple_of(TICKS_PER_VIEW) {
            publisher.publish("variables", variables::view(player, &self.labels)?);
            publisher.publish("history", json!(player.history.samples));
            publisher.publish("search", self.search.view(player, &self.labels)?);
            publisher.publish(
                "memory",
                variables::memory_view(player, self.shown_memory, &self.labels)?,
            );
        }
        Ok(())
    }

    fn publish_files(&self) {
        self.server.publisher.publish("file", self.document.view(&self.player.game));
        self.server.publisher.publish("states", self.states.view());
    }

    fn tell(&mut self, text: String) {
        self.notify(text, false);
    }

    fn complain(&mut self, error: &Error) {
        self.notify(error.for_page(), true);
    }

    fn notify(&mut self, text: String, is_error: bool) {
        self.notices += 1;
        let notice = json!({ "number": self.notices, "text": text, "is_error": is_error });
        self.server.publisher.publish("notice", notice);
    }

    fn put_away(mut self) -> Result<Vec<String>> {
        let mut notes = Vec::from_iter(
            self.document
                .mistaken_texts()
                .map(|text| format!("{text:?} had a mistake, and is in no file")),
        );
        if self.document.has_changes() {
            self.document.back_up()?;
            let (path, backup) =
                (self.document.draft.path().display(), self.document.backup_path());
            notes.push(format!(
                "your changes to {path} are not saved. They are kept in {}, and the same command brings them back",
                backup.display()
            ));
        }
        if self.player.timeline.position > 0 {
            let name = self.states.free_name("stopped");
            let path = self.states.save(&name, &self.player.state()?, &self.player.game)?;
            notes.push(format!("the game as you left it is in {}", path.display()));
        }
        Ok(notes)
    }
}
