; Honey Run: start-up, the frame loop and the interrupts.
;
; A frame is worked out while the meadow of the one before is on its way to the LCD, and VBlank
; shows it. So RAM is at rest whenever a picture is complete. Nothing reads a timer: the buttons
; of each frame decide the whole game.

; The last lines of the clouds and of the hills. Each is of one shade, so it does not matter when
; within it the scroll position changes.
CLOUDS_END      equ 15
HILLS_END       equ MEADOW_TOP - 1

org $40
    jp OnVBlank

org $48
    jp OnBandEnd

org $100
    nop
    jp PowerOn

org $150
PowerOn:
    di
    ld sp, STACK_TOP
    ld hl, GameState
    ld bc, VariablesEnd - GameState
    call Clear
    call NewGame
.awaitVBlank:                           ; the only safe time to switch the LCD off
    ldh a, [rLY]
    cp 144
    jr nz, .awaitVBlank
    xor a
    ldh [rLCDC], a
    ldh [rSCY], a

    call InstallDma
    call LoadTiles
    call DrawScenery
    call DrawWindow
    call DrawSprites
    call ShowFrame

    ld a, %11_10_01_00
    ldh [rBGP], a
    ld a, %11_10_00_00                  ; sprites are white, dark grey and black
    ldh [rOBP0], a
    ld a, %00_10_11_00                  ; and the reverse while the bee is dazed
    ldh [rOBP1], a
    ld a, 7
    ldh [rWX], a
    ld a, STATF_LYC
    ldh [rSTAT], a
    ld a, IEF_VBLANK | IEF_STAT
    ldh [rIE], a
    ld a, LCDCF_ON | LCDCF_BGON | LCDCF_BG8000 | LCDCF_OBJON | LCDCF_OBJ16 | LCDCF_WINON | LCDCF_WIN9C00
    ldh [rLCDC], a
    xor a
    ldh [rIF], a
    ei

FrameLoop:
    halt
    ld hl, FrameDue
    bit 0, [hl]
    jr z, FrameLoop
    dec [hl]
    ld hl, Frame
    inc [hl]
    call ReadButtons
    call StirRandom
    call Update
    call DrawSprites
    jr FrameLoop

OnVBlank:
    push af
    push bc
    push de
    push hl
    call ShowFrame
    pop hl
    pop de
    pop bc
    pop af
    reti

; Hands the finished frame to the LCD, which must be off or in VBlank.
ShowFrame:
    ld a, high(ShadowOam)
    call RunDma
    ld a, [StatusStale]
    and a
    call nz, ShowStatus
    ld a, [WindowY]
    ldh [rWY], a
    ld a, CLOUDS_END
    ldh [rLYC], a
    ld hl, Distance                     ; the clouds move at a quarter of the meadow's speed
    ld a, [hl+]
    ld b, [hl]
    srl b
    rra
    srl b
    rra
    ldh [rSCX], a
    ret

; Sets the scroll position for the next band of the scenery.
OnBandEnd:
    push af
    ldh a, [rLYC]
    cp HILLS_END
    ld a, [Distance]
    jr z, .meadow
    srl a                               ; the hills move at half speed, and repeat every 128 pixels
    ldh [rSCX], a
    ld a, HILLS_END
    ldh [rLYC], a
    pop af
    reti
.meadow:
    ldh [rSCX], a
    ld a, 1
    ld [FrameDue], a
    pop af
    reti

; Copies the DMA routine to HRAM, the only memory that the CPU can read during a transfer.
InstallDma:
    ld hl, .routine
    ld c, low(RunDma)
.copy:
    ld a, [hl+]
    ldh [c], a
    inc c
    ld a, l
    cp low(.end)
    jr nz, .copy
    ret
.routine:
    ldh [rDMA], a
    ld a, 40                            ; 40 passes of 4 cycles
.wait:
    dec a
    jr nz, .wait
    ret
.end:

ReadButtons:
    ld a, P1F_GET_BTN
    call .readGroup
    swap a
    ld b, a
    ld a, P1F_GET_DPAD
    call .readGroup
    or b
    ld [Buttons], a
    ld a, P1F_GET_NONE
    ldh [rP1], a
    ret
.readGroup:
    ldh [rP1], a
    ldh a, [rP1]                        ; the lines take a moment to settle
    ldh a, [rP1]
    ldh a, [rP1]
    ldh a, [rP1]
    cpl
    and $0F
    ret

; Mixes the buttons into the seed, so that no two ways of playing meet the same meadow.
StirRandom:
    ld hl, Seed
    ld a, [Buttons]
    xor [hl]
    ld [hl], a
    ; falls through

; Returns a random byte in A, from a 16-bit xorshift. Changes HL.
Random:
    ld hl, Seed
    ld a, [hl+]
    ld h, [hl]
    ld l, a
    or h
    jr nz, .shift
    inc l                               ; zero would stay zero; every other seed lies on one cycle
.shift:
    ld a, h                             ; HL ^= HL << 7, then HL ^= HL >> 9, then HL ^= HL << 8
    rra
    ld a, l
    rra
    xor h
    ld h, a
    ld a, l
    rra
    ld a, h
    rra
    xor l
    ld [Seed], a
    xor h
    ld [Seed + 1], a
    ret

; Zeroes BC bytes from HL.
Clear:
    xor a
    ld [hl+], a
    dec bc
    ld a, b
    or c
    jr nz, Clear
    ret

; Adds A to HL.
AddToHl:
    add a, l
    ld l, a
    ret nc
    inc h
    ret
