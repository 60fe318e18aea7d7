; SPRITES: forty sprites over a background that is blank but for one row of tiles. Their table says
; what each one shows.

title "SPRITES"

SMALL   equ LCD_ON | LCDCF_BG8000 | LCDCF_OBJON
TALL    equ SMALL | LCDCF_OBJ16
TOP     equ 16          ; a sprite's Y and X at the screen's corner
LEFT    equ 8

Main:
    ld hl, _SCRN0
.blank:
    ld a, TILE_BLANK
    ld [hl+], a
    ld a, h
    cp high(_SCRN1)
    jr nz, .blank
    ld hl, _SCRN0 + 6 * 32
    ld b, 12
    ld a, TILE_WEDGE
.row:
    ld [hl+], a
    dec b
    jr nz, .row

    ld hl, _OAMRAM
    ld de, Sprites
.copy:
    ld a, [de]
    inc de
    ld [hl+], a
    ld a, l
    cp 160
    jr nz, .copy

    ld a, SMALL
    ldh [rLCDC], a
.frame:
    ld hl, Bands
    call ShowBands
    jr .frame

Bands:
    ;  line, LCDC,               SCY, SCX, WX
    db 0,   SMALL,               0,   0,   0
    db 84,  TALL,                0,   0,   0
    db 110, SMALL,               0,   0,   0
    db 120, SMALL - LCDCF_OBJON, 0,   0,   0
    db 128, SMALL,               0,   0,   0
    db END

Sprites:
    ; Cut by the top, left, right and bottom edges.
    db TOP - 3,   LEFT + 76,  TILE_SLAB,  0
    db TOP + 4,   LEFT - 3,   TILE_SLAB,  0
    db TOP + 4,   LEFT + 155, TILE_SLAB,  0
    db TOP + 140, LEFT + 76,  TILE_SLAB,  0

    ; The four flips, and the second palette.
    db TOP + 16,  LEFT + 8,   TILE_FLAG,  0
    db TOP + 16,  LEFT + 24,  TILE_FLAG,  OAMF_XFLIP
    db TOP + 16,  LEFT + 40,  TILE_FLAG,  OAMF_YFLIP
    db TOP + 16,  LEFT + 56,  TILE_FLAG,  OAMF_XFLIP | OAMF_YFLIP
    db TOP + 16,  LEFT + 72,  TILE_FLAG,  OAMF_PAL1

    ; The sprite further left is in front, whichever comes first.
    db TOP + 32,  LEFT + 12,  TILE_SLAB,  OAMF_PAL1
    db TOP + 30,  LEFT + 8,   TILE_SLAB,  0
    ; At equal X the first is in front, and the second shows through its colour 0.
    db TOP + 32,  LEFT + 32,  TILE_FLAG,  0
    db TOP + 32,  LEFT + 32,  TILE_SLAB,  OAMF_PAL1

    ; In front of the background, and behind its colours 1 to 3.
    db TOP + 48,  LEFT + 8,   TILE_SLAB,  0
    db TOP + 48,  LEFT + 24,  TILE_SLAB,  OAMF_PRI
    ; Over colour 0, being behind the background does not put a sprite behind another.
    db TOP + 48,  LEFT + 120, TILE_SLAB,  OAMF_PRI
    db TOP + 48,  LEFT + 123, TILE_SLAB,  OAMF_PAL1

    ; A line shows the first ten in OAM, counting one that is off the screen.
    db TOP + 64,  0,          TILE_SLAB,  0
    db TOP + 64,  LEFT + 120, TILE_FLAG,  0
    db TOP + 64,  LEFT + 108, TILE_FLAG,  0
    db TOP + 64,  LEFT + 96,  TILE_FLAG,  0
    db TOP + 64,  LEFT + 84,  TILE_FLAG,  0
    db TOP + 64,  LEFT + 72,  TILE_FLAG,  0
    db TOP + 64,  LEFT + 60,  TILE_FLAG,  0
    db TOP + 64,  LEFT + 48,  TILE_FLAG,  0
    db TOP + 64,  LEFT + 36,  TILE_FLAG,  0
    db TOP + 64,  LEFT + 24,  TILE_FLAG,  0
    ; So the eleventh is missing, and the twelfth shows only its lower half.
    db TOP + 64,  LEFT + 12,  TILE_SLAB,  0
    db TOP + 68,  LEFT + 140, TILE_SLAB,  0

    ; Tall sprites ignore bit 0 of the tile, and flip as a whole.
    db TOP + 88,  LEFT + 8,   TILE_FLAG,  0
    db TOP + 88,  LEFT + 24,  TILE_WEDGE, 0
    db TOP + 88,  LEFT + 40,  TILE_FLAG,  OAMF_YFLIP
    db TOP + 88,  LEFT + 56,  TILE_SLAB,  OAMF_XFLIP | OAMF_YFLIP
    db TOP + 88,  LEFT + 72,  $80,        0

    ; Sprites are switched off for lines 120 to 127: the first loses its bottom, the second its top.
    db TOP + 116, LEFT + 8,   TILE_SLAB,  0
    db TOP + 124, LEFT + 24,  TILE_SLAB,  0

    ; Wholly above, below, left of and right of the screen.
    db TOP - 8,   LEFT + 20,  TILE_SLAB,  0
    db TOP + 144, LEFT + 20,  TILE_SLAB,  0
    db TOP + 132, LEFT - 8,   TILE_SLAB,  0
    db TOP + 132, LEFT + 160, TILE_SLAB,  0
