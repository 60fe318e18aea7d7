; EI_DELAY: EI lets one more instruction run before an interrupt. DI and RETI act at once.
;
; Each check starts with a request waiting, and looks at the address that the dispatch pushes.

title "EI_DELAY"

Main:
    call LcdOff
    ld a, IEF_TIMER
    ldh [rIE], a

OneInstruction:
    ld hl, .served
    call Request
    ei
    nop
.interrupted:
    call Fail
.served:
    pop hl
    ld de, .interrupted
    call ExpectHl

LongInstruction:
    ; The delay is an instruction, however many cycles that takes and wherever it leads.
    ld hl, .served
    call Request
    ei
    jp .interrupted
    call Fail
.interrupted:
    call Fail
.served:
    pop hl
    ld de, .interrupted
    call ExpectHl

Repeated:
    ; A second EI does not put it off.
    ld hl, .served
    call Request
    ei
    ei
.interrupted:
    ei
    call Fail
.served:
    pop hl              ; nor does it outlast the dispatch
    call Request
    ld de, .interrupted
    call ExpectHl

Cancelled:
    ; DI in the delay leaves no opening.
    ld hl, Fail
    call Request
    ei
    di
    ei
    di
    ds 4
    ld b, IEF_TIMER
    call ExpectRequests

    ; Neither does withdrawing the request in it.
    xor a
    ei
    ldh [rIF], a
    ds 4

    ; DI has no delay.
    ld a, IEF_TIMER
    di
    ldh [rIF], a
    ds 4

Returning:
    ; Nor has RETI.
    ld hl, .served
    ld de, .interrupted
    push de
    reti
.interrupted:
    nop
    call Fail
.served:
    pop hl
    call ExpectHl
    jp Pass

Request:
    ld a, IEF_TIMER
    ldh [rIF], a
    ret
