; A scene that scrolls by a count of frames, kept half in work RAM and half in a bank of cartridge
; RAM by code in a bank of ROM. The states under pyboy/ are of this ROM, so it must not change.
    cartridge 3
    ramsize 3

    org $40
    call Tick
    reti

    org $100
    jp Main

    org $150
Main:
    di
.wait:
    ldh a, [rLY]
    cp 144
    jr nz, .wait
    xor a
    ldh [rLCDC], a
    ld hl, $8000
.fill:
    ld a, l
    xor h
    ld [hl+], a
    ld a, h
    cp $A0
    jr nz, .fill
    ld hl, $FE00
    xor a
.clear:
    ld [hl+], a
    bit 7, l
    jr z, .clear
    ld [$C000], a
    ld a, 80
    ld [$FE00], a

    ld a, $0A
    ld [$0000], a
    ld a, 2
    ld [$2000], a
    ld a, 1
    ld [$6000], a
    ld a, 2
    ld [$4000], a
    ld [$A000], a

    ld a, $80
    ldh [rNR52], a
    ld a, $F0
    ldh [rNR22], a
    ld a, $80
    ldh [rNR24], a
    ld a, $E4
    ldh [rBGP], a
    ldh [rOBP0], a
    ld a, $93
    ldh [rLCDC], a
    ld a, 1
    ldh [rIE], a
    ei
.sleep:
    halt
    nop
    jr .sleep

    bank 2
Tick:
    ld hl, $C000
    inc [hl]
    ld a, [hl]
    ldh [rSCX], a
    ld [$FE01], a
    ld hl, $A000
    dec [hl]
    ld a, [hl]
    ldh [rSCY], a
    ret
