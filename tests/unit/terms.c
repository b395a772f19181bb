// SPDX-License-Identifier: LGPL-2.1-or-later
/* The parser of C's expressions, and the cutting of a probe's text into values. */
#include "base/text.h"
#include "syntax/expression.h"
#include "syntax/value.h"
#include "unit.h"

/* A '?' marks a name that may yet turn out to be a variable. */
static const char *type_text(const struct term *term)
{
	const struct type_name *type = &term->type;

	return text_format(arena, "<%s%s%s%.*s%s>", type->keyword ?: "", type->keyword ? " " : "",
			   type->name, (int)type->pointers, "********",
			   term->may_be_variable ? "?" : "");
}

/* With parentheses around each operation. */
static const char *grouped(const struct term *term)
{
	const char *first = term->operand ? grouped(term->operand) : NULL;
	const char *second = term->second ? grouped(term->second) : NULL;

	switch (term->kind) {
	case TERM_VARIABLE:
		return term->name;
	case TERM_LITERAL:
		return text_format(arena, "%jd", (intmax_t)term->number);
	case TERM_REGISTER:
		return text_format(arena, "register:%s", term->name);
	case TERM_DEREFERENCE:
		return text_format(arena, "load:%jd:%s", (intmax_t)term->number, first);
	case TERM_MEMBER:
	case TERM_ARROW:
		return text_format(arena, "%s%s%s", first, term->kind == TERM_ARROW ? "->" : ".",
				   term->name);
	case TERM_INDEX:
		return second ? text_format(arena, "%s[%s]", first, second)
			      : text_format(arena, "%s[%jd]", first, (intmax_t)term->number);
	case TERM_INDIRECTION ... TERM_NOT:
		return text_format(arena, "(%c%s)", "*&+-~!"[term->kind - TERM_INDIRECTION], first);
	case TERM_CAST:
		return text_format(arena, "(%s%s)", type_text(term), first);
	case TERM_SIZEOF:
		return text_format(arena, "(sizeof %s)", first ?: type_text(term));
	case TERM_CONDITIONAL:
		return text_format(arena, "(%s ? %s : %s)", first, second, grouped(term->third));
	default:
		return text_format(arena, "(%s %s %s)", first, term->name, second);
	}
}

/* The tree, or the error's message. n is known to be a variable. */
static const char *parsed(const char *text)
{
	struct strings variables = { .at = (const char *[]){ "n" }, .count = 1 };
	struct parsed_expression expression;
	err_t error = parse_expression(arena, text, &variables, &expression);
	const char *message;

	if (!error)
		return grouped(expression.term);
	message = text_copy(arena, sdtprobe_error_message(error));
	sdtprobe_error_free(error);
	return message;
}

static void expect_refusal(const char *text, const char *part)
{
	const char *message = parsed(text);

	expect_text(strstr(message, part) ? part : message, part);
}

static void every_two_operators_group_as_in_c(void)
{
	static const struct {
		const char *sign;
		int level;
	} signs[] = { { "||", 1 }, { "&&", 2 }, { "|", 3 }, { "^", 4 },	 { "&", 5 },  { "==", 6 },
		      { "!=", 6 }, { "<", 7 },	{ ">", 7 }, { "<=", 7 }, { ">=", 7 }, { "<<", 8 },
		      { ">>", 8 }, { "+", 9 },	{ "-", 9 }, { "*", 10 }, { "/", 10 }, { "%", 10 } };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(signs); j++) {
			const char *one = signs[i].sign, *other = signs[j].sign;
			const char *wanted =
				text_format(arena,
					    signs[i].level >= signs[j].level ? "((a %s b) %s c)"
									     : "(a %s (b %s c))",
					    one, other);

			expect_text(parsed(text_format(arena, "a %s b %s c", one, other)), wanted);
			expect_text(parsed(text_format(arena, "a%sb%sc", one, other)), wanted);
		}
	}
}

static void prefixes_steps_and_choices_group_as_in_c(void)
{
	static const char *const cases[][2] = {
		{ "*p->a[2].b", "(*p->a[2].b)" },
		{ "(*p).a", "(*p).a" },
		{ "-a * ~b", "((-a) * (~b))" },
		{ "!a == b", "((!a) == b)" },
		{ "a - -b", "(a - (-b))" },
		{ "a & &b", "(a & (&b))" },
		{ "a[i + 1]", "a[(i + 1)]" },
		{ "a || b ? c : d + 1", "((a || b) ? c : (d + 1))" },
		{ "a ? b : c ? d : e", "(a ? b : (c ? d : e))" },
		{ "a ? b ? c : d : e", "(a ? (b ? c : d) : e)" },
		{ "sizeof *p + 1", "((sizeof (*p)) + 1)" },
		{ "sizeof", "sizeof" },
		{ "a % %di", "(a % register:di)" },
		{ "-8(%bp) - 8", "(load:-8:register:bp - 8)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_text(parsed(cases[i][0]), cases[i][1]);
}

static void casts_are_told_from_variables_in_parentheses(void)
{
	static const char *const cases[][2] = {
		{ "(int) - 1", "(<int>(-1))" },
		{ "(t) - 1", "(<t?>(-1))" },
		{ "(n) - 1", "(n - 1)" },
		{ "(t) * p", "(<t?>(*p))" },
		{ "(n) * p", "(n * p)" },
		{ "(t) / 2", "(t / 2)" },
		{ "(t)%di", "(<t?>register:di)" },
		{ "(t) % 2", "(t % 2)" },
		{ "(t)%(a + 1)", "(t % (a + 1))" },
		{ "(t) % p->a", "(t % p->a)" },
		{ "(t) % sizeof a", "(t % (sizeof a))" },
		{ "(t) && b", "(t && b)" },
		{ "(t)->a", "t->a" },
		{ "(t)", "t" },
		{ "(a * b) - 1", "((a * b) - 1)" },
		{ "(t *)p->a + 1", "((<t*>p->a) + 1)" },
		{ "(const struct s **)p", "(<struct s**>p)" },
		{ "(unsigned  long)(char)a", "(<unsigned long>(<char>a))" },
		{ "(ns::box<int> *)p", "(<ns::box<int>*>p)" },
		{ "sizeof(t) * 2", "((sizeof <t?>) * 2)" },
		{ "sizeof(n) * 2", "((sizeof n) * 2)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_text(parsed(cases[i][0]), cases[i][1]);
}

static void literals_keep_what_decides_their_type(void)
{
	static const struct {
		const char *text;
		uint64_t number;
		struct literal literal;
	} cases[] = {
		{ "10", 10, { .is_decimal = true } },
		{ "010u", 8, { .is_unsigned = true } },
		{ "0xeL", 14, { .longs = 1 } },
		{ "18446744073709551615llu",
		  UINT64_MAX,
		  { .is_decimal = true, .is_unsigned = true, .longs = 2 } },
		{ "'\\n'", 10, {} },
		{ "'\\x41'", 65, {} },
		{ "0.1f", 0x3dcccccd, { .float_bits = 32 } },
		{ "25e-1", 0x4004000000000000, { .float_bits = 64 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct literal *wanted = &cases[i].literal, *found;
		struct request request;

		ASSERT_OK(parse_request(arena, cases[i].text, &request));
		found = &request.term->literal;
		CU_ASSERT(request.term->kind == TERM_LITERAL &&
			  (uint64_t)request.term->number == cases[i].number);
		CU_ASSERT(found->is_decimal == wanted->is_decimal &&
			  found->is_unsigned == wanted->is_unsigned &&
			  found->longs == wanted->longs && found->float_bits == wanted->float_bits);
	}
}

static void errors_name_their_column(void)
{
	static const struct {
		const char *text;
		unsigned int column;
		const char *why;
	} cases[] = {
		{ "a + / b", 5, "expected a variable" },
		{ "a +", 4, "expected a variable" },
		{ "(a + b", 7, "')'" },
		{ "a + b)", 6, "expected an operator" },
		{ "a[i", 4, "']'" },
		{ "a ? b", 6, "':'" },
		{ "p->+", 4, "name of a member" },
		{ "1 + f(a)", 6, "calls a function" },
		{ "a = 1", 3, "cannot assign" },
		{ "a + \"b\"", 5, "string" },
		{ "%di->a", 4, "has no type" },
		{ "a + 1uu", 5, "not a number" },
		{ "a + 18446744073709551616", 5, "not a number" },
		{ "a + 'bc'", 5, "not one character" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect_refusal(cases[i].text, text_format(arena, "column %u,", cases[i].column));
		expect_refusal(cases[i].text, cases[i].why);
	}
}

static const char *wrapped(const char *before, const char *after, unsigned int times)
{
	TEXT(text, arena);

	for (unsigned int i = 0; i < times; i++)
		text_add(&text, before);
	text_add(&text, "n");
	for (unsigned int i = 0; i < times; i++)
		text_add(&text, after);
	return text_string(&text);
}

static bool is_taken(const char *text)
{
	return !failed(parse_request(arena, text, &(struct request){}));
}

static void depth_terms_and_length_have_limits(void)
{
	static const char *const nests[][2] = { { "(", ")" },  { "~", "" },	  { "(int)", "" },
						{ "a[", "]" }, { "sizeof ", "" }, { "a?b:", "" },
						{ "a?", ":b" } };

	for (size_t i = 0; i < ARRAY_SIZE(nests); i++) {
		CU_ASSERT(is_taken(wrapped(nests[i][0], nests[i][1], DEEPEST_EXPRESSION)));
		expect_refusal(wrapped(nests[i][0], nests[i][1], DEEPEST_EXPRESSION + 1), "deep");
	}
	CU_ASSERT(is_taken(wrapped("", "+n", MOST_TERMS / 2 - 1)));
	expect_refusal(wrapped("", "+n", MOST_TERMS / 2 + 1), "operands and operators");
	CU_ASSERT(is_taken(wrapped("", ".a", MOST_TERMS - 1)));
	expect_refusal(wrapped("", ".a", MOST_TERMS), "operands and operators");
	CU_ASSERT(is_taken(wrapped("", "n", LONGEST_VALUE - 1)));
	CU_ASSERT_FALSE(is_taken(wrapped("", "n", LONGEST_VALUE)));
}

static void blanks_separate_only_whole_values(void)
{
	static const char *const cases[][2] = {
		{ " a\tb\n", "a|b" },
		{ "s=(w * h) a[i + 1] b", "s=(w * h)|a[i + 1]|b" },
		{ "w * h b", "w * h|b" },
		{ "w+ h", "w+ h" },
		{ "a ? b : c d", "a ? b : c|d" },
		{ "(char *) p q", "(char *) p|q" },
		{ "a *p &b -8(%bp) %di", "a|*p|&b|-8(%bp)|%di" },
		{ "$arg* a", "$arg*|a" },
		{ "(c == ')') ' ' \\\"a b\" d", "(c == ')')|' '|\\\"a b\"|d" },
		{ "p:bytes(n + 1) q", "p:bytes(n + 1)|q" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct strings words = split_values(arena, cases[i][0]);

		expect_text(strings_join(arena, &words, "|", SIZE_MAX), cases[i][1]);
	}
}

static void names_and_types_are_told_from_operators(void)
{
	static const char *const cases[][4] = {
		{ "a==b", NULL, "(a == b)", NULL },
		{ "a<=b", NULL, "(a <= b)", NULL },
		{ "v=a!=b:u8", "v", "(a != b)", "u8" },
		{ "a?b:u8", NULL, "(a ? b : u8)", NULL },
		{ "a?b:c:x32", NULL, "(a ? b : c)", "x32" },
		{ "v=ns::a:whole", "v", "ns::a", "whole" },
		{ "v='a + 1'", "v", "(a + 1)", NULL },
		{ "p:bytes(a ? 1 : 2)", NULL, "p", "bytes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct request request;

		ASSERT_OK(parse_request(arena, cases[i][0], &request));
		expect_text(request.name, cases[i][1]);
		expect_text(grouped(request.term), cases[i][2]);
		expect_text(request.suffix_text, cases[i][3]);
	}
}

SUITE(terms, TEST(every_two_operators_group_as_in_c),
      TEST(prefixes_steps_and_choices_group_as_in_c),
      TEST(casts_are_told_from_variables_in_parentheses),
      TEST(literals_keep_what_decides_their_type), TEST(errors_name_their_column),
      TEST(depth_terms_and_length_have_limits), TEST(blanks_separate_only_whole_values),
      TEST(names_and_types_are_told_from_operators));
