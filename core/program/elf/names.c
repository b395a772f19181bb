// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One function in the source can have many symbols, and none need look like its name. The compiler
 * mangles the name, makes a copy for each list of template arguments, and adds suffixes to the
 * copies and parts that it makes while optimising. This file undoes that in steps:
 *
 *	the symbol           _ZN4shop4Cart3addIiEEvT_.isra.0.cold
 *	split_suffixes()     _ZN4shop4Cart3addIiEEvT_, and PART_COLD
 *	demangled_name()     shop::Cart::add<int>, or with its signature
 *	                     shop::Cart::add<int>(int)
 *	generic_name()       shop::Cart::add
 *
 * Suffixes are the delicate step, because a dot does not always start one: Go's names are full of
 * dots, and Rust's older mangling has some. In a symbol that is not mangled, a dot starts the
 * suffixes only if every word after it is one that compilers are known to add. After a mangled name
 * any word is a suffix, and an unknown one is taken for a helper, not for the function.
 *
 * libiberty does the demangling, with limits on its input and output, since a symbol may be
 * hostile. template_name() recovers the names of some templates that it cannot read.
 */
#include "program/elf/names.h"

/* Debian gives libiberty's headers a folder, and binutils' own installation need not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* libiberty takes stack in proportion to a name, and its output can grow without bound. */
#define LONGEST_MANGLED 8192
#define LONGEST_DEMANGLED 65536
/* How many places template_name() tries in one symbol. */
#define MOST_CUTS 16
#define HEX_DIGITS "0123456789ABCDEF"

static const struct {
	const char *word;
	enum part_kind kind;
} suffixes[] = {
	{ "cold", PART_COLD },	     { "part", PART_SPLIT },	    { "isra", PART_CLONE },
	{ "constprop", PART_CLONE }, { "specialized", PART_CLONE }, { "argelim", PART_CLONE },
	{ "argprom", PART_CLONE },   { "lto_priv", PART_WHOLE },    { "llvm", PART_WHOLE },
	{ "__uniq", PART_WHOLE },    { "localalias", PART_WHOLE },  { "abi0", PART_CLONE },
	{ "__part", PART_COLD },     { "ifunc", PART_WHOLE },	    { "noalloc", PART_CLONE },
	{ "memprof", PART_WHOLE },
};

/* A version of a function for one kind of processor, as in f.avx2 or arm64's f._Msve. */
static bool names_a_processor(const char *word)
{
	static const char *const starts[] = { "default", "arch_", "cpu_",   "avx", "sse", "ssse",
					      "fma",	 "bmi",	  "popcnt", "aes", "mmx", "pclmul",
					      "xop",	 "gfni",  "cmov",   "_M" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (after_prefix(word, starts[i]))
			return true;
	return false;
}

/*
 * A serial number or a hash says nothing, and counts as PART_WHOLE. An unknown word is PART_HELPER.
 */
static enum part_kind kind_of_suffix(const char *word, size_t length, bool follows_mangled)
{
	if (length && strspn(word, is_digit(*word) || follows_mangled ? HEX_DIGITS : "") == length)
		return PART_WHOLE;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (strlen(suffixes[i].word) == length && after_prefix(word, suffixes[i].word))
			return suffixes[i].kind;
	return follows_mangled && names_a_processor(word) ? PART_WHOLE : PART_HELPER;
}

/* Whether the words from @dot on are all a compiler's. After a mangled name, any word is. */
static bool read_suffixes(const char *dot, bool follows_mangled, enum part_kind *kind)
{
	*kind = PART_WHOLE;
	for (size_t length; *dot == '.'; dot += 1 + length) {
		enum part_kind word;

		length = strcspn(dot + 1, ".");
		word = kind_of_suffix(dot + 1, length, follows_mangled);
		if (word == PART_HELPER && !follows_mangled)
			return false;
		*kind = MAXIMUM(*kind, word);
	}
	return true;
}

/*
 * Tells a C symbol's suffixes from the words of a Go name, such as main.part or main.init.0. A
 * compiler puts a number after all of its words but the few listed here. A bare number is a suffix
 * only if it follows the first dot, as in "helper.0".
 */
static bool may_start_suffixes(const char *symbol, const char *dot)
{
	if (is_digit(dot[1]))
		return dot == strchr(symbol, '.');
	return strpbrk(dot, "0123456789") || after_prefix(dot, ".arg") ||
	       is_one_of(dot, (const char *const[]){ ".cold", ".localalias", ".ifunc", NULL });
}

size_t split_suffixes(const char *symbol, enum part_kind *kind)
{
	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		/* Rust's older mangling has dots of its own, before its hash. */
		bool follows_mangled = (after_prefix(symbol, "_Z") || after_prefix(symbol, "_R")) &&
				       !strstr(dot, "17h");

		if (dot > symbol && (follows_mangled || may_start_suffixes(symbol, dot)) &&
		    read_suffixes(dot, follows_mangled, kind))
			return dot - symbol;
	}
	*kind = PART_WHOLE;
	return strlen(symbol);
}

bool is_mangled(const char *symbol)
{
	return symbol[0] == '_' &&
	       (symbol[1] == 'Z' || (symbol[1] == 'R' && symbol[2] && strchr("NICMXY", symbol[2])));
}

enum mangling mangling_of(const char *symbol)
{
	enum part_kind kind;
	size_t length;

	if (!is_mangled(symbol))
		return MANGLING_NONE;
	if (symbol[1] == 'R')
		return MANGLING_RUST;
	/* Rust's older mangling is C++'s, ending in 17h, a hash and E. */
	length = split_suffixes(symbol, &kind);
	return length > 23 && symbol[length - 1] == 'E' && after_prefix(symbol + length - 20, "17h")
		       ? MANGLING_RUST
		       : MANGLING_CXX;
}

struct demangling {
	struct text text;
	jmp_buf too_long;
};

static void append_demangled(const char *piece, size_t length, void *data)
{
	struct demangling *demangling = data;

	if (demangling->text.count + length > LONGEST_DEMANGLED)
		longjmp(demangling->too_long, 1);
	text_add_bytes(&demangling->text, piece, length);
}

/*
 * append_demangled() jumps out of libiberty when the output grows too long. That is safe with its
 * callback interfaces, which keep nothing on the heap.
 */
static bool demangle(const char *symbol, bool with_signature, struct demangling *demangling)
{
	if (_setjmp(demangling->too_long))
		return false;
	if (mangling_of(symbol) == MANGLING_RUST)
		return rust_demangle_callback(symbol, 0, append_demangled, demangling);
	return cplus_demangle_v3_callback(symbol, with_signature ? DMGL_PARAMS | DMGL_RET_DROP : 0,
					  append_demangled, demangling);
}

/* Go writes the dot of gopkg.in/yaml.v3's last element as %2e. */
static const char *without_go_escapes(struct arena *arena, const char *name)
{
	for (const char *escape;
	     strchr(name, '%') && (escape = strstr(name, "%2e")) && strlen(name) < LONGEST_MANGLED;)
		name = text_format(arena, "%.*s.%s", (int)(escape - name), name,
				   escape + strlen("%2e"));
	return name;
}

static const char *without_suffixes(struct arena *arena, const char *symbol)
{
	enum part_kind kind;
	size_t length = split_suffixes(symbol, &kind);

	return symbol[length] ? text_slice(arena, symbol, length) : symbol;
}

static const char *try_demangling(struct arena *arena, const char *symbol, bool with_signature)
{
	struct demangling demangling;

	demangling.text = (struct text){ .arena = arena };
	return demangle(symbol, with_signature, &demangling) ? text_string(&demangling.text) : NULL;
}

const char *demangled_name(struct arena *arena, const char *symbol, bool with_signature)
{
	symbol = without_suffixes(arena, symbol);
	return is_mangled(symbol) && strlen(symbol) <= LONGEST_MANGLED
		       ? try_demangling(arena, symbol, with_signature)
		       : NULL;
}

/* Where the template arguments that end @name begin, or NULL. */
static const char *trailing_template_arguments(const char *name)
{
	size_t depth = 0;

	if (!ends_with(name, ">"))
		return NULL;
	for (const char *c = name + strlen(name) - 1; c > name; c--) {
		depth += *c == '>';
		if (*c == '<' && !--depth)
			return c[-1] == ' ' ? c - 1 : c;
	}
	return NULL;
}

/*
 * Since version 18, clang mangles the declarations of a function template's parameters (Tn, Tk, Tt,
 * Ty, Tp) and its requires-clause (Q) among its arguments. libiberty 20230104 knows none of them.
 * The fixture is constrained.cc.
 */
static bool may_start_constraint(const char *code)
{
	return *code == 'Q' || (*code == 'T' && code[1] && strchr("nktyp", code[1]));
}

/*
 * The symbol is cut at such a code, a dummy argument is added (Dn, the type of nullptr), and the
 * argument list and the name are closed: _ZN3app4showIiTn... becomes _ZN3app4showIiDnEE, or
 * app::show<int, decltype(nullptr)>. That demangles only if the code stood in the outermost list.
 * No class has such codes in its own list, so the list is the function's, and what comes before it
 * is the name.
 */
const char *template_name(struct arena *arena, const char *symbol)
{
	unsigned int cuts = 0;

	if (mangling_of(symbol) != MANGLING_CXX)
		return NULL;
	for (const char *c = symbol; *c && c - symbol < LONGEST_MANGLED && cuts < MOST_CUTS; c++) {
		const char *name, *arguments;

		if (!may_start_constraint(c))
			continue;
		cuts++;
		name = try_demangling(
			arena, text_format(arena, "%.*sDnEE", (int)(c - symbol), symbol), false);
		/* A cut within an identifier would have swallowed the added argument. */
		arguments = name && ends_with(name, "decltype(nullptr)>")
				    ? trailing_template_arguments(name)
				    : NULL;
		if (arguments)
			return text_slice(arena, name, arguments - name);
	}
	return NULL;
}

const char *source_name(struct arena *arena, const char *symbol, bool with_signature)
{
	const char *name = demangled_name(arena, symbol, with_signature);

	if (!name && with_signature)
		name = demangled_name(arena, symbol, false);
	name = name ?: template_name(arena, symbol);
	return name ?: without_go_escapes(arena, without_suffixes(arena, symbol));
}

const char *shown_name(struct arena *arena, const char *symbol)
{
	enum part_kind kind;
	const char *suffix = symbol + split_suffixes(symbol, &kind);

	if (!is_mangled(symbol))
		return symbol;
	return text_format(arena, "%s%s", source_name(arena, symbol, false),
			   kind > PART_CLONE ? suffix : "");
}

const char *closing_bracket(const char *open)
{
	size_t depth = 0;

	for (const char *c = open; *c; c++) {
		if (strchr("<[(", *c))
			depth++;
		else if (strchr(">])", *c) && (c[-1] != '-' || *c != '>') && !--depth)
			return c;
	}
	return NULL;
}

/* The length of what follows the word "operator", if it could be mistaken for brackets; else 0. */
static size_t operator_sign_length(const char *text)
{
	if (after_prefix(text, "()") || after_prefix(text, "[]"))
		return 2;
	if (after_prefix(text, "<=>"))
		return 3;
	if (after_prefix(text, " new[]") || after_prefix(text, " delete[]"))
		return strchr(text, ']') + 1 - text;
	return *text == '<' || *text == '>' || *text == '-'
		       ? strspn(text, *text == '<' ? "<=" : ">=-*")
		       : 0;
}

size_t identifier_length(const char *name)
{
	const char *sign = after_prefix(name, "operator"), *arguments;

	if (!sign || is_word_char(*sign))
		return strcspn(name, "<[");
	/* From the end, since clang writes operator< for an int as operator<<int>. */
	arguments = trailing_template_arguments(name);
	return arguments && arguments > sign ? (size_t)(arguments - name) : strlen(name);
}

const char *generic_name(struct arena *arena, const char *name)
{
	TEXT(text, arena);

	if (!strpbrk(name, "<["))
		return name;
	for (const char *c = name, *close; *c; c++) {
		bool starts_component = c == name || c[-1] == ':';
		size_t kept = starts_component && after_prefix(c, "operator")
				      ? 8 + operator_sign_length(c + 8)
				      : 1;

		close = *c == '<' || *c == '[' ? closing_bracket(c) : NULL;
		if (close && c == name) {
			/* Rust: <Type>::f is Type::f, and <Type as Trait>::f stays. */
			const char *inner =
				generic_name(arena, text_slice(arena, c + 1, close - c - 1));

			text_addf(&text, strstr(inner, " as ") ? "<%s>" : "%s", inner);
		} else if (close && !after_prefix(c, "<impl ")) {
			/* Drop the list, and the "::" of Rust's f::<T> or a blank before it. */
			text.count -= starts_component && text.count >= 2
					      ? 2
					      : text.count && c[-1] == ' ';
		} else {
			text_add_bytes(&text, c, kept);
			close = c + kept - 1;
		}
		c = close;
	}
	return text_string(&text);
}
