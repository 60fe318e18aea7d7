; ALU_LOOP: endless arithmetic on registers.
;
; It leaves the LCD on, enables no interrupt and touches no memory or I/O register, so its state
; depends on the CPU alone. Each result feeds the next, and a wrong flag changes all that follows.

title "ALU_LOOP"

org $100
    nop
    jp Start

org $150
Start:
    di
    xor a
    ld bc, $1357
    ld de, 0            ; counts passes, which keeps the values from settling into a short cycle
    ld hl, $2468

Loop:
    inc de
    add a, e
    adc a, b
    ld b, a
    xor c
    rlca
    sub d
    sbc a, l
    ld c, a
    and $7E
    or e
    add a, h
    daa
    swap a
    cp b
    rra
    add hl, bc
    inc b
    dec c
    jr Loop
