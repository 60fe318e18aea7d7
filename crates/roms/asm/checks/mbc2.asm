; MBC2: 128 KiB of ROM, and the mapper's own 512 half-bytes of RAM.
;
; Both registers lie all over 0000-3FFF. Bit 8 of the address is set for the ROM bank, and clear for
; the RAM's key.

title "MBC2"
cartridge $06

Main:
    ld hl, Banks
    ld b, 6
    call ExpectBanks

    ; The key's value is only a bank number at 0100.
    ld a, RAM_ON
    ld [$0100], a
    ld a, [ROMX]
    cp RAM_ON % 8
    call nz, Fail
    call ExpectRamShut

    ; At 3E00 it opens the RAM. Neither that nor a write above 3FFF changes the bank.
    ld a, $F0 | RAM_ON
    ld [$3E00], a
    ld a, 7
    ld [$4100], a
    ld a, [ROMX]
    cp RAM_ON % 8
    call nz, Fail

Ram:
    ; The upper half of each byte reads as ones.
    ld a, $35
    ld [_SRAM], a
    ld a, $06
    ld [_SRAM + $100], a
    ld a, [_SRAM]
    cp $F5
    call nz, Fail

    ; The 512 repeat up to BFFF, for reads and for writes.
    ld a, [_SRAM + $1F00]
    cp $F6
    call nz, Fail
    ld a, $09
    ld [_SRAM + $200], a

    ld [$2000], a
    call ExpectRamShut
    ld a, RAM_ON
    ld [rRAMG], a
    ld a, [_SRAM]
    cp $F9
    call nz, Fail
    jp Pass

Banks:
    db $02, $02
    db $00, $01
    db $F7, $07         ; the register has four bits
    db $10, $01
    db $0F, $07         ; and this ROM has three
    db $08, $00

bank $01
    db $01
bank $02
    db $02
bank $07
    db $07
