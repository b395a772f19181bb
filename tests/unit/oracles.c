// SPDX-License-Identifier: LGPL-2.1-or-later
/* Our fast paths against libdw's plain walk, and our x86 decoding against Zydis. */
#include <Zydis/Zydis.h>
#include <stdio.h>

#include "program/arch/decoders.h"
#include "program/code/body.h"
#include "program/elf/names.h"
#include "program/target.h"
#include "unit.h"

/* Each sieved query needs the file opened afresh, so a large file is sampled. */
#define MOST_SIEVED 300

static char **files_or(char **fixtures)
{
	return given_files ?: fixtures;
}

static struct debuginfo *open_debuginfo(const struct context *own, const char *path)
{
	struct binary *binary;

	ASSERT_OK(binary_open(own, OUR_ROOT, path, &binary));
	return target_debuginfo(user_target_new(binary, NULL));
}

static const char *describe(struct arena *in, struct function_copies copies)
{
	TEXT(text, in);

	vec_each(each, &copies)
		text_addf(&text, "%s %s %jx %jx\n", (*each)->name, (*each)->linkage_name ?: "",
			  (uintmax_t)(*each)->entry,
			  (uintmax_t)((*each)->parent ? (*each)->parent->entry : 0));
	return text_string(&text);
}

static bool any_name(UNUSED const struct function_names *names, UNUSED void *data)
{
	return true;
}

static void compare_sieved(const char *path, struct debuginfo *plain,
			   const struct function_copy *sample)
{
	SCRATCH(scratch, arena);
	struct context own = { .arena = scratch };
	struct debuginfo *fast = open_debuginfo(&own, path);
	const char *name = generic_name(scratch, sample->name);

	CU_ASSERT_STRING_EQUAL(describe(scratch, debuginfo_named(fast, name)),
			       describe(scratch, debuginfo_named(plain, name)));
}

static const char *describe_rows(struct arena *in, struct line_rows rows)
{
	TEXT(text, in);

	vec_each(row, &rows)
		text_addf(&text, "%jx.%u %s:%u:%u %d %d\n", (uintmax_t)row->address, row->view,
			  row->path, row->line, row->column, row->ends_prologue, row->is_mark);
	return text_string(&text);
}

static void compare_files(const char *path, struct debuginfo *plain, const char *source)
{
	SCRATCH(scratch, arena);
	struct context own = { .arena = scratch };

	CU_ASSERT_STRING_EQUAL(
		describe_rows(scratch,
			      debuginfo_file_rows(open_debuginfo(&own, path), base_name(source))),
		describe_rows(scratch, debuginfo_file_rows(plain, base_name(source))));
}

static const char *describe_source(struct arena *in, const struct function_copy *copy)
{
	struct source_place place = declaration_of_copy(copy);
	const struct function_copy *around = debuginfo_function_at(copy->debuginfo, copy->entry);

	return text_format(in, "%s:%u in %jx\n%s", place.path ?: "", place.line,
			   (uintmax_t)(around ? around->entry : 0),
			   copy->parent ? "" : describe_rows(in, statement_rows(copy)));
}

static void compare_sources(struct function_copies plain, struct function_copies fast)
{
	size_t wrong = 0;

	/* Half of the rows are read ahead, and half on demand. */
	prepare_statement_rows(&(struct function_copies){ .at = fast.at, .count = fast.count / 2 });
	for (size_t i = 0; i < MINIMUM(plain.count, fast.count); i++) {
		SCRATCH(scratch, arena);

		if (!equal(describe_source(scratch, plain.at[i]),
			   describe_source(scratch, fast.at[i])) &&
		    wrong++ < 3)
			printf("libdw: %s\nfast path: %s\n", describe_source(scratch, plain.at[i]),
			       describe_source(scratch, fast.at[i]));
	}
	CU_ASSERT_EQUAL(wrong, 0);
}

static void dwarf_fast_paths_equal_the_plain_walk(void)
{
	char *fixtures[] = { "shapes",
			     "shapes.lto",
			     "shapes.names",
			     "shapes.names-lto",
			     "idioms.names",
			     "idioms.gcc-O2",
			     "values.gcc-Os-dwarf4",
			     "values.clang-O2",
			     "values.clang-lto",
			     "values.gcc-split",
			     "values.dwz",
			     "values.zstd",
			     "calls.i386",
			     "zoo",
			     "zoo.clang",
			     "module.ko",
			     "foreign.s390x-linux-gnu",
			     "/usr/bin/python3-dbg", /* large enough for threads */
			     NULL };

	for (char **path = files_or(fixtures); *path; path++) {
		struct debuginfo *plain = open_debuginfo(&context, *path);
		struct map names = {};
		struct function_copies all, fast;

		CU_ASSERT_PTR_NOT_NULL_FATAL(plain);
		debuginfo_use_plain_walk(plain);
		all = debuginfo_matching(plain, &(struct name_test){ .passes = any_name });
		CU_ASSERT(all.count > 0);
		fast = debuginfo_matching(open_debuginfo(&context, *path),
					  &(struct name_test){ .passes = any_name });
		CU_ASSERT_STRING_EQUAL(describe(arena, all), describe(arena, fast));
		compare_sources(all, fast);
		for (size_t i = 0; i < all.count; i += 1 + all.count / MOST_SIEVED) {
			const char *source = i % 8 ? NULL : declaration_of_copy(all.at[i]).path;

			if (set_add(arena, &names, all.at[i]->name))
				compare_sieved(*path, plain, all.at[i]);
			if (source && set_add(arena, &names, source))
				compare_files(*path, plain, source);
		}
		if (given_files)
			printf("%s: %zu copies of functions, %zu names and files sieved\n", *path,
			       all.count, names.count);
	}
}

static bool writes_more(const struct arch *arch, const ZydisDecodedInstruction *theirs,
			const ZydisDecodedOperand *operands, const struct instruction *ours)
{
	for (int i = 0; i < theirs->operand_count; i++) {
		struct register_part part;

		if (!(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && !ours->may_write_memory)
			return true;
		if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    arch_find_register(arch, ZydisRegisterGetString(operands[i].reg.value),
				       &part) &&
		    part.number < FIRST_UNNUMBERED_REGISTER &&
		    !(ours->may_write >> part.number & 1))
			return true;
	}
	return false;
}

static bool slips_through_the_sieve(const struct arch *arch, struct bytes code,
				    const ZydisDecodedInstruction *theirs)
{
	int64_t target = theirs->length + theirs->raw.imm[0].value.s, found = 0;

	code.size = theirs->length;
	if ((theirs->meta.category != ZYDIS_CATEGORY_COND_BR &&
	     theirs->meta.category != ZYDIS_CATEGORY_UNCOND_BR) ||
	    !theirs->raw.imm[0].is_relative || theirs->mnemonic == ZYDIS_MNEMONIC_XBEGIN)
		return false;
	return !arch->may_jump_to(code, target) ||
	       (theirs->raw.imm[0].size == 32 &&
		(!arch->find_long_jump(code, 0, &found) || found != target));
}

/* Lengths and jumps must agree, and so must what a probe may be moved past writes. */
static void x86_decoding_equals_zydis(void)
{
	char *libraries[] = { "/usr/lib/x86_64-linux-gnu/libc.so.6",
			      "/usr/lib/x86_64-linux-gnu/libm.so.6", NULL };
	size_t wrong = 0, hazards = 0;
	ZydisDecoder zydis;

	ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (char **path = libraries; *path; path++) {
		ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
		ZydisDecodedInstruction theirs;
		struct instruction ours;
		struct decoder *decoder;
		struct binary *binary;

		ASSERT_OK(binary_open(&context, OUR_ROOT, *path, &binary));
		decoder = decoder_new(arena, binary->arch, false);
		for (struct bytes code = section_bytes(binary, binary_section(binary, ".text"));
		     ZYAN_SUCCESS(
			     ZydisDecoderDecodeFull(&zydis, code.at, code.size, &theirs, operands));
		     code.at += theirs.length, code.size -= theirs.length) {
			wrong += !decode(decoder, code, 0, &ours) || ours.length != theirs.length ||
				 (ours.hazard && ours.flow == FLOW_NEXT &&
				  writes_more(binary->arch, &theirs, operands, &ours));
			wrong += slips_through_the_sieve(binary->arch, code, &theirs);
			hazards += !!ours.hazard;
		}
	}
	CU_ASSERT_EQUAL(wrong, 0);
	CU_ASSERT(hazards > 1000);
}

/* All that the test looks at is in the first four bytes, and three of those decide a decoding. */
static void what_is_surely_harmless_decodes_without_a_hazard(void)
{
	const struct arch *arch = arch_of_elf(EM_X86_64, 8);
	struct decoder *decoder = decoder_new(arena, arch, false);
	size_t harmless = 0, wrong = 0;

	for (uint32_t start = 0; start < 1 << 24; start++) {
		uint8_t code[16] = { start >> 16, start >> 8 & 0xff, start & 0xff, 0xfa };
		struct instruction instruction;

		/* Without a REX prefix the third byte is part of an operand, so a few will do. */
		if (((code[0] & 0xf0) != 0x40 && code[2] % 64 != 0x1e) ||
		    !arch->is_surely_harmless((struct bytes){ code, sizeof(code) }))
			continue;
		harmless++;
		wrong += !decode(decoder, (struct bytes){ code, sizeof(code) }, 0, &instruction) ||
			 instruction.hazard;
	}
	CU_ASSERT_EQUAL(wrong, 0);
	CU_ASSERT(harmless > 100000);
}

static void no_jump_to_an_entry_slips_through(void)
{
	size_t jumping = 0, spared = 0, wrong = 0;
	struct program *program;
	struct binary *binary;

	ASSERT_OK(binary_open(&context, OUR_ROOT, "/usr/lib/x86_64-linux-gnu/libc.so.6", &binary));
	program = program_new(binary);
	vec_each(symbol, &program_symbols(program)->all) {
		SCRATCH(scratch, arena);
		struct body body;
		bool may_jump;

		if (!symbol->is_local || symbol->kind != SYMBOL_FUNCTION ||
		    after_prefix(symbol->name, "__GI_") ||
		    !body_read(scratch, program, symbol->address, NULL, &body))
			continue;
		may_jump = body_may_jump_to(program, symbol->address, NULL);
		jumping += body_jumps_to(&body, symbol->address);
		wrong += body_jumps_to(&body, symbol->address) && !may_jump;
		spared += !may_jump;
	}
	CU_ASSERT_EQUAL(wrong, 0);
	CU_ASSERT(jumping > 0 && spared > 1000);
}

static void a_jump_right_after_an_unoptimised_opening_is_seen(void)
{
	/* push %rbp; mov %rsp,%rbp; mov %rdi,-8(%rbp); jmp to the push */
	static const uint8_t code[] = {
		0x55, 0x48, 0x89, 0xe5, 0x48, 0x89, 0x7d, 0xf8, 0xeb, 0xf6
	};

	CU_ASSERT_FALSE(x86_may_jump_to((struct bytes){ code, sizeof(code) - 2 }, 0));
	CU_ASSERT(x86_may_jump_to((struct bytes){ code, sizeof(code) }, 0));
}

SUITE(oracles, TEST(what_is_surely_harmless_decodes_without_a_hazard),
      TEST(a_jump_right_after_an_unoptimised_opening_is_seen),
      TEST(no_jump_to_an_entry_slips_through), TEST(dwarf_fast_paths_equal_the_plain_walk),
      TEST(x86_decoding_equals_zydis));
