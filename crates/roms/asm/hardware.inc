; The names that every source may use without defining them.

; Joypad, serial port and timer
rP1             equ $FF00
rJOYP           equ $FF00
rSB             equ $FF01
rSC             equ $FF02
rDIV            equ $FF04
rTIMA           equ $FF05
rTMA            equ $FF06
rTAC            equ $FF07

; Interrupts
rIF             equ $FF0F
rIE             equ $FFFF

; Sound
rNR10           equ $FF10
rNR11           equ $FF11
rNR12           equ $FF12
rNR13           equ $FF13
rNR14           equ $FF14
rNR21           equ $FF16
rNR22           equ $FF17
rNR23           equ $FF18
rNR24           equ $FF19
rNR30           equ $FF1A
rNR31           equ $FF1B
rNR32           equ $FF1C
rNR33           equ $FF1D
rNR34           equ $FF1E
rNR41           equ $FF20
rNR42           equ $FF21
rNR43           equ $FF22
rNR44           equ $FF23
rNR50           equ $FF24
rNR51           equ $FF25
rNR52           equ $FF26
_AUD3WAVERAM    equ $FF30

; LCD
rLCDC           equ $FF40
rSTAT           equ $FF41
rSCY            equ $FF42
rSCX            equ $FF43
rLY             equ $FF44
rLYC            equ $FF45
rDMA            equ $FF46
rBGP            equ $FF47
rOBP0           equ $FF48
rOBP1           equ $FF49
rWY             equ $FF4A
rWX             equ $FF4B

; Writing 1 here unmaps the boot ROM
rBOOT           equ $FF50

; Mapper registers
rRAMG           equ $0000
rROMB0          equ $2000
rROMB1          equ $3000
rRAMB           equ $4000

; Memory
_VRAM           equ $8000
_SCRN0          equ $9800
_SCRN1          equ $9C00
_SRAM           equ $A000
_RAM            equ $C000
_OAMRAM         equ $FE00
_HRAM           equ $FF80

; Values for rP1
P1F_GET_BTN     equ $10
P1F_GET_DPAD    equ $20
P1F_GET_NONE    equ $30

; Bits of rTAC
TACF_START      equ $04
TACF_4KHZ       equ $00
TACF_262KHZ     equ $01
TACF_65KHZ      equ $02
TACF_16KHZ      equ $03

; Bits of rIE and rIF
IEF_VBLANK      equ $01
IEF_STAT        equ $02
IEF_TIMER       equ $04
IEF_SERIAL      equ $08
IEF_HILO        equ $10

; Bits of rLCDC
LCDCF_BGON      equ $01
LCDCF_OBJON     equ $02
LCDCF_OBJ16     equ $04
LCDCF_BG9C00    equ $08
LCDCF_BG8000    equ $10
LCDCF_WINON     equ $20
LCDCF_WIN9C00   equ $40
LCDCF_ON        equ $80

; Bits of rSTAT
STATF_BUSY      equ $02
STATF_LYCF      equ $04
STATF_MODE00    equ $08
STATF_MODE01    equ $10
STATF_MODE10    equ $20
STATF_LYC       equ $40

; Bits of a sprite's attributes
OAMF_PAL1       equ $10
OAMF_XFLIP      equ $20
OAMF_YFLIP      equ $40
OAMF_PRI        equ $80
