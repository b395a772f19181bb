// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * <sys/sdt.h> passes each argument to an asm statement, and keeps whatever text the compiler wrote
 * for it: "-4@8(%rdi)" is a signed 4-byte value, 8 bytes past rdi. So this reads a little of each
 * architecture's assembler syntax.
 */
#include "program/arch/marker_operands.h"

#include "model/storage.h"

#define NOT_UNDERSTOOD "this form of operand is not understood"
/* Nothing is mapped below this, so a smaller bare number is no address. */
#define LOWEST_ADDRESS 65536

struct parser {
	struct arena *arena;
	const struct arch *arch;
	struct marker_operand *operand;
};

static bool find_register(const struct parser *parser, const char *name, struct register_part *part)
{
	name += *name == '%';
	if (parser->arch->syntax == SYNTAX_POWER && is_digit(*name))
		name = text_format(parser->arena, "r%s", name);
	return arch_find_register(parser->arch, name, part);
}

static struct machine_register other_register(const struct parser *parser, const char *name)
{
	const struct arch *arch = parser->arch;
	const char *digits = after_prefix(name + (*name == '%'), "xmm");
	uint64_t number;

	if (digits && parse_number(digits, &number) && number < arch->vector_count)
		return arch_dwarf_register(parser->arena, arch, arch->first_vector + number);
	return (struct machine_register){ REGISTER_SPECIAL, NO_REGISTER, name };
}

static struct location in_register(const struct parser *parser, const char *name)
{
	struct arena *arena = parser->arena;
	struct register_part part;

	if (is_one_of(name, (const char *const[]){ "zero", "xzr", "wzr", NULL }))
		return location_value(expr_constant(arena, 0));
	if (!find_register(parser, name, &part))
		return location_value(expr_register(arena, other_register(parser, name)));
	return location_value(
		expr_bits(arena, register_expr(arena, parser->arch, part.number), part.shift, 64));
}

/* For the forms with an index register that are not taken apart. */
static struct location at_unknown_index(const struct parser *parser)
{
	return location_memory(expr_opaque(parser->arena, NULL, NULL));
}

/* Numbers and at most one symbol, joined by + and -. */
static bool parse_sum(const struct parser *parser, const char *text, int64_t *sum)
{
	*sum = 0;
	while (*text) {
		size_t length = 1 + strcspn(text + 1, "+-");
		const char *term = text_slice(parser->arena, text, length);
		uint64_t number;

		text += length;
		if (parse_number(term, &number)) {
			*sum = wrapping_add(*sum, (int64_t)number);
			continue;
		}
		term += *term == '+';
		if (parser->operand->symbol || !*term || *term == '-' || is_digit(*term) ||
		    strpbrk(term, "@()[]%,: "))
			return false;
		parser->operand->symbol = term;
	}
	return true;
}

/* @sum added to the register @base, which may be NULL. */
static struct location at_sum(const struct parser *parser, enum location_kind kind,
			      const char *base, const char *sum)
{
	const struct arch *arch = parser->arch;
	struct location location = { .kind = kind };
	struct arena *arena = parser->arena;
	struct register_part part;
	int64_t addend;

	if (!parse_sum(parser, sum, &addend) || (base && !find_register(parser, base, &part)))
		return location_missing(NOT_UNDERSTOOD);
	if (!base)
		location.expr = expr_constant(arena, addend);
	else if (arch->syntax != SYNTAX_ATT || part.number != arch->program_counter)
		location.expr = expr_offset(arena, register_expr(arena, arch, part.number), addend);
	else if (parser->operand->symbol)
		location.expr = expr_link_address(arena, addend); /* sym(%rip) is sym itself */
	else
		return location_missing(NOT_UNDERSTOOD);
	return location;
}

/* The same with @index * @scale added. @scale may be NULL for 1. */
static struct location at_indexed_sum(const struct parser *parser, const char *base,
				      const char *index, const char *scale, const char *sum)
{
	struct location start = at_sum(parser, LOCATION_MEMORY, *base ? base : NULL, sum);
	struct arena *arena = parser->arena;
	struct register_part part;
	uint64_t factor = 1;

	if (start.kind == LOCATION_MISSING || !find_register(parser, index, &part) ||
	    part.size != parser->arch->word_size || (scale && !parse_number(scale, &factor)))
		return at_unknown_index(parser);
	return location_memory(
		expr_binary(arena, OPERATOR_ADD, start.expr,
			    expr_binary(arena, OPERATOR_MULTIPLY,
					register_expr(arena, parser->arch, part.number),
					expr_constant(arena, (int64_t)factor))));
}

/* OFFSET(BASE), or OFFSET(BASE,INDEX,SCALE) */
static struct location parse_parenthesised(const struct parser *parser, const char *text)
{
	const char *open = strrchr(text, '('), *base, *index, *sum;
	char *rest;

	if (!open)
		return location_missing(NOT_UNDERSTOOD);
	rest = text_slice(parser->arena, open + 1, strlen(open) - 2);
	base = strsep(&rest, ",");
	index = strsep(&rest, ",");
	sum = text_slice(parser->arena, text, open - text);
	if (index)
		return at_indexed_sum(parser, base, index, rest, sum);
	/* In i386 PIC, sym@GOTOFF(%ebx) is the symbol's own address. */
	if (strstr(sum, "@GOTOFF")) {
		const char *mark = strstr(sum, "@GOTOFF");

		sum = text_format(parser->arena, "%.*s%s", (int)(mark - sum), sum,
				  mark + strlen("@GOTOFF"));
		base = "%eip";
	}
	return at_sum(parser, LOCATION_MEMORY, base, sum);
}

/* From gcc -masm=intel: DWORD PTR OFFSET[BASE+INDEX*SCALE+OFFSET], with any of those left out. */
static struct location parse_intel_memory(const struct parser *parser, const char *text)
{
	const char *open = strchr(text, '['), *base = NULL, *index = NULL;
	char *scale = NULL;
	TEXT(sum, parser->arena);

	if (strchr(text, ':'))
		return location_memory(expr_unplaced_thread_local(parser->arena));
	if (!open)
		return at_sum(parser, LOCATION_MEMORY, NULL, text);
	text_add_bytes(&sum, text, open - text);
	for (text = open + 1; *text && *text != ']';) {
		size_t length = 1 + strcspn(text + 1, "+-]");
		char *term = text_slice(parser->arena, text, length), *name = term + (*term == '+');

		text += length;
		if (is_digit(name[*name == '-'])) {
			text_addf(&sum, "%s%s", *name == '-' ? "" : "+", name);
		} else if (!base && !strchr(name, '*')) {
			base = name;
		} else if (index) {
			return location_missing(NOT_UNDERSTOOD);
		} else {
			scale = name;
			index = strsep(&scale, "*");
		}
	}
	return index ? at_indexed_sum(parser, base ?: "", index, scale, text_string(&sum))
		     : at_sum(parser, LOCATION_MEMORY, base, text_string(&sum));
}

/* %fs:ADDRESS counts from the thread pointer, and in %fs:x@tpoff the symbol from its TLS block. */
static struct location parse_thread_local(const struct parser *parser, const char *text)
{
	const char *address = after_prefix(text, "%fs:"), *mark = strstr(text, "@tpoff");
	struct arena *arena = parser->arena;
	struct location location;

	if (!address || parser->arch->word_size != 8)
		return location_memory(expr_unplaced_thread_local(arena));
	if (mark)
		address = text_format(arena, "%.*s%s", (int)(mark - address), address,
				      mark + strlen("@tpoff"));
	location = ends_with(address, ")") ? parse_parenthesised(parser, address)
					   : at_sum(parser, LOCATION_MEMORY, NULL, address);
	if (!location.expr || !mark != !parser->operand->symbol)
		return location_memory(expr_unplaced_thread_local(arena));
	return location_memory(expr_binary(arena, OPERATOR_ADD,
					   mark ? expr_thread_local(arena, 0)
						: expr_node(arena, .kind = EXPR_THREAD_POINTER),
					   location.expr));
}

static bool is_intel_register(const struct parser *parser, const char *text)
{
	/* In i386 code a variable's bare name is an operand too, and may be "si". */
	return after_prefix(text, "xmm") ||
	       ((parser->arch->word_size == 8 || *text == 'e') &&
		find_register(parser, text, &(struct register_part){}));
}

static struct location parse_x86(const struct parser *parser, const char *text)
{
	uint64_t number;

	if (strstr(text, " PTR "))
		return parse_intel_memory(parser, strstr(text, " PTR ") + strlen(" PTR "));
	if (after_prefix(text, "OFFSET FLAT:"))
		return at_sum(parser, LOCATION_VALUE, NULL, strchr(text, ':') + 1);
	if (parse_number(text, &number))
		return number < LOWEST_ADDRESS || number > UINT32_MAX
			       ? location_value(expr_constant(parser->arena, (int64_t)number))
			       : location_missing("a bare number is an address in one assembler "
						  "syntax, and a constant in the other");
	if (after_prefix(text, "%fs:") || after_prefix(text, "%gs:") || strcasestr(text, "tpoff"))
		return parse_thread_local(parser, text);
	if (*text == '%' || is_intel_register(parser, text))
		return in_register(parser, text);
	if (*text == '$')
		return text[1] ? at_sum(parser, LOCATION_VALUE, NULL, text + 1)
			       : location_missing(NOT_UNDERSTOOD);
	if (ends_with(text, ")"))
		return parse_parenthesised(parser, text);
	return at_sum(parser, LOCATION_MEMORY, NULL, text);
}

/* arm64's [BASE, INDEX] and [BASE, INDEX, EXTENSION SHIFT], as in [x0, w1, sxtw 2]. */
static struct location at_extended_index(const struct parser *parser, const struct strings *words)
{
	const char *extension = words->count > 2 ? words->at[2] : "lsl";
	struct arena *arena = parser->arena;
	struct register_part base, part;
	const struct expr *index;
	uint64_t shift = 0;

	if (!find_register(parser, words->at[0], &base) ||
	    !find_register(parser, words->at[1], &part) ||
	    !is_one_of(extension, (const char *const[]){ "lsl", "sxtx", "sxtw", "uxtw", NULL }) ||
	    (words->count > 3 && (!parse_number(words->at[3], &shift) || shift > 4)))
		return at_unknown_index(parser);
	index = expr_bits(arena, register_expr(arena, parser->arch, part.number), 0, 8 * part.size);
	if (equal(extension, "sxtw"))
		index = expr_sign_extend(arena, index, 32);
	return location_memory(expr_binary(
		arena, OPERATOR_ADD, register_expr(arena, parser->arch, base.number),
		expr_binary(arena, OPERATOR_MULTIPLY, index, expr_constant(arena, 1 << shift))));
}

/* [BASE], [BASE, OFFSET] or one with an index */
static struct location parse_bracketed(const struct parser *parser, const char *text)
{
	struct strings words = text_split(parser->arena, text, "[], #");
	uint64_t number;

	if (!words.count || !ends_with(text, "]"))
		return location_missing(NOT_UNDERSTOOD);
	if (words.count > 1 && !parse_number(words.at[1], &number))
		return *words.at[1] == ':' ? location_missing(NOT_UNDERSTOOD)
					   : at_extended_index(parser, &words);
	return at_sum(parser, LOCATION_MEMORY, words.at[0], words.count > 1 ? words.at[1] : "");
}

static struct location parse_location(const struct parser *parser, const char *text)
{
	enum operand_syntax syntax = parser->arch->syntax;
	const char *digits = text + (*text == (syntax == SYNTAX_POWER ? 'i' : '#'));
	uint64_t number;

	if (!*text)
		return location_missing(NOT_UNDERSTOOD);
	if (syntax == SYNTAX_ATT)
		return parse_x86(parser, text);
	if (*text == '[')
		return parse_bracketed(parser, text);
	if (ends_with(text, ")"))
		return parse_parenthesised(parser, text);
	if (strchr(text, ','))
		return at_unknown_index(parser);
	if (parse_number(digits, &number) && (syntax != SYNTAX_POWER || digits != text))
		return location_value(expr_constant(parser->arena, (int64_t)number));
	/* On POWER, floating-point registers have the same bare numbers as the others. */
	if (syntax == SYNTAX_POWER && parser->operand->is_float)
		return location_missing("it may be in a floating-point register");
	return in_register(parser, text);
}

static const char *take_size(const char *text, struct marker_operand *operand)
{
	const char *digits = text + (*text == '-');
	char *end;
	unsigned long size = strtoul(digits, &end, 10);

	if (!is_digit(*digits) || end[*end == 'f'] != '@')
		return text; /* markers from before 2010 have no size */
	operand->is_signed = *text == '-';
	operand->is_float = *end == 'f';
	operand->size = MINIMUM(size, 1024);
	return end + operand->is_float + 1;
}

static bool ends_operand(const char *text, size_t at)
{
	return text[at] == ' ' && !after_prefix(text + at, " PTR ") &&
	       !after_prefix(text + at, " FLAT:") &&
	       !(at > 4 && after_prefix(text + at - 4, " PTR"));
}

static size_t operand_length(const char *text)
{
	size_t length = 0, depth = 0;

	for (; text[length] && (depth || !ends_operand(text, length)); length++) {
		depth += text[length] == '[' || text[length] == '(';
		depth -= depth && (text[length] == ']' || text[length] == ')');
	}
	return length;
}

struct marker_operands parse_marker_operands(struct arena *arena, const struct arch *arch,
					     const char *text)
{
	struct marker_operands operands = {};

	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		struct marker_operand operand = { .text = text_slice(arena, text,
								     operand_length(text)),
						  .size = arch->word_size };
		struct parser parser = { arena, arch, &operand };
		unsigned int size;

		text += strlen(operand.text);
		operand.location = parse_location(&parser, take_size(operand.text, &operand));
		size = operand.size;
		if (!is_storable_size(size))
			operand.location = location_missing(
				text_format(arena, "it has %u bytes, and a field holds 8", size));
		vec_push(arena, &operands, operand);
	}
	return operands;
}
