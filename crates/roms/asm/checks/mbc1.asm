; MBC1: 2 MiB of ROM and 32 KiB of RAM, so that the upper bank register shows on both.
;
; Five low bits of the ROM bank are at 2000, and two more at 4000. In mode 1, those two also choose
; the RAM bank and the ROM bank at 0000.

title "MBC1"
cartridge $03
ramsize 3

rUPPER  equ $4000
rMODE   equ $6000

Main:
    ld a, [ROMX]
    cp 1
    call nz, Fail
    ld hl, LowerBanks
    ld b, 5
    call ExpectBanks

    ld a, 1
    ld [rUPPER], a
    ld hl, UpperBanks
    ld b, 2
    call ExpectBanks

    ; The upper register has two bits, and acts at once.
    ld a, $FF
    ld [rUPPER + $1FFF], a
    ld a, [ROMX]
    cp $7F
    call nz, Fail

Modes:
    ld hl, _RAM
    ld de, SwapInMode1
    ld b, SwapInMode1.end - SwapInMode1
    call Copy

    ld hl, $0000
    ld a, [hl]
    cp $00
    call nz, Fail
    ld b, 0
    call _RAM
    cp $60
    call nz, Fail

Ram:
    ; RAM starts shut. Only the low four bits of the key count.
    call ExpectRamShut
    ld a, $F0 | RAM_ON
    ld [rRAMG + $1FFF], a

    ; Mode 0 reaches bank 0 whatever the upper register holds.
    ld hl, _SRAM
    ld [hl], $11
    ld b, $33
    call _RAM
    ld a, [hl]
    cp $11
    call nz, Fail

    ; Mode 1 reached bank 3.
    call _RAM
    cp $33
    call nz, Fail
    xor a
    ld [rUPPER], a
    ld b, $22
    call _RAM
    cp $11
    call nz, Fail

    ; Any other key shuts it, and it keeps what it held.
    ld a, RAM_ON + 1
    ld [rRAMG], a
    call ExpectRamShut
    ld a, RAM_ON
    ld [rRAMG], a
    ld a, [hl]
    cp $22
    call nz, Fail
    jp Pass

; In mode 1, reads A from HL and writes B there. It runs from RAM, since mode 1 may map this bank out.
SwapInMode1:
    ld a, 1
    ld [rMODE], a
    ld c, [hl]
    ld [hl], b
    xor a
    ld [rMODE], a
    ld a, c
    ret
.end:

LowerBanks:
    db $02, $02
    db $1F, $1F
    db $00, $01         ; five zero bits count as 1
    db $E2, $02         ; higher bits are dropped
    db $20, $01         ; before that test for zero
UpperBanks:
    db $00, $21
    db $1F, $3F

bank $01
    db $01
bank $02
    db $02
bank $1F
    db $1F
bank $21
    db $21
bank $3F
    db $3F
bank $60
    db $60
bank $7F
    db $7F
