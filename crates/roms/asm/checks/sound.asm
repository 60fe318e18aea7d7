; SOUND: what a program can see of the sound unit. That is its registers, and which channels play.
;
; The frame sequencer steps whenever bit 4 of DIV falls, and power restarts it at step 0. Even steps
; count down the lengths, and steps 2 and 6 run the sweep.

title "SOUND"

STEP        equ 2048    ; cycles
MARGIN      equ 200     ; cycles on either side of a step, which cover the writes before a wait
POWER       equ $80
TRIGGER     equ $80
TIMED       equ $40     ; the length counter may stop the channel
LOUD        equ $F0     ; an envelope that turns the DAC on
DOWNWARD    equ $08
REGISTERS   equ rNR52 - rNR10

Main:
    ; Unused and write-only bits read as ones.
    call Restart
    xor a
    call FillRegisters
    call ExpectCleared

    ld a, $FF
    call FillRegisters
    ld hl, rNR10
    ld b, REGISTERS
.all_ones:
    ld a, [hl+]
    cp $FF
    call nz, Fail
    dec b
    jr nz, .all_ones

PowerOff:
    ; Without power the registers are clear and stay so. Wave RAM is kept.
    xor a
    ldh [rNR30], a
    ld a, $5A
    ldh [_AUD3WAVERAM], a
    ld a, $FF - POWER
    ldh [rNR52], a
    ldh a, [rNR52]
    cp $70
    call nz, Fail
    ld a, $FF
    call FillRegisters
    call ExpectCleared
    ld a, $FF
    ldh [rNR52], a
    ldh a, [rNR52]
    cp $F0
    call nz, Fail
    call ExpectCleared
    ldh a, [_AUD3WAVERAM]
    cp $5A
    call nz, Fail

Dac:
    ; A channel cannot start without its DAC, and stops with it.
    call Restart
    ld a, $07
    ldh [rNR22], a
    ld a, TRIGGER
    ldh [rNR24], a
    ld b, %0000
    call ExpectPlaying
    ld a, $08
    ldh [rNR22], a
    call ExpectPlaying
    ld a, TRIGGER
    ldh [rNR24], a
    ld b, %0010
    call ExpectPlaying
    xor a
    ldh [rNR22], a
    ld b, %0000
    call ExpectPlaying

Lengths:
    ; Channel n gets a length of n, so they stop in turn on steps 0, 2, 4 and 6.
    call Restart
    ld a, 64 - 1
    ldh [rNR11], a
    ld a, 64 - 2
    ldh [rNR21], a
    ld a, 256 - 3
    ldh [rNR31], a
    ld a, 64 - 4
    ldh [rNR41], a
    ld a, TRIGGER | TIMED
    ldh [rNR14], a
    ldh [rNR24], a
    ldh [rNR34], a
    ldh [rNR44], a
    ld de, STEP - MARGIN
    ld b, %1111
    call ExpectPlayingAfter
    ld de, MARGIN
    ld b, %1110
    call ExpectPlayingAfter
    ld de, STEP
    call ExpectPlayingAfter
    ld de, STEP
    ld b, %1100
    call ExpectPlayingAfter
    ld de, 2 * STEP
    ld b, %1000
    call ExpectPlayingAfter
    ld de, 2 * STEP
    ld b, %0000
    call ExpectPlayingAfter

    ; A trigger turns a spent length into 64, which is 63 here: the next step is an odd one.
    ld a, TRIGGER | TIMED
    ldh [rNR24], a
    ld c, 62
.count:
    ld de, 2 * STEP - WAIT_COST - 4
    call Wait
    dec c
    jr nz, .count
    ld b, %0010
    call ExpectPlaying
    ld de, 2 * STEP
    ld b, %0000
    call ExpectPlayingAfter

    ; An untimed channel plays on. Timing it before an odd step counts once at that moment.
    call Restart
    ld a, 64 - 1
    ldh [rNR21], a
    ld a, TRIGGER
    ldh [rNR24], a
    ld de, STEP + MARGIN
    ld b, %0010
    call ExpectPlayingAfter
    ld a, TIMED
    ldh [rNR24], a
    ld b, %0000
    call ExpectPlaying

    ; A length can be written without power. Clearing DIV while its bit 4 is set is a step.
    xor a
    ldh [rNR52], a
    ld a, 64 - 1
    ldh [rNR41], a
    call Restart
    ld a, TRIGGER | TIMED
    ldh [rNR44], a
    ld de, STEP / 2 + MARGIN
    ld b, %1000
    call ExpectPlayingAfter
    ldh [rDIV], a
    ld b, %0000
    call ExpectPlaying

Sweep:
    ; A trigger works out the next frequency, and stops the channel if that is over 7FF.
    ld hl, $555
    ld c, $01           ; no period, add a half
    call StartSweep
    ld b, %0001
    call ExpectPlaying
    ld hl, $556
    call StartSweep
    ld b, %0000
    call ExpectPlaying

    ; Each sweep also looks one ahead: step 2 takes 400 to 600, and sees that 900 would follow.
    ld hl, $400
    ld c, $11
    call StartSweep
    ld de, 3 * STEP - MARGIN
    ld b, %0001
    call ExpectPlayingAfter
    ld de, MARGIN
    ld b, %0000
    call ExpectPlayingAfter

    ; With no shift a trigger works nothing out, but the sweep does.
    ld c, $10
    call StartSweep
    ld b, %0001
    call ExpectPlaying
    ld de, 3 * STEP
    ld b, %0000
    call ExpectPlayingAfter

    ; Going down never overflows, but turning upward afterwards stops the channel.
    ld hl, $7FF
    ld c, $11 | DOWNWARD
    call StartSweep
    ld de, 8 * STEP
    ld b, %0001
    call ExpectPlayingAfter
    ld a, $11
    ldh [rNR10], a
    ld b, %0000
    call ExpectPlaying
    jp Pass

; Starts channel 1 at frequency HL with NR10 = C.
StartSweep:
    call Restart
    ld a, c
    ldh [rNR10], a
    ld a, l
    ldh [rNR13], a
    ld a, h
    or TRIGGER
    ldh [rNR14], a
    ret

; Cycles the power with DIV cleared, so that step 0 is one STEP away, and turns the DACs on.
Restart:
    xor a
    ldh [rNR52], a
    ldh [rDIV], a
    ld a, POWER
    ldh [rNR52], a
    ld a, LOUD
    ldh [rNR12], a
    ldh [rNR22], a
    ldh [rNR30], a
    ldh [rNR42], a
    ret

; Waits for a little over DE cycles first.
ExpectPlayingAfter:
    call Wait
; Fails unless just the channels in B play, with channel 1 in bit 0.
ExpectPlaying:
    ldh a, [rNR52]
    and $0F
    cp b
    jp nz, Fail
    ret

FillRegisters:
    ld hl, rNR10
    ld b, REGISTERS
    jp Fill

; Fails unless every register reads as it does when it holds 0.
ExpectCleared:
    ld de, rNR10
    ld hl, .masks
.next:
    ld a, [de]
    cp [hl]
    jp nz, Fail
    inc hl
    inc e
    ld a, e
    cp low(rNR52)
    jr nz, .next
    ret
.masks:
    db $80, $3F, $00, $FF, $BF  ; NR10 to NR14
    db $FF, $3F, $00, $FF, $BF  ; a gap, and NR21 to NR24
    db $7F, $FF, $9F, $FF, $BF  ; NR30 to NR34
    db $FF, $FF, $00, $00, $BF  ; a gap, and NR41 to NR44
    db $00, $00                 ; NR50 and NR51
