; MBC3: 2 MiB of ROM, 32 KiB of RAM and the clock.

title "MBC3"
cartridge $10
ramsize 3

rLATCH      equ $6000
SECONDS     equ $08     ; the first of the clock's five registers, as rRAMB selects them
CONTROL     equ $0C
DAY_256     equ $01
HALTED      equ $40
DAY_CARRY   equ $80

Main:
    ld hl, Banks
    ld b, 5
    call ExpectBanks

    call ExpectRamShut
    ld a, RAM_ON
    ld [rRAMG], a
    ld b, 4
    call ExpectRamBanks

Clock:
    ; Each register keeps only the bits that it needs.
    ld hl, AllOnes
    call SetClock
    call Latch
    ld hl, AllBits
    call ExpectClock

    ; Writing the seconds starts a second, which is 59.7 frames. Of the next 83, the clock
    ; runs for 59.
    ld hl, LastSecond
    call SetClock
    ld b, 50
    call WaitFrames
    ld a, DAY_256 | HALTED
    call SetControl
    ld b, 24
    call WaitFrames
    ld a, DAY_256
    call SetControl
    ld b, 9
    call WaitFrames
    call Latch
    ld hl, LastSecond
    call ExpectClock

    ; The second ends, but the registers show it only once they are latched again.
    ld b, 1
    call WaitFrames
    ld hl, LastSecond
    call ExpectClock
    call Latch
    ld hl, Wrapped
    call ExpectClock

    ; None of that touched the RAM.
    xor a
    ld [rRAMB], a
    ld a, [_SRAM]
    cp $10
    call nz, Fail
    jp Pass

SetControl:
    ld hl, rRAMB
    ld [hl], CONTROL
    ld [_SRAM], a
    ret

; Halts the clock, and writes its registers from the row at HL.
SetClock:
    push hl
    ld a, HALTED
    call SetControl
    pop hl
    ld b, SECONDS
.next:
    ld a, b
    ld [rRAMB], a
    ld a, [hl+]
    ld [_SRAM], a
    inc b
    ld a, b
    cp CONTROL + 1
    jr nz, .next
    ret

; Fails unless the clock's registers equal the row at HL.
ExpectClock:
    ld b, SECONDS
.next:
    ld a, b
    ld [rRAMB], a
    ld a, [_SRAM]
    cp [hl]
    jp nz, Fail
    inc hl
    inc b
    ld a, b
    cp CONTROL + 1
    jr nz, .next
    ret

Latch:
    ld hl, rLATCH
    ld [hl], 0
    ld [hl], 1
    ret

; Waits for about B frames.
WaitFrames:
    ld de, FRAME - WAIT_COST
    call Wait
    dec b
    jr nz, WaitFrames
    ret

;              seconds, minutes, hours, days, control
AllOnes:    db $FF, $FF, $FF, $FF, $FF
AllBits:    db $3F, $3F, $1F, $FF, DAY_256 | HALTED | DAY_CARRY
LastSecond: db 59,  59,  23,  255, DAY_256
Wrapped:    db 0,   0,   0,   0,   DAY_CARRY

Banks:
    db $02, $02
    db $00, $01
    db $20, $20         ; all seven bits count in the test for zero
    db $7F, $7F
    db $82, $02

bank $01
    db $01
bank $02
    db $02
bank $20
    db $20
bank $7F
    db $7F
