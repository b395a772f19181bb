// SPDX-License-Identifier: LGPL-2.1-or-later
#include <elf.h>
#include <endian.h>

#include "program/arch/instruction.h"
#include "program/arch/marker_operands.h"
#include "unit.h"

/* The symbol, if there is one, and then the value or "at" and its address. */
static const char *operand(unsigned int machine, const char *text)
{
	const struct arch *arch = arch_of_elf(machine, 8) ?: arch_of_elf(machine, 4);
	struct marker_operands operands = parse_marker_operands(arena, arch, text);
	const struct marker_operand *found = operands.at;

	if (operands.count != 1 || found->location.kind == LOCATION_MISSING)
		return "missing";
	return text_format(arena, "%s%s%s",
			   found->symbol ? text_format(arena, "%s: ", found->symbol) : "",
			   found->location.kind == LOCATION_MEMORY ? "at " : "",
			   expr_print(arena, found->location.expr));
}

static void marker_operands(void)
{
	static const struct {
		unsigned int machine;
		const char *text, *meaning;
	} cases[] = {
		{ EM_X86_64, "-4@%r10d", "%r10" },
		{ EM_X86_64, "1@%ah", "bits(%ax, 8, 56)" },
		{ EM_X86_64, "1@%sil", "%si" },
		{ EM_X86_64, "-4@$-3", "-3" },
		{ EM_X86_64, "8@-16(%rbp)", "at %bp + -16" },
		{ EM_X86_64, "4@4+pair(%rip)", "pair: at link(0x4)" },
		{ EM_X86_64, "8f@%xmm0", "%xmm0" },
		{ EM_X86_64, "8@(%rdi,%rsi,8)", "at %di + (%si * 8)" },
		{ EM_X86_64, "4@%fs:x@tpoff", "x: at tls(0)" },
		{ EM_X86_64, "4@%fs:4+x@tpoff(,%rax,4)", "x: at tls(0) + ((%ax * 4) + 4)" },
		{ EM_X86_64, "4@%fs:(%rax)", "at thread_pointer + %ax" },
		{ EM_X86_64, "4@x@dtpoff(%rax)", "at opaque(thread_pointer)" },
		{ EM_X86_64, "4@table+8(,%rax,4)", "table: at (%ax * 4) + 8" },
		{ EM_X86_64, "16@(%rax)", "missing" },
		{ EM_X86_64, "-4@edi", "%di" },
		{ EM_X86_64, "-4@42", "42" },
		{ EM_X86_64, "-8@QWORD PTR 8[rsi]", "at %si + 8" },
		{ EM_X86_64, "-4@DWORD PTR pair[rip+4]", "pair: at link(0x4)" },
		{ EM_X86_64, "8@QWORD PTR [rdi+rsi*8]", "at %di + (%si * 8)" },
		{ EM_X86_64, "8@QWORD PTR 4[rdi+rsi-16]", "at (%di + -12) + %si" },
		{ EM_386, "4@n@GOTOFF(%ebx)", "n: at link(0x0)" },
		{ EM_AARCH64, "-4@[sp, 12]", "at %sp + 12" },
		{ EM_AARCH64, "4@w3", "%x3" },
		{ EM_AARCH64, "8@[x0, x1, lsl 3]", "at %x0 + (%x1 * 8)" },
		{ EM_AARCH64, "4@[x0, w1, sxtw 2]", "at %x0 + ((bits(%x1, 0, 32) sext 32) * 4)" },
		{ EM_ARM, "4@[fp, #-8]", "at %fp + -8" },
		{ EM_PPC64, "8@9", "%gpr9" },
		{ EM_PPC64, "-4@i9", "9" },
		{ EM_PPC64, "8@32(31)", "at %gpr31 + 32" },
		{ EM_S390, "8@160(%r15)", "at %r15 + 160" },
		{ EM_RISCV, "-4@-20(s0)", "at %s0 + -20" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_text(operand(cases[i].machine, cases[i].text), cases[i].meaning);
}

static struct instruction decoded(unsigned int machine, const char *bytes, size_t size)
{
	struct instruction instruction;

	CU_ASSERT(decode(decoder_new(arena, arch_of_elf(machine, 8), machine == EM_S390),
			 (struct bytes){ (const uint8_t *)bytes, size }, 0x1000, &instruction));
	CU_ASSERT_EQUAL(instruction.length, size);
	return instruction;
}

#define DECODED(machine, bytes) decoded(machine, bytes, sizeof(bytes) - 1)

static void what_the_kernel_mishandles(void)
{
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\xf3\x0f\x1e\xfa").hazard, HAZARD_NONE); /* endbr64 */
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\xf0\xff\x07").hazard, HAZARD_REFUSED);  /* lock inc */
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\xc5\xf9\x6e\xc6").hazard, HAZARD_REFUSED); /* vmovd */
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\xc5\xf8\x77").hazard, HAZARD_SKIPPED); /* vzeroupper */
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\x62\xe2\x7d\x28\x7a\xc6").hazard,
			HAZARD_SKIPPED); /* vpbroadcastb */
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\xc5\xf8\xc2\xc1\x01").hazard,
			HAZARD_SKIPPED); /* vcmpps */
	CU_ASSERT_EQUAL(DECODED(EM_AARCH64, "\x01\x7c\x5f\xc8").hazard, HAZARD_REFUSED); /* ldxr */
	CU_ASSERT_EQUAL(DECODED(EM_AARCH64, "\x3f\x23\x03\xd5").hazard, HAZARD_NONE); /* paciasp */
	CU_ASSERT_EQUAL(DECODED(EM_S390, "\xe5\x60\0\0\xff\x0e").hazard,
			HAZARD_REFUSED); /* tbegin */
	/* A probe that reads memory must not move past vpmaskmovd's store. */
	CU_ASSERT_TRUE(DECODED(EM_X86_64, "\xc4\xe2\x7d\x8e\x17").may_write_memory);
}

static void wide_nops(void)
{
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\x0f\x1f\x44\0\0").hazard, HAZARD_NOP5);
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\xe9\0\0\0\0").hazard, HAZARD_NOP5);
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\x48\x8d\x74\x26\0").hazard, HAZARD_NOP5);
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\x66\x2e\x0f\x1f\x84\0\0\0\0\0").hazard, HAZARD_NOP10);
	/* A real jump and a real lea of five bytes, and nops of four and of eleven. */
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\xe9\1\0\0\0").hazard, HAZARD_NONE);
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\x48\x8d\x74\x24\0").hazard, HAZARD_NONE);
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\x0f\x1f\x40\0").hazard, HAZARD_NONE);
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0").hazard,
			HAZARD_REFUSED);
}

static void what_arm64_kernels_mishandle(void)
{
	static const struct {
		uint32_t word;
		enum hazard hazard;
		uint64_t may_write;
	} cases[] = {
		{ 0x58000041, HAZARD_REFUSED, 1 << 1 },	      /* ldr x1, literal */
		{ 0x18000042, HAZARD_REFUSED, 1 << 2 },	      /* ldr w2, literal */
		{ 0x98000043, HAZARD_REFUSED, 1 << 3 },	      /* ldrsw x3, literal */
		{ 0x5800005e, HAZARD_REFUSED, UINT64_MAX },   /* ldr x30, literal */
		{ 0xd8000040, HAZARD_REFUSED, 0 },	      /* prfm literal */
		{ 0x5c000040, HAZARD_RELOCATED, 0 },	      /* ldr d0, literal */
		{ 0x9c000040, HAZARD_RELOCATED, 0 },	      /* ldr q0, literal */
		{ 0x19010440, HAZARD_REFUSED, UINT64_MAX },   /* cpyfp */
		{ 0x19c20420, HAZARD_REFUSED, UINT64_MAX },   /* setp */
		{ 0xd50323bf, HAZARD_REFUSED, UINT64_MAX },   /* autiasp */
		{ 0xd503229f, HAZARD_REFUSED, 0 },	      /* csdb */
		{ 0xd503203f, HAZARD_REFUSED, 0 },	      /* yield */
		{ 0xd503251f, HAZARD_REFUSED, UINT64_MAX },   /* chkfeat */
		{ 0xd53b4220, HAZARD_REFUSED, UINT64_MAX },   /* mrs x0, daif */
		{ 0x54000050, HAZARD_RELOCATED, UINT64_MAX }, /* bc.eq */
		{ 0xd503245f, HAZARD_NONE, UINT64_MAX },      /* bti c */
		{ 0xd50320ff, HAZARD_NONE, UINT64_MAX },      /* xpaclri */
		{ 0xd53bd040, HAZARD_NONE, UINT64_MAX },      /* mrs x0, tpidr_el0 */
		{ 0x90000000, HAZARD_NONE, UINT64_MAX },      /* adrp */
		{ 0x99400020, HAZARD_NONE, UINT64_MAX },      /* ldapur, beside MOPS */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t bytes = htole32(cases[i].word);
		struct instruction instruction = decoded(EM_AARCH64, (const char *)&bytes, 4);

		CU_ASSERT_EQUAL(instruction.hazard, cases[i].hazard);
		CU_ASSERT_EQUAL(instruction.may_write, cases[i].may_write);
	}
}

static void branches(void)
{
	CU_ASSERT_EQUAL(DECODED(EM_X86_64, "\x75\xfc").target, 0xffe);
	CU_ASSERT_EQUAL(DECODED(EM_AARCH64, "\xff\xff\xff\x17").target, 0xffc);
	CU_ASSERT_EQUAL(DECODED(EM_PPC64, "\xf8\xff\xff\x4b").target, 0xff8);
	CU_ASSERT_EQUAL(DECODED(EM_S390, "\xa7\xf4\xff\xfe").target, 0xffc);
	CU_ASSERT_EQUAL(DECODED(EM_RISCV, "\x6f\xf0\xdf\xff").target, 0xffc);
	CU_ASSERT_EQUAL(DECODED(EM_RISCV, "\xe3\x0e\xb5\xfe").target, 0xffc);
	CU_ASSERT_EQUAL(DECODED(EM_RISCV, "\xfd\xbf").target, 0xffe);
	CU_ASSERT_EQUAL(DECODED(EM_RISCV, "\x7d\xdd").target, 0xffe);
	CU_ASSERT_EQUAL(DECODED(EM_RISCV, "\x82\x80").flow, FLOW_RETURN);
	CU_ASSERT_EQUAL(DECODED(EM_PPC64, "\x20\x00\x82\x4d").flow, FLOW_CONDITIONAL_RETURN);
}

SUITE(arch, TEST(marker_operands), TEST(what_the_kernel_mishandles), TEST(wide_nops),
      TEST(what_arm64_kernels_mishandle), TEST(branches));
