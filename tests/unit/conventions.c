// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Placing arguments. The expected places are those of each architecture's ABI document.
 * tests/cli/test_conventions.py compares many more with what the compilers do.
 */
#include <elf.h>

#include "locations.h"
#include "program/arch/abi.h"
#include "program/arch/go_abi.h"

struct made_struct {
	struct type type;
	struct members members;
};

static bool members_of(const struct type *type, struct members *members)
{
	*members = ((const struct made_struct *)type)->members;
	return true;
}

/* v is void; c, i and l are integers of 1, 4 and 8 bytes; d is a double; and {ll} is a struct. */
static const struct type *take_type(const char **text)
{
	static const struct type_source source = { .members = members_of };
	char letter = *(*text)++;
	struct made_struct *made;

	if (letter == 'v')
		return type_plain(arena, TYPE_VOID, 0, false);
	if (letter != '{')
		return type_plain(arena, letter == 'd' ? TYPE_FLOAT : TYPE_INTEGER,
				  letter == 'c'	  ? 1
				  : letter == 'i' ? 4
						  : 8,
				  false);
	made = arena_make(arena, struct made_struct,
			  .type = { .source = &source, .kind = TYPE_STRUCT });
	while (**text != '}') {
		const struct type *member = take_type(text);

		vec_push(arena, &made->members,
			 (struct member){ .type = member, .bit_offset = 8 * made->type.size });
		made->type.size += member->size;
	}
	++*text;
	return &made->type;
}

/* The result comes first. */
static struct prototype prototype_of(const char *text)
{
	struct prototype prototype = { .result = take_type(&text) };

	while (*text)
		vec_push(arena, &prototype.parameters,
			 (struct variable){ .type = take_type(&text) });
	return prototype;
}

static const char *places_text(const struct location *places, size_t count)
{
	TEXT(text, arena);

	for (size_t i = 0; i < count; i++) {
		text_separate(&text, ", ");
		text_add(&text, location_text(&places[i]));
	}
	return text_string(&text);
}

static void expect_places(const struct arch *arch, const struct prototype *prototype,
			  const char *wanted)
{
	expect_text(places_text(abi_place_parameters(arena, arch, prototype),
				prototype->parameters.count),
		    wanted);
}

static void c_parameters(void)
{
	static const struct {
		unsigned int machine;
		const char *prototype, *places;
	} cases[] = {
		{ EM_X86_64, "viiiiiiii", "%di, %si, %dx, %cx, %r8, %r9, at %sp + 8, at %sp + 16" },
		{ EM_X86_64, "{lll}d{ll}i", "%xmm0, {64: %si; 64: %dx}, %cx" },
		{ EM_X86_64, "v{dl}{lll}i", "{64: %xmm0; 64: %di}, at %sp + 8, %si" },
		/* A struct that does not fit leaves the last register to what follows. */
		{ EM_X86_64, "viiiii{ll}i", "%di, %si, %dx, %cx, %r8, at %sp + 8, %r9" },
		{ EM_AARCH64, "{lll}{dd}{lll}i", "register, at %x0, %x1" },
		{ EM_386, "{ii}cl", "at %sp + 8, at %sp + 12" },
		{ EM_ARM, "vili", "%r0, {32: %r2; 32: %r3}, at %sp" },
		{ EM_PPC64, "vidi", "%gpr3, register, %gpr5" },
		{ EM_S390, "v{ll}iiiii", "at %r2, %r3, %r4, %r5, %r6, at %r15 + 164" },
		{ EM_RISCV, "vd{ll}i", "register, {64: %a0; 64: %a1}, %a2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct prototype prototype = prototype_of(cases[i].prototype);

		expect_places(arch_of_elf(cases[i].machine, 8) ?: arch_of_elf(cases[i].machine, 4),
			      &prototype, cases[i].places);
	}
}

static void c_results(void)
{
	static const char *const cases[][2] = {
		{ "i", "$retval" },
		{ "d", "%xmm0" },
		{ "{ll}", "{64: $retval; 64: %dx}" },
		{ "{lll}", "at $retval" },
		{ "v", "missing: the function returns nothing" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct prototype prototype = prototype_of(cases[i][0]);
		struct location place =
			abi_place_result(arena, arch_of_elf(EM_X86_64, 8), &prototype);

		expect_text(location_text(&place), cases[i][1]);
	}
}

static void i386_kernel_convention(void)
{
	const struct arch *arch = arch_in_kernel(arch_of_elf(EM_386, 4));
	struct prototype prototype = prototype_of("vlli");

	/* What does not fit the registers closes them to all that follows. */
	expect_places(arch, &prototype, "{32: %ax; 32: %dx}, at %sp + 4, at %sp + 12");
	prototype.is_variadic = true;
	expect_places(arch, &prototype, "at %sp + 4, at %sp + 12, at %sp + 20");
}

static void go_parameters(void)
{
	struct prototype prototype = prototype_of("vc{ll}dl");
	struct go_frame frame;

	REQUIRE(go_place(arena, arch_of_elf(EM_X86_64, 8), &prototype, &frame));
	expect_text(places_text(frame.parameters, 4), "%ax, {64: %bx; 64: %cx}, %xmm0, %di");
	prototype = prototype_of("vcl");
	REQUIRE(go_place(arena, arch_of_elf(EM_386, 4), &prototype, &frame));
	expect_text(places_text(frame.parameters, 2), "at %sp + 4, at %sp + 8");
	CU_ASSERT(frame.size == 12 && frame.has_padding);
}

SUITE(conventions, TEST(c_parameters), TEST(c_results), TEST(i386_kernel_convention),
      TEST(go_parameters));
