; JOYPAD: folds each frame's buttons into C000-C0FF and the picture, so that envs which are given
; different buttons diverge.
;
; On frame n, byte n mod 256 becomes 5 * the byte before it + its old value + the buttons + 1. It
; also chooses a tile of the map, and scrolls the background.
;
; All of that happens early in VBlank, far from a frame's end, and the stack is in high RAM. So work
; RAM and the picture do not depend on the exact cycle of the interrupt.

title "JOYPAD"

History equ _RAM

Main:
    ld hl, History
    ld b, 0
    call Clear
    ld hl, History
    ld e, 0             ; the byte before
    ld a, IEF_VBLANK
    ldh [rIE], a
    ld a, LCD_ON | LCDCF_BG8000
    ldh [rLCDC], a

.frame:
    call Sleep
    call ReadButtons
    ld a, e
    add a, a
    add a, a
    add a, e
    add a, [hl]
    add a, b
    inc a
    ld [hl], a
    ld e, a

    ldh [rSCX], a
    and $80 | (SHAPES - 1)
    ld h, high(_SCRN0)
    ld [hl], a
    ld h, high(History)
    ld a, b
    ldh [rSCY], a
    inc l
    jr .frame

; Returns in B, from bit 7 down: down, up, left, right, Start, Select, B and A. A set bit is pressed.
ReadButtons:
    ld a, P1F_GET_DPAD
    call .half
    swap a
    ld b, a
    ld a, P1F_GET_BTN
    call .half
    or b
    ld b, a
    ld a, P1F_GET_NONE
    ldh [rP1], a
    ret
.half:
    ldh [rP1], a
    ldh a, [rP1]        ; the lines need a moment to settle
    ldh a, [rP1]
    ldh a, [rP1]
    cpl
    and $0F
    ret
