; LCD_TIMING: what the LCD's registers, locks and interrupt line do on each cycle.
;
; Cycle 0 of a line is the one on which LY changes. Mode 2 shows from cycle 1, mode 3 from cycle 21
; and, on a plain line, mode 0 from cycle 64. A HALT that mode 2 ends is followed by cycle 1.
;
; Rows go down the screen a few lines apart, so that one frame serves several.

title "LCD_TIMING"

LCD_ON      equ LCDCF_ON | LCDCF_BGON | LCDCF_OBJON
MODE_0      equ $80     ; STAT as read, without its interrupt sources
MODE_1      equ $81
MODE_2      equ $82
MODE_3      equ $83
SOURCES     equ STATF_MODE00 | STATF_MODE01 | STATF_MODE10 | STATF_LYC
LOCKED      equ $FF
NO_LINE     equ 200     ; for an LYC that never matches
END         equ $FF
SPRITE_LINE equ 40

Main:
    call LcdOff
    ld a, IEF_STAT
    ldh [rIE], a
    xor a
    ld [_VRAM], a
    ld hl, _OAMRAM
    ld b, 160
    call Fill

FirstLine:
    ; The write that switches the LCD on falls on cycle 1 of line 0. That line has no mode 2: it
    ; shows mode 0 instead, and leaves OAM open.
    ld a, NO_LINE
    ldh [rLYC], a
    ld a, LCD_ON
    ldh [rLCDC], a
    ld a, [_OAMRAM]
    ld b, a
    ds 20 - 6 - 3
    ldh a, [rSTAT]      ; cycle 20
    ld h, a
    ds 63 - 21 - 3
    ldh a, [rSTAT]      ; cycle 63
    ld l, a
    ds 113 - 64 - 3
    ldh a, [rLY]        ; cycle 113
    or b
    call nz, Fail
    ld de, MODE_0 << 8 | MODE_3
    call ExpectHl

    ; While it is off, LY and the mode are 0.
    call LcdOff
    ldh a, [rLY]
    cp 0
    call nz, Fail
    ldh a, [rSTAT]
    cp MODE_0
    call nz, Fail

    ld a, LCD_ON
    ldh [rLCDC], a
    ds 21 - 1 - 3
    ldh a, [rSTAT]      ; cycle 21
    ld h, a
    ds 64 - 22 - 3
    ldh a, [rSTAT]      ; cycle 64
    ld l, a
    ds LINE - 65 - 3
    ldh a, [rLY]        ; cycle 0 of line 1
    cp 1
    call nz, Fail
    ld de, MODE_3 << 8 | MODE_0
    call ExpectHl

Modes:
    ld de, rSTAT
    call ExpectReads
    ;  line, cycle, value
    db 10,  0,   MODE_0
    db 20,  1,   MODE_2
    db 30,  20,  MODE_2
    db 40,  21,  MODE_3
    db 50,  63,  MODE_3
    db 60,  64,  MODE_0
    db 144, 0,   MODE_0
    db 144, 1,   MODE_1
    db 153, 110, MODE_1
    db 154, 1,   MODE_2 ; line 0 of the next frame
    db END

    ; Line 153 calls itself 0 almost from its start.
    ld de, rLY
    call ExpectReads
    db 10,  113, 10
    db 20,  0,   20
    db 152, 113, 152
    db 153, 0,   153
    db 153, 2,   0
    db 154, 113, 0
    db 155, 0,   1
    db END

Locks:
    ; Reads are shut out a cycle before the mode shows.
    ld de, _OAMRAM
    call ExpectReads
    db 10,  113, 0
    db 20,  0,   LOCKED
    db 30,  63,  LOCKED
    db 40,  64,  0
    db 145, 10,  0
    db END

    ld de, _VRAM
    call ExpectReads
    db 10,  19,  0
    db 20,  20,  LOCKED
    db 30,  63,  LOCKED
    db 40,  64,  0
    db 145, 30,  0
    db END

    ; Writes are not, and OAM even takes one on the last cycle of mode 2.
    ld de, _OAMRAM
    call ExpectWrites
    ;  line, cycle, whether it lands
    db 10,  0,   1
    db 20,  1,   0
    db 30,  19,  0
    db 40,  20,  1
    db 50,  21,  0
    db 60,  63,  0
    db 70,  64,  1
    db END

    ld de, _VRAM
    call ExpectWrites
    db 80,  20,  1
    db 90,  21,  0
    db 100, 63,  0
    db 110, 64,  1
    db END

Coincidence:
    ; The flag is clear on cycle 0 of any line, and compares from cycle 1.
    ld a, 50
    ldh [rLYC], a
    ld de, rSTAT
    call ExpectReads
    db 50,  0,   MODE_0
    db 50,  1,   MODE_2 | STATF_LYCF
    db 50,  113, MODE_0 | STATF_LYCF
    db 51,  0,   MODE_0
    db END

    xor a
    ldh [rLYC], a
    call ExpectReads
    db 152, 50,  MODE_1
    db 153, 50,  MODE_1 | STATF_LYCF
    db END
    ld a, NO_LINE
    ldh [rLYC], a

Scrolling:
    ; Mode 3 grows by SCX mod 8 dots. HBlank's interrupt rounds that up to whole cycles.
    ld hl, .rows
.next:
    ld a, [hl+]
    ldh [rSCX], a
    call ExpectHBlank
    ld a, [hl]
    cp END
    jr nz, .next
    jr Sprites
.rows:
    ;  SCX, the cycle that follows the HALT
    db 0, 64
    db 1, 65
    db 4, 65
    db 5, 66
    db 7, 66
    db 8, 64
    db END

Sprites:
    ; A sprite costs 6 dots. The first over each tile costs up to 5 more: 5 less its offset there.
    ; STAT rounds the sum down to whole cycles.
    call ExpectSpriteCosts
    ;  sprites, first X, step in X, dots
    db 1,  8,   0, 11
    db 1,  11,  0, 8
    db 1,  12,  0, 7
    db 1,  0,   0, 11
    db 1,  167, 0, 6
    db 1,  168, 0, 0    ; never reached
    db 2,  8,   0, 11 + 6
    db 2,  8,   8, 11 + 11
    db 10, 8,   0, 11 + 9 * 6
    db 10, 8,   8, 10 * 11
    db 10, 13,  8, 10 * 6
    db 12, 13,  8, 10 * 6   ; a line holds only ten
    db END

Blocking:
    ; The sources share one line, and only its rise is a request. Count them over four lines.
    ld b, STATF_MODE00
    call CountRequests
    cp 4
    call nz, Fail

    ld a, 61
    ldh [rLYC], a
    ld b, STATF_LYC
    call CountRequests
    cp 1
    call nz, Fail

    ; A match on line 60 holds the line high, so that line's HBlank makes no request.
    ld a, 60
    ldh [rLYC], a
    ld b, STATF_MODE00 | STATF_LYC
    call CountRequests
    cp 3
    call nz, Fail

    ; Mode 2 follows mode 0 without a gap, so it adds no request.
    ld b, STATF_MODE00 | STATF_MODE10
    call CountRequests
    cp 4
    call nz, Fail

WriteBug:
    ; Any write to STAT enables every source for a moment, so in VBlank it makes a request.
    xor a
    ldh [rSTAT], a
    ld a, 146
    call WaitForLine
    xor a
    ldh [rIF], a
    ldh [rSTAT], a
    ld b, IEF_STAT
    call ExpectRequests

    ; Switching the LCD off freezes the coincidence flag.
    ld a, 144
    ldh [rLYC], a
    call LcdOff
    ld a, NO_LINE
    ldh [rLYC], a
    ldh a, [rSTAT]
    cp MODE_0 | STATF_LYCF
    call nz, Fail
    jp Pass

; Each of these is followed by its rows, and returns to what follows END.

; Reads DE on each row's cycle.
ExpectReads:
    pop hl
.row:
    ld a, [hl+]
    cp END
    jr z, Resume
    ld b, a
    ld a, [hl+]
    ld c, a
    call Approach
    ld a, [de]
    call ExpectByte
    jr .row

; Writes 1 to DE on each row's cycle, then looks at it and clears it in the next HBlank.
ExpectWrites:
    pop hl
.row:
    ld a, [hl+]
    cp END
    jr z, Resume
    ld b, a
    ld a, [hl+]
    ld c, a
    call Approach
    ld [de], a
    ld b, STATF_MODE00
    call SleepInNextLine
    ld a, [de]
    ld b, a
    xor a
    ld [de], a
    ld a, b
    call ExpectByte
    jr .row

; Lays out each row's sprites. They are 8 lines tall, so one frame shows both sides of mode 3's end.
ExpectSpriteCosts:
    pop hl
.row:
    ld a, [hl]
    cp END
    jr z, .done
    ld a, 144
    call WaitForLine
    call PlaceSprites
    ld de, rSTAT
    ld a, [hl]
    srl a
    srl a
    add a, 63
    ld c, a
    ld b, SPRITE_LINE
    call Approach
    ld a, [de]
    cp MODE_3 | STATF_MODE10
    jp nz, FailAtHl
    inc c
    ld b, SPRITE_LINE + 7
    call Approach
    ld a, [de]
    cp MODE_0 | STATF_MODE10
    jp nz, FailAtHl
    inc hl
    jr .row
.done:
    inc hl
Resume:
    jp hl

; Compares A with the byte at HL and steps past it. Of STAT, it leaves out the interrupt sources.
ExpectByte:
    ld b, a
    ld a, e
    cp low(rSTAT)
    ld a, b
    jr nz, .compare
    and ~SOURCES
.compare:
    cp [hl]
    jp nz, FailAtHl
    inc hl
    ret

; Returns at the moment that puts an access through DE on cycle C of line B, with 1 in A to write.
; B is 3 or more, and counts on past 153 into the next frame.
Approach:
    push de
    push hl
    ; Time it from the line before, or from the last that has a mode 2.
    ld hl, -(WAKE_COST + WAIT_COST - 3 + 12 + 2)    ; Wait needs no `ld`; 12 to return, 2 to access
    ld d, 0
    ld e, c
    add hl, de
    ld e, LINE
.earlier:
    add hl, de
    dec b
    ld a, b
    cp 144
    jr nc, .earlier
    ld d, h
    ld e, l
    sub 2
    call WaitForLine
    ld b, STATF_MODE10
    call SleepInNextLine
    call Wait
    pop hl
    pop de
    ld a, 1
    ret

WAKE_COST equ 4         ; cycles from the HALT below to its caller

; Waits for mode 3 of the next line, then sleeps until the STAT sources in B make a request.
SleepInNextLine:
    ldh a, [rLY]
    inc a
    call WaitForLine
.poll:
    ldh a, [rSTAT]
    cpl
    and MODE_3 - MODE_0
    jr nz, .poll
    ld a, b
    ldh [rSTAT], a
    xor a
    ldh [rIF], a
    halt
    ret

; Fails unless a HALT that HBlank ends is followed by the cycle at HL, and steps past that byte.
ExpectHBlank:
    ld a, 2 * LINE - (WAKE_COST + WAIT_COST - 3 + 3)   ; Wait needs no `ld`; 3 to read
    sub [hl]
    ld e, a
    ld d, 0
    ld a, 20
    call WaitForLine
    ld b, STATF_MODE00
    call SleepInNextLine
    call Wait
    ldh a, [rLY]        ; the last cycle of line 22
    cp 22
    jp nz, FailAtHl
    ds LINE + 1 - 8
    ldh a, [rLY]        ; the first of line 24
    cp 24
    jp nz, FailAtHl
    inc hl
    ret

; Returns how many requests the STAT sources in B make from mode 3 of line 60 to mode 2 of line 64.
CountRequests:
    ld a, b
    ldh [rSTAT], a
    ld hl, .count
    ld b, 0
    ld a, 60
    call WaitForLine
    ds 24
    xor a
    ldh [rIF], a
    ei
.poll:
    ldh a, [rLY]
    cp 64
    jr nz, .poll
    ds 8
    di
    ld a, b
    ret
.count:
    inc b
    reti

; Leaves in OAM just the sprites that the three bytes at HL describe, and steps past those.
PlaceSprites:
    ld a, [hl+]
    ld c, a
    ld a, [hl+]
    ld d, a
    ld a, [hl+]
    ld e, a
    push hl
    ld hl, _OAMRAM
    ld b, 12 * 4
    xor a
    call Fill
    ld hl, _OAMRAM
.next:
    ld a, SPRITE_LINE + 16
    ld [hl+], a
    ld a, d
    ld [hl+], a
    add a, e
    ld d, a
    inc hl
    inc hl
    dec c
    jr nz, .next
    pop hl
    ret
