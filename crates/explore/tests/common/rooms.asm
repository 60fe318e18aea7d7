; Sixteen rooms in a row, and an illegal opcode behind the last. In each, one direction leads on, and
; the opposite one or B leads back to the first. The screen has a black row for each room passed.
; The stored sample of an archive is of this ROM, so its bytes must not change.

title "ROOMS"

ROOMS equ 16
RIGHT equ $10
LEFT  equ $20
UP    equ $40
DOWN  equ $80
KEY_B equ $02

org $C000
Room: db
Held: db

org $40
    reti

org $100
    nop
    jp Start

org $150
Start:
    ld sp, $FFFE
.wait:
    ldh a, [rLY]
    cp 144
    jr nz, .wait
    xor a
    ldh [rLCDC], a
    ld [Room], a
    ld [Held], a
    ld hl, _VRAM        ; tile 0 is white, and tile 1 black
    ld bc, 16
    ld d, 0
    call Fill
    ld bc, 16
    ld d, $FF
    call Fill
    ld hl, _SCRN0
    ld bc, 18 * 32
    ld d, 0
    call Fill
    ld bc, 14 * 32
    ld d, 1
    call Fill
    ld a, %11_10_01_00
    ldh [rBGP], a
    ld a, LCDCF_ON | LCDCF_BGON | LCDCF_BG8000
    ldh [rLCDC], a
    ld a, IEF_VBLANK
    ldh [rIE], a
    ei

Frame:
    halt
    call ReadPresses
    call Walk
    ld a, [Room]
    cp ROOMS
    jr z, Trap
    add a, a            ; scroll up by seven pixels a room, into the black rows
    add a, a
    add a, a
    ld b, a
    ld a, [Room]
    sub b
    ldh [rSCY], a
    jr Frame

Trap:
    db $DD

; Takes the buttons that have just gone down in B.
Walk:
    ld a, [Room]
    and 3
    add a, a
    add a, low(Doors)
    ld l, a
    ld h, high(Doors)
    ld a, [hl+]
    and b
    jr nz, .on
    ld a, [hl]
    and b
    ret z
    xor a
    ld [Room], a
    ret
.on:
    ld hl, Room
    inc [hl]
    ret

; Returns in B the buttons that have gone down since the last call.
ReadPresses:
    ld a, P1F_GET_DPAD
    call .half
    swap a
    ld c, a
    ld a, P1F_GET_BTN
    call .half
    or c
    ld c, a
    ld a, [Held]
    cpl
    and c
    ld b, a
    ld a, c
    ld [Held], a
    ret
.half:
    ldh [rP1], a
    ldh a, [rP1]
    ldh a, [rP1]
    cpl
    and $0F
    ret

; Writes BC bytes of D from HL on.
Fill:
    ld a, d
    ld [hl+], a
    dec bc
    ld a, b
    or c
    jr nz, Fill
    ret

org $400
Doors:                  ; the way on, and the ways back
    db RIGHT, LEFT | KEY_B
    db UP, DOWN | KEY_B
    db LEFT, RIGHT | KEY_B
    db DOWN, UP | KEY_B
