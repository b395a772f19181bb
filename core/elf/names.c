// SPDX-License-Identifier: LGPL-2.1-or-later
#include "elf/names.h"

#include <libiberty/demangle.h>

#include "base/match.h"

/* libiberty takes stack in proportion to a name, and its output can grow without bound. */
#define LONGEST_MANGLED 8192
#define LONGEST_DEMANGLED 65536

static const struct {
	const char *word;
	enum part_kind kind;
} suffixes[] = {
	{ "cold", PART_COLD },	     { "part", PART_SPLIT },	    { "isra", PART_CLONE },
	{ "constprop", PART_CLONE }, { "specialized", PART_CLONE }, { "argelim", PART_CLONE },
	{ "argprom", PART_CLONE },   { "lto_priv", PART_WHOLE },    { "llvm", PART_WHOLE },
	{ "__uniq", PART_WHOLE },    { "localalias", PART_WHOLE },  { "abi0", PART_CLONE },
	{ "__part", PART_COLD },
};

/* Whether @text is nothing but suffixes, each with an optional number. */
static bool read_suffixes(const char *text, enum part_kind *kind)
{
	*kind = PART_WHOLE;
	while (*text == '.') {
		size_t length = word_length(++text), i = 0;

		while (i < ARRAY_SIZE(suffixes) && (strlen(suffixes[i].word) != length ||
						    !after_prefix(text, suffixes[i].word)))
			i++;
		if (i == ARRAY_SIZE(suffixes))
			return false;
		*kind = MAXIMUM(*kind, suffixes[i].kind);
		text += length;
		if (*text == '.' && is_digit(text[1]))
			text += 1 + word_length(text + 1);
	}
	return !*text;
}

static bool is_coroutine_part(const char *symbol, const char *dot)
{
	static const char *const parts[] = { ".resume", ".destroy", ".cleanup", ".actor" };

	for (size_t i = 0; after_prefix(symbol, "_Z") && i < ARRAY_SIZE(parts); i++)
		if (after_prefix(dot, parts[i]))
			return true;
	return false;
}

size_t split_suffixes(const char *symbol, enum part_kind *kind)
{
	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		/* Go's main.part is a function; gcc numbers all its suffixes but these. */
		bool is_numbered = strpbrk(dot, "0123456789") || equal(dot, ".cold") ||
				   equal(dot, ".localalias") || after_prefix(dot, ".arg");

		if (is_coroutine_part(symbol, dot) &&
		    read_suffixes(dot + 1 + word_length(dot + 1), kind)) {
			*kind = MAXIMUM(*kind, PART_RESUMED);
			return dot - symbol;
		}
		if (dot > symbol && is_numbered && read_suffixes(dot, kind))
			return dot - symbol;
	}
	*kind = PART_WHOLE;
	return strlen(symbol);
}

enum mangling mangling_of(const char *symbol)
{
	enum part_kind kind;
	size_t length;

	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return MANGLING_NONE;
	if (symbol[1] == 'R')
		return symbol[2] && strchr("NICMXY", symbol[2]) ? MANGLING_RUST : MANGLING_NONE;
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

static void collect(const char *piece, size_t length, void *data)
{
	struct demangling *demangling = data;

	if (demangling->text.count + length > LONGEST_DEMANGLED)
		longjmp(demangling->too_long, 1);
	text_add_bytes(&demangling->text, piece, length);
}

/* The callback interfaces keep nothing on the heap, so it is safe to jump out of them. */
static bool demangle(const char *symbol, bool with_signature, struct demangling *demangling)
{
	if (_setjmp(demangling->too_long))
		return false;
	if (mangling_of(symbol) == MANGLING_RUST)
		return rust_demangle_callback(symbol, 0, collect, demangling);
	return cplus_demangle_v3_callback(symbol, with_signature ? DMGL_PARAMS | DMGL_RET_DROP : 0,
					  collect, demangling);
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

const char *source_name(struct arena *arena, const char *symbol, bool with_signature)
{
	struct demangling demangling;
	enum part_kind kind;
	size_t length = split_suffixes(symbol, &kind);

	if (symbol[length])
		symbol = text_slice(arena, symbol, length);
	demangling.text = (struct text){ .arena = arena };
	if (length > LONGEST_MANGLED || !mangling_of(symbol) ||
	    !demangle(symbol, with_signature, &demangling))
		return without_go_escapes(arena, symbol);
	return text_string(&demangling.text);
}

static const char *closing_bracket(const char *open)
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

/* The length of the sign after the word "operator". */
static size_t operator_sign(const char *text)
{
	if (after_prefix(text, "()") || after_prefix(text, "[]"))
		return 2;
	if (after_prefix(text, " new[]") || after_prefix(text, " delete[]"))
		return strchr(text, ']') + 1 - text;
	return *text == '<' || *text == '>' || *text == '-'
		       ? strspn(text, *text == '<' ? "<=>" : ">=-*")
		       : 0;
}

const char *generic_name(struct arena *arena, const char *name)
{
	TEXT(text, arena);

	if (!strpbrk(name, "<["))
		return name;
	for (const char *c = name, *close; *c; c++) {
		bool starts_component = c == name || c[-1] == ':';
		size_t kept = starts_component && after_prefix(c, "operator")
				      ? 8 + operator_sign(c + 8)
				      : 1;

		close = *c == '<' || *c == '[' ? closing_bracket(c) : NULL;
		if (close && c == name) {
			/* Rust: <Type>::f is Type::f, and <Type as Trait>::f stays. */
			const char *inner =
				generic_name(arena, text_slice(arena, c + 1, close - c - 1));

			text_addf(&text, strstr(inner, " as ") ? "<%s>" : "%s", inner);
		} else if (close && !after_prefix(c, "<impl ")) {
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

/* Where the parameter list of "name(parameters) qualifiers" opens, or NULL. */
static const char *signature_of(const char *text)
{
	const char *c = strrchr(text, ')');

	if (!c || (c[1] && c[1] != ' ' && c[1] != '&' && !after_prefix(c, ")const")) ||
	    strstr(c, "::") || strchr(c, '>'))
		return NULL;
	for (size_t depth = 0; c > text; c--) {
		depth += *c == ')';
		if (*c == '(' && !--depth)
			return c - text >= 8 && after_prefix(c - 8, "operator()") ? NULL : c;
	}
	return NULL;
}

static const char *last_component(const char *name)
{
	for (const char *next; !after_prefix(name, "operator") && (next = strstr(name, "::"));)
		name = next + 2;
	return name;
}

/* A mangled name spells out its identifiers, but not operators or what std:: abbreviates. */
static const char *mangled_hint(const struct name_query *query)
{
	const char *word = query->identifier + (*query->identifier == '~');

	if (query->is_glob || !is_identifier(word) || after_prefix(word, "operator") ||
	    after_prefix(word, "basic_") || equal(word, "allocator"))
		return "";
	return word;
}

struct name_query name_query(struct arena *arena, const char *text, bool as_glob)
{
	struct name_query query = {
		.arena = arena, .text = text, .name = text, .is_glob = as_glob
	};
	const char *generic;

	query.signature = as_glob ? NULL : signature_of(text);
	if (query.signature)
		query.name = text_slice(arena, text, query.signature - text);
	generic = as_glob ? text : generic_name(arena, query.name);
	query.has_template_arguments = !equal(generic, query.name);
	query.identifier = last_component(generic);
	query.hint = mangled_hint(&query);
	return query;
}

/* What a comparison passes over: blanks, ABI tags and namespaces, the void of (void), and perhaps
 * const. */
static const char *skip_noise(const char *text, const char *start, bool const_too)
{
	for (;;) {
		if (*text == ' ')
			text++;
		else if (after_prefix(text, "[abi:") && strchr(text, ']'))
			text = strchr(text, ']') + 1;
		else if (text > start && text[-1] == ':' &&
			 (after_prefix(text, "__cxx11::") || after_prefix(text, "__1::")))
			text = strchr(text, ':') + 2;
		else if (text > start && after_prefix(text - 1, "(void)"))
			text += strlen("void");
		else if (const_too && after_prefix(text, "const") && word_length(text) == 5 &&
			 (text == start || !is_word_char(text[-1])))
			text += strlen("const");
		else
			return text;
	}
}

/* vector<int> is written for vector<int, std::allocator<int> >. */
static const char *past_default_arguments(const char *comma)
{
	const char *c = comma, *close;

	if (!after_prefix(comma, ", std::"))
		return comma;
	for (; *c && *c != '>'; c++)
		if (strchr("<[(", *c) && (close = closing_bracket(c)))
			c = close;
	return c;
}

static bool reads_the_same(const char *a, const char *b, bool ignore_const)
{
	for (const char *x = a, *y = b;; x++, y++) {
		x = skip_noise(x, a, ignore_const);
		y = skip_noise(y, b, ignore_const);
		if (*x == '>' && *y == ',')
			y = past_default_arguments(y);
		if (*x != *y || !*x)
			return *x == *y;
	}
}

static enum fit scope_fit(const char *wanted, const char *name)
{
	if (reads_the_same(after_prefix(wanted, "::") ?: wanted, name, false))
		return FIT_EXACT;
	while ((name = strstr(name, "::")))
		if (reads_the_same(wanted, name += 2, false))
			return FIT_TAIL;
	return FIT_NONE;
}

static enum fit signature_fit(const struct name_query *query, const char *symbol)
{
	const char *signature = signature_of(source_name(query->arena, symbol, true));

	if (!signature)
		return FIT_NONE;
	if (reads_the_same(query->signature, signature, false))
		return FIT_EXACT;
	return reads_the_same(query->signature, signature, true) ? FIT_LOOSE : FIT_NONE;
}

enum fit name_fit(const struct name_query *query, const char *symbol, const char **function)
{
	bool is_mangled = mangling_of(symbol);
	const char *name;
	enum fit fit;

	if (is_mangled && !after_prefix(symbol, query->text) && !strstr(symbol, query->hint))
		return FIT_NONE;
	name = source_name(query->arena, symbol, false);
	*function = generic_name(query->arena, name);
	if (query->is_glob)
		return glob_matches(query->text, *function) ||
				       (is_mangled && mangling_of(query->text) &&
					glob_matches(query->text, symbol))
			       ? FIT_EXACT
			       : FIT_NONE;
	if (is_mangled && after_prefix(symbol, query->text) &&
	    (!symbol[strlen(query->text)] || symbol[strlen(query->text)] == '.'))
		return FIT_EXACT;
	fit = scope_fit(query->name, query->has_template_arguments ? name : *function);
	if (!fit && *query->name == '<')
		fit = scope_fit(query->name, *function);
	/* Rust: Type::f may be <Type as Trait>::f. */
	if (!fit && **function == '<' && strstr(*function, " as ") && closing_bracket(*function) &&
	    scope_fit(query->name, text_format(query->arena, "%.*s%s",
					       (int)(strstr(*function, " as ") - *function - 1),
					       *function + 1, closing_bracket(*function) + 1)))
		fit = FIT_TAIL;
	if (fit && query->signature) {
		enum fit parameters = signature_fit(query, symbol);

		fit = MINIMUM(fit, parameters);
	}
	return fit;
}
