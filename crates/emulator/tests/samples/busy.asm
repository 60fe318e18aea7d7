; Keeps every device busy, so that each field of the sample states holds something.
; The samples carry this ROM's hash: never change it.

cartridge $10
ramsize 1

org $100
    jp Start

org $150
Start:
    ld a, $0A
    ld [$0000], a
    ld a, $05
    ldh [rTAC], a
    ld a, $93
    ldh [rLCDC], a
    ld a, $C7
    ldh [rNR14], a
    ld de, 0
Again:
    inc e
    ldh a, [rTIMA]
    ld hl, $8000
    add hl, de
    ld [hl], a
    set 5, h
    ld [hl], a
    ld h, $C0
    ld [hl], a
    ldh [rSCX], a
    ldh [rTMA], a
    ldh [rSB], a
    ld [$6000], a
    ld a, $81
    ldh [rSC], a
    ld a, $80
    ldh [rDMA], a
    jr Again
