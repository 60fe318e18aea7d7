; Fails unless RAM is shut: it ignores a write, and reads FF. A Game Boy reads that only where the
; last value on its bus has faded, so open_bus.inc takes the place of this in the second versions.
ExpectRamShut:
    xor a
    ld [_SRAM], a
    ld a, [_SRAM]
    cp $FF
    jp nz, Fail
    ret

