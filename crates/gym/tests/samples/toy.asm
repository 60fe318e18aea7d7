; A game whose every rule can be worked out by hand. It reads the buttons once in each frame.
; The checkpoint beside this file is of this ROM, so it must not change.
;
;   C000  counts the frames.
;   C001  rises in each frame in which right is down, and falls in each in which left is.
;   C002  counts the presses of A. Each opens a text box.
;   C003  is the number of frames for which the text box stays open. A press of start closes it.
;   C004  is 1 in the frame of a press of B, and otherwise 0.
;   C005  is the number of lives, of which each press of up takes one, in the routine at 0080.
;   C006  holds the buttons that are down.
;
; The screen is black in odd frames and white in even ones.

    org $40
    reti

    org $80
Hurt:
    ld hl, $C005
    dec [hl]
    ret

    org $100
    jp Main

    org $150
Main:
    ld a, 3
    ld [$C005], a
    xor a
    ldh [rIF], a
    inc a
    ldh [rIE], a
    ei
.frame:
    halt
    ld hl, $C000
    inc [hl]
    ld a, [hl]
    rra
    sbc a
    ldh [rBGP], a

    ; B gets the buttons that are down, and C those that have just been pressed.
    ld a, $10
    ldh [rP1], a
    ; The directions go on answering for one read after they have been deselected.
    ldh a, [rP1]
    ldh a, [rP1]
    and 15
    swap a
    ld b, a
    ld a, $20
    ldh [rP1], a
    ldh a, [rP1]
    and 15
    or b
    cpl
    ld b, a
    ld hl, $C006
    xor [hl]
    and b
    ld c, a
    ld [hl], b

    ld hl, $C001
    bit 0, b
    jr z, .not_right
    inc [hl]
.not_right:
    bit 1, b
    jr z, .not_left
    dec [hl]
.not_left:
    ld hl, $C003
    ld a, [hl]
    and a
    jr z, .closed
    dec [hl]
.closed:
    bit 7, c
    jr z, .not_start
    ld [hl], 0
.not_start:
    bit 4, c
    jr z, .not_a
    ld [hl], 20
    dec hl
    inc [hl]
.not_a:
    ld a, c
    swap a
    rra
    and 1
    ld [$C004], a
    bit 2, c
    call nz, Hurt
    jp .frame
