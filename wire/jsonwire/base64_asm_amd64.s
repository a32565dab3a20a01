//go:build !purego

#include "textflag.h"

// func encodeVector(dst, src *byte, blocks int)
TEXT ·encodeVector(SB), NOSPLIT, $0-24
	MOVQ    dst+0(FP), DI
	MOVQ    src+8(FP), SI
	MOVQ    blocks+16(FP), CX
	LEAQ    ·encodeTables(SB), AX
	VMOVDQU 224(AX), Y3

block:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 12(SI), Y0, Y0
	VPSHUFB     0(AX), Y0, Y0
	VPAND       32(AX), Y0, Y1
	VPMULHUW    64(AX), Y1, Y1
	VPAND       96(AX), Y0, Y0
	VPMULLW     128(AX), Y0, Y0
	VPOR        Y1, Y0, Y0      // a digit's value in each byte

	VPSUBUSB 160(AX), Y0, Y1
	VPCMPGTB 192(AX), Y0, Y2
	VPSUBB   Y2, Y1, Y1 // 0 for a capital, 1 for a small letter, and more for the rest
	VPSHUFB  Y1, Y3, Y1
	VPADDB   Y1, Y0, Y0
	VMOVDQU  Y0, (DI)

	ADDQ $24, SI
	ADDQ $32, DI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET

// func decodeVector(dst, src *byte, blocks int) int
TEXT ·decodeVector(SB), NOSPLIT, $0-32
	MOVQ    dst+0(FP), DI
	MOVQ    src+8(FP), SI
	MOVQ    blocks+16(FP), CX
	XORL    DX, DX
	LEAQ    ·decodeTables(SB), AX
	VMOVDQU 0(AX), Y4
	VMOVDQU 32(AX), Y5
	VMOVDQU 64(AX), Y6
	VMOVDQU 128(AX), Y7
	VPXOR   X8, X8, X8

block:
	VMOVDQU   (SI), Y0
	VPSRLW    $4, Y0, Y1
	VPAND     Y4, Y1, Y1 // high halves
	VPSHUFB   Y0, Y5, Y2
	VPSHUFB   Y1, Y6, Y3
	VPAND     Y3, Y2, Y2
	VPCMPEQB  Y8, Y2, Y2
	VPMOVMSKB Y2, BX
	TESTL     BX, BX
	JNZ       done

	VPCMPEQB     96(AX), Y0, Y2
	VPADDB       Y2, Y1, Y1
	VPSHUFB      Y1, Y7, Y1
	VPADDB       Y1, Y0, Y0
	VPMADDUBSW   160(AX), Y0, Y0
	VPMADDWD     192(AX), Y0, Y0
	VPSHUFB      224(AX), Y0, Y0
	VMOVDQU      X0, (DI)
	VEXTRACTI128 $1, Y0, 12(DI)

	ADDQ $32, SI
	ADDQ $24, DI
	INCQ DX
	CMPQ DX, CX
	JLT  block

done:
	MOVQ DX, ret+24(FP)
	VZEROUPPER
	RET
