; The course of a game, and the bee.

NewGame:
    ld hl, GameState
    ld bc, GameStateEnd - GameState
    call Clear
    ld a, START_LIVES
    ld [Lives], a
    ld a, START_X
    ld [BeeX], a
    ld a, START_LANE
    ld [BeeLane], a
    ld [TrailLane], a
    call LaneToY
    ld [BeeY], a
    ld a, STATUS_TOP
    ld [WindowY], a
    ld d, ENTRY_X - 2 * FLOWER_SPACING
    call PlantFlower
    ld a, [TrailLane]
    ld [FlowerLane], a
    ld d, ENTRY_X - FLOWER_SPACING
    call PlantFlower
    ld d, ENTRY_X
    jp PlantFlower

; Works out one frame.
Update:
    ld a, [GameOver]
    and a
    jr nz, AwaitRestart
    call ChangeLane
    call Glide
    call Drift
    call Recover
    call Travel
    jp UpdateThings

; Ends the game under the headline whose first tile is A.
EndGame:
    ld [Headline], a
    ld a, 1
    ld [GameOver], a
    jp UpdateStatus

; Raises the banner, and waits for Start.
AwaitRestart:
    ld a, [Buttons]
    bit START, a
    jr nz, NewGame
    ld a, [WindowY]
    cp BANNER_TOP
    ret z
    sub 4
    ld [WindowY], a
    ret

; Up and Down choose the next lane.
ChangeLane:
    ld hl, HopTimer
    ld a, [hl]
    and a
    jr z, .ready
    dec [hl]
    ret
.ready:
    ld a, [Buttons]
    ld b, a
    and (1 << UP) | (1 << DOWN)
    ret z
    ld a, [BeeLane]
    inc a
    bit UP, b
    jr z, .chosen
    sub 2
.chosen:
    cp LANES                            ; above the top lane is 255
    ret nc
    ld [BeeLane], a
    ld [hl], HOP_FRAMES - 1
    ret

; Brings the bee two pixels nearer to its lane.
Glide:
    ld a, [BeeLane]
    call LaneToY
    ld hl, BeeY
    cp [hl]
    ret z
    jr c, .up
    inc [hl]
    inc [hl]
    ret
.up:
    dec [hl]
    dec [hl]
    ret

; Left and Right move the bee along its lane. It keeps to even pixels, where its stripes survive
; a picture of half the size.
Drift:
    ld a, [Buttons]
    ld b, a
    ld hl, BeeX
    ld a, [hl]
    bit LEFT, b
    jr nz, .left
    bit RIGHT, b
    ret z
    cp BEE_MAX_X
    ret z
    inc [hl]
    inc [hl]
    ret
.left:
    cp BEE_MIN_X
    ret z
    dec [hl]
    dec [hl]
    ret

Recover:
    ld hl, DazeTimer
    ld a, [hl]
    and a
    ret z
    dec [hl]
    ret

; Moves the meadow by a pixel, by two with A held, or by half of one with B held.
Travel:
    ld hl, Buttons
    ld a, 2
    bit BUTTON_A, [hl]
    jr nz, .move
    dec a
    bit BUTTON_B, [hl]
    jr z, .move
    ld a, [Frame]
    and 1
.move:
    ld [Speed], a
    ld b, a
    ld hl, Distance
    add a, [hl]
    ld [hl+], a
    jr nc, .measureGap
    inc [hl]
.measureGap:
    ld hl, Gap
    ld a, [hl]
    add a, b
    ld [hl], a
    sub FLOWER_SPACING
    ret c
    ld [hl], a
    jp ExtendMeadow

; Turns the lane in A into the line of the screen where it starts.
LaneToY:
    swap a                              ; times LANE_HEIGHT
    add a, MEADOW_TOP
    ret
