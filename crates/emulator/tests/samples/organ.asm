; Plays the A of 440 Hz on channel 2, to the left ear, for as long as A is down. In each frame in
; which a direction is down, it gives the other channels new notes, which go to the right ear.

NR10 equ $FF10
NR21 equ $FF16
NR22 equ $FF17
NR23 equ $FF18
NR24 equ $FF19
NR30 equ $FF1A
NR44 equ $FF23
NR51 equ $FF25

    ld a, $2D
    ldh [NR51], a
    ld a, $80
    ldh [NR21], a
    ld a, 1
    ldh [rIE], a
    ; D is 1 while the note plays.
    ld d, 0
Frame:
    xor a
    ldh [rIF], a
    halt
    ld a, $10
    call Buttons
    and 1
    cp d
    ld d, a
    call nz, Note
    ld a, $20
    call Buttons
    call nz, Noises
    jr Frame

; Returns the buttons that are down in the half that A selects.
Buttons:
    ldh [rP1], a
    ldh a, [rP1]
    ldh a, [rP1]
    cpl
    and $0F
    ret

; Starts the note if A is 1, and stops it if A is 0.
Note:
    dec a
    cpl
    and $F0
    ldh [NR22], a
    ld a, $D6
    ldh [NR23], a
    ld a, $86
    ldh [NR24], a
    ret

; Writes varied bytes to the registers of channels 1, 3 and 4.
Noises:
    add a, e
    ld e, a
    ld hl, NR10
    ld b, 5
    call Scribble
    ld hl, NR30
    ld b, NR44 - NR30 + 1
Scribble:
    ld a, e
    rlca
    add a, l
    ld e, a
    or $80
    ld [hl+], a
    dec b
    jr nz, Scribble
    ret
