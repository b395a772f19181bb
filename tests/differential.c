// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * differential SEED ROUNDS: has the kernel work out random expression trees and globs, and compares
 * it with the interpreter. It probes its own function probed(), so it is for the guest only.
 *
 * Each tree gets two probes, "if tree == wanted" and "if tree != wanted", where wanted is what the
 * interpreter gave. The first must hit and the second must not; if the tree has no value, both
 * must be undecided. The tree is also the probes' value, which checks that all its reads are
 * logged.
 */
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "engine/bpf/lowering.h"
#include "engine/live/trace.h"
#include "model/glob.h"
#include "model/interpreter.h"

#define TREES 24
#define GLOBS 8
#define TESTS (TREES + GLOBS)
#define CALLS 40
#define ARGUMENTS 6
#define MEMORY_SIZE 256
#define LONGEST_TEXT 7

static struct arena *arena;
static const struct arch *arch;
static uint64_t random_state, arguments[ARGUMENTS], wanted[TESTS];
static uint8_t memory[MEMORY_SIZE + 8];
static char text[LONGEST_TEXT + 4];

static uint64_t below(uint64_t limit)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return (random_state >> 33) % limit;
}

/* Mostly where operators have their edges: small, near a power of two, or a special float. */
static uint64_t random_word(void)
{
	static const uint64_t exponents[] = { 0, 0x7ff, 0x3ff, 0x800, 0xfff };
	uint64_t word = below(1U << 30) << 34 ^ below(1U << 30) << 17 ^ below(1U << 30);

	switch (below(8)) {
	case 0:
		return word % 70;
	case 1:
		return -(word % 4);
	case 2:
		return (UINT64_C(1) << word % 64) - below(2);
	case 3:
		return exponents[below(5)] << 52 | below(2) * (word >> 12);
	case 4:
		return below(2) * 0x7f800000 | (word >> 41 >> below(24)) | below(2) << 31;
	default:
		return word;
	}
}

static const struct expr *constant(uint64_t number)
{
	return expr_constant(arena, (int64_t)number);
}

static const struct expr *binary(enum binary_op op, const struct expr *a, const struct expr *b)
{
	return expr_node(arena, .kind = EXPR_BINARY, .op = op, .operands = { a, b });
}

/* One in sixteen is in the first page, and faults. */
static const struct expr *random_load(const struct expr *index)
{
	return expr_load(arena,
			 binary(OPERATOR_ADD, expr_bits(arena, index, 0, 8),
				constant(below(16) ? (uintptr_t)memory : 0)),
			 1U << below(4));
}

static const struct expr *random_tree(unsigned int depth)
{
	unsigned int shift = below(64), width = 1 + below(64 - shift);
	const struct expr *first;

	if (!depth)
		return below(4) ? register_expr(arena, arch, arch->c.arguments.at[below(ARGUMENTS)])
				: constant(random_word());
	first = random_tree(depth - 1);
	switch (below(16)) {
	case 0:
	case 1:
		return random_load(first);
	case 2:
		return expr_bits(arena, first, shift, width);
	case 3:
		return expr_concat(arena, first, width, random_tree(below(depth)));
	case 4:
		return expr_node(arena, .kind = EXPR_BYTE_SWAP, .width = 16U << below(3),
				 .operands = { first });
	case 5:
		return expr_choice(arena, expr_bits(arena, random_tree(below(depth)), 0, 1), first,
				   random_tree(below(depth)));
	case 6:
		return binary(OPERATOR_SIGN_EXTEND, first, constant(width));
	case 7:
		return binary(OPERATOR_RESIZE_FLOAT, first, constant(64));
	default:
		return binary(below(OPERATOR_FLOAT_LESS + 1), first, random_tree(below(depth)));
	}
}

static const char *random_glob(void)
{
	static const char *const steps[] = { "a", "b", "a", "*", "*", "?", "[ab]", "[!a]" };
	TEXT(glob, arena);

	for (uint64_t count = below(6); count--;)
		text_add(&glob, steps[below(ARRAY_SIZE(steps))]);
	return text_string(&glob);
}

static bool read_register(const struct expr *leaf, uint64_t *value, UNUSED void *data)
{
	const struct register_list *registers = &arch->c.arguments;

	*value = arguments[vec_find(each, registers, *each == leaf->reg.number) - registers->at];
	return true;
}

static bool read_memory(const struct expr *load, uint64_t address, uint64_t *value,
			UNUSED void *data)
{
	uint64_t offset = address - (uintptr_t)memory;

	*value = 0;
	if (offset < MEMORY_SIZE)
		memcpy(value, memory + offset, load->width / 8);
	return offset < MEMORY_SIZE;
}

__attribute__((noinline)) static void probed(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
					     uint64_t e, uint64_t f)
{
	__asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f) : "memory");
}

/* Through this the compiler cannot give it a convention of its own. */
static typeof(probed) *volatile call_probed = probed;

static void must(err_t error)
{
	if (!error)
		return;
	printf("%s\n", sdtprobe_error_message(error));
	exit(1);
}

static struct site site_of_probed(void)
{
	static struct probed_file file = { .path = "/proc/self/exe",
					   .kernel_path = "/proc/self/exe" };
	struct site site = {
		.file = &file, .arch = arch, .machine.word_size = 8, .point = "probed"
	};
	uintptr_t address = (uintptr_t)probed;
	struct mappings mappings;

	must(read_mappings(arena, getpid(), &mappings));
	vec_each(each, &mappings)
		if (address >= each->start && address < each->end)
			site.offset.bytes = address - each->start + each->offset.bytes;
	return site;
}

struct test {
	const struct expr *tree; /* or NULL, for a glob */
	const char *glob;
	bool is_defined;
	unsigned int hits[2]; /* of == and of != */
};

static struct value scalar(const struct expr *expr, enum value_role role)
{
	return (struct value){ .name = "v",
			       .role = role,
			       .shape = arena_make(arena, struct shape, .expr = expr,
						   .display.bits = 64) };
}

static struct planned_event *plan_test(const struct test *test, size_t index, bool is_negated)
{
	struct planned_event *event =
		arena_make(arena, struct planned_event, .group = "g",
			   .subject = text_format(arena, "t%zu", 2 * index + is_negated));
	struct shape *string =
		arena_make(arena, struct shape, .kind = SHAPE_C_STRING, .most = LONGEST_TEXT,
			   .expr = expr_load(arena, constant((uintptr_t)text), 1));
	const struct expr *found = expr_node(arena, .kind = test->tree ? EXPR_VALUE : EXPR_MATCH,
					     .index = 1, .text = test->glob);
	struct site site = site_of_probed();

	vec_push(arena, &site.values, scalar(test->tree ?: constant(0), ROLE_SHOWN));
	vec_push(arena, &site.values,
		 test->tree ? scalar(test->tree, ROLE_OPERAND)
			    : (struct value){ .name = "s", .role = ROLE_OPERAND, .shape = string });
	vec_push(arena, &site.values,
		 scalar(expr_load(arena, constant((uintptr_t)&wanted[index]), 8), ROLE_OPERAND));
	site.condition = binary(
		OPERATOR_XOR,
		binary(OPERATOR_EQUAL, found, expr_node(arena, .kind = EXPR_VALUE, .index = 2)),
		constant(is_negated));
	vec_push(arena, &event->sites, site);
	return event;
}

static void choose_inputs(struct test *tests)
{
	size_t length = below(LONGEST_TEXT + 3);

	for (size_t i = 0; i < ARGUMENTS; i++)
		arguments[i] = random_word();
	for (size_t i = 0; i < sizeof(memory); i++)
		memory[i] = below(256);
	for (size_t i = 0; i < sizeof(text); i++)
		text[i] = (char)(i < length ? "aabc"[below(4)] : 0);
	for (struct test *test = tests; test < tests + TESTS; test++) {
		uint64_t *value = &wanted[test - tests];
		struct glob glob = glob_compile(arena, test->glob ?: "");

		*value = glob_match(
			&glob, (struct bytes){ (uint8_t *)text, MINIMUM(length, LONGEST_TEXT) },
			length >= LONGEST_TEXT);
		test->is_defined =
			test->tree ? expr_interpret(test->tree,
						    &(struct hit_state){ read_register, read_memory,
									 NULL },
						    value)
				   : *value != ANSWER_UNKNOWN;
		test->hits[0] = test->hits[1] = 0;
	}
}

static void expect(bool holds, const struct test *test, const char *what)
{
	if (holds)
		return;
	printf("%s: %s, with text '%s' and arguments",
	       test->tree ? expr_print(arena, test->tree) : test->glob, what, text);
	for (size_t i = 0; i < ARGUMENTS; i++)
		printf(" %#jx", (uintmax_t)arguments[i]);
	puts("");
	exit(1);
}

/* Returns how many tests had no value. */
static size_t check_hits(struct trace *trace, struct test *tests)
{
	size_t undefined = 0;
	struct hit hit;

	while (trace_next(trace, &hit) == FOUND_HIT) {
		size_t number = strtoul(hit.type->name + strlen("g:t"), NULL, 10);
		struct test *test = &tests[number / 2];
		const struct datum *value = hit.values.at;

		test->hits[number % 2]++;
		expect(!hit.type->condition, test, "it was not left to the kernel");
		expect(hit.is_undecided == !test->is_defined, test,
		       "one has a value and the other none");
		expect(!test->tree || (test->is_defined ? value->kind == DATUM_SCALAR &&
								  value->bits == wanted[number / 2]
							: value->kind == DATUM_FAULT),
		       test, "the recorded value differs");
	}
	for (struct test *test = tests; test < tests + TESTS; test++) {
		expect(test->hits[0] == 1 && test->hits[1] == !test->is_defined, test,
		       "the kernel's value differs");
		undefined += !test->is_defined;
	}
	return undefined;
}

static size_t run_round(const struct trace_host *host)
{
	struct bpf_lowering lowering = bpf_lowering_start(host->context, NULL);
	SDTPROBE_OPTS(sdtprobe_trace_opts, opts, .pid = getpid(), .buffer_kb = 256);
	struct remarks remarks = { .context = host->context, .arena = arena };
	struct sdtprobe_trace_totals totals;
	struct test tests[TESTS] = {};
	size_t undefined = 0, sites = 0;
	struct plan plan = {};
	struct trace *trace;

	for (size_t i = 0; i < TESTS; i++) {
		tests[i].tree = i < TREES ? random_tree(1 + below(4)) : NULL;
		tests[i].glob = i < TREES ? NULL : random_glob();
		vec_push(arena, &plan, plan_test(&tests[i], i, false));
		vec_push(arena, &plan, plan_test(&tests[i], i, true));
	}
	must(lowering.engine.lower(&lowering.engine, &plan, &remarks, &sites));
	must(trace_start(
		host, &lowering.events,
		&(struct question){
			.opts = &(struct sdtprobe_plan_opts){ .purpose = SDTPROBE_FOR_TRACE } },
		&opts, &trace));
	for (int call = 0; call < CALLS; call++) {
		choose_inputs(tests);
		call_probed(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
			    arguments[5]);
		undefined += check_hits(trace, tests);
	}
	must(trace_finish(trace, &totals));
	return undefined;
}

int main(int argc, char **argv)
{
	struct context context = { .arena = arena = arena_new() };
	size_t rounds = argc == 3 ? strtoul(argv[2], NULL, 10) : 0, undefined = 0;
	struct bpf_abilities can;
	struct tracefs tracefs;
	struct utsname host;

	if (!rounds || uname(&host) ||
	    !strstr(try_read_file(arena, "/proc/cmdline") ?: "", "sdtprobe.guest"))
		return 2;
	arch = arch_of_uname(host.machine);
	random_state = strtoull(argv[1], NULL, 10);
	must(tracefs_connect(&context, false, &tracefs));
	can = bpf_abilities_find(&context, &tracefs);
	for (size_t round = 0; round < rounds; round++)
		undefined += run_round(&(struct trace_host){ &context, &tracefs, &can, NULL });
	printf("%zu alike, %zu without a value\n", rounds * CALLS * TESTS, undefined);
	arena_free(arena);
	return 0;
}
