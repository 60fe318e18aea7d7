; HALT: how and when the processor wakes, and the bug that reads a byte twice.

title "HALT"

LEAD equ 100            ; cycles from BeforeVBlank's write to DIV until VBlank would end a HALT

Main:
    ld a, IEF_VBLANK
    ldh [rIE], a

WithoutIme:
    ; VBlank's request wakes it, is not served, and stays in IF.
    ld hl, Fail
    call BeforeVBlank
    halt
    ld de, LEAD
    call ExpectElapsed
    ld b, IEF_VBLANK
    call ExpectRequests

WithIme:
    ; Waking costs only the dispatch, which pushes the address after the HALT.
    ld hl, .served
    call BeforeVBlank
    ei
    nop
    halt
.after:
    call Fail
.served:
    ld de, LEAD + 5 + VECTOR_COST
    call ExpectElapsed
    pop hl
    ld de, .after
    call ExpectHl

AsFastAsNops:
    ; A processor that stays awake is interrupted on the same cycle.
    ld hl, .served
    call BeforeVBlank
    ei
    ds LEAD
    call Fail
.served:
    ld de, LEAD + 5 + VECTOR_COST
    call ExpectElapsed
    pop af

OnlyWhenEnabled:
    ; A frame of requests from STAT passes unheeded while only VBlank's is enabled.
    ld a, STATF_MODE00
    ldh [rSTAT], a
    halt
    ldh a, [rLY]
    cp 144
    call nz, Fail
    call LcdOff

Bug:
    ; With a request waiting and IME off, HALT does not sleep, and the next fetch leaves PC alone.
    ld a, IEF_TIMER
    ldh [rIE], a
    ldh [rIF], a
    xor a
    halt
    inc a
    cp 2
    call nz, Fail

    ; So a longer instruction takes its own opcode as operand, and its operand runs.
    halt
    ld a, $3C           ; runs as `ld a, $3E` and `inc a`
    cp $3F
    call nz, Fail

    ; And an RST returns to itself.
    ld hl, .restarted
    halt
.restart:
    rst $38
.restarted:
    pop hl
    ld de, .restart
    call ExpectHl

AfterEi:
    ; IME is still off during a HALT that follows EI. The request is served, and returns to the HALT.
    ld hl, .served
    ei
.halt:
    halt
    call Fail
.served:
    ld a, c
    cp $50
    call nz, Fail
    pop hl
    ld de, .halt
    call ExpectHl

    ; With no request waiting, the pair sleeps and returns past the HALT.
    ld hl, .woken
    ld a, $F0
    ldh [rTIMA], a
    ld a, TACF_START | TACF_65KHZ
    ldh [rTAC], a
    ei
    halt
.after:
    call Fail
.woken:
    pop hl
    ld de, .after
    call ExpectHl
    jp Pass

; Sleeps until VBlank, and returns shortly before the next one with DIV and IF cleared.
BeforeVBlank:
    xor a
    ldh [rIF], a
    halt
    ld de, FRAME - LEAD - 3 - WAIT_COST
    call Wait
    ldh [rDIV], a
    xor a
    ldh [rIF], a
    ret
