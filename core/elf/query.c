// SPDX-License-Identifier: LGPL-2.1-or-later
#include "elf/query.h"

#include "base/match.h"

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
