; MEM_RWB: fills C000 to C0FF, reads it back, and starts again with other values.
;
; It leaves the LCD on, enables no interrupt and touches no I/O register. On pass p, counted from 0,
; byte i of the page is (p + STRIDE * i) mod 256. DE counts finished passes, and C counts the bytes
; that read back wrong, so it stays 0 on a working machine.

title "MEM_RWB"

STRIDE equ 7            ; odd, so that no two bytes of a pass are equal

org $C000
Page: ds 256

org $100
    nop
    jp Start

org $150
Start:
    di
    ld c, 0
    ld de, 0

Pass:
    ld hl, Page
    ld a, e
.write:
    ld [hl], a
    add a, STRIDE
    inc l
    jr nz, .write

    ld b, e
.read:
    ld a, [hl]
    cp b
    jr z, .next
    inc c
.next:
    ld a, b
    add a, STRIDE
    ld b, a
    inc l
    jr nz, .read

    inc de
    jr Pass
