; MBC5: 8 MiB of ROM and 128 KiB of RAM. Banks from 256 on start with half of their number.

title "MBC5"
cartridge $1B
ramsize 4

Main:
    ld a, [ROMX]
    cp 1
    call nz, Fail
    ld hl, LowerHalf
    ld b, 4
    call ExpectBanks

    ; The ninth bit has its own register. Each keeps its value while the other is written.
    ld a, 1
    ld [rROMB1], a
    ld a, [ROMX]
    cp $102 / 2
    call nz, Fail
    ld hl, UpperHalf
    ld b, 2
    call ExpectBanks

    ld a, $FE
    ld [rROMB1 + $FFF], a
    ld a, [ROMX]
    cp $F0
    call nz, Fail

Ram:
    call ExpectRamShut
    ld a, RAM_ON
    ld [rRAMG], a
    ld b, 16
    call ExpectRamBanks

    xor a
    ld [rRAMG], a
    call ExpectRamShut
    ld a, RAM_ON
    ld [rRAMG], a
    ld a, [_SRAM]
    cp $10
    call nz, Fail
    jp Pass

LowerHalf:
    db $00, $00         ; bank 0 is not turned into 1
    db $80, $80
    db $F0, $F0
    db $02, $02
UpperHalf:
    db $20, $120 / 2
    db $F0, $1F0 / 2

bank $01
    db $01
bank $02
    db $02
bank $80
    db $80
bank $F0
    db $F0
bank $102
    db $102 / 2
bank $120
    db $120 / 2
bank $1F0
    db $1F0 / 2
