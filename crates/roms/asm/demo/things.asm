; Flowers, wasps and the hive: how they come in, move, and meet the bee.

; Brings in the next flower and perhaps a wasp, or the hive after the last flower.
ExtendMeadow:
    ld d, ENTRY_X
    ld a, [Planted]
    cp FLOWERS
    jr z, PlaceHive
    ret nc
    call PlantFlower
    ; falls through

; Sends a wasp in at x = D, more likely the nearer the hive is.
MaybeSendWasp:
    ld a, [Planted]
    srl a
    add a, WASP_ODDS
    ld b, a
    call Random
    cp b
    ret nc
.chooseLane:
    call Random
    and 7
    cp LANES
    jr nc, .chooseLane
    ld e, a
    ld b, WASP
    jr AddThing

PlaceHive:
    inc a
    ld [Planted], a
    ld b, HIVE
    ld e, START_LANE
    jr AddThing

; Plants a flower at x = D, at most one lane from the last, so that the bee can reach them all.
PlantFlower:
    call Random
    ld b, a
    and 7
    ld hl, .turns
    call AddToHl
    ld a, [TrailLane]
    add a, [hl]
    cp LANES
    jr nc, PlantFlower
    ld [TrailLane], a
    ld e, a
    ld a, b
    rlca
    and TULIP - DAISY
    add a, DAISY
    ld b, a
    call AddThing
    ld hl, Planted
    inc [hl]
    jp UpdateStatus
.turns:
    db -1, -1, -1, 0, 0, 1, 1, 1

; Puts a thing of kind B at x = D in lane E, if a slot is free.
AddThing:
    ld hl, Things
.search:
    ld a, [hl]
    and a
    jr z, .found
    ld a, l
    add a, THING_SIZE
    ld l, a
    cp low(Things + THING_SLOTS * THING_SIZE)
    jr nz, .search
    ret
.found:
    ld [hl], b
    inc l
    ld [hl], d
    inc l
    ld [hl], e
    inc l
    ld [hl], 0
    ret

UpdateThings:
    xor a
    ld [WaspLanes], a
    dec a
    ld [FlowerAhead], a
    ld hl, Things
.next:
    ld a, [hl]
    and a
    push hl
    call nz, UpdateThing
    pop hl
    ld a, l
    add a, THING_SIZE
    ld l, a
    cp low(Things + THING_SLOTS * THING_SIZE)
    jr nz, .next
    ret

; Moves the thing at HL, and goes on to the routine for its kind with HL as it was,
; C = its age, D = its x and E = its lane.
UpdateThing:
    push hl
    ld a, [hl+]
    ld b, a
    ld a, [Speed]
    ld c, a
    ld a, b
    cp WASP
    jr nz, .move
    ld a, [Frame]                       ; a wasp adds half a pixel of its own
    and 1
    add a, c
    ld c, a
.move:
    ld a, [hl]
    sub c
    ld [hl+], a
    ld d, a
    ld a, [hl+]
    ld e, a
    inc [hl]
    ld c, [hl]
    pop hl
    jr c, Remove                        ; it has left the screen
    ld a, b
    cp WASP
    jr c, UpdateFlower
    jr z, UpdateWasp
    cp HIVE
    jr z, UpdateHive
    ld a, c
    cp SPARKLE_FRAMES
    ret c
    ; falls through

Remove:
    ld [hl], NOTHING
    ret

UpdateHive:
    call Approach
    ret c
    cp 2 * REACH_X + 8
    ret nc
    ld a, TILE_WELL_DONE
    jp EndGame

UpdateFlower:
    call Approach
    ret c
    call Touches
    jr c, .gather
    ld hl, FlowerAhead
    ld a, b
    cp [hl]
    ret nc
    ld [hl], a
    ld a, e
    ld [FlowerLane], a
    ret
.gather:
    ld a, SPARKLE
    ld [hl+], a
    inc l
    inc l
    ld [hl], 0
    ld hl, Score
    inc [hl]
    jp UpdateStatus

UpdateWasp:
    call Approach
    ret c
    cp REACH_X - 1 + WASP_WARNING
    ret nc
    ld hl, .laneBits
    ld a, e
    call AddToHl
    ld a, [WaspLanes]
    or [hl]
    ld [WaspLanes], a
    call Touches
    ret nc
    ld a, DAZE_FRAMES
    ld [DazeTimer], a
    ld hl, Lives
    dec [hl]
    jp nz, UpdateStatus
    ld a, TILE_GAME_OVER
    jp EndGame
.laneBits:
    db 1 << 0, 1 << 1, 1 << 2, 1 << 3, 1 << 4

; Returns in A and B how far x = D has to go until it is out of the bee's reach behind it.
; Sets the carry if it is there already.
Approach:
    ld a, [BeeX]
    sub REACH_X - 1
    ld b, a
    ld a, d
    sub b
    ld b, a
    ret

; Sets the carry if the bee touches a thing in lane E whose approach is B. A dazed bee touches
; nothing.
Touches:
    ld a, [DazeTimer]
    and a
    ret nz
    ld a, b
    cp 2 * REACH_X - 1
    ret nc
    ld a, e
    call LaneToY
    ld c, a
    ld a, [BeeY]
    sub c
    add a, REACH_Y - 1
    cp 2 * REACH_Y - 1
    ret
