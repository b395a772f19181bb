// SPDX-License-Identifier: LGPL-2.1-or-later
/* The descriptors of the architectures, and the names and numbers of their registers. */
#include "program/arch/arch.h"

#include <elf.h>
#include <stdio.h>

#include "program/arch/decoders.h"
#include "program/arch/psabi.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TEN(p) p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9"
#define SIX(p) p "0", p "1", p "2", p "3", p "4", p "5"

#define REGISTERS(...)                                                                   \
	{                                                                                \
		(const int[]){ __VA_ARGS__ }, ARRAY_SIZE(((const int[]){ __VA_ARGS__ })) \
	}
/* The register at that index of other_registers. */
#define UNNUMBERED(index) (FIRST_UNNUMBERED_REGISTER + (index))

/*
 * DWARF's numbers. On the other architectures they are the ones in the manuals: x3, r3 and so on.
 */
enum {
	X64_AX,
	X64_DX,
	X64_CX,
	X64_BX,
	X64_SI,
	X64_DI,
	X64_BP,
	X64_SP,
	X64_R8,
	X64_R9,
	X64_R10,
	X64_R11,
	X64_R14 = 14,
	X64_IP = 16
};
enum {
	I386_AX,
	I386_CX,
	I386_DX,
	I386_BX,
	I386_SP,
	I386_BP,
	I386_SI,
	I386_DI,
	I386_IP
};

static const struct arch x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.largest_page = 4096,
	.registers =
		LIST("ax", "dx", "cx", "bx", "si", "di", "bp", "sp", "r8", "r9", SIX("r1"), "ip"),
	.other_registers = LIST("flags", "cs", "ss", "orig_ax"),
	.stack_pointer = X64_SP,
	.link_register = NO_REGISTER,
	.program_counter = X64_IP,
	.entry_frame_size = 8,
	.first_vector = 17,
	.vector_count = 16,
	.vector_prefix = "%xmm",
	.c = { .arguments = REGISTERS(X64_DI, X64_SI, X64_DX, X64_CX, X64_R8, X64_R9),
	       .result = X64_AX,
	       .second_result = X64_DX,
	       .stack_offset = 8,
	       .rules = &psabi_x86_64 },
	.go = { .arguments = REGISTERS(X64_AX, X64_BX, X64_CX, X64_DI, X64_SI, X64_R8, X64_R9,
				       X64_R10, X64_R11),
		.stack_offset = -1,
		.float_count = 15,
		.frame_offset = 8 },
	.goroutine_register = X64_R14,
	.syscall_prefixes = LIST("__x64_", "__ia32_", "__x64_compat_", "__ia32_compat_"),
	.syntax = SYNTAX_ATT,
	.relocations = { .relative = R_X86_64_RELATIVE,
			 .indirect = R_X86_64_IRELATIVE,
			 .tls_offset = R_X86_64_TPOFF64,
			 .tls_module = R_X86_64_DTPMOD64,
			 .tls_descriptor = R_X86_64_TLSDESC,
			 .global_data = R_X86_64_GLOB_DAT,
			 .jump_slot = R_X86_64_JUMP_SLOT,
			 .word32 = R_X86_64_32,
			 .word64 = R_X86_64_64 },
	.decode = decode_x86,
	.may_jump_to = x86_may_jump_to,
	.find_long_jump = x86_find_long_jump,
	.is_surely_harmless = x86_64_is_surely_harmless,
	.frame_pointer = X64_BP,
	.find_stack_load = x86_find_stack_load,
};

#define I386_WITH(...)                                                                             \
	{                                                                                          \
		.name = "i386", .elf_machine = EM_386, .word_size = 4, .largest_page = 4096,       \
		.registers = LIST("ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "ip"),           \
		.other_registers = LIST("flags", "cs", "ss", "orig_ax"), .stack_pointer = I386_SP, \
		.link_register = NO_REGISTER, .goroutine_register = NO_REGISTER,                   \
		.program_counter = I386_IP, .entry_frame_size = 4, .first_vector = 21,             \
		.vector_count = 8, .vector_prefix = "%xmm",                                        \
		.c = { .arguments = __VA_ARGS__,                                                   \
		       .result = I386_AX,                                                          \
		       .second_result = I386_DX,                                                   \
		       .stack_offset = 4,                                                          \
		       .rules = &psabi_i386 },                                                     \
		.go = { .stack_offset = -1, .frame_offset = 4 },                                   \
		.syscall_prefixes = LIST("__ia32_"), .syntax = SYNTAX_ATT,                         \
		.relocations = { .relative = R_386_RELATIVE,                                       \
				 .indirect = R_386_IRELATIVE,                                      \
				 .global_data = R_386_GLOB_DAT,                                    \
				 .jump_slot = R_386_JMP_SLOT,                                      \
				 .word32 = R_386_32 },                                             \
		.decode = decode_x86, .may_jump_to = x86_may_jump_to, .frame_pointer = I386_BP,    \
		.find_stack_load = x86_find_stack_load, .find_long_jump = x86_find_long_jump,      \
	}

static const struct arch x86_32 = I386_WITH({});
static const struct arch x86_32_kernel = I386_WITH(REGISTERS(I386_AX, I386_DX, I386_CX));

static const struct arch arm64 = {
	.name = "arm64",
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.largest_page = 65536,
	.registers = LIST(TEN("x"), TEN("x1"), TEN("x2"), "x30", "sp"),
	.other_registers = LIST("lr", "pc", "pstate"),
	.stack_pointer = 31,
	.program_counter = UNNUMBERED(1),
	.link_register = 30,
	.first_vector = 64,
	.vector_count = 32,
	.vector_prefix = "v",
	.c = { .arguments = REGISTERS(0, 1, 2, 3, 4, 5, 6, 7),
	       .result = 0,
	       .second_result = 1,
	       .stack_offset = 0,
	       .rules = &psabi_arm64 },
	.go = { .arguments = REGISTERS(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
		.stack_offset = -1,
		.float_count = 16,
		.frame_offset = 8 },
	.goroutine_register = 28,
	.syscall_prefixes = LIST("__arm64_", "__arm64_compat_"),
	.syntax = SYNTAX_BRACKETS,
	.relocations = { .relative = R_AARCH64_RELATIVE,
			 .indirect = R_AARCH64_IRELATIVE,
			 .tls_offset = R_AARCH64_TLS_TPREL,
			 .tls_module = R_AARCH64_TLS_DTPMOD,
			 .tls_descriptor = R_AARCH64_TLSDESC,
			 .global_data = R_AARCH64_GLOB_DAT,
			 .jump_slot = R_AARCH64_JUMP_SLOT,
			 .word32 = R_AARCH64_ABS32,
			 .word64 = R_AARCH64_ABS64 },
	.decode = decode_arm64,
	.frame_pointer = 29,
	.find_stack_load = arm64_find_stack_load,
};

static const struct arch arm = {
	.name = "arm",
	.elf_machine = EM_ARM,
	.word_size = 4,
	.largest_page = 4096,
	.registers = LIST(TEN("r"), "r10", "fp", "ip", "sp", "lr", "pc"),
	.other_registers = LIST("cpsr", "ORIG_r0"),
	.stack_pointer = 13,
	.frame_pointer = NO_REGISTER,
	.goroutine_register = NO_REGISTER,
	.program_counter = 15,
	.link_register = 14,
	.first_vector = 256,
	.vector_count = 32,
	.vector_prefix = "d",
	.c = { .arguments = REGISTERS(0, 1, 2, 3),
	       .result = 0,
	       .second_result = 1,
	       .stack_offset = 0,
	       .rules = &psabi_arm },
	.syscall_prefixes = LIST(NULL),
	.syntax = SYNTAX_BRACKETS,
	.relocations = { .relative = R_ARM_RELATIVE,
			 .indirect = R_ARM_IRELATIVE,
			 .global_data = R_ARM_GLOB_DAT,
			 .jump_slot = R_ARM_JUMP_SLOT,
			 .word32 = R_ARM_ABS32 },
	.decode = decode_arm,
};

static const struct arch ppc64le = {
	.name = "ppc64le",
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.largest_page = 65536,
	.registers = LIST(TEN("gpr"), TEN("gpr1"), TEN("gpr2"), "gpr30", "gpr31"),
	.other_registers =
		LIST("nip", "msr", "ctr", "link", "xer", "ccr", "softe", "trap", "dar", "dsisr"),
	.stack_pointer = 1,
	.frame_pointer = NO_REGISTER,
	.program_counter = UNNUMBERED(0),
	.link_register = UNNUMBERED(3),
	.has_home_area = true,
	.first_vector = 32,
	.vector_count = 32,
	.vector_prefix = "f",
	.c = { .arguments = REGISTERS(3, 4, 5, 6, 7, 8, 9, 10),
	       .result = 3,
	       .second_result = 4,
	       .stack_offset = 96,
	       .rules = &psabi_ppc64le },
	.go = { .arguments = REGISTERS(3, 4, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17),
		.stack_offset = -1,
		.float_count = 12,
		.frame_offset = 32 },
	.goroutine_register = 30,
	.syscall_prefixes = LIST(NULL),
	.syntax = SYNTAX_POWER,
	.relocations = { .relative = R_PPC64_RELATIVE,
			 .indirect = R_PPC64_IRELATIVE,
			 .global_data = R_PPC64_GLOB_DAT,
			 .jump_slot = R_PPC64_JMP_SLOT,
			 .word32 = R_PPC64_ADDR32,
			 .word64 = R_PPC64_ADDR64 },
	.decode = decode_ppc64,
};

static const struct arch s390x = {
	.name = "s390x",
	.elf_machine = EM_S390,
	.word_size = 8,
	.largest_page = 4096,
	.registers = LIST(TEN("r"), SIX("r1")),
	.other_registers = LIST(NULL),
	.stack_pointer = 15,
	.frame_pointer = NO_REGISTER,
	.program_counter = NO_REGISTER,
	.goroutine_register = NO_REGISTER,
	.link_register = 14,
	.entry_frame_size = 160,
	.c = { .arguments = REGISTERS(2, 3, 4, 5, 6),
	       .result = 2,
	       .second_result = NO_REGISTER,
	       .stack_offset = 160,
	       .rules = &psabi_s390x },
	.syscall_prefixes = LIST("__s390x_", "__s390_", "__s390_compat_"),
	.syntax = SYNTAX_PARENS,
	.relocations = { .relative = R_390_RELATIVE,
			 .indirect = R_390_IRELATIVE,
			 .global_data = R_390_GLOB_DAT,
			 .jump_slot = R_390_JMP_SLOT,
			 .word32 = R_390_32,
			 .word64 = R_390_64 },
	.decode = decode_s390,
};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): SIX() joins strings on purpose
static const struct arch riscv64 = {
	.name = "riscv64",
	.elf_machine = EM_RISCV,
	.word_size = 8,
	.largest_page = 4096,
	.registers = LIST("", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", SIX("a"), "a6",
			  "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3",
			  "t4", "t5", "t6"),
	.other_registers = LIST("epc", "status", "badaddr", "cause", "orig_a0"),
	.stack_pointer = 2,
	.frame_pointer = NO_REGISTER,
	.program_counter = UNNUMBERED(0),
	.link_register = 1,
	.first_vector = 32,
	.vector_count = 32,
	.vector_prefix = "f",
	.c = { .arguments = REGISTERS(10, 11, 12, 13, 14, 15, 16, 17),
	       .result = 10,
	       .second_result = 11,
	       .stack_offset = 0,
	       .rules = &psabi_riscv64 },
	.go = { .arguments =
			REGISTERS(10, 11, 12, 13, 14, 15, 16, 17, 8, 9, 18, 19, 20, 21, 22, 23),
		.stack_offset = -1,
		.float_count = 16,
		.frame_offset = 8 },
	.goroutine_register = 27,
	.syscall_prefixes = LIST("__riscv_", "__riscv_compat_"),
	.syntax = SYNTAX_PARENS,
	.relocations = { .relative = R_RISCV_RELATIVE,
			 .indirect = R_RISCV_IRELATIVE,
			 .global_data = R_RISCV_64,
			 .jump_slot = R_RISCV_JUMP_SLOT,
			 .word32 = R_RISCV_32,
			 .word64 = R_RISCV_64 },
	.decode = decode_riscv,
};
// NOLINTEND(bugprone-suspicious-missing-comma)

static const struct {
	const struct arch *arch;
	const char *uname_prefix;
} known[] = {
	{ &x86_64, "x86_64" },	 { &x86_32, "i" },    { &arm64, "aarch64" },   { &arm, "arm" },
	{ &ppc64le, "ppc64le" }, { &s390x, "s390x" }, { &riscv64, "riscv64" },
};

const struct arch *arch_of_elf(unsigned int machine, unsigned int word_size)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].arch->elf_machine == machine && known[i].arch->word_size == word_size)
			return known[i].arch;
	return NULL;
}

const struct arch *arch_of_uname(const char *machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (after_prefix(machine, known[i].uname_prefix))
			return known[i].arch;
	return NULL;
}

const struct arch *arch_in_kernel(const struct arch *arch)
{
	return arch == &x86_32 ? &x86_32_kernel : arch;
}

const char *arch_syscall_prefix(const struct arch *arch, const char *symbol)
{
	const char *const *prefix = arch->syscall_prefixes;

	while (*prefix && !after_prefix(after_prefix(symbol, *prefix) ?: "", "sys_"))
		prefix++;
	return *prefix;
}

static const char *name_in_list(const char *const *names, uint64_t index)
{
	for (; *names && index; index--)
		names++;
	return *names && **names ? *names : NULL;
}

bool arch_has_general_register(const struct arch *arch, uint64_t dwarf_number)
{
	return name_in_list(arch->registers, dwarf_number);
}

struct machine_register arch_register(const struct arch *arch, int number)
{
	const char *name =
		number < FIRST_UNNUMBERED_REGISTER
			? name_in_list(arch->registers, number)
			: name_in_list(arch->other_registers, number - FIRST_UNNUMBERED_REGISTER);

	return (struct machine_register){ REGISTER_GENERAL, number, name };
}

struct machine_register arch_dwarf_register(struct arena *arena, const struct arch *arch,
					    uint64_t number)
{
	uint64_t vector = number - arch->first_vector;

	if (arch_has_general_register(arch, number))
		return arch_register(arch, (int)number);
	if (vector < arch->vector_count)
		return (struct machine_register){ REGISTER_VECTOR, (int)number,
						  text_format(arena, "%s%u", arch->vector_prefix,
							      (unsigned int)vector) };
	return (struct machine_register){ REGISTER_SPECIAL, NO_REGISTER, NULL };
}

int arch_register_number(const struct arch *arch, const char *name)
{
	for (int i = 0; *name && arch->registers[i]; i++)
		if (equal(arch->registers[i], name))
			return i;
	for (int i = 0; arch->other_registers[i]; i++)
		if (equal(arch->other_registers[i], name))
			return UNNUMBERED(i);
	return NO_REGISTER;
}

/* Rewrites an assembler's name in place as the kernel's: eax, al and ah all become ax. */
static void translate_x86(char *name, struct register_part *part)
{
	size_t last = strlen(name) - 1;

	if (*name == 'r' && is_digit(name[1])) {
		if (!strchr("dwbl", name[last]))
			return;
		part->size = name[last] == 'd' ? 4 : name[last] == 'w' ? 2 : 1;
		name[last] = '\0';
	} else if (last == 2 && (*name == 'r' || *name == 'e')) {
		part->size = *name == 'r' ? 8 : 4;
		memmove(name, name + 1, 3);
	} else if (last == 2 && name[2] == 'l') {
		part->size = 1;
		name[2] = '\0';
	} else if (last == 1 && (name[1] == 'l' || name[1] == 'h')) {
		part->size = 1;
		part->shift = name[1] == 'h' ? 8 : 0;
		name[1] = 'x';
	}
}

/* rN, xN and wN are register N wherever the kernel has another name for it. */
static int by_number(const struct arch *arch, const char *name, struct register_part *part)
{
	bool is_x = arch == &arm64 || arch == &riscv64;
	uint64_t number;

	if (equal(name, "fp") && is_x)
		return arch_register_number(arch, arch == &arm64 ? "x29" : "s0");
	if (arch == &arm64 && *name == 'w')
		part->size = 4;
	else if (*name != (is_x ? 'x' : 'r'))
		return NO_REGISTER;
	return parse_number(name + 1, &number) && arch_has_general_register(arch, number)
		       ? (int)number
		       : NO_REGISTER;
}

bool arch_find_register(const struct arch *arch, const char *name, struct register_part *part)
{
	char translated[8];

	*part = (struct register_part){ arch_register_number(arch, name), arch->word_size, 0 };
	if (part->number != NO_REGISTER || !is_identifier(name) ||
	    strlen(name) >= sizeof(translated))
		return part->number != NO_REGISTER;
	if (arch->syntax == SYNTAX_ATT) {
		snprintf(translated, sizeof(translated), "%s", name);
		translate_x86(translated, part);
		if (part->size <= arch->word_size)
			part->number = arch_register_number(arch, translated);
	} else {
		part->number = by_number(arch, name, part);
	}
	return part->number != NO_REGISTER;
}
