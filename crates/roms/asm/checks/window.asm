; WINDOW: the window over a scrolled background, in bands from top to bottom.
;
; The window counts only the lines on which it shows. So after each gap, it carries on from the row
; of pixels at which it stopped.
;
;   0    above WY, so there is none
;   10   from the middle of the screen
;   29   switched off
;   40   from the left edge
;   53   beyond the right edge, which also holds its count
;   62   cut by the left edge
;   80   just two pixels at the right edge
;   91   from the first map, with tiles from 9000
;   112  over a background scrolled elsewhere, which does not move it

title "WINDOW"

HIDDEN  equ LCD_ON | LCDCF_BG8000 | LCDCF_WIN9C00
SHOWN   equ HIDDEN | LCDCF_WINON

Main:
    ld a, 10
    ldh [rWY], a
    ld a, HIDDEN
    ldh [rLCDC], a
.frame:
    ld hl, Bands
    call ShowBands
    jr .frame

Bands:
    ;  line, LCDC,                SCY, SCX, WX
    db 0,   SHOWN,                8,   10,  83 + 7
    db 29,  HIDDEN,               8,   10,  83 + 7
    db 40,  SHOWN,                8,   10,  7
    db 53,  SHOWN,                8,   10,  167
    db 62,  SHOWN,                8,   8,   3
    db 80,  SHOWN,                8,   10,  165
    db 91,  LCD_ON | LCDCF_WINON, 8,   10,  40 + 7
    db 112, SHOWN,                77,  133, 101 + 7
    db END
