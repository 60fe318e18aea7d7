; MBC1_MULTICART: four games of 256 KiB on one MBC1.
;
; The lower register's fifth bit is not wired to the ROM, and the upper register takes its place.
; A loader knows such a cartridge by its size and by the logo in the second game's header.

title "MBC1_MULTICART"
cartridge $01

rUPPER  equ $4000
rMODE   equ $6000

Main:
    ld hl, FirstGame
    ld b, 5
    call ExpectBanks

    ld a, 1
    ld [rUPPER], a
    ld hl, SecondGame
    ld b, 3
    call ExpectBanks

    ld a, 3
    ld [rUPPER], a
    ld a, [ROMX]
    cp $3F
    call nz, Fail

    ; Mode 1 puts the chosen game's first bank at 0000.
    ld a, [$0000]
    cp $00
    call nz, Fail
    ld hl, _RAM
    ld de, FirstBankInMode1
    ld b, FirstBankInMode1.end - FirstBankInMode1
    call Copy
    call _RAM
    cp $30
    call nz, Fail
    jp Pass

; Returns the number of the bank at 0000 in mode 1. It runs from RAM, since that maps this bank out.
FirstBankInMode1:
    ld hl, rMODE
    ld [hl], 1
    ld a, [$0000]
    ld [hl], 0
    ret
.end:

FirstGame:
    db $02, $02
    db $0F, $0F
    db $00, $01
    db $12, $02
    db $10, $00         ; the unwired bit still counts in the test for zero
SecondGame:
    db $00, $11
    db $10, $10
    db $0F, $1F

bank $01
    db $01
bank $02
    db $02
bank $0F
    db $0F
bank $10
    db $10
org ROMX + $104
    db $CE, $ED, $66, $66   ; the start of a logo
bank $11
    db $11
bank $1F
    db $1F
bank $30
    db $30
bank $3F
    db $3F
