; TIMER: the rates of TIMA, its late reload, and the counts that writes to DIV and TAC cause.
;
; TIMA counts when a bit of the divider, ANDed with TAC's enable bit, falls. Cycles are numbered
; from the write to DIV in Restart.

title "TIMER"

EVERY_4     equ TACF_START | TACF_262KHZ
EVERY_16    equ TACF_START | TACF_65KHZ
EVERY_64    equ TACF_START | TACF_16KHZ
EVERY_256   equ TACF_START | TACF_4KHZ

RELOAD      equ $A0     ; TMA, unless a check changes it
WRITTEN     equ $33

; After Restart, `ds n - LEAD` puts the access of an `ldh` on cycle n.
LEAD        equ 6 + 3

Main:
    call LcdOff

    ; DIV counts every 64 cycles, and any write clears it.
    ld a, $FF
    ldh [rDIV], a
    ld de, 0
    call ExpectElapsed

Rates:
    ; Each rate is read a cycle before its count on cycle 256, and on that cycle.
    ld b, EVERY_4
    call ReadAround256
    ld de, 63 << 8 | 64
    call ExpectHl

    ld b, EVERY_16
    call ReadAround256
    ld de, 15 << 8 | 16
    call ExpectHl

    ld b, EVERY_64
    call ReadAround256
    ld de, 3 << 8 | 4
    call ExpectHl

    ld b, EVERY_256
    call ReadAround256
    ld de, 0 << 8 | 1
    call ExpectHl

    ld b, TACF_262KHZ   ; stopped
    call ReadAround256
    ld de, 0
    call ExpectHl

LateReload:
    ; TIMA overflows on cycle 16 and reads 0 there. The reload and the request come on cycle 17.
    call RestartAtFF
    ds 15 - LEAD
    ldh a, [rTIMA]
    cp $FF
    call nz, Fail

    call RestartAtFF
    ds 16 - LEAD
    ldh a, [rTIMA]
    cp 0
    call nz, Fail

    call RestartAtFF
    ds 17 - LEAD
    ldh a, [rTIMA]
    cp RELOAD
    call nz, Fail

    call RestartAtFF
    ds 16 - LEAD
    ldh a, [rIF]
    and IEF_TIMER
    call nz, Fail

    call RestartAtFF
    ds 17 - LEAD
    ldh a, [rIF]
    and IEF_TIMER
    call z, Fail

    ; The delay does not move the next count.
    call RestartAtFF
    ds 32 - LEAD
    ldh a, [rTIMA]
    cp RELOAD + 1
    call nz, Fail

WritesToTima:
    ; On the cycle of the overflow, a write cancels the reload and the request.
    call RestartAtFF
    ds 16 - LEAD
    ldh [rTIMA], a
    ldh a, [rTIMA]
    cp WRITTEN
    call nz, Fail
    ld b, 0
    call ExpectRequests

    ; On the cycle of the reload, it is lost.
    call RestartAtFF
    ds 17 - LEAD
    ldh [rTIMA], a
    ldh a, [rTIMA]
    cp RELOAD
    call nz, Fail
    ld b, IEF_TIMER
    call ExpectRequests

    call RestartAtFF
    ds 18 - LEAD
    ldh [rTIMA], a
    ldh a, [rTIMA]
    cp WRITTEN
    call nz, Fail

WritesToTma:
    ; Up to the cycle of the reload, a write reaches TIMA too.
    call RestartAtFF
    ds 17 - LEAD
    ldh [rTMA], a
    ldh a, [rTIMA]
    cp WRITTEN
    call nz, Fail

    call RestartAtFF
    ds 18 - LEAD
    ldh [rTMA], a
    ldh a, [rTIMA]
    cp RELOAD
    call nz, Fail

Glitches:
    ; At one count in 64 cycles, the divider's bit is high from cycle 32 to 63. Clearing DIV counts
    ; only then.
    call RestartSlowly
    ds 31 - LEAD
    ldh [rDIV], a
    ldh a, [rTIMA]
    cp 0
    call nz, Fail

    call RestartSlowly
    ds 32 - LEAD
    ldh [rDIV], a
    ldh a, [rTIMA]
    cp 1
    call nz, Fail

    ; So does stopping the timer.
    call RestartSlowly
    ld a, TACF_16KHZ
    ds 20 - LEAD - 2
    ldh [rTAC], a
    ldh a, [rTIMA]
    cp 0
    call nz, Fail

    call RestartSlowly
    ld a, TACF_16KHZ
    ds 40 - LEAD - 2
    ldh [rTAC], a
    ldh a, [rTIMA]
    cp 1
    call nz, Fail

    ; So does changing to a rate whose bit is low.
    call RestartSlowly
    ld a, EVERY_256
    ds 40 - LEAD - 2
    ldh [rTAC], a
    ldh a, [rTIMA]
    cp 1
    call nz, Fail

    ; Such a count can overflow like any other.
    ld bc, EVERY_64 << 8 | $FF
    call Restart
    ds 40 - LEAD
    ldh [rDIV], a
    ldh a, [rTIMA]
    cp RELOAD
    call nz, Fail
    ld b, IEF_TIMER
    call ExpectRequests
    jp Pass

; Counts from 0 with TAC = B, twice. Returns TIMA on cycle 255 in H, and on cycle 256 in L.
ReadAround256:
    ld c, 0
    call Restart
    ld de, 255 - LEAD - WAIT_COST
    call Wait
    ldh a, [rTIMA]
    push af
    call Restart
    ld de, 256 - LEAD - WAIT_COST
    call Wait
    ldh a, [rTIMA]
    pop hl
    ld l, a
    ret

RestartSlowly:
    ld bc, EVERY_64 << 8 | 0
    jr Restart

RestartAtFF:
    ld bc, EVERY_16 << 8 | $FF
; Starts the timer with TAC = B and TIMA = C. Returns after cycle 6, with WRITTEN in A.
Restart:
    xor a
    ldh [rTAC], a
    ld a, RELOAD
    ldh [rTMA], a
    ld a, c
    ldh [rTIMA], a
    xor a
    ldh [rIF], a
    ld a, WRITTEN
    ld hl, rTAC
    ldh [rDIV], a
    ld [hl], b
    ret
