//go:build !purego

#include "textflag.h"

DATA bytes<>+0(SB)/4, $0x22222222  // "
DATA bytes<>+4(SB)/4, $0x5c5c5c5c  // backslash
DATA bytes<>+8(SB)/4, $0x1f1f1f1f  // the last control
DATA bytes<>+12(SB)/4, $0x20202020 // makes [ and ] into { and }
DATA bytes<>+16(SB)/4, $0x7b7b7b7b // {
DATA bytes<>+20(SB)/4, $0x7d7d7d7d // }
DATA bytes<>+24(SB)/4, $0xf3f3f3f3 // makes ' + and / into #
DATA bytes<>+28(SB)/4, $0x23232323 // #
GLOBL bytes<>(SB), RODATA|NOPTR, $32

// HALF classifies 32 bytes, given the constants in Y8 to Y15.
#define HALF(at, quotes, inner, outer) \
	VMOVDQU   at(SI), Y0;  \
	VPCMPEQB  Y0, Y8, Y1;  \
	VPMOVMSKB Y1, quotes;  \
	VPCMPEQB  Y0, Y9, Y1;  \
	VPMINUB   Y0, Y10, Y2; \
	VPCMPEQB  Y0, Y2, Y2;  \
	VPOR      Y1, Y2, Y1;  \
	VPMOVMSKB Y1, inner;   \
	VPOR      Y0, Y11, Y2; \
	VPCMPEQB  Y2, Y12, Y1; \
	VPCMPEQB  Y2, Y13, Y2; \
	VPOR      Y1, Y2, Y1;  \
	VPAND     Y0, Y14, Y2; \
	VPCMPEQB  Y2, Y15, Y2; \
	VPOR      Y1, Y2, Y1;  \
	VPMOVMSKB Y1, outer

// func classifyAVX2(block *[64]byte) (quotes, inner, outer uint64)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-32
	MOVQ         block+0(FP), SI
	VPBROADCASTD bytes<>+0(SB), Y8
	VPBROADCASTD bytes<>+4(SB), Y9
	VPBROADCASTD bytes<>+8(SB), Y10
	VPBROADCASTD bytes<>+12(SB), Y11
	VPBROADCASTD bytes<>+16(SB), Y12
	VPBROADCASTD bytes<>+20(SB), Y13
	VPBROADCASTD bytes<>+24(SB), Y14
	VPBROADCASTD bytes<>+28(SB), Y15
	HALF(0, AX, BX, CX)
	HALF(32, R8, R9, R10)
	VZEROUPPER
	SHLQ         $32, R8
	SHLQ         $32, R9
	SHLQ         $32, R10
	ORQ          R8, AX
	ORQ          R9, BX
	ORQ          R10, CX
	MOVQ         AX, quotes+8(FP)
	MOVQ         BX, inner+16(FP)
	MOVQ         CX, outer+24(FP)
	RET
