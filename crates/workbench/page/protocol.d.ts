// The messages between the server and the pages. A number that is not finite arrives as null.

/** A variable as a game file's table gives it. */
export interface Variable {
  address: string;
  type?: string;
  bytes?: number;
  order?: string;
  bit?: number;
}

export interface Reading {
  variable: Variable;
  label: string | null;
  value: string;
}

export interface Variables {
  named: { name: string; reading: Reading }[];
  selected: Reading | null;
  writers: { address: string; label: string | null; count: number }[];
  frozen: Reading[];
}

/** A fifth of a second of play. Its values are those of the named variables, and then the selected one's. */
export interface Sample {
  frame: number;
  terms: (number | null)[];
  has_ended: boolean;
  values: number[];
}

export interface Search {
  form: Variable;
  clues: string[];
  count: number;
  shown: Reading[];
  other_forms: { form: Variable; count: number }[];
}

export interface Memory {
  bank: number | null;
  first: number;
  bytes: number[];
  names: { offset: number; name: string }[];
}

export type Field = { key: string } | { term: string };

export interface FieldState {
  name: string;
  text: string;
  error: string | null;
}

export interface GameFile {
  path: string;
  is_saved: boolean;
  has_changes: boolean;
  text: string;
  keys: FieldState[];
  terms: FieldState[];
  plotted_terms: string[];
  start: { states: number; frames: number };
  warnings: string[];
}

export interface StateCard {
  name: string;
  caption: string;
  picture?: string;
  error?: string;
}

export interface Archive {
  folder: string;
  count: number;
  page: number;
  pages: number;
  cards: StateCard[];
}

export interface Histogram {
  least: number;
  greatest: number;
  counts: number[];
}

export interface Episodes {
  envs: number;
  backend: string;
  tiles: { picture: string; return: number | null; has_ended: boolean }[];
  episodes: number;
  terminated: number;
  mean_return: number | null;
  mean_steps: number | null;
  histogram: Histogram | null;
}

export interface Candidate {
  role: string;
  name: string;
  variable: Variable;
  weight: number;
  evidence: string;
}

/** Work on a swarm, whose progress goes from 0 to 1, and is null once it has ended. */
export interface Job<Result> {
  progress: number | null;
  result: Result | null;
  error: string | null;
}

/** What the server pushes, by the name of each topic. */
export interface Topics {
  about: { title: string; model: string; folder: string };
  screen: string;
  /** One frame of sound. The samples are base64 of a left and a right 16-bit level for each. */
  sound: { tick: number; rate: number; samples: string };
  time: { position: number; length: number; is_paused: boolean; can_go_back: boolean };
  variables: Variables;
  history: Sample[];
  search: Search;
  memory: Memory;
  file: GameFile;
  states: StateCard[];
  archive: Archive | null;
  export: { path: string; recorded_frames: number; script: string; frames: number };
  trial: Job<Episodes>;
  scan: Job<Candidate[]>;
  notice: { number: number; text: string; is_error: boolean };
  training: { game: string; steps: number; curve: [number, number | null][]; episodes: Episodes };
}

/** What a page may ask for. `Request` in src/play/requests.rs has the same cases. */
export type Request =
  | { do: "step" | "power_on" | "go_to_start" | "go_back" | "start_here" | "export" }
  | { do: "undo_clue" | "new_search" | "save" | "discard" }
  | { do: "hold"; buttons: number; speed: "normal" | "fast" | "rewind" }
  | { do: "listen"; is_on: boolean }
  | { do: "pause"; is_paused: boolean }
  | { do: "seek"; frame: number }
  | { do: "save_state" | "load_state" | "delete_state" | "load_archived" | "name" | "forget"; name: string }
  | { do: "browse_archive"; page: number }
  | { do: "add_clue"; clue: string }
  | { do: "add_value"; value: string }
  | { do: "search_for"; form: Variable }
  | { do: "show_memory"; address: string }
  | { do: "select" | "unfreeze"; variable: Variable }
  | { do: "write"; value: string; freezes: boolean }
  | { do: "edit"; field: Field; text: string }
  | { do: "trial" | "scan"; runs: boolean };
