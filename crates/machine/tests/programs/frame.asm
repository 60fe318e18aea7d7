; What every structured random program starts with. Its snippets follow Main.

Stack equ $D800
Checksum equ $D900
InRam equ $DA00
Dma equ $FFA0
rKEY1 equ $FF4D
rVBK equ $FF4F
rHDMA1 equ $FF51
rHDMA5 equ $FF55
rBCPD equ $FF69
rOCPD equ $FF6B
rSVBK equ $FF70

org $40
    jp Handler
org $48
    jp Handler
org $50
    jp Handler
org $58
    jp Handler
org $60
    jp Handler

org $100
    jp Start

; An instruction whose immediate lies in whichever bank is switched in.
org $3FFF
    db $3E

org $150
; Mixes A into the checksum, so that one wrong read shows in the state for good.
Record:
    push hl
    ld hl, Checksum
    add a, [hl]
    rlca
    ld [hl], a
    pop hl
    ret

; Mixes every register into the checksum.
RecordAll:
    push af
    add a, b
    rlca
    add a, c
    rlca
    add a, d
    rlca
    add a, e
    rlca
    add a, h
    rlca
    add a, l
    pop bc
    add a, c
    jr Record

LcdOn:
    ld hl, rLCDC
    set 7, [hl]
    ret

; Writes B varied bytes from HL, without regard to locks.
Scribble:
    ld [hl+], a
    rlca
    add a, l
    dec b
    jr nz, Scribble
    ret

; Copies B bytes from DE to HL.
Copy:
    ld a, [de]
    ld [hl+], a
    inc de
    dec b
    jr nz, Copy
    ret

DmaCode:
    ldh [rDMA], a
.wait:
    dec b
    jr nz, .wait
    ret

; Rewrites its own immediate each time that it runs.
RamCode:
    ld a, 0
    add a, 3
    ld [InRam + 1], a
    swap a
    jp Record

Start:
    ld sp, Stack
    ld de, DmaCode
    ld hl, Dma
    ld b, RamCode - DmaCode
    call Copy
    ; Each bank of a CGB's work RAM gets a copy.
    ld c, 7
.bank:
    ld a, c
    ldh [rSVBK], a
    ld de, RamCode
    ld hl, InRam
    ld b, Start - RamCode
    call Copy
    dec c
    jr nz, .bank
Main:
