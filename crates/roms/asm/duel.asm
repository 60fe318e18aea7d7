; Duel: a game of light cycles for two linked Game Boys. Each cycle leaves a wall behind it, and the
; first to hit a wall loses.
;
; The player who presses Start leads, which means that their Game Boy clocks the cable. Both machines
; work out the whole game, and only the directions cross the cable. Each player sees the arena turned
; so that their own cycle, the dark one, starts on the left.

    title "DUEL"

WIDTH       equ 20
HEIGHT      equ 18
MOVE_FRAMES equ 4

; What a port sends before a game.
READY       equ $55
INVITATION  equ $C3

; Values for rSC.
LISTEN      equ $80
CLOCK       equ $81

; The directions have the order of the joypad's bits, so the opposite of one is itself xor 1.
RIGHT       equ 0

TILE_WALL   equ 1
TILE_OWN    equ 2   ; The tile of each trail is followed by that of its cycle.
TILE_OTHER  equ 4
TILE_S      equ 6
TILE_T      equ 7
TILE_A      equ 8
TILE_R      equ 9

    org $C000
Outcome:    db      ; 0 during a game, and then 1 if it is won, 2 if it is lost, or 3 for a draw
Moves:      db
Own:        ds 3    ; The column, the row and the direction of a cycle
Other:      ds 3
IsLeader:   db
    org $C400
Arena:      ds 32 * HEIGHT  ; A copy of the tile map, which the LCD never blocks

    org $100
    nop
    jp Start

    org $150
Start:
    di
    ld sp, $E000
    call WaitForVBlank
    xor a
    ldh [rLCDC], a
    ld [Outcome], a
    ld hl, _VRAM
    ld de, Tiles
    ld b, Tiles.end - Tiles
.tiles:
    ld a, [de]
    inc de
    ld [hl+], a
    dec b
    jr nz, .tiles
    ld a, %11100100
    ldh [rBGP], a

; Draws the empty arena with its prompt. The LCD must be off.
Lobby:
    ld c, HEIGHT - 1
.row:
    ld b, WIDTH - 1
.column:
    ld e, TILE_WALL
    ld a, b
    dec a
    cp WIDTH - 2
    jr nc, .put
    ld a, c
    dec a
    cp HEIGHT - 2
    jr nc, .put
    ld e, 0
.put:
    call Put
    dec b
    bit 7, b
    jr z, .column
    dec c
    bit 7, c
    jr z, .row
    ld d, $FF
    call DrawPrompt
    ld a, LCDCF_ON | LCDCF_BG8000 | LCDCF_BGON
    ldh [rLCDC], a

; Listens for an invitation, or sends one when Start is pressed.
Connect:
    xor a
    ld [IsLeader], a
    ldh [rIF], a
    ld a, READY
    ldh [rSB], a
    ld a, LISTEN
    ldh [rSC], a
.wait:
    ld a, IEF_VBLANK | IEF_SERIAL
    call WaitFor
    ldh a, [rSC]
    and LISTEN
    jr nz, .pad
    ldh a, [rSB]
    cp INVITATION
    jr z, Play
    jr Connect
.pad:
    ld a, P1F_GET_BTN
    call ReadPad
    and 8
    jr z, .wait
    ld a, 1
    ld [IsLeader], a
    ld a, INVITATION
    call Exchange
    cp READY
    jr nz, Connect

Play:
    xor a
    ld [Outcome], a
    ld [Moves], a
    ld d, a
    call DrawPrompt
    ; The leader's DIV chooses the row in which both cycles start.
    call Tick
    and 7
    add a, 5
    ld hl, Own
    ld [hl], 4
    inc hl
    ld [hl+], a
    ld [hl], RIGHT
    inc hl
    ld [hl], WIDTH - 1 - 4
    inc hl
    cpl
    add a, HEIGHT
    ld [hl+], a
    ld [hl], RIGHT ^ 1
.show:
    ld d, 1
    call DrawCycles
    call Tick
    call Steer
    call Exchange
    and 3
    xor 1
    ld [Other + 2], a
    ld d, 0
    call DrawCycles
    ld hl, Moves
    inc [hl]
    call Move
    ld [Outcome], a
    and a
    jr z, .show

    ld d, 1
    call DrawCycles
    ld b, 120
    call WaitFrames
    xor a
    ldh [rLCDC], a
    jp Lobby

; Waits for the next move, which the leader announces by sending its DIV. Returns that in A.
Tick:
    ld a, [IsLeader]
    and a
    jr z, Exchange
    ld b, MOVE_FRAMES
    call WaitFrames
    ldh a, [rDIV]
    push af
    call Exchange
    ; The follower needs time to get its next byte ready.
    ld b, 32
.delay:
    dec b
    jr nz, .delay
    pop af
    ret

; Sends A, and returns the other's byte in A.
Exchange:
    ldh [rSB], a
    xor a
    ldh [rIF], a
    ld a, [IsLeader]
    or LISTEN
    ldh [rSC], a
    ld a, IEF_SERIAL
    call WaitFor
    ldh a, [rSB]
    ret

; Turns the own cycle as the pad says, unless that is straight back. Returns its direction in A.
Steer:
    ld a, P1F_GET_DPAD
    call ReadPad
    ld hl, Own + 2
    ld b, 0
.next:
    srl a
    jr c, .pressed
    jr z, .done
    inc b
    jr .next
.pressed:
    ld a, b
    xor 1
    cp [hl]
    jr z, .done
    ld [hl], b
.done:
    ld a, [hl]
    ret

; Moves both cycles, and returns the outcome in A.
Move:
    ld hl, Own
    call Advance
    push hl
    ld hl, Other
    call Advance
    pop de
    ld a, l
    xor e
    ld b, a
    ld a, h
    xor d
    or b
    ld a, 3
    ret z
    ; Bit 1 is set if the own cycle has crashed, and bit 0 if the other has.
    ld b, 0
    ld a, [de]
    add a, $FF
    rl b
    ld a, [hl]
    add a, $FF
    rl b
    ld a, b
    ret

; Moves the cycle at HL by one cell, and returns that cell of the arena in HL.
Advance:
    ld a, [hl+]
    ld b, a
    ld a, [hl+]
    ld c, a
    ld a, [hl-]
    and a
    jr nz, .notRight
    inc b
.notRight:
    dec a
    jr nz, .notLeft
    dec b
.notLeft:
    dec a
    jr nz, .notUp
    dec c
.notUp:
    dec a
    jr nz, .notDown
    inc c
.notDown:
    ld a, c
    ld [hl-], a
    ld [hl], b

; Returns in HL the cell of the arena at column B and row C.
Cell:
    ld l, c
    ld h, high(Arena) >> 5
    add hl, hl
    add hl, hl
    add hl, hl
    add hl, hl
    add hl, hl
    ld a, h
    or high(Arena)
    ld h, a
    ld a, l
    or b
    ld l, a
    ret

; Draws a trail where each cycle is if D is 0, or the cycle itself if D is 1.
DrawCycles:
    ld hl, Other
    ld a, TILE_OTHER
    call .one
    ld hl, Own
    ld a, TILE_OWN
.one:
    add a, d
    ld e, a
    ld a, [hl+]
    ld b, a
    ld c, [hl]

; Puts tile E at column B and row C.
Put:
    call Cell
    ld [hl], e
    ld a, h
    sub high(Arena) - high(_SCRN0)
    ld h, a
.wait:
    ldh a, [rSTAT]
    and STATF_BUSY
    jr nz, .wait
    ld [hl], e
    ret

; Draws the word START if D is FF, or clears it if D is 0.
DrawPrompt:
    ld hl, Prompt
    ld bc, 7 << 8 | 8
.letter:
    ld a, [hl+]
    and a
    ret z
    and d
    ld e, a
    push hl
    call Put
    pop hl
    inc b
    jr .letter

; Selects the buttons in A, and returns those that are down in A.
ReadPad:
    ldh [rP1], a
    ldh a, [rP1]
    ldh a, [rP1]
    cpl
    and $0F
    ret

; Waits for B VBlanks.
WaitFrames:
    call WaitForVBlank
    dec b
    jr nz, WaitFrames
    ret

WaitForVBlank:
    xor a
    ldh [rIF], a
    ld a, IEF_VBLANK

; Sleeps until one of the interrupts in A is requested, and then clears the requests.
WaitFor:
    ldh [rIE], a
    halt
    nop
    xor a
    ldh [rIF], a
    ret

Prompt:
    db TILE_S, TILE_T, TILE_A, TILE_R, TILE_T, 0

Tiles:
    ds 16
    dw `22222222, `21112111, `21112111, `22222222, `11211121, `11211121, `22222222, `21112111
    dw `00000000, `03333330, `03333330, `03333330, `03333330, `03333330, `03333330, `00000000
    dw `33333333, `33333333, `33300333, `33000033, `33000033, `33300333, `33333333, `33333333
    dw `00000000, `01111110, `01111110, `01111110, `01111110, `01111110, `01111110, `00000000
    dw `11111111, `11111111, `11133111, `11333311, `11333311, `11133111, `11111111, `11111111
    dw `00333330, `03300000, `03300000, `00333300, `00000330, `00000330, `03333300, `00000000
    dw `03333330, `00033000, `00033000, `00033000, `00033000, `00033000, `00033000, `00000000
    dw `00333300, `03300330, `03300330, `03333330, `03300330, `03300330, `03300330, `00000000
    dw `03333300, `03300330, `03300330, `03333300, `03303300, `03300330, `03300330, `00000000
.end:
