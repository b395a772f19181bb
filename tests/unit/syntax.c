// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/text.h"
#include "model/names.h"
#include "syntax/filter.h"
#include "syntax/probe.h"
#include "unit.h"

static void names_keep_their_signs(void)
{
	static const char *const names[] = {
		"ns::C::f(int, char const*) const",
		"C::operator+=",
		"C::operator%",
		"C::operator()(int)",
		"operator new(unsigned long)",
		"std::operator<< <char>",
		"main.(*T).F",
		"net/http.Get",
		"<a::T as b::Trait>::m",
		"f<std::pair<int, long> >",
		"f.isra.0",
		"f<'a'>",
		"go'",
		"it's_bob's",
		"operator\"\" _km(long double)",
		"a::T<'a>::m",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct probe_spec spec;

		ASSERT_OK(parse_probe(
			arena, text_format(arena, "g:e=%s%%return r=$retval", names[i]), &spec));
		CU_ASSERT_STRING_EQUAL(spec.point.name, names[i]);
		CU_ASSERT(spec.point.is_return && spec.requests.count == 1 &&
			  equal(spec.event, "e"));
	}
}

static void kinds_of_point(void)
{
	struct probe_spec spec;

	ASSERT_OK(parse_probe(arena, "a/b+c.c:12", &spec));
	CU_ASSERT(spec.point.kind == POINT_FILE && spec.point.line == 12);
	ASSERT_OK(parse_probe(arena, "f\\@\\@V_2.1+0x10", &spec));
	CU_ASSERT(spec.point.is_default_version && equal(spec.point.qualifier, "V_2.1") &&
		  spec.point.number == 16);
	ASSERT_OK(parse_probe(arena, "f@a.c;if(a<b* x", &spec));
	CU_ASSERT(equal(spec.point.pattern, "if(a<b*") && spec.requests.count == 1);
	ASSERT_OK(parse_probe(arena, "sdt_p:n", &spec));
	CU_ASSERT_EQUAL(spec.point.kind, POINT_MARKER);
	ASSERT_OK(parse_probe(arena, "sdt_f:3", &spec));
	CU_ASSERT_EQUAL(spec.point.kind, POINT_FUNCTION);
}

static void quotes_protect_signs(void)
{
	static const char *const names[] = { "a b", "a+1", "a:1", "a%return",	     "a;b",
					     "a=b", "a(b", "a'b", "ns::f(int, char)" };
	struct probe_spec spec;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ASSERT_OK(parse_probe(arena, text_format(arena, "\"%s\":7 n", names[i]), &spec));
		CU_ASSERT_STRING_EQUAL(spec.point.name, names[i]);
		CU_ASSERT(spec.point.line == 7 && spec.requests.count == 1 && !spec.event);
	}
	ASSERT_OK(parse_probe(arena, "\"a\\\"b\"", &spec));
	CU_ASSERT_STRING_EQUAL(spec.point.name, "a\"b");
	ASSERT_OK(parse_probe(arena, "\"f@V_1.2\":3", &spec));
	CU_ASSERT(equal(spec.point.name, "f") && equal(spec.point.qualifier, "V_1.2"));
	ASSERT_OK(parse_probe(arena, "f\\@lib.so:3", &spec));
	CU_ASSERT(equal(spec.point.name, "f") && equal(spec.point.qualifier, "lib.so"));
	ASSERT_OK(parse_probe(arena, "e=\"@scope/a.c\":3", &spec));
	CU_ASSERT(spec.point.kind == POINT_FILE && equal(spec.point.name, "@scope/a.c"));
	ASSERT_OK(parse_probe(arena, "src/\"a b\".c:3", &spec));
	CU_ASSERT_STRING_EQUAL(spec.point.name, "src/a b.c");
	/* In a pattern and in a value, a quote is text. */
	ASSERT_OK(parse_probe(arena, "f;puts(\"a* s=\\\"b\"", &spec));
	CU_ASSERT(equal(spec.point.pattern, "puts(\"a*") && spec.requests.count == 1);
}

static void bad_probes(void)
{
	static const char *const texts[] = {
		"",	      "f+",    "f:1+2",	 "f%ret",	"f%return%return", "1e=f",
		"f a->",      "f a[]", "f a:u7", "f $arg0",	"f x=$params",	   "f +8(%ax",
		"f a:u8[65]", "%p:",   "0xg",	 "f \\\"a#b\"", "f a:b9@60/64"
	};
	struct probe_spec spec;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		CU_ASSERT_TRUE(failed(parse_probe(arena, texts[i], &spec)));
}

static void line_ranges(void)
{
	struct line_range range;

	ASSERT_OK(parse_line_range(arena, "f@a.c:5+3", &range));
	CU_ASSERT(range.point.kind == POINT_FUNCTION && range.first == 5 && range.last == 7);
	ASSERT_OK(parse_line_range(arena, "fs/open.c", &range));
	CU_ASSERT(range.point.kind == POINT_FILE && !range.has_first);
	CU_ASSERT_TRUE(failed(parse_line_range(arena, "f:9-3", &range)));
}

static void and_binds_tighter_than_or(void)
{
	const struct filter *filter;

	ASSERT_OK(parse_filter(arena, "a | [!a]* & !(*x | *y)", &filter));
	CU_ASSERT(filter_passes(filter, "a") && filter_passes(filter, "bz"));
	CU_ASSERT(!filter_passes(filter, "ab") && !filter_passes(filter, "by"));
}

/* The tree of a value, written out from its last step to its root. */
static const char *tree_of(const char *text)
{
	static const char *const kinds[] = {
		[TERM_VARIABLE] = "variable",
		[TERM_ARGUMENT] = "argument",
		[TERM_RETVAL] = "retval",
		[TERM_MEMBER] = "member",
		[TERM_ARROW] = "arrow",
		[TERM_INDEX] = "index",
		[TERM_REGISTER] = "register",
		[TERM_NUMBER] = "number",
		[TERM_STRING] = "string",
		[TERM_CALLER] = "caller",
		[TERM_COMM] = "comm",
		[TERM_STACK] = "stack",
		[TERM_STACK_WORD] = "word",
		[TERM_AT_ADDRESS] = "address",
		[TERM_AT_FILE_OFFSET] = "offset",
		[TERM_AT_SYMBOL] = "symbol",
		[TERM_DEREFERENCE] = "load",
		[TERM_PARAMS] = "params",
		[TERM_VARS] = "vars",
	};
	struct request request;
	TEXT(tree, arena);

	if (failed(parse_request(arena, text, &request)))
		return "refused";
	for (const struct term *term = request.term; term; term = term->operand) {
		text_separate(&tree, ", ");
		text_addf(&tree, "%s%s", term->is_user ? "user " : "", kinds[term->kind]);
		if (term->name && *term->name != '$')
			text_addf(&tree, " %s", term->name);
		if (term->number)
			text_addf(&tree, " %jd", (intmax_t)term->number);
	}
	return text_string(&tree);
}

static void values_become_trees(void)
{
	static const char *const cases[][2] = {
		{ "n=a::b->c[-0x10].d:u8", "member d, index -16, arrow c, variable a::b" },
		{ "größe.0", "member 0, variable größe" },
		{ "$arg12->next", "arrow next, argument 12" },
		{ "-u8(+0x10($stack2)):string", "user load -8, load 16, word 2" },
		{ "@count.1-4", "symbol count.1 -4" },
		{ "@+16", "offset 16" },
		{ "@0x20@user", "address 32" },
		{ "\\\"a=b\"", "string a=b" },
		{ "\\-1", "number -1" },
		{ "$arg*", "params" },
		{ "$stack->x", "refused" },
		{ "+0($comm)", "refused" },
		{ "+0(%di))", "refused" },
		{ "a[1", "refused" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CU_ASSERT_STRING_EQUAL(tree_of(cases[i][0]), cases[i][1]);
}

static void any_name_cleans_to_an_identifier(void)
{
	for (int round = 0; round < 3000; round++) {
		TEXT(raw, arena);
		const char *name;

		for (uint64_t length = next_random() % 150; length--;)
			text_add_char(&raw, (char)(1 + next_random() % 255));
		name = clean_name(arena, text_string(&raw), "__return", LONGEST_EVENT_NAME);
		CU_ASSERT(is_identifier(name) && strlen(name) <= LONGEST_EVENT_NAME &&
			  ends_with(name, "__return"));
	}
}

SUITE(syntax, TEST(names_keep_their_signs), TEST(kinds_of_point), TEST(quotes_protect_signs),
      TEST(bad_probes), TEST(line_ranges), TEST(and_binds_tighter_than_or),
      TEST(values_become_trees), TEST(any_name_cleans_to_an_identifier));
