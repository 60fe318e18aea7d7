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

