//go:build !purego

#include "textflag.h"

// Only Y16 and Y17 are used, so there is no need for VZEROUPPER.

// func putText(w *writer, dst []byte, tag byte, st style, s string) []byte
TEXT ·putText(SB), NOSPLIT|NOFRAME, $0-80
	MOVQ s_len+48(FP), CX
	MOVQ dst_len+16(FP), BX
	MOVQ dst_cap+24(FP), R8
	LEAQ 2(BX)(CX*1), DX // the new length
	MOVQ dst_base+8(FP), DI
	MOVQ s_base+40(FP), SI
	CMPQ DX, R8
	JHI  other
	CMPQ CX, ·vectorLimit(SB)
	JCC  longer

	MOVL       $-1, AX
	BZHIL      CX, AX, AX
	KMOVD      AX, K1
	VMOVDQU8.Z (SI), K1, Y16
	VMOVDQU8   Y16, K1, 2(DI)(BX*1)

head:
	MOVBLZX    st+33(FP), AX
	MOVBLZX    tag+32(FP), SI
	ANDL       $0xe0, AX // lengthBits
	ORL        CX, AX
	MOVB       SI, (DI)(BX*1)
	MOVB       AX, 1(DI)(BX*1)
	VPMOVB2M   Y16, K1
	KORTESTD   K1, K1
	JNZ        check
	MOVQ       DI, ret_base+56(FP)
	MOVQ       DX, ret_len+64(FP)
	MOVQ       R8, ret_cap+72(FP)
	RET

	// Only Protobuf has a length of one byte for all that is under 128.
longer:
	MOVQ     ·vectorLimit(SB), AX
	SHLQ     $2, AX
	CMPQ     CX, AX
	JCC      other
	CMPB     st+33(FP), $1
	JHI      other
	LEAQ     2(DI)(BX*1), R9
	LEAQ     -32(CX), AX
	VMOVDQU8 (SI), Y16
	VMOVDQU8 Y16, (R9)

block:
	VMOVDQU8 (SI)(AX*1), Y17
	VMOVDQU8 Y17, (R9)(AX*1)
	VPORQ    Y17, Y16, Y16
	SUBQ     $32, AX
	JGT      block
	JMP      head

check:
	JMP ·checkText(SB)

other:
	JMP ·copyText(SB)

// func putFlatText(w *writer, dst []byte, ref int, s string) []byte
TEXT ·putFlatText(SB), NOSPLIT|NOFRAME, $0-80
	MOVQ s_len+48(FP), CX
	MOVQ dst_len+16(FP), BX
	MOVQ dst_cap+24(FP), R8
	LEAQ 4(CX), R9
	ANDQ $-4, R9         // the text, its terminator and its padding
	LEAQ 4(BX)(R9*1), DX // the new length
	CMPQ CX, ·vectorLimit(SB)
	JCC  other
	CMPQ DX, R8
	JHI  other

	MOVQ       dst_base+8(FP), DI
	MOVQ       s_base+40(FP), SI
	MOVL       $-1, AX
	BZHIL      CX, AX, R10
	BZHIL      R9, AX, R9
	KMOVD      R10, K1
	KMOVD      R9, K2
	VMOVDQU8.Z (SI), K1, Y16
	MOVL       CX, (DI)(BX*1)
	VMOVDQU8   Y16, K2, 4(DI)(BX*1)
	MOVQ       ref+32(FP), AX
	SUBQ       AX, BX
	MOVL       BX, (DI)(AX*1)
	VPMOVB2M   Y16, K1
	KORTESTD   K1, K1
	JNZ        check
	MOVQ       DI, ret_base+56(FP)
	MOVQ       DX, ret_len+64(FP)
	MOVQ       R8, ret_cap+72(FP)
	RET

check:
	JMP ·checkFlatText(SB)

other:
	JMP ·copyFlatText(SB)
