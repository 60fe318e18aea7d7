; Fails unless RAM is shut: it ignores a write, and a read gives what was last on the bus, which is the
; last byte of the instruction.
ExpectRamShut:
    xor a
    ld [_SRAM], a
    ld a, [_SRAM]
    cp high(_SRAM)
    jp nz, Fail
    ret

