; What the self-checking programs share. Each one supplies Main, and ends with `jp Pass`.
;
; A program that passes spins with B, C, D, E, H, L = 3, 5, 8, 13, 21, 34. One that fails spins with
; B = $42, the address of the failed check in HL and the value that it found in C.
;
; Time is counted in machine cycles of four clocks. An access is dated by the cycle in which it
; happens, which for a load or a store is the instruction's last. Between instructions, `ds n` is
; n NOPs and so n cycles.

STACK_TOP   equ $D000
FAILED      equ $42
LINE        equ 114     ; cycles
FRAME       equ 154 * LINE

; Every vector leaves its own address in C and continues at HL.
VECTOR_COST equ 3       ; cycles, for all but the first

org $00
    nop                 ; the mapper checks take this zero for the number of bank 0
    ld c, $00
    jp hl
org $38
    ld c, $38
    jp hl
org $40
    ld c, $40
    jp hl
org $48
    ld c, $48
    jp hl
org $50
    ld c, $50
    jp hl
org $58
    ld c, $58
    jp hl
org $60
    ld c, $60
    jp hl

org $100
    nop
    jp Start

org $150
Start:
    di
    ld sp, STACK_TOP
    xor a
    ldh [rIE], a
    ldh [rIF], a
    jp Main

Pass:
    di
    ld bc, 3 << 8 | 5
    ld de, 8 << 8 | 13
    ld hl, 21 << 8 | 34
.spin:
    jr .spin

; Fails the check that called it, with the value found in A. A routine that jumps here blames its
; own caller.
Fail:
    pop hl
    dec hl
    dec hl
    dec hl
; Fails the check at HL, such as a row of a table.
FailAtHl:
    di
    ld c, a
    ld b, FAILED
.spin:
    jr .spin

; Fails unless HL equals DE.
ExpectHl:
    ld a, l
    cp e
    jr nz, Fail
    ld a, h
    cp d
    jr nz, Fail
    ret

; Fails unless IF holds just the requests in B.
ExpectRequests:
    ldh a, [rIF]
    and $1F
    cp b
    jr nz, Fail
    ret

; `ld de, n - WAIT_COST` and `call Wait` together take exactly n cycles. Changes AF and DE.
WAIT_COST equ 42
Wait:
    srl d
    rr e
    jr c, .twos         ; a cycle longer when taken
.twos:
    srl d
    rr e
    jr nc, .fours
    ds 3
.fours:
    srl d
    rr e
    jr nc, .eights
    ds 5
.eights:
    inc de
.loop:
    nop
    dec de
    ld a, d
    or e
    jr nz, .loop
    ret

; `ld de, n` and `call ExpectElapsed` fail unless exactly n cycles lie between the last write to DIV
; and the `ld`, for n up to 400. DIV counts every 64 cycles. It is read on the last cycle before
; one count, which catches a late caller, and on the first after another, which catches an early one.
ExpectElapsed:
    ld hl, 8 * 64 - 1 - WAIT_COST - 18  ; the caller's 9 cycles, and 9 more here than Wait counts on
    ld a, l
    sub e
    ld e, a
    ld a, h
    sbc d
    ld d, a
    call Wait
    ldh a, [rDIV]
    cp 7
    jr nz, Fail
    ds 65 - 7
    ldh a, [rDIV]
    cp 9
    jp nz, Fail
    ret

; Waits until LY equals A.
WaitForLine:
    push hl
    ld hl, rLY
.poll:
    cp [hl]
    jr nz, .poll
    pop hl
    ret

; Switches the LCD off, during VBlank as hardware demands.
LcdOff:
    ldh a, [rLCDC]
    and LCDCF_ON
    ret z
    ld a, 144
    call WaitForLine
    xor a
    ldh [rLCDC], a
    ret

; Fills B bytes at HL with A.
Fill:
    ld [hl+], a
    dec b
    jr nz, Fill
    ret

; Copies B bytes from DE to HL.
Copy:
    ld a, [de]
    ld [hl+], a
    inc de
    dec b
    jr nz, Copy
    ret

