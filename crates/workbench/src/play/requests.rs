//! What the page may ask for, and what each request does.

use serde::Deserialize;
use serde_json::json;
use swarmboy::{Buttons, Sha256, State, Variable, files};
use swarmboy_explore::ram::Clue;
use swarmboy_gym::{Draft, Game, Setting};

use super::document::Field;
use super::jobs::Job;
use super::search::Move;
use super::timeline::Timeline;
use super::variables::{self, Labels, Table};
use super::{Speed, Workbench, player};
use crate::{Error, Result};

/// A message from the page, whose `Request` in `protocol.d.ts` has the same cases.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Request {
    Hold { buttons: u8, speed: Speed },
    Pause { is_paused: bool },
    Listen { is_on: bool },
    Step,
    Seek { frame: u32 },
    PowerOn,
    GoToStart,
    GoBack,

    SaveState { name: String },
    LoadState { name: String },
    DeleteState { name: String },
    BrowseArchive { page: usize },
    LoadArchived { name: String },
    StartHere,
    Export,

    AddClue { clue: Clue },
    AddValue { value: String },
    UndoClue,
    NewSearch,
    SearchFor { form: Table },
    ShowMemory { address: String },
    Select { variable: Table },
    Write { value: String, freezes: bool },
    Unfreeze { variable: Table },
    Name { name: String },
    Forget { name: String },

    Edit { field: Field, text: String },
    Save,
    Discard,

    Trial { runs: bool },
    Scan { runs: bool },
}

impl Workbench {
    pub(super) fn answer(&mut self, request: Request) -> Result {
        let (game, publisher) = (&self.player.game, &self.server.publisher);
        match request {
            Request::Hold { buttons, speed } => {
                self.controls.hold(Buttons::from_bits(buttons), speed)
            }
            Request::Listen { is_on } => self.has_sound = is_on,
            Request::Pause { is_paused } => self.controls.is_paused = is_paused,
            Request::Step => {
                self.controls.is_paused = true;
                self.player.play(self.controls.held, 1)?
            }
            Request::Seek { frame } => {
                self.controls.is_paused = true;
                self.player.seek(frame)?
            }
            Request::PowerOn => {
                self.go_to(player::power_on(game)?)?;
                self.controls.is_paused = false
            }
            Request::GoToStart => self.go_to(player::start_of(game)?)?,
            Request::GoBack => {
                self.player.earlier.take().map_or(Ok(()), |earlier| self.go_to(earlier))?
            }

            Request::SaveState { name } => {
                self.states.save_new(name.trim(), &self.player.state()?, &self.player.game)?
            }
            Request::LoadState { name } => self.load(self.states.load(&name)?)?,
            Request::DeleteState { name } => {
                let saved = Game::open(self.document.draft.path()).ok();
                self.states.delete(&name, &Vec::from_iter(saved.iter().chain([game])))?
            }
            Request::BrowseArchive { page } => {
                let view = self.archive.as_mut().map(|archive| archive.view(page, game));
                publisher.publish("archive", view.transpose()?.into())
            }
            Request::LoadArchived { name } => {
                let state = self.archive.as_ref().map(|archive| archive.load(&name)).transpose()?;
                state.map_or(Ok(()), |state| self.load(state))?
            }
            Request::StartHere => self.start_here()?,
            Request::Export => self.export()?,

            Request::AddClue { clue } => self.search.apply(Move::Add(clue), &mut self.player)?,
            Request::AddValue { value } => {
                self.search.apply(Move::Add(Clue::EqualTo(number(&value)?)), &mut self.player)?
            }
            Request::UndoClue => self.search.apply(Move::Undo, &mut self.player)?,
            Request::NewSearch => self.search.apply(Move::Restart, &mut self.player)?,
            Request::SearchFor { form } => {
                self.search.apply(Move::SetForm(form.into_variable(game)?), &mut self.player)?
            }
            Request::ShowMemory { address } => {
                let address = game.symbols.find(&address)?;
                variables::memory_view(&mut self.player, address, &self.labels)?;
                self.shown_memory = address
            }
            Request::Select { variable } => {
                self.player.select(Some(variable.into_variable(game)?))?
            }
            Request::Write { value, freezes } => {
                self.player.write(self.selected()?, number(&value)?, freezes)?
            }
            Request::Unfreeze { variable } => {
                let variable = variable.into_variable(game)?;
                self.player.frozen.retain(|&(other, _)| other != variable)
            }
            Request::Name { name } => self.name_selected(name.trim())?,
            Request::Forget { name } => {
                let in_use = |_| {
                    Error::refused(
                        format!("the game file uses {name}"),
                        "change what names it first",
                    )
                };
                self.change(|draft| draft.set(&["variables", &name], Setting::Default))
                    .map_err(in_use)?
            }

            Request::Edit { field, text } => {
                let game = self.document.edit(field, text)?;
                self.follow(game)?
            }
            Request::Save => {
                self.document.save()?;
                self.tell(format!("Saved {}.", self.document.draft.path().display()))
            }
            Request::Discard => {
                let game = self.document.discard()?;
                self.labels = Labels::new(&game.symbols);
                self.follow(game)?;
                self.search.apply(Move::Restart, &mut self.player)?
            }

            Request::Trial { runs } => {
                // The old job ends before the new one publishes anything.
                self.trial.iter_mut().for_each(Job::stop);
                if runs {
                    self.trial =
                        Some(Job::trial(game.clone(), self.hardware.clone(), publisher.clone()))
                }
            }
            Request::Scan { runs } => {
                self.scan.iter_mut().for_each(Job::stop);
                if runs {
                    let (state, hardware) = (self.player.state()?, self.hardware.clone());
                    self.scan =
                        Some(Job::scan(&self.player.game, state, hardware, publisher.clone()))
                }
            }
        }
        Ok(())
    }

    fn selected(&self) -> Result<Variable> {
        self.player.selected.ok_or_else(|| Error::refused("no variable is selected", ""))
    }

    /// Names the selected variable. One that has the name already may change its type, but not its place.
    fn name_selected(&mut self, name: &str) -> Result {
        let new = self.selected()?;
        let bytes = |variable: Variable| {
            variable.memory().map_or(0..0, |(first, len)| {
                usize::from(first.address())..usize::from(first.address()) + len
            })
        };
        let is_elsewhere =
            |old| bytes(old).end <= bytes(new).start || bytes(new).end <= bytes(old).start;
        if self.player.game.variables.iter().any(|(own, old)| own == name && is_elsewhere(*old)) {
            let problem = format!("another variable is called {name} already");
            return Err(Error::refused(problem, "choose another name, or remove that one first"));
        }
        self.change(|draft| draft.set(&["variables", name], Setting::of_variable(new)))
    }

    fn change(&mut self, change: impl FnOnce(&mut Draft) -> swarmboy_gym::Result<()>) -> Result {
        let game = self.document.change(change)?;
        self.follow(game)
    }

    /// Plays on by the rules that the document now has.
    fn follow(&mut self, game: Game) -> Result {
        if let Some(outdated) = self.trial.take() {
            outdated.withdraw();
        }
        self.player.set_game(game)?;
        self.document.back_up()
    }

    fn go_to(&mut self, timeline: Timeline) -> Result {
        self.player.switch_to(timeline).map(|()| self.controls.is_paused = true)
    }

    fn load(&mut self, state: State) -> Result {
        self.go_to(Timeline::new(state, Vec::new()))
    }

    /// Makes episodes begin at the present moment. A script does that if one leads here, since a script
    /// can be read and shared. Otherwise a state does.
    fn start_here(&mut self) -> Result {
        let (script, frames) = self.player.script();
        for keeps_states in [true, false] {
            let mut draft = self.document.draft.clone();
            if !keeps_states {
                draft.set(&["states"], Setting::Default)?;
            }
            draft.set_script(&script, frames)?;
            if draft.game().is_ok_and(|game| self.player.is_start_of(&game).unwrap_or(false)) {
                self.change(|old| {
                    *old = draft;
                    Ok(())
                })?;
                self.tell(format!("Episodes now begin here, after a script of {frames} frames."));
                return self.go_to(player::start_of(&self.player.game)?);
            }
        }
        let state = self.player.state()?;
        let name = format!("start-{:.8}", Sha256::of(state.as_bytes()));
        let path = self.states.save(&name, &state, &self.player.game)?;
        // The state has the cartridge's RAM as it is now, which a battery save would overwrite.
        let options =
            [("states", Setting::List(vec![Setting::Path(path)])), ("battery", Setting::Default)];
        self.change(|draft| {
            draft.set_options(options.map(|(key, value)| (key.into(), value)).into())
        })?;
        self.tell(format!(
            "Episodes now begin here, from the state {name}, since no script leads here."
        ));
        self.go_to(player::start_of(&self.player.game)?)
    }

    /// Saves what was played as a recording, and shows it as a script.
    fn export(&mut self) -> Result {
        let (recording, (script, frames)) = (self.player.recording()?, self.player.script());
        let folder = self.folder.join("recordings");
        let path = folder.join(format!("{:.8}.rec", Sha256::of(&recording.to_bytes())));
        files::create_folder(folder)?;
        recording.save(&path)?;
        let export = json!({
            "path": path.to_string_lossy(),
            "recorded_frames": recording.frames(),
            "script": script.to_string(),
            "frames": frames,
        });
        self.server.publisher.publish("export", export);
        Ok(())
    }
}

/// Reads a whole number as a person types it: in decimal, or in hexadecimal after `0x` or `$`.
fn number(text: &str) -> Result<i64> {
    let text = text.trim();
    let hexadecimal = ["0x", "0X", "$"].iter().find_map(|start| text.strip_prefix(start));
    let parsed = hexadecimal.map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16));
    parsed.map_err(|_| {
        Error::refused(format!("{text:?} is not a whole number"), "write one such as 25 or 0x19")
    })
}
