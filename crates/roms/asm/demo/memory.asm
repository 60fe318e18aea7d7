; The rules' numbers, and where everything lies in RAM.

title "HONEY RUN"

; The meadow. Every x in this game is the screen's plus 16, so that a thing is out of sight at 0.
LANES           equ 5
LANE_HEIGHT     equ 16
MEADOW_TOP      equ 48
STATUS_TOP      equ MEADOW_TOP + LANES * LANE_HEIGHT
BANNER_TOP      equ STATUS_TOP - 32     ; where the status bar rises to when the game is over
ENTRY_X         equ 176

FLOWERS         equ 250                 ; on the whole way home, so that the score fits a byte
FLOWER_SPACING  equ 40                  ; pixels
WASP_ODDS       equ 24                  ; in 256 with the first flower, rising by 1 every second one
WASP_WARNING    equ 56                  ; a wasp fewer pixels ahead than this shows in WaspLanes

; The bee
START_LIVES     equ 5
START_LANE      equ 2
START_X         equ 40
BEE_MIN_X       equ 24
BEE_MAX_X       equ 72
HOP_FRAMES      equ 12                  ; from one change of lane to the next, if the button is held
DAZE_FRAMES     equ 96
REACH_X         equ 10                  ; the bee touches what is nearer than this in both directions
REACH_Y         equ 6

; Bits of Buttons
RIGHT           equ 0
LEFT            equ 1
UP              equ 2
DOWN            equ 3
BUTTON_A        equ 4
BUTTON_B        equ 5
START           equ 7

; A thing in the meadow is four bytes: its kind, x, lane and age in frames.
THING_SIZE      equ 4
THING_SLOTS     equ 12                  ; at most five flowers and four wasps are in sight

; Kinds of thing, in the order of KindTiles
NOTHING         equ 0
DAISY           equ 1
TULIP           equ 2
WASP            equ 3
SPARKLE         equ 4
HIVE            equ 5

SPARKLE_FRAMES  equ 16

org $C000
GameState:                              ; zeroed for each game

; src/demo.rs documents these for programs that play the game.
Score:          db
GameOver:       db
Lives:          db
BeeLane:        db
FlowerLane:     db
WaspLanes:      db

BeeX:           db
BeeY:           db                      ; on the screen; it follows BeeLane
HopTimer:       db                      ; frames until the bee may change lane again
DazeTimer:      db                      ; frames until it recovers from a sting
Speed:          db                      ; pixels that the meadow moves in this frame
Distance:       dw                      ; pixels that it has moved in all
Gap:            db                      ; pixels since the last flower came in
Planted:        db                      ; flowers so far, and then the hive
TrailLane:      db                      ; the last flower's lane
FlowerAhead:    db                      ; pixels to the flower of FlowerLane
Things:         ds THING_SLOTS * THING_SIZE
GameStateEnd:

Buttons:        db
Seed:           dw
Frame:          db
FrameDue:       db                      ; set when the next frame is to be worked out
WindowY:        db
Headline:       db                      ; the first tile of the banner's headline
StatusStale:    db                      ; set while the screen lags behind StatusRow
StatusRow:      ds 20                   ; the upper tile of each column of the status bar

org $C100
ShadowOam:      ds 160
VariablesEnd:

STACK_TOP       equ $C200

org $FF80
RunDma:         ds 8
