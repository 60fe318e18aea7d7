; INTERRUPTS: which request is served, how long a dispatch takes, and the serial port as a source.

title "INTERRUPTS"

ALL_REQUESTS    equ $1F
SERIAL_START    equ $80
SERIAL_INTERNAL equ $01
SERIAL_BIT      equ 128 ; cycles

Main:
    call LcdOff

    ; IF has five bits, and IE has eight.
    xor a
    ldh [rIF], a
    ldh a, [rIF]
    cp $E0
    call nz, Fail
    ld a, $E0
    ldh [rIE], a
    ldh a, [rIE]
    cp $E0
    call nz, Fail

    ; Those three spare bits enable nothing.
    ld hl, Fail
    ld a, $FF
    ldh [rIF], a
    ei
    ds 4
    di

Priority:
    ; With all five waiting, the lowest bit goes first. Each dispatch clears its own bit and IME.
    ldh [rIE], a
    ld b, ALL_REQUESTS
    ld e, $40
    ld hl, .served
.next:
    ei
    nop
    call Fail
.served:
    pop af
    ld a, c
    cp e
    call nz, Fail
    add a, 8
    ld e, a
    ld a, b
    dec a
    and b               ; drops the lowest bit
    ld b, a
    call ExpectRequests
    or a
    jr nz, .next

Masking:
    ; A request that is not enabled keeps waiting, and does not hold up the others.
    ld hl, .served
    ld a, IEF_SERIAL
    ldh [rIE], a
    ld a, IEF_VBLANK | IEF_SERIAL
    ei
    ldh [rIF], a
.interrupted:
    call Fail
.served:
    ld a, c
    cp $58
    call nz, Fail
    ld b, IEF_VBLANK
    call ExpectRequests
    pop hl
    ld de, .interrupted
    call ExpectHl

    ; Enabling it serves it at once.
    ld hl, .enabled
    ld a, IEF_VBLANK
    ei
    nop
    ldh [rIE], a
    call Fail
.enabled:
    pop af
    ld a, c
    cp $40
    call nz, Fail

DispatchTime:
    ; A dispatch takes five cycles.
    ld hl, .served
    ld a, IEF_VBLANK
    ei
    ldh [rDIV], a
    ldh [rIF], a
    call Fail
.served:
    ld de, 3 + 5 + VECTOR_COST
    call ExpectElapsed

Serial:
    ; With no cable, the internal clock shifts in eight ones and then makes its request.
    ld a, $12
    ldh [rSB], a
    ldh [rDIV], a
    ld a, SERIAL_START | SERIAL_INTERNAL
    ldh [rSC], a
    ld de, 7 * SERIAL_BIT - WAIT_COST
    call Wait
    ldh a, [rSC]
    cp $FF
    call nz, Fail
    ld b, 0
    call ExpectRequests

    ld de, SERIAL_BIT - WAIT_COST
    call Wait
    ldh a, [rSC]
    cp $7F
    call nz, Fail
    ldh a, [rSB]
    cp $FF
    call nz, Fail
    ld b, IEF_SERIAL
    call ExpectRequests

    ; The external clock never comes.
    xor a
    ldh [rIF], a
    ld a, $12
    ldh [rSB], a
    ld a, SERIAL_START
    ldh [rSC], a
    ld de, 32 * SERIAL_BIT
    call Wait
    ldh a, [rSC]
    cp $FE
    call nz, Fail
    ldh a, [rSB]
    cp $12
    call nz, Fail
    ld b, 0
    call ExpectRequests
    jp Pass
