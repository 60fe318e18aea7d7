; What the mapper checks share. Each bank that a check visits starts with its own number.

RAM_ON  equ $0A
ROMX    equ $4000

; HL points at rows: a value for the ROM bank register, and the bank that then shows at ROMX.
; B counts them.
ExpectBanks:
    ld a, [hl+]
    ld [rROMB0 + $100], a   ; MBC2 needs bit 8 of the address, and the others ignore it
    ld a, [ROMX]
    cp [hl]
    jp nz, FailAtHl
    inc hl
    dec b
    jr nz, ExpectBanks
    ret

; Fails unless RAM is shut: it ignores a write, and reads FF.
ExpectRamShut:
    xor a
    ld [_SRAM], a
    ld a, [_SRAM]
    cp $FF
    jp nz, Fail
    ret

; Fails unless B banks of RAM each keep their own first and last byte. Bank n is left starting with
; $10 + n, and bank 0 is left selected.
ExpectRamBanks:
    ld c, b
.write:
    ld a, c
    dec a
    ld [rRAMB], a
    add a, $10
    ld [_SRAM], a
    cpl
    ld [_SRAM + $1FFF], a
    dec c
    jr nz, .write
.read:
    ld a, b
    dec a
    ld [rRAMB], a
    add a, $10
    ld c, a
    ld a, [_SRAM]
    cp c
    jp nz, Fail
    ld a, [_SRAM + $1FFF]
    cpl
    cp c
    jp nz, Fail
    dec b
    jr nz, .read
    ret

