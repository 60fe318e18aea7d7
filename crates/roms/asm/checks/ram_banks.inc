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

