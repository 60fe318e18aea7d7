; DMA: when an OAM DMA holds OAM, what restarting it does, and where it reads from.
;
; With the write to DMA as cycle 0, it holds OAM on cycles 2 to 161. The timing checks copy from
; VRAM, whose bus is not the one that this code and its stack are on.

title "DMA"

OAM_BYTES   equ 160
FILLER      equ $5A

INC_B_OPCODE    equ $04
STORE_OPCODE    equ $E2 ; ldh [c], a

Main:
    call LcdOff
    ld hl, _VRAM
    ld a, FILLER
    ld b, OAM_BYTES
    call Fill

Ending:
    ld a, high(_VRAM)
    ldh [rDMA], a
    ds 161 - 4
    ld a, [_OAMRAM]
    cp $FF
    call nz, Fail

    ld a, high(_VRAM)
    ldh [rDMA], a
    ds 162 - 4
    ld a, [_OAMRAM]
    cp FILLER
    call nz, Fail

Restarting:
    ; A second write starts the count again.
    ld a, high(_VRAM)
    ldh [rDMA], a
    ds 50
    ldh [rDMA], a
    ds 161 - 4
    ld a, [_OAMRAM]
    cp $FF
    call nz, Fail

    ld a, high(_VRAM)
    ldh [rDMA], a
    ds 50
    ldh [rDMA], a
    ds 162 - 4
    ld a, [_OAMRAM]
    cp FILLER
    call nz, Fail

Beginning:
    ; Only a fetch comes as soon as cycle 1. So the write sits just below OAM, which is full of
    ; INC B: one of those runs, and then the lock turns the next into FF, which is RST $38.
    ld de, _OAMRAM - 1
    call RunIntoOam
    cp 1
    call nz, Fail

    ; After a restart there is no such gap, since the first transfer still holds OAM.
    ld de, _OAMRAM - 2
    call RunIntoOam
    cp 0
    call nz, Fail

During:
    ; A write to OAM is lost, the source's bus shows the byte in transit, and DMA reads back.
    ld hl, _VRAM + $1000
    ld [hl], 0
    ld a, high(_VRAM)
    ldh [rDMA], a
    ds 20
    ld [_OAMRAM], a
    ld a, [hl]
    cp FILLER
    call nz, Fail
    ldh a, [rDMA]
    cp high(_VRAM)
    call nz, Fail
    call Finish
    ld a, [_OAMRAM]
    cp FILLER
    call nz, Fail

Sources:
    ld hl, _HRAM
    ld de, Transfer
    ld b, Transfer.end - Transfer
    call Copy

    ld a, high(Start)
    ld d, a
    call ExpectCopy

    ld d, $C1
    call MarkPage
    ld a, $C1
    call ExpectCopy

    ; From E000 up it sees work RAM again, even where the processor sees OAM and the registers.
    ld d, $C0
    call MarkPage
    ld a, $E0
    call ExpectCopy

    ld d, $DE
    call MarkPage
    ld a, $FE
    call ExpectCopy

    ld d, $DF
    call MarkPage
    ld a, $FF
    call ExpectCopy
    jp Pass

; Runs writes to DMA from DE up to OAM, and returns how many instructions then ran from OAM.
RunIntoOam:
    ld hl, _OAMRAM - 2
    ld a, STORE_OPCODE
    ld [hl+], a
    ld [hl+], a
    ld a, INC_B_OPCODE
    ld b, OAM_BYTES
    call Fill
    ld hl, .locked
    ld a, high(_VRAM)
    ld c, low(rDMA)
    push de
    ret
.locked:
    pop af
    call Finish
    ld a, b
    ret

Finish:
    ld de, OAM_BYTES
    jp Wait

; Fills page D with bytes that differ from each other and from those of any other page.
MarkPage:
    ld e, 0
.next:
    ld a, d
    add a, e
    ld [de], a
    inc e
    jr nz, .next
    ret

; Transfers from page A, and fails unless OAM then equals page D.
ExpectCopy:
    call _HRAM
    ld hl, _OAMRAM
.next:
    ld e, l
    ld a, [de]
    ld b, a
    ld a, [hl+]
    cp b
    jp nz, Fail
    ld a, l
    cp OAM_BYTES
    jr nz, .next
    ret

; Runs from high RAM, which no transfer disturbs.
Transfer:
    ldh [rDMA], a
    ld a, OAM_BYTES / 4
.wait:
    dec a
    jr nz, .wait
    ret
.end:
