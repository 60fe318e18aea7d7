; What the picture programs share. Each one supplies Main, which starts with the LCD off, no sprites,
; and tiles and maps in place.
;
; There are four shapes, none of them symmetric. Tiles 0 to 3 at 8000 hold them as drawn below. Tiles
; $80 to $83 and tiles 0 to 3 at 9000 hold them in other colours, so each block is told apart.

SHAPES      equ 4
TILE_FLAG   equ 0
TILE_WEDGE  equ 1
TILE_HOOK   equ 2
TILE_SLAB   equ 3
TILE_BLANK  equ 4
END         equ $FF
PLAIN       equ %11_10_01_00    ; a palette that shows each colour as itself
LCD_ON      equ LCDCF_ON | LCDCF_BGON

org $100
    nop
    jp Start

org $150
Start:
    di
    ld sp, $FFFE
    ldh a, [rLCDC]
    and LCDCF_ON
    call nz, WaitForVBlank
    xor a
    ldh [rLCDC], a
    ldh [rSCY], a
    ldh [rSCX], a
    ld a, PLAIN
    ldh [rBGP], a
    ldh [rOBP0], a
    ld a, %00_01_10_11
    ldh [rOBP1], a

    ld hl, _OAMRAM
    ld b, 160
    call Clear
    ld hl, _VRAM
    ld bc, $0000
    call LoadShapes
    ld hl, _VRAM + $800
    ld bc, $FF00
    call LoadShapes
    ld hl, _VRAM + $1000
    ld bc, $00FF
    call LoadShapes
    call DrawMaps
    jp Main

; Clears B bytes at HL, or 256 if B is 0.
Clear:
    xor a
.next:
    ld [hl+], a
    dec b
    jr nz, .next
    ret

; Copies the shapes and a blank to HL, with B XORed into the low plane and C into the high one.
LoadShapes:
    ld de, Artwork
.next:
    ld a, [de]
    inc de
    xor b
    ld [hl+], a
    ld a, [de]
    inc de
    xor c
    ld [hl+], a
    ld a, l
    cp SHAPES * 16
    jr nz, .next
    ld b, 16
    jr Clear

; The first map has diagonals of shapes from tile 0, with a cross of tiles from $80 along row 0 and
; column 0 to show where it wraps. The second has shapes from $80, in rows that do not repeat soon.
DrawMaps:
    ld hl, _SCRN0
    ld b, 0             ; the row
.row:
    ld c, 0             ; the column
.cell:
    ld a, b
    srl a
    srl a
    add a, b
    add a, c
    and SHAPES - 1
    ld d, a
    or $80
    set 2, h            ; the same cell of the second map
    ld [hl], a
    res 2, h
    inc b
    dec b
    jr z, .store
    inc c
    dec c
    jr z, .store
    ld a, d
.store:
    ld [hl+], a
    inc c
    bit 5, c
    jr z, .cell
    inc b
    bit 5, b
    jr z, .row
    ret

WaitForVBlank:
    ldh a, [rLY]
    cp 144
    jr nz, WaitForVBlank
    ret

; Shows one frame as the bands at HL, up to END. A band is its first line, then LCDC, SCY, SCX and
; WX. The first band starts on line 0, and each lasts at least three lines.
;
; LYC wakes the processor on the line above a band, and the registers change in that line's HBlank.
ShowBands:
    ld a, STATF_LYC
    ldh [rSTAT], a
    ld a, IEF_STAT
    ldh [rIE], a
    inc hl
    ld a, 145
.band:
    ldh [rLYC], a
    ld a, [hl+]
    ld b, a
    ld a, [hl+]
    ld c, a
    ld a, [hl+]
    ld d, a
    ld a, [hl+]
    ld e, a
    call Sleep
.drawing:
    ldh a, [rSTAT]
    and STATF_BUSY
    jr nz, .drawing
    ld a, b
    ldh [rLCDC], a
    ld a, c
    ldh [rSCY], a
    ld a, d
    ldh [rSCX], a
    ld a, e
    ldh [rWX], a
    ld a, [hl+]
    cp END
    ret z
    dec a
    jr .band

; Sleeps until the next VBlank or STAT interrupt that IE allows.
Sleep:
    xor a
    ldh [rIF], a
    ei
    halt
    di
    ret

Artwork:
    dw `33333330
    dw `32222200
    dw `32110000
    dw `33333000
    dw `32000000
    dw `32000000
    dw `32000000
    dw `00000000

    dw `10000000
    dw `11000000
    dw `12100000
    dw `12210000
    dw `12321000
    dw `12332100
    dw `11111110
    dw `00000000

    dw `00002220
    dw `00000020
    dw `00000020
    dw `00000020
    dw `03000020
    dw `03300020
    dw `02222220
    dw `00000000

    dw `33333333
    dw `31111112
    dw `31331112
    dw `31311112
    dw `31111112
    dw `31111112
    dw `31111112
    dw `32222222

org $40
    reti
org $48
    reti

org $400

