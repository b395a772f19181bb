// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Choosing the places of a line: each execution of it must pass exactly one start.
 *
 * A test is a listing, which is assembled to x86-64 code and read as a function. Each entry is
 *
 *	[LABEL:] LINE[.COLUMN] OPERATION [TARGET]
 *
 * and the construct is always line 2. An entry without a column gets one of its own, so that only
 * those which are given the same column are duplicates of one operation. The operation "mark" is
 * gcc's mark of the line's start, and "inner" that of a statement within it. Neither has any code.
 */
#include <stdio.h>

#include "program/starts/executions.h"
#include "unit.h"

#define BASE 0x1000
#define PROBED_LINE 2

/* A jump's last byte is its distance. Calls are indirect, so that no callee has to exist. */
static const struct operation {
	const char *name, *code;
} operations[] = {
	{ "add", "\x01\xf0" },		 /* add %esi,%eax */
	{ "store", "\x89\x07" },	 /* mov %eax,(%rdi) */
	{ "call", "\xff\xd3" },		 /* call *%rbx */
	{ "paddd", "\x66\x0f\xfe\xc1" }, /* paddd %xmm1,%xmm0 */
	{ "jne", "\x75\xff" },
	{ "jmp", "\xeb\xff" },
	{ "ret", "\xc3" },
	{ "nop", "\x90" },
	{ "mark", "" },
	{ "inner", "" },
};

struct entry {
	const char *label, *target; /* or NULL */
	const struct operation *operation;
	struct origin origin;
	vaddr_t address;
};

struct function {
	struct VEC(struct entry) entries;
	struct graph graph;
	struct starts starts;
};

static struct entry parse_entry(const char *text, size_t index)
{
	struct strings words = text_split(arena, text, " ");
	struct entry entry = { .operation = operations };
	const char **word = words.at;
	char *end;

	if (ends_with(*word, ":")) {
		entry.label = text_slice(arena, *word, strlen(*word) - 1);
		word++;
	}
	entry.origin.line = strtoul(*word++, &end, 10);
	entry.origin.column = *end == '.' ? strtoul(end + 1, NULL, 10) : 100 + index;
	while (!equal(entry.operation->name, *word))
		if (++entry.operation == operations + ARRAY_SIZE(operations))
			abort();
	entry.target = ++word < words.at + words.count ? *word : NULL;
	return entry;
}

static vaddr_t address_of(const struct function *function, const char *label)
{
	const struct entry *entry = vec_find(each, &function->entries, equal(each->label, label));

	if (!entry)
		abort();
	return entry->address;
}

static struct bytes assemble(struct function *function, const char *const *listing)
{
	vaddr_t address = BASE;
	TEXT(code, arena);

	for (size_t i = 0; listing[i]; i++) {
		struct entry entry = parse_entry(listing[i], i);

		entry.address = address;
		address += strlen(entry.operation->code);
		vec_push(arena, &function->entries, entry);
	}
	vec_each(entry, &function->entries) {
		text_add(&code, entry->operation->code);
		if (entry->target)
			code.at[code.count - 1] =
				(char)(address_of(function, entry->target) - (BASE + code.count));
	}
	return (struct bytes){ (const uint8_t *)code.at, code.count };
}

/* A program that has this code at BASE, and no symbols. */
static struct program *program_of(struct bytes code)
{
	struct binary *binary = arena_make(arena, struct binary, .context = &context, .image = code,
					   .arch = arch_of_elf(EM_X86_64, 8));

	vec_push(arena, &binary->segments,
		 (struct segment){ .address = BASE,
				   .file_size = code.size,
				   .memory_size = code.size,
				   .is_code = true });
	return arena_make(arena, struct program, .arena = arena, .binary = binary,
			  .decoder = decoder_new(arena, binary->arch, false), .has_symbols = true,
			  .has_slots = true);
}

static enum clue_kind clue_kind_of(const struct entry *entry)
{
	if (*entry->operation->code)
		return CLUE_INSTRUCTION;
	return equal(entry->operation->name, "mark") ? CLUE_START : CLUE_INNER_MARK;
}

/* @listing ends with NULL. */
static const struct function *analyse(const char *const *listing)
{
	static const struct origin line = { .line = PROBED_LINE };
	struct function *function = arena_alloc(arena, 1, sizeof(*function));
	struct bytes code = assemble(function, listing);
	struct construct construct = { .graph = &function->graph,
				       .line = &line,
				       .is_optimised = true,
				       .may_be_unrolled = true };
	struct VEC(struct origin) origins = {};
	struct ranges ranges = {};

	vec_push(arena, &ranges, (struct range){ BASE, BASE + code.size });
	CU_ASSERT_FATAL(graph_read(arena, program_of(code), BASE, &ranges, &function->graph));
	vec_each(entry, &function->entries) {
		if (*entry->operation->code)
			vec_push(arena, &origins, entry->origin);
		if (entry->origin.line == PROBED_LINE)
			vec_push(arena, &construct.clues,
				 (struct clue){ entry->address, 0, clue_kind_of(entry) });
	}
	construct.origins = origins.at;
	function->starts = find_starts(arena, &construct);
	return function;
}

#define FUNCTION(...) analyse((const char *const[]){ __VA_ARGS__, NULL })

static const char *label_at(const struct function *function, vaddr_t address)
{
	const struct entry *entry =
		vec_find(each, &function->entries, each->address == address && each->label);

	return entry ? entry->label : "(unlabelled)";
}

/* The starts' labels in alphabetical order, each as "START via APPROACH" if it has an approach. */
static const char *starts_of(const struct function *function)
{
	struct strings labels = {};

	vec_each(start, &function->starts.all) {
		const char *label = label_at(function, start->address);

		if (start->approach)
			label = text_format(arena, "%s via %s", label,
					    label_at(function, start->approach));
		vec_push(arena, &labels, label);
	}
	strings_sort_unique(&labels);
	CU_ASSERT_EQUAL(labels.count, function->starts.all.count);
	return strings_join(arena, &labels, ", ", labels.count);
}

#define ASSERT_STARTS(analysed, labels, expected_doubts)                   \
	do {                                                               \
		const struct function *found_ = (analysed);                \
		CU_ASSERT_STRING_EQUAL(starts_of(found_), labels);         \
		CU_ASSERT_EQUAL(found_->starts.doubts, (expected_doubts)); \
	} while (0)

static const struct block *block_of(const struct function *function, const char *label)
{
	return graph_block_at(&function->graph, address_of(function, label));
}

static void graph_has_nested_loops_and_no_dead_padding(void)
{
	// clang-format off
	const struct function *function = FUNCTION(
		"entry:   1 jmp outer",
		"padding: 1 nop",
		"outer:   1 call",
		"inner:   1 store",
		"         1 jne inner",
		"latch:   1 jne outer",
		"exit:    1 ret");
	// clang-format on
	const struct block *outer = block_of(function, "outer");
	const struct block *inner = block_of(function, "inner");

	CU_ASSERT_EQUAL(function->graph.order.count, 5);
	CU_ASSERT_PTR_NULL(block_of(function, "padding"));
	CU_ASSERT_EQUAL(outer->predecessors.count, 2);
	CU_ASSERT(inner->loop == inner && inner->outer == outer && !outer->outer);
	CU_ASSERT(block_of(function, "latch")->loop == outer);
	CU_ASSERT(!block_of(function, "exit")->loop && block_of(function, "exit")->leaves_function);
}

/* The listings are easier to read with one instruction to a line. */
// clang-format off

/* Other code between the line's instructions does not make two executions of them. */
static void line_in_one_block(void)
{
	ASSERT_STARTS(FUNCTION(
		"       1 call",
		"first: 2 add",
		"       3 store",
		"       2 call",
		"       3 ret"), "first", 0);
}

/* x = a ? f() : g(); Every execution passes the test, and then two more of the line's blocks. */
static void line_split_over_blocks(void)
{
	ASSERT_STARTS(FUNCTION(
		"      1 call",
		"test: 2 jne else",
		"      2 call",
		"      2 jmp join",
		"else: 2 call",
		"join: 2 store",
		"      3 ret"), "test", 0);
}

/* An execution takes one arm or the other, so each needs a start. */
static void line_duplicated_on_both_arms(void)
{
	ASSERT_STARTS(FUNCTION(
		"       1   jne else",
		"       1   call",
		"left:  2.5 store",
		"       3   ret",
		"else:  1   call",
		"right: 2.5 store",
		"       3   ret"), "left, right", 0);
}

/* The addition was hoisted. It runs once, however often the line does. */
static void line_in_loop_body(void)
{
	ASSERT_STARTS(FUNCTION(
		"      2 add",
		"head: 1 call",
		"body: 2 store",
		"      1 jne head",
		"      3 ret"), "body", 0);
}

/* The first turn was peeled off the loop, and is an execution like those within it. */
static void line_in_peeled_loop(void)
{
	ASSERT_STARTS(FUNCTION(
		"peeled: 2.5 call",
		"head:   3   store",
		"body:   2.5 call",
		"        1   jne head",
		"        4   ret"), "body, peeled", 0);
}

/* Each turn of the machine's loop is two executions. */
static void line_in_unrolled_loop(void)
{
	ASSERT_STARTS(FUNCTION(
		"      1   add",
		"even: 2.5 call",
		"      3.5 store",
		"odd:  2.5 call",
		"      3.5 store",
		"      1   jne even",
		"      4   ret"), "even, odd", 0);
}

/*
 * while (more()) work(); with the body on line 3. The statement is executed once, however many
 * turns it makes, and only the test before the loop is passed once, even if there are none.
 */
static void condition_of_while_loop(void)
{
	ASSERT_STARTS(FUNCTION(
		"       1   call",
		"guard: 2.8 call",
		"       2.2 jne exit",
		"body:  3   call",
		"       2.8 call",
		"       2.2 jne body",
		"exit:  4   ret"), "guard", 0);
}

/* do work(); while (more()); with the body on line 1. Control comes to line 2 on every turn. */
static void condition_of_do_loop(void)
{
	ASSERT_STARTS(FUNCTION(
		"      1 add",
		"body: 1 call",
		"test: 2 call",
		"      2 jne body",
		"      3 ret"), "test", 0);
}

/* All the turns are one execution, so the probe must be on each way in, and not on the head. */
static void line_that_begins_with_its_loop(void)
{
	ASSERT_STARTS(FUNCTION(
		"        1 call",
		"before: 1 add",
		"head:   2 store",
		"        2 jne head",
		"        3 ret"), "head via before", 0);
	ASSERT_STARTS(FUNCTION(
		"      1 jne fall",
		"      1 call",
		"jump: 1 jmp head",
		"fall: 1 call",
		"head: 2 store",
		"      2 jne head",
		"      3 ret"), "head via fall, head via jump", 0);
}

/* The branch has no place for a probe, but every execution passes the store. */
static void branch_into_line_that_always_finishes(void)
{
	ASSERT_STARTS(FUNCTION(
		"      1 jne last",
		"      2 call",
		"last: 2 store",
		"      3 ret"), "last", 0);
}

/* Some executions leave before the store, so the jump to it needs a start of its own. */
static void jump_into_line_that_may_leave_early(void)
{
	ASSERT_STARTS(FUNCTION(
		"      1 jne test",
		"jump: 1 jmp last",
		"test: 2 jne exit",
		"last: 2 store",
		"exit: 3 ret"), "last via jump, test", 0);
}

/* The marks say where executions begin, even if the line's code is elsewhere or gone. */
static void marks_are_the_starts(void)
{
	ASSERT_STARTS(FUNCTION(
		"       2 add",
		"       1 jne else",
		"left:  2 mark",
		"       3 call",
		"       2 store",
		"       3 ret",
		"else:  1 call",
		"right: 2 mark",
		"       3 ret"), "left, right", 0);
}

/*
 * The second mark ends its block, and so has an address that the first one's executions pass too.
 * No other line's work lies between the two, so that cannot be a second execution.
 */
static void mark_at_the_end_of_a_block(void)
{
	ASSERT_STARTS(FUNCTION(
		"       1 jne else",
		"first: 2 mark",
		"       2 call",
		"       2 jmp join",
		"else:  1 add",
		"       2 mark",
		"join:  2 store",
		"       3 ret"), "first, join via else", 0);
}

/* A threaded jump skips the mark. Its executions pass no start, which must be admitted. */
static void doubt_of_branch_past_mark(void)
{
	ASSERT_STARTS(FUNCTION(
		"        1 jne within",
		"marked: 2 mark",
		"        2 call",
		"within: 2 inner",
		"        2 store",
		"        3 ret"), "marked", DOUBT_BYPASSED);
}

/*
 * The executions are the paths through "test" only, "last" only, and both. No set of the line's
 * places sees each once, and the first branch is also passed by the path that avoids the line.
 */
static void doubt_of_branch_into_line(void)
{
	ASSERT_STARTS(FUNCTION(
		"      1 jne last",
		"      1 jne exit",
		"test: 2 jne exit",
		"last: 2 store",
		"exit: 3 ret"), "test", DOUBT_BYPASSED);
}

/* Nothing runs before the loop, so the only places there are get a hit on every turn. */
static void doubt_of_loop_at_entry(void)
{
	ASSERT_STARTS(FUNCTION(
		"head: 2 store",
		"      2 jne head",
		"      3 ret"), "head", DOUBT_LOOPING);
}

/* One pass through the vector instruction is four executions. */
static void doubt_of_vectorised_loop(void)
{
	ASSERT_STARTS(FUNCTION(
		"      1 add",
		"body: 2 paddd",
		"      2 store",
		"      1 add",
		"      1 jne body",
		"      3 ret"), "body", DOUBT_UNROLLED);
}

// clang-format on

#define RANDOM_FUNCTIONS 3000
#define MOST_BLOCKS 8

static unsigned int random_line(void)
{
	return next_random() % 2 ? PROBED_LINE : 1;
}

/*
 * Blocks that only jump forwards, and @in_loop a loop of another line around them all. The probed
 * line has only stores, calls and branches, which no compiler moves, and none is a duplicate. So a
 * turn executes the line once if it passes any of them, and otherwise not at all.
 */
static const struct function *random_function(bool in_loop)
{
	unsigned int blocks = 2 + next_random() % (MOST_BLOCKS - 1);
	struct strings listing = {};
	bool is_target[MOST_BLOCKS + 1] = {};

	vec_push(arena, &listing, "1 add");
	vec_push(arena, &listing, "head: 1 call");
	for (unsigned int i = 0; i < blocks; i++) {
		unsigned int target = i + 1 + next_random() % (blocks - i);
		const char *work = next_random() % 2 ? "store" : "call";
		unsigned int ending = next_random() % 3;

		vec_push(arena, &listing, text_format(arena, "b%u: %u %s", i, random_line(), work));
		if (!ending)
			continue;
		/* The block after a jump must have another way in, or it would be a landing pad. */
		if (ending == 1 && is_target[i + 1])
			vec_push(arena, &listing, text_format(arena, "1 jmp b%u", target));
		else
			vec_push(arena, &listing,
				 text_format(arena, "%u jne b%u", random_line(), target));
		is_target[target] = true;
	}
	vec_push(arena, &listing, text_format(arena, "b%u: 1 call", blocks));
	vec_push(arena, &listing, in_loop ? "end: 1 jne head" : "end: 1 add");
	vec_push(arena, &listing, "3 ret");
	vec_push(arena, &listing, NULL);
	return analyse(listing.at);
}

/*
 * Follows the listing, and not the graph, along every path from @entry to the end of the turn.
 * Returns whether each had one hit if it executed the line, and none if it did not.
 */
static bool paths_count_right(const struct function *function, const struct entry *entry,
			      unsigned int hits, bool has_executed)
{
	for (;; entry++) {
		vec_each(start, &function->starts.all)
			hits += (start->approach ?: start->address) == entry->address;
		has_executed |= entry->origin.line == PROBED_LINE;
		if (equal(entry->label, "end"))
			return hits == has_executed;
		vec_each(target, &function->entries)
			if (entry->target && equal(target->label, entry->target) &&
			    !paths_count_right(function, target, hits, has_executed))
				return false;
		if (equal(entry->operation->name, "jmp"))
			return true;
	}
}

static void print_listing(const struct function *function)
{
	vec_each(entry, &function->entries)
		fprintf(stderr, "%-5s %u %s %s\n", entry->label ?: "", entry->origin.line,
			entry->operation->name, entry->target ?: "");
	fprintf(stderr, "starts: %s\n", starts_of(function));
}

static void every_path_passes_one_start_unless_in_doubt(void)
{
	size_t without_doubt = 0, with_approach = 0;

	for (int i = 0; i < RANDOM_FUNCTIONS; i++) {
		const struct function *function = random_function(i % 2);
		bool is_right;

		if (function->starts.doubts)
			continue;
		without_doubt++;
		with_approach += vec_find(start, &function->starts.all, start->approach) != NULL;
		/* A turn begins at "head". A start before that would be missing from the hits. */
		is_right = paths_count_right(function, &function->entries.at[1], 0, false);
		if (!is_right)
			print_listing(function);
		CU_ASSERT_FATAL(is_right);
	}
	/* Doubting everything must not be a way to pass. */
	CU_ASSERT(without_doubt > RANDOM_FUNCTIONS / 2);
	CU_ASSERT(with_approach > 0);
}

SUITE(places, TEST(graph_has_nested_loops_and_no_dead_padding), TEST(line_in_one_block),
      TEST(line_split_over_blocks), TEST(line_duplicated_on_both_arms), TEST(line_in_loop_body),
      TEST(line_in_peeled_loop), TEST(line_in_unrolled_loop), TEST(condition_of_while_loop),
      TEST(condition_of_do_loop), TEST(line_that_begins_with_its_loop),
      TEST(branch_into_line_that_always_finishes), TEST(jump_into_line_that_may_leave_early),
      TEST(marks_are_the_starts), TEST(mark_at_the_end_of_a_block), TEST(doubt_of_branch_past_mark),
      TEST(doubt_of_branch_into_line), TEST(doubt_of_loop_at_entry), TEST(doubt_of_vectorised_loop),
      TEST(every_path_passes_one_start_unless_in_doubt));
