; STACK: the cycle on which each stack access happens, and stacks in unusual places.
;
; A stack laid over the timer's registers dates its own accesses. A write to DIV clears it, and a
; read shows whether 64 cycles have passed since.

title "STACK"

RESTORE equ 3           ; cycles of `ld sp, STACK_TOP`

Main:
    ; The high byte goes to the higher address.
    ld bc, $1234
    push bc
    ld a, [STACK_TOP - 1]
    cp $12
    call nz, Fail
    pop hl
    ld de, $1234
    call ExpectHl

Writes:
    ; PUSH, CALL and RST write the high byte on their last cycle but one, and then the low byte.
    ld sp, rDIV + 1
    push bc
    ld sp, STACK_TOP
    ld de, 1 + RESTORE
    call ExpectElapsed

    ld sp, rDIV + 2
    push bc
    ld sp, STACK_TOP
    ld de, RESTORE
    call ExpectElapsed

    ld sp, rDIV + 1
    call .call_high
.call_high:
    ld sp, STACK_TOP
    ld de, 1 + RESTORE
    call ExpectElapsed

    ld sp, rDIV + 2
    call .call_low
.call_low:
    ld sp, STACK_TOP
    ld de, RESTORE
    call ExpectElapsed

    ld hl, .rst_high
    ld sp, rDIV + 1
    rst $38
.rst_high:
    ld sp, STACK_TOP
    ld de, 1 + VECTOR_COST + RESTORE
    call ExpectElapsed

    ; Storing SP goes the other way: the low byte first.
    ld [rDIV], sp
    ld de, 1
    call ExpectElapsed

Reads:
    ; POP reads the low byte on its second cycle, and the high byte on its third.
    ld sp, rDIV
    ldh [rDIV], a
    ds 63 - 2
    pop de
    ld l, e
    ld sp, rDIV
    ldh [rDIV], a
    ds 64 - 2
    pop de
    ld h, e
    ld sp, STACK_TOP
    ld de, $0100
    call ExpectHl

    ld sp, rDIV - 1
    ldh [rDIV], a
    ds 63 - 3
    pop de
    ld l, d
    ld sp, rDIV - 1
    ldh [rDIV], a
    ds 64 - 3
    pop de
    ld h, d
    ld sp, STACK_TOP
    ld de, $0100
    call ExpectHl

    ; RET reads on the same cycles. DIV is the low byte of its address, and TIMA the high byte.
    ld a, high(Landing)
    ldh [rTIMA], a
    ld b, 0
    ld hl, .before_count
    ld sp, rDIV
    ldh [rDIV], a
    ds 63 - 2
    ret
.before_count:
    ld sp, STACK_TOP
    ld a, b
    cp 1
    call nz, Fail

    ld hl, .after_count
    ld sp, rDIV
    ldh [rDIV], a
    ds 64 - 2
    ret
.after_count:
    ld sp, STACK_TOP
    ld a, b
    cp 1
    call nz, Fail

Lengths:
    ldh [rDIV], a
    push bc
    pop bc
    ld de, 4 + 3
    call ExpectElapsed

    ldh [rDIV], a
    call Return
    ld de, 6 + 4
    call ExpectElapsed

    xor a
    ldh [rDIV], a
    call nz, Fail
    call z, ReturnIfZero
    ld de, 3 + 6 + 2 + 5
    call ExpectElapsed

    ldh [rDIV], a
    add sp, -2
    ld hl, sp+2
    ld sp, hl
    ld de, 4 + 3 + 2
    call ExpectElapsed

InRegisters:
    ; A push sets registers, and a pop sees their unused bits.
    ld sp, rTAC + 1
    ld bc, TACF_65KHZ << 8 | $5A
    push bc
    pop hl
    ld sp, STACK_TOP
    ld de, ($F8 | TACF_65KHZ) << 8 | $5A
    call ExpectHl
    ldh a, [rTMA]
    cp $5A
    call nz, Fail

    ; SP wraps from 0000 to IE.
    ld sp, 0
    ld bc, $E4 << 8
    push bc
    ld sp, STACK_TOP
    ldh a, [rIE]
    cp $E4
    call nz, Fail

IePush:
    ; A dispatch chooses its vector between its two pushes. If the first overwrites IE and leaves
    ; no request enabled, it goes to 0000 and acknowledges nothing.
    ld hl, .cancelled
    ld b, IEF_TIMER
    ld sp, 0
    jp Interrupt
.cancelled:
    ld sp, STACK_TOP
    ld a, c
    cp $00
    call nz, Fail
    call ExpectRequests

    ; If it enables another request, that one is served.
    ld hl, .diverted
    ld b, IEF_TIMER | IEF_HILO
    ld sp, 0
    jp Interrupt
.diverted:
    ld sp, STACK_TOP
    ld a, c
    cp $60
    call nz, Fail
    ld b, IEF_TIMER
    call ExpectRequests

    ; The second push comes too late to matter.
    ld hl, .served
    ld b, IEF_TIMER
    ld sp, 1
    jp Interrupt
.served:
    ld sp, STACK_TOP
    ld a, c
    cp $50
    call nz, Fail
    ld b, 0
    call ExpectRequests
    jp Pass

ReturnIfZero:
    ret nz
    ret z
Return:
    ret

; Enables the timer's interrupt alone, and makes the requests in B. The address that the dispatch
; pushes has IEF_HILO as its high byte, and lacks IEF_TIMER in its low byte.
org IEF_HILO << 8
Interrupt:
    ld a, IEF_TIMER
    ldh [rIE], a
    ld a, b
    ei
    ldh [rIF], a
    ld sp, STACK_TOP
    call Fail

; Counts in B the returns that read DIV as 0.
org $1100
Landing:
    inc b
    jp hl
