; The picture never changes by itself. The game waits in a loop that up leaves for a moment, to invert the
; palette, and that right leaves for a loop that has no way out.

org $100
    nop
    jp Start

org $150
Start:
    ld a, P1F_GET_DPAD
    ldh [rP1], a
    ldh a, [rP1]
    bit 0, a
    jp z, Stuck
    and 4
    ld a, $E4
    jr nz, .show
    cpl
.show:
    ldh [rBGP], a
    jr Start

org $200
Stuck:
    jr Stuck
