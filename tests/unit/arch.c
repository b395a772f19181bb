// SPDX-License-Identifier: LGPL-2.1-or-later
#include <elf.h>

#include "arch/instruction.h"
#include "arch/operand.h"
#include "unit.h"

/* "m" for memory or "v" for a value, then the register, symbol, addend and shift. */
static const char *operand(unsigned int machine, const char *text)
{
	const struct arch *arch = arch_of_elf(machine, 8) ?: arch_of_elf(machine, 4);
	struct marker_operands operands = parse_marker_operands(arena, arch, text);
	const struct operand *found = &operands.at[0].location.operand;

	if (operands.count != 1 || operands.at[0].location.kind == LOCATION_MISSING)
		return "missing";
	return text_format(arena, "%c %s %s%+jd >>%u",
			   operands.at[0].location.kind == LOCATION_MEMORY ? 'm' : 'v',
			   found->base && found->base->name ? found->base->name : "-",
			   operands.at[0].symbol ?: "", (intmax_t)found->addend, found->shift);
}

static void marker_operands(void)
{
	static const struct {
		unsigned int machine;
		const char *text, *meaning;
	} cases[] = {
		{ EM_X86_64, "-4@%r10d", "v r10 +0 >>0" },
		{ EM_X86_64, "1@%ah", "v ax +0 >>8" },
		{ EM_X86_64, "1@%sil", "v si +0 >>0" },
		{ EM_X86_64, "-4@$-3", "v - -3 >>0" },
		{ EM_X86_64, "8@-16(%rbp)", "m bp -16 >>0" },
		{ EM_X86_64, "4@4+pair(%rip)", "m - pair+4 >>0" },
		{ EM_X86_64, "8f@%xmm0", "missing" },
		{ EM_X86_64, "8@(%rdi,%rsi,8)", "missing" },
		{ EM_X86_64, "4@%fs:x@tpoff", "missing" },
		{ EM_X86_64, "16@(%rax)", "missing" },
		{ EM_X86_64, "-4@edi", "v di +0 >>0" },
		{ EM_X86_64, "-4@42", "v - +42 >>0" },
		{ EM_X86_64, "-8@QWORD PTR 8[rsi]", "m si +8 >>0" },
		{ EM_X86_64, "-4@DWORD PTR pair[rip+4]", "m - pair+4 >>0" },
		{ EM_X86_64, "8@QWORD PTR [rdi+rsi*8]", "missing" },
		{ EM_386, "4@n@GOTOFF(%ebx)", "m - n+0 >>0" },
		{ EM_AARCH64, "-4@[sp, 12]", "m sp +12 >>0" },
		{ EM_AARCH64, "4@w3", "v x3 +0 >>0" },
		{ EM_AARCH64, "8@[x0, x1, lsl 3]", "missing" },
		{ EM_ARM, "4@[fp, #-8]", "m fp -8 >>0" },
		{ EM_PPC64, "8@9", "v gpr9 +0 >>0" },
		{ EM_PPC64, "-4@i9", "v - +9 >>0" },
		{ EM_PPC64, "8@32(31)", "m gpr31 +32 >>0" },
		{ EM_S390, "8@160(%r15)", "m r15 +160 >>0" },
		{ EM_RISCV, "-4@-20(s0)", "m s0 -20 >>0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CU_ASSERT_STRING_EQUAL(operand(cases[i].machine, cases[i].text), cases[i].meaning);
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

CU_TestInfo arch_tests[] = {
	TEST(marker_operands),
	TEST(what_the_kernel_mishandles),
	TEST(branches),
	CU_TEST_INFO_NULL,
};
