; Right leads to an illegal opcode at 4000 in bank 1, and left to one at 4000 in bank 258.

cartridge $19

org $100
    nop
    jp Start

org $150
Start:
    ld a, P1F_GET_DPAD
    ldh [rP1], a
    ldh a, [rP1]
    rra
    jp nc, $4000
    rra
    jr c, Start
    ld a, 2
    ld [$2000], a
    ld a, 1
    ld [$3000], a
    jp $4000

bank 1
    db $DD
bank 258
    db $DD
