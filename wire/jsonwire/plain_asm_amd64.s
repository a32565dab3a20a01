//go:build !purego

#include "textflag.h"

DATA plain<>+0(SB)/4, $0x20202020  // the first printable byte
DATA plain<>+4(SB)/4, $0x5f5f5f5f  // how many there are
DATA plain<>+8(SB)/4, $0x22222222  // quote
DATA plain<>+12(SB)/4, $0x5c5c5c5c // backslash
GLOBL plain<>(SB), RODATA|NOPTR, $16

// Masks stand in for branches on the length, which a CPU cannot predict, and
// touch nothing past the end of either side.

// func copyPlain(dst *byte, s []byte) bool
TEXT ·copyPlain(SB), NOSPLIT, $0-33
	MOVQ       dst+0(FP), DI
	MOVQ       s_base+8(FP), SI
	MOVQ       s_len+16(FP), CX
	MOVL       $-1, AX
	BZHIL      CX, AX, AX
	KMOVD      AX, K1
	VMOVDQU8.Z (SI), K1, Y16
	VMOVDQU8   Y16, K1, (DI)

	VPBROADCASTD plain<>+0(SB), Y17
	VPBROADCASTD plain<>+4(SB), Y18
	VPBROADCASTD plain<>+8(SB), Y19
	VPBROADCASTD plain<>+12(SB), Y20
	VPSUBB       Y17, Y16, Y17
	VPCMPUB      $1, Y18, Y17, K1, K2 // less than
	VPCMPUB      $4, Y19, Y16, K2, K2 // not equal
	VPCMPUB      $4, Y20, Y16, K2, K2
	KMOVD        K2, BX
	CMPL         AX, BX
	SETEQ        ret+32(FP)
	RET
