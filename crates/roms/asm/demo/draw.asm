; Everything that is drawn: the tiles, the scenery, the sprites and the status bar.
;
; A picture is its width and height in tiles, and then its rows of pixels as they appear. It is
; loaded a column of tiles at a time, which is the order that 8x16 sprites need, and makes pictures
; of one height join up side by side.

BAND_WIDTH      equ 16                  ; in tiles, as are the next two
HEADLINE_WIDTH  equ 8
PROMPT_WIDTH    equ 10

; The first tile of each picture, in the order in which the files under art/ are assembled.
TILE_BEE        equ 0                   ; two poses of four tiles, as have the next five
TILE_DAISY      equ TILE_BEE + 8
TILE_TULIP      equ TILE_DAISY + 8
TILE_WASP       equ TILE_TULIP + 8
TILE_SPARKLE    equ TILE_WASP + 8
TILE_HIVE       equ TILE_SPARKLE + 8
TILE_CLOUDS     equ TILE_HIVE + 8
TILE_HILLS      equ TILE_CLOUDS + BAND_WIDTH * 2
TILE_GRASS      equ TILE_HILLS + BAND_WIDTH * 4
TILE_DIGITS     equ TILE_GRASS + BAND_WIDTH * 2
TILE_BLANK      equ TILE_DIGITS + 20    ; columns of two tiles, down to the words
TILE_BLOSSOM    equ TILE_BLANK + 2
TILE_FLOWN      equ TILE_BLOSSOM + 2
TILE_UNFLOWN    equ TILE_FLOWN + 2
TILE_HOME       equ TILE_UNFLOWN + 2
TILE_HEART      equ TILE_HOME + 2
TILE_LOST_HEART equ TILE_HEART + 2
TILE_GAME_OVER  equ TILE_LOST_HEART + 2
TILE_WELL_DONE  equ TILE_GAME_OVER + HEADLINE_WIDTH
TILE_PROMPT     equ TILE_WELL_DONE + HEADLINE_WIDTH

; Loads all pictures, from tile 0. The LCD must be off.
LoadTiles:
    ld hl, Pictures
    ld de, _VRAM
.picture:
    ld a, [hl+]
    and a
    ret z
    ld b, a                             ; columns left
    add a, a
    ld c, a                             ; bytes in a row of the picture
    ld a, [hl+]
    add a, a
    add a, a
    add a, a                            ; rows
.column:
    push af
    push bc
    push hl
    call LoadColumn
    pop hl
    pop bc
    inc hl
    inc hl
    pop af
    dec b
    jr nz, .column
    dec a                               ; HL is at the second row: pass over all but the first
.skip:
    add hl, bc
    dec a
    jr nz, .skip
    jr .picture

; Copies A rows of a tile, which lie C bytes apart at HL, to DE.
LoadColumn:
    ld b, a
    dec c
.row:
    ld a, [hl+]
    ld [de], a
    inc e
    ld a, [hl]
    ld [de], a
    inc de
    ld a, c
    call AddToHl
    dec b
    jr nz, .row
    ret

; Fills the background with bands that repeat. The LCD must be off.
DrawScenery:
    ld hl, _SCRN0
    ld bc, TILE_CLOUDS << 8 | 2
    ld d, 0
    call DrawBand
    ld bc, TILE_HILLS << 8 | 4
    call DrawBand
    ld e, LANES
.lane:
    ld bc, TILE_GRASS << 8 | 2
    push de
    call DrawBand
    pop de
    ld a, d
    add a, 2 * 7                        ; shifts each lane by seven columns, to hide the repeat
    ld d, a
    dec e
    jr nz, .lane
    ret

; Draws at HL a band that is C tiles high, starting D tiles into the picture at tile B.
; Leaves HL below the band.
DrawBand:
    ld a, c
    swap a                              ; times BAND_WIDTH
    dec a
    ld e, a                             ; the mask that wraps a tile within the picture
.tile:
    ld a, d
    and e
    add a, b
    ld [hl+], a
    ld a, d
    add a, c
    ld d, a
    ld a, l
    and 31
    jr nz, .tile
    inc d
    ld a, c
    dec a
    and d                               ; C is a power of two, so this is the row within the band
    jr nz, .tile
    ld a, d
    sub c
    ld d, a
    ret

; Draws what never changes in the window. The LCD must be off.
DrawWindow:
    ld hl, _SCRN1
    ld b, (144 - BANNER_TOP) / 8 * 32
    ld a, TILE_BLANK
.blank:
    ld [hl+], a
    dec b
    jr nz, .blank
    ld hl, _SCRN1 + 4 * 32 + (20 - PROMPT_WIDTH) / 2
    ld a, TILE_PROMPT
    ld b, PROMPT_WIDTH
    ; falls through

; Draws B tiles at HL, counting up from tile A.
DrawWords:
    ld [hl+], a
    inc a
    dec b
    jr nz, DrawWords
    ret

; Copies StatusRow and the headline to the window. The LCD must be off or in VBlank.
ShowStatus:
    ld hl, StatusRow
    ld de, _SCRN1
    ld b, 20
.column:
    ld a, [hl+]
    ld [de], a
    set 5, e                            ; the row below
    inc a
    ld [de], a
    res 5, e
    inc e
    dec b
    jr nz, .column
    xor a
    ld [StatusStale], a
    ld hl, _SCRN1 + 2 * 32 + (20 - HEADLINE_WIDTH) / 2
    ld a, [Headline]
    ld b, HEADLINE_WIDTH
    jr DrawWords

; Lays out the status bar in StatusRow: the score, the way home, and the lives.
UpdateStatus:
    ld hl, StatusRow
    ld a, TILE_BLANK
    ld [hl+], a
    ld a, TILE_BLOSSOM
    ld [hl+], a
    ld a, [Score]
    ld c, 100
    call PutDigit
    ld c, 10
    call PutDigit
    ld c, 1
    call PutDigit
    ld a, TILE_BLANK
    ld [hl+], a

    ld a, [Planted]
    ld bc, 6 << 8 | FLOWERS / 6
    ld d, TILE_FLOWN
    call PutGauge
    ld a, TILE_HOME
    ld [hl+], a
    ld a, TILE_BLANK
    ld [hl+], a

    ld a, [Lives]
    ld bc, START_LIVES << 8 | 1
    ld d, TILE_HEART
    call PutGauge
    ld [hl], TILE_BLANK
    ld a, 1
    ld [StatusStale], a
    ret

; Puts at HL+ the digit A / C, and leaves the remainder in A.
PutDigit:
    ld b, TILE_DIGITS - 2
.count:
    inc b
    inc b
    sub c
    jr nc, .count
    add a, c
    ld [hl], b
    inc hl
    ret

; Puts at HL+ a gauge of B columns: the one at tile D for every C in A, and then the one after it.
PutGauge:
    ld [hl], d
    sub c
    jr nc, .next
    xor a
    inc [hl]
    inc [hl]
.next:
    inc hl
    dec b
    jr nz, PutGauge
    ret

; Fills ShadowOam. A line shows only its first ten sprites, so the bee comes first.
DrawSprites:
    ld de, ShadowOam
    call DrawBee
    ld hl, Things
.thing:
    ld a, [hl]
    and a
    push hl
    call nz, DrawThing
    pop hl
    ld a, l
    add a, THING_SIZE
    ld l, a
    cp low(Things + THING_SLOTS * THING_SIZE)
    jr nz, .thing
    ld h, d
    ld l, e
.hide:
    ld [hl], 0                          ; above the screen
    ld a, l
    add a, 4
    ld l, a
    cp 160
    jr nz, .hide
    ret

DrawBee:
    ld a, [BeeX]
    ld c, a
    ld a, [BeeY]
    ld b, a
    ld a, [Frame]
    and 4
    add a, TILE_BEE
    ld l, a
    ld a, [DazeTimer]
    ld h, 0
    and a
    jr z, DrawFigure
    ld h, OAMF_PAL1
    jr DrawFigure

; Draws the thing at HL.
DrawThing:
    ld a, [hl+]
    push af
    ld a, [hl+]
    ld c, a
    ld a, [hl+]
    call LaneToY
    ld b, a
    pop af
    push bc
    ld b, [hl]
    add a, a
    ld hl, KindTiles - 2 * DAISY
    call AddToHl
    ld a, [hl+]
    and b
    ld a, [hl]
    jr z, .posed
    add a, 4
.posed:
    pop bc
    ld l, a
    ld h, 0
    ; falls through

; Adds two sprites at DE for a 16x16 figure at x = C and line B, with tile L and attributes H.
DrawFigure:
    ld a, [WindowY]                     ; sprites would show through the banner
    sub 16
    cp b
    ret c
    ld a, c
    sub 8
    ld c, a
    call .half
    ld a, c
    add a, 8
    ld c, a
    inc l
    inc l
.half:
    ld a, b
    add a, 16
    ld [de], a
    inc e
    ld a, c
    ld [de], a
    inc e
    ld a, l
    ld [de], a
    inc e
    ld a, h
    ld [de], a
    inc e
    ret

; For each kind of thing from DAISY on: the bit of its age that picks its pose, and its first tile.
KindTiles:
    db 16, TILE_DAISY
    db 16, TILE_TULIP
    db 4, TILE_WASP
    db 8, TILE_SPARKLE
    db 16, TILE_HIVE
