; FLAGS: the results and flags of arithmetic, at the values where a flag changes.

title "FLAGS"

ZF  equ $80
NF  equ $40
HF  equ $20
CF  equ $10
ALL equ ZF | NF | HF | CF
END equ $FF             ; ends a table: no value of F has its low bits set

RET_OPCODE equ $C9

Main:
    ;  F    A    B       F             A
    call Cases
    add a, b
    ret
    db ALL, $12, $34,    0,            $46
    db 0,   $0F, $01,    HF,           $10
    db 0,   $F0, $20,    CF,           $10
    db 0,   $80, $80,    ZF | CF,      $00
    db 0,   $FF, $01,    ZF | HF | CF, $00
    db END

    call Cases
    adc a, b
    ret
    db 0,   $0E, $01,    0,            $0F
    db CF,  $0E, $01,    HF,           $10
    db CF,  $00, $0F,    HF,           $10
    db CF,  $00, $FF,    ZF | HF | CF, $00
    db ALL, $FF, $FF,    HF | CF,      $FF
    db END

    call Cases
    sub a, b
    ret
    db ALL, $46, $34,    NF,           $12
    db 0,   $10, $01,    NF | HF,      $0F
    db 0,   $10, $20,    NF | CF,      $F0
    db 0,   $5A, $5A,    ZF | NF,      $00
    db END

    call Cases
    sbc a, b
    ret
    db 0,   $10, $00,    NF,           $10
    db CF,  $10, $00,    NF | HF,      $0F
    db CF,  $10, $0F,    ZF | NF | HF, $00
    db CF,  $00, $FF,    ALL,          $00
    db CF,  $77, $77,    NF | HF | CF, $FF
    db END

    call Cases
    cp a, b
    ret
    db CF,  $40, $40,    ZF | NF,      $40
    db 0,   $40, $41,    NF | HF | CF, $40
    db END

    call Cases
    and a, b
    ret
    db ALL, $3C, $0F,    HF,           $0C
    db 0,   $F0, $0F,    ZF | HF,      $00
    db END

    call Cases
    or a, b
    ret
    db ALL, $3C, $0F,    0,            $3F
    db 0,   $00, $00,    ZF,           $00
    db END

    call Cases
    xor a, b
    ret
    db ALL, $3C, $0F,    0,            $33
    db 0,   $A5, $A5,    ZF,           $00
    db END

Counting:               ; INC and DEC keep the carry
    call Cases
    inc a
    ret
    db ALL, $00, 0,      CF,           $01
    db 0,   $FF, 0,      ZF | HF,      $00
    db END

    call Cases
    dec a
    ret
    db CF,  $01, 0,      ZF | NF | CF, $00
    db 0,   $00, 0,      NF | HF,      $FF
    db END

Rotations:              ; the one-byte rotations always clear Z
    call Cases
    rlca
    ret
    db 0,   $81, 0,      CF,           $03
    db ALL, $00, 0,      0,            $00
    db END

    call Cases
    rrca
    ret
    db 0,   $81, 0,      CF,           $C0
    db ALL, $00, 0,      0,            $00
    db END

    call Cases
    rla
    ret
    db 0,   $80, 0,      CF,           $00
    db ALL, $01, 0,      0,            $03
    db END

    call Cases
    rra
    ret
    db 0,   $01, 0,      CF,           $00
    db ALL, $80, 0,      0,            $C0
    db END

    call Cases
    rlc a
    ret
    db 0,   $81, 0,      CF,           $03
    db ALL, $00, 0,      ZF,           $00
    db END

    call Cases
    rrc a
    ret
    db 0,   $81, 0,      CF,           $C0
    db ALL, $00, 0,      ZF,           $00
    db END

    call Cases
    rl a
    ret
    db 0,   $80, 0,      ZF | CF,      $00
    db ALL, $01, 0,      0,            $03
    db END

    call Cases
    rr a
    ret
    db 0,   $01, 0,      ZF | CF,      $00
    db ALL, $80, 0,      0,            $C0
    db END

Shifts:
    call Cases
    sla a
    ret
    db ALL, $41, 0,      0,            $82
    db 0,   $80, 0,      ZF | CF,      $00
    db END

    call Cases
    sra a
    ret
    db ALL, $82, 0,      0,            $C1
    db 0,   $01, 0,      ZF | CF,      $00
    db END

    call Cases
    srl a
    ret
    db ALL, $82, 0,      0,            $41
    db 0,   $01, 0,      ZF | CF,      $00
    db END

    call Cases
    swap a
    ret
    db ALL, $1E, 0,      0,            $E1
    db 0,   $00, 0,      ZF,           $00
    db END

Bits:
    call Cases
    bit 5, a
    ret
    db ALL, $20, 0,      HF | CF,      $20
    db 0,   $DF, 0,      ZF | HF,      $DF
    db END

    call Cases
    set 6, a
    res 0, a
    ret
    db ALL, $0F, 0,      ALL,          $4E
    db $0F, $40, 0,      0,            $40  ; POP AF drops the low bits of F
    db END

    call Cases
    cpl
    ret
    db 0,   $FF, 0,      NF | HF,      $00
    db ALL, $35, 0,      ALL,          $CA
    db END

    call Cases
    scf
    ret
    db 0,   $00, 0,      CF,           $00
    db ALL, $00, 0,      ZF | CF,      $00
    db END

    call Cases
    ccf
    ret
    db 0,   $00, 0,      CF,           $00
    db ALL, $00, 0,      ZF,           $00
    db END

Decimal:
    call Cases
    daa
    ret
    db 0,            $99, 0,    0,       $99
    db 0,            $0A, 0,    0,       $10
    db 0,            $9A, 0,    ZF | CF, $00
    db 0,            $A0, 0,    ZF | CF, $00
    db HF,           $12, 0,    0,       $18
    db CF,           $20, 0,    CF,      $80
    db HF | CF,      $32, 0,    CF,      $98
    db NF,           $AA, 0,    NF,      $AA    ; after a subtraction only the flags count
    db NF | HF,      $0F, 0,    NF,      $09
    db NF | HF,      $06, 0,    ZF | NF, $00
    db NF | CF,      $F0, 0,    NF | CF, $90
    db NF | HF | CF, $FF, 0,    NF | CF, $99
    db END

Words:
    ; ADD HL carries out of bits 11 and 15, and keeps Z.
    ld hl, $0FFF
    ld bc, $0001
    cp a
    add hl, bc
    ld de, $1000
    ld b, ZF | HF
    call ExpectWord

    ld hl, $8000
    or h
    add hl, hl
    ld de, $0000
    ld b, CF
    call ExpectWord

    ld hl, $00FF
    ld de, $0001
    or e
    add hl, de
    ld de, $0100
    ld b, 0
    call ExpectWord

    ; INC and DEC of a pair touch no flag.
    ld hl, $FFFF
    or h
    inc hl
    ld de, $0000
    ld b, 0
    call ExpectWord

    xor a
    dec hl
    ld de, $FFFF
    ld b, ZF
    call ExpectWord

StackPointer:
    ; An offset from SP is signed, but its flags are those of adding the low bytes. Z is cleared.
    ld sp, $FFFF
    cp a
    ld hl, sp+1
    ld sp, STACK_TOP
    ld de, $0000
    ld b, HF | CF
    call ExpectWord

    ld sp, $1000
    ld hl, sp-1
    ld sp, STACK_TOP
    ld de, $0FFF
    ld b, 0
    call ExpectWord

    ld sp, $1208
    add sp, 8
    ld [_RAM], sp
    ld sp, STACK_TOP
    ld de, $1210
    ld b, HF
    call ExpectStoredWord

    ld sp, $1280
    cp a
    add sp, -128
    ld [_RAM], sp
    ld sp, STACK_TOP
    ld de, $1200
    ld b, CF
    call ExpectStoredWord
    jp Pass

; Fails unless F equals B, and the word at _RAM equals DE.
ExpectStoredWord:
    ld hl, _RAM
    ld a, [hl+]
    ld h, [hl]
    ld l, a
; Fails unless F equals B, and HL equals DE.
ExpectWord:
    push af
    ld a, b
    pop bc
    cp c
    ld a, c
    jp nz, Fail
    jp ExpectHl

; The call is followed by code that ends in RET, then by rows: F, A and B before that code, and F
; and A after it. Tries each row, and returns to what follows END.
Cases:
    pop de
    ld h, d
    ld l, e
.find_rows:
    ld a, [hl+]
    cp RET_OPCODE
    jr nz, .find_rows
.row:
    ld a, [hl+]
    cp END
    jr z, .done
    ld c, a
    ld a, [hl+]
    ld b, a
    push bc
    ld a, [hl+]
    ld b, a
    pop af
    call .run
    push af
    pop bc
    ld a, c
    cp [hl]
    jp nz, FailAtHl
    inc hl
    ld a, b
    cp [hl]
    jp nz, FailAtHl
    inc hl
    jr .row
.done:
    jp hl
.run:
    push de
    ret
