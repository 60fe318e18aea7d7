; SCROLL: the background alone, in bands from top to bottom.
;
;   0   unscrolled, so the map's cross runs along the top and the left
;   24  wrapping in both directions, off the grid of tiles
;   48  the same place, with tiles 0 to 127 taken from 9000
;   72  the second map
;   88  the background switched off
;   96  a wave, with SCX and BGP set for each line by HBlank's interrupt

title "SCROLL"

UNSIGNED    equ LCD_ON | LCDCF_BG8000
WAVE_TOP    equ 100
WAVE_BOTTOM equ 140

Main:
    ld a, UNSIGNED
    ldh [rLCDC], a
.frame:
    ld hl, Bands
    call ShowBands

    ld a, WAVE_TOP - 1
    ldh [rLYC], a
    call Sleep
    ld a, STATF_MODE00
    ldh [rSTAT], a
    ld b, WAVE_TOP
.line:
    ld a, b
    and $0F
    bit 4, b
    jr z, .rising
    xor $0F
.rising:
    ld c, a
    ld d, PLAIN
    bit 3, b
    jr z, .ready
    ld d, %00_01_10_11
.ready:
    call Sleep
    ld a, c
    ldh [rSCX], a
    ld a, d
    ldh [rBGP], a
    inc b
    ld a, b
    cp WAVE_BOTTOM
    jr nz, .line

    call Sleep
    ld a, PLAIN
    ldh [rBGP], a
    jr .frame

Bands:
    ;  line, LCDC,                  SCY,        SCX, WX
    db 0,  UNSIGNED,                0,          0,   0
    db 24, UNSIGNED,                245 - 24,   173, 0
    db 48, LCD_ON,                  245 - 48,   173, 0
    db 72, UNSIGNED | LCDCF_BG9C00, 3,          255, 0
    db 88, LCDCF_ON,                0,          0,   0
    db 96, UNSIGNED,                0,          0,   0
    db END
