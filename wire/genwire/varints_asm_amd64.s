//go:build !purego

#include "textflag.h"

// func vectorVarints(out unsafe.Pointer, size uintptr, run []byte) (n, used uint)
TEXT ·vectorVarints(SB), NOSPLIT, $0-56
	MOVQ      out+0(FP), DI
	MOVQ      size+8(FP), R8
	MOVQ      run_base+16(FP), SI
	MOVQ      run_len+24(FP), CX
	LEAQ      ·varintTables(SB), R9
	XORL      R10, R10 // elements
	XORL      R11, R11 // bytes
	MOVQ      $-1, R12
	VMOVDQU64 0(R9), Z24
	VMOVDQU64 256(R9), Z25
	VMOVDQU64 320(R9), Z26

block:
	MOVL       $64, DX
	CMPQ       CX, DX
	CMOVQLT    CX, DX
	BZHIQ      DX, R12, BX
	KMOVQ      BX, K1
	VMOVDQU8.Z (SI)(R11*1), K1, Z16
	VPMOVB2M   Z16, K1
	KMOVQ      K1, AX
	ANDNQ      BX, AX, BX // the last byte of each varint
	JZ         done

	// Eight continued bytes in a row would not fit in a lane.
	MOVQ AX, DX
	SHRQ $1, DX
	ANDQ DX, AX
	MOVQ AX, DX
	SHRQ $2, DX
	ANDQ DX, AX
	MOVQ AX, DX
	SHRQ $4, DX
	ANDQ DX, AX
	JNZ  done

	LEAQ          1(BX)(BX*1), AX
	KMOVQ         AX, K1
	VPCOMPRESSB.Z Z24, K1, Z17 // where each starts
	VMOVDQU64     64(R9), Z18
	BSRQ          BX, DX
	LEAQ          1(R11)(DX*1), R11
	SUBQ          DX, CX
	POPCNTQ       BX, BX
	MOVQ          R10, R13
	ADDQ          BX, R10

	// Each of eight varints gets a lane, loses what follows it, and has its gaps closed.
lanes:
	VPERMB     Z17, Z18, Z19
	VPADDB     128(R9), Z19, Z19
	VPERMB     Z16, Z19, Z19
	VPADDB     192(R9), Z18, Z18
	VMOVDQA64  Z19, Z20
	VPTERNLOGQ $0x03, Z25, Z25, Z20     // 0x80 in each last byte
	VPADDQ     512(R9), Z20, Z21
	VPTERNLOGQ $0x28, Z25, Z21, Z20     // 0x7f in each byte up to the first of those
	VPANDQ     Z20, Z19, Z19
	VPMADDUBSW Z19, Z26, Z19
	VPMADDWD   384(R9), Z19, Z19
	VPSRLQ     $4, Z19, Z20
	VPTERNLOGQ $0xe4, 448(R9), Z20, Z19 // the low 28 bits as they are, and the rest moved down
	BZHIL      BX, R12, AX
	KMOVB      AX, K1
	CMPQ       R8, $8
	JNE        narrow
	VMOVDQU64  Z19, K1, (DI)(R13*8)
	JMP        stored

narrow:
	VPMOVQD   Z19, Y19
	VMOVDQU32 Y19, K1, (DI)(R13*4)

stored:
	ADDQ $8, R13
	SUBQ $8, BX
	JGT  lanes
	DECQ CX
	JNZ  block

done:
	MOVQ R10, n+40(FP)
	MOVQ R11, used+48(FP)
	RET
