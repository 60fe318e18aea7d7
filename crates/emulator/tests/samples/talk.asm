; Talks over a link cable, and logs what it gets from C000 on. The side on which A is down leads.
; The values that the tests expect of it are those of two linked SameBoys.
    cgb $80

    org $58
    inc e
    reti

    org $100
    jp Main

    org $150
Main:
    di
    ld sp, $E000
    ld hl, $C000
    ld a, P1F_GET_BTN
    ldh [rP1], a
    call Pause
    ldh a, [rP1]
    cpl
    and 1
    ld d, a

    ; Each byte depends on the one before. The clock changes sides, and then its rate.
    ld c, $80
    call Chat
    call Swap
    call Chat
    ld c, $82
    call Chat
    call Swap
    call Chat

    ; The leader sends to a port that has no transfer, and times its own.
    ld a, $A5
    ldh [rSB], a
    call Pause
    bit 0, d
    call nz, Time
    call Pause
    call Log

    ; Both listen, and nothing comes.
    ld a, $3C
    add a, d
    ldh [rSB], a
    ld a, $80
    ldh [rSC], a
    call Pause
    call Log

    ; The leader then clocks, and both get an interrupt.
    xor a
    ld e, a
    ldh [rIF], a
    ld a, IEF_SERIAL
    ldh [rIE], a
    call Pause
    ld a, $81
    bit 0, d
    jr z, .sleep
    ldh [rSC], a
.sleep:
    ei
    halt
    nop
    call Log
    ld [hl], e
.end:
    jr .end

Swap:
    ld a, d
    xor 1
    ld d, a
    ret

; Exchanges four bytes, with C and D in SC.
Chat:
    ld b, 4
.next:
    ldh a, [rSB]
    swap a
    add a, l
    add a, d
    add a, $35
    ldh [rSB], a
    bit 0, d
    call nz, Pause
    ld a, c
    or d
    ldh [rSC], a
.wait:
    ldh a, [rSC]
    add a, a
    jr c, .wait
    ldh a, [rSB]
    ld [hl+], a
    dec b
    jr nz, .next
    ret

; Logs how many rounds of a loop a transfer takes, from a reset of DIV.
Time:
    ldh [rDIV], a
    ld a, $81
    ldh [rSC], a
.round:
    inc b
    ldh a, [rSC]
    add a, a
    jr c, .round
    ld [hl], b
    inc hl
    ret

Log:
    ldh a, [rSB]
    ld [hl+], a
    ldh a, [rSC]
    ld [hl+], a
    ret

; Waits for about as long as four transfers take.
Pause:
    push bc
    ld bc, 600
.loop:
    dec bc
    ld a, b
    or c
    jr nz, .loop
    pop bc
    ret
