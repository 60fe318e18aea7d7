; The boot ROM that both sides of a comparison run, so that they start alike.
;
; It draws no logo and plays no sound, but hands over with the registers, the divider and the LCD's
; position that the DMG's own boot ROM leaves. It takes three frames: one ends as the LCD comes on,
; and the third ends 64 clocks after the hand-over.

; In machine cycles.
LCD_ON_TO_END equ 2 * 17556 - 16
DIV_RESET_TO_END equ $ABCC / 4 - 1
ROUND equ 7

FIRST_WAIT equ LCD_ON_TO_END - DIV_RESET_TO_END - 5     ; less what surrounds the loop
SECOND_WAIT equ DIV_RESET_TO_END - 33

org 0
    ld sp, $FFFE
    ld a, $80
    ldh [rNR52], a
    ldh [rNR11], a
    ld a, $F3
    ldh [rNR12], a
    ldh [rNR51], a
    ld a, $77
    ldh [rNR50], a
    ld a, $FC
    ldh [rBGP], a
    ld a, $FF
    ldh [rOBP0], a
    ldh [rOBP1], a
    ld a, $91
    ldh [rLCDC], a

    ld bc, FIRST_WAIT / ROUND
FirstWait:
    dec bc
    ld a, b
    or c
    jr nz, FirstWait
    ds FIRST_WAIT % ROUND   ; NOPs
    ldh [rDIV], a

    ld bc, SECOND_WAIT / ROUND
SecondWait:
    dec bc
    ld a, b
    or c
    jr nz, SecondWait
    ds SECOND_WAIT % ROUND

    ld a, IEF_VBLANK
    ldh [rIF], a
    ld hl, $01B0
    push hl
    pop af
    ld bc, $0013
    ld de, $00D8
    ld hl, $014D
    jp HandOver

org $FE
HandOver:
    ldh [$50], a
