// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * People do not write a C++ or Rust name as the demangler does. They leave out namespaces,
 * template arguments and parameters, put blanks elsewhere, and use typedefs. So a
 * comparison gives a grade, and the caller can prefer the symbols with the best. Against
 * the symbol of shop::v2::Cart::add<int>(char const*):
 *
 *	shop::v2::Cart::add                 FIT_EXACT
 *	shop::v2::Cart::add(const char *)   FIT_LOOSE
 *	Cart::add<int>                      FIT_TAIL
 *	shop::Cart::add                     FIT_VERSIONED
 *	Cart::add<long>                     FIT_NONE
 *
 * name_query() splits the text into a name and a signature. name_fit() first rejects a mangled
 * symbol that lacks the query's last identifier, which spares most symbols the cost of
 * demangling. It then compares names and signatures separately, and the lower grade counts. Both
 * comparisons come down to spellings_match(), which walks two texts side by side and skips what
 * people leave out.
 *
 * A symbol that does not demangle may still be the one that was meant. Unless its text rules that
 * out, it gets FIT_UNKNOWN, so that it is not dropped in silence.
 */
#include "program/elf/query.h"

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

/*
 * A word that every fitting mangled name must contain, or "" if none is certain. Mangling spells
 * out identifiers, but has short codes for operators and for some classes of std.
 */
static const char *mangled_hint(const struct name_query *query)
{
	const char *word = query->identifier + (*query->identifier == '~');

	if (query->is_glob || !is_identifier(word) || after_prefix(word, "operator") ||
	    after_prefix(word, "basic_") || equal(word, "allocator"))
		return "";
	return word;
}

static bool may_be_added_by_demangler(const char *word, size_t length)
{
	static const char words[] = "std basic_string basic_istream basic_ostream basic_iostream "
				    "allocator anonymous namespace unnamed type lambda operator";

	return memmem(words, sizeof(words), word, length);
}

/*
 * The innermost scope of @generic that every fitting C++ symbol must spell out, or "".
 * Comparisons skip the ABI's namespaces, which start with "__".
 */
static const char *scope_hint(const struct name_query *query, const char *generic)
{
	const char *end = query->identifier - 2, *word = end;

	if (query->identifier == generic || (query->is_glob && strpbrk(generic, "[\\")))
		return "";
	while (word > generic && is_word_char(word[-1]))
		word--;
	if ((word > generic && word[-1] != ':') || after_prefix(word, "__") ||
	    may_be_added_by_demangler(word, end - word) ||
	    memmem("const volatile", sizeof("const volatile"), word, end - word))
		return "";
	return text_slice(query->arena, word, end - word);
}

/*
 * Rewrites std::string as std::basic_string<char>, and so on. People write the typedefs. The
 * demangler does so only for some, and for std::string only in the ABI from before C++11, so both
 * sides of a comparison are brought to the long form.
 */
static const char *without_std_typedefs(struct arena *arena, const char *name)
{
	static const char *const typedefs[] = {
		"string",	 "string_view",	  "ios",	  "streambuf",
		"istream",	 "ostream",	  "iostream",	  "stringbuf",
		"istringstream", "ostringstream", "stringstream", "filebuf",
		"ifstream",	 "ofstream",	  "fstream",	  NULL
	};
	TEXT(text, arena);

	for (const char *word; (word = strstr(name, "std::"));) {
		bool is_wide;

		word += strlen("std::");
		is_wide = *word == 'w';
		text_add_bytes(&text, name, word - name);
		name = word + word_length(word);
		word = text_slice(arena, word, name - word);
		if (is_one_of(word + is_wide, typedefs))
			text_addf(&text, "basic_%s<%s>", word + is_wide,
				  is_wide ? "wchar_t" : "char");
		else
			text_add(&text, word);
	}
	return text.count ? text_format(arena, "%s%s", text_string(&text), name) : name;
}

static const char *with_typedefs_expanded(const struct name_query *query, const char *name)
{
	return query->std_function ? without_std_typedefs(query->arena, name) : name;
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
	/* A name that says which ABI it means is taken as it stands. */
	if (!as_glob && strstr(text, "std::") && !strstr(text, "__cxx11"))
		query.std_function = generic_name(arena, query.name);
	query.name = with_typedefs_expanded(&query, query.name);
	if (query.signature)
		query.signature = with_typedefs_expanded(&query, query.signature);
	generic = as_glob ? text : generic_name(arena, query.name);
	/* Go's stack traces write [...] for the type arguments, which here stands for any. */
	if (strstr(query.name, "[...]"))
		query.name = generic;
	query.has_template_arguments = !equal(generic, query.name);
	query.identifier = last_component(generic);
	query.hint = mangled_hint(&query);
	query.scope_hint = scope_hint(&query, generic);
	return query;
}

/*
 * Skips what a comparison ignores: blanks, ABI tags, the standard libraries' ABI namespaces, the
 * void of "(void)", and with @const_too the word const. @start is where the whole text begins.
 */
static const char *skip_insignificant(const char *text, const char *start, bool const_too)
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

/*
 * People write vector<int> for vector<int, std::allocator<int> >. If the argument after @comma is
 * from std, the rest of the list is taken for defaults, and the result is the list's end.
 */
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

/* @a is from the query, and may leave out template arguments that @b has; not the reverse. */
static bool spellings_match(const char *a, const char *b, bool ignore_const)
{
	for (const char *x = a, *y = b;; x++, y++) {
		x = skip_insignificant(x, a, ignore_const);
		y = skip_insignificant(y, b, ignore_const);
		if (*x == '>' && *y == ',')
			y = past_default_arguments(y);
		/* Arguments that are left out stand for any. */
		if ((!*x || *x == ':') && *y == '<' && closing_bracket(y))
			y = skip_insignificant(closing_bracket(y) + 1, b, ignore_const);
		if (*x != *y || !*x)
			return *x == *y;
	}
}

/* Compares @wanted with all of @name, and then with what follows each "::" in it. */
static enum fit scope_fit(const char *wanted, const char *name)
{
	if (spellings_match(after_prefix(wanted, "::") ?: wanted, name, false))
		return FIT_EXACT;
	while ((name = strstr(name, "::")))
		if (spellings_match(wanted, name += 2, false))
			return FIT_TAIL;
	return FIT_NONE;
}

/*
 * Symbols do not say which namespaces are inline. Those in use look like v9, _V2 or lts_20230125,
 * so every scope but the first is dropped if it is one word with a digit in it.
 */
static const char *without_version_namespaces(struct arena *arena, const char *name)
{
	TEXT(text, arena);

	for (const char *next; (next = strstr(name, "::")); name = next + 2) {
		size_t length = next - name;

		if (!text.count || word_length(name) != length ||
		    strcspn(name, "0123456789") >= length)
			text_add_bytes(&text, name, length + 2);
	}
	text_add(&text, name);
	return text_string(&text);
}

static enum fit signature_fit(const struct name_query *query, const char *with_signature)
{
	const char *signature = with_signature ? signature_of(with_signature) : NULL;

	if (!with_signature)
		return FIT_UNKNOWN;
	/* Only C++ has parameters in its names. Elsewhere f() is just a way to write f. */
	if (!signature)
		return spellings_match(query->signature, "()", false) ? FIT_EXACT : FIT_NONE;
	signature = with_typedefs_expanded(query, signature);
	if (spellings_match(query->signature, signature, false))
		return FIT_EXACT;
	return spellings_match(query->signature, signature, true) ? FIT_LOOSE : FIT_NONE;
}

static enum fit fit_without_signature(const struct name_query *query, const char *name,
				      const char **function)
{
	const char *compared;
	enum fit fit;

	*function = generic_name(query->arena, name);
	if (query->is_glob)
		return glob_matches(query->text, *function) ? FIT_EXACT : FIT_NONE;
	compared = with_typedefs_expanded(query, name);
	if (!query->has_template_arguments)
		compared = compared == name ? *function : generic_name(query->arena, compared);
	fit = scope_fit(query->name, compared);
	/* The demangler spells these in several ways. The typed name keeps them one function. */
	if (fit == FIT_EXACT && query->std_function)
		*function = query->std_function;
	if (!fit && strstr(query->name, "::") &&
	    scope_fit(query->name, without_version_namespaces(query->arena, compared)))
		fit = FIT_VERSIONED;
	if (!fit && *query->name == '<')
		fit = scope_fit(query->name, *function);
	/* Rust: Type::f may be <Type as Trait>::f. */
	if (!fit && **function == '<' && strstr(*function, " as ") && closing_bracket(*function) &&
	    scope_fit(query->name, text_format(query->arena, "%.*s%s",
					       (int)(strstr(*function, " as ") - *function - 1),
					       *function + 1, closing_bracket(*function) + 1)))
		fit = FIT_TAIL;
	return fit;
}

enum fit spelt_name_fit(const struct name_query *query, const char *name,
			const char *with_signature, const char **function)
{
	enum fit fit = fit_without_signature(query, name, function), parameters;

	if (!fit || !query->signature)
		return fit;
	parameters = signature_fit(query, with_signature);
	return MINIMUM(fit, parameters);
}

static bool is_asked_for_as_mangled(const struct name_query *query, const char *symbol)
{
	const char *rest = after_prefix(symbol, query->text);

	if (query->is_glob)
		return is_mangled(query->text) && glob_matches(query->text, symbol);
	return rest && (!*rest || *rest == '.');
}

/* Whether @symbol spells out each word of the name that a demangler could not have added. */
static bool may_hold_name(const struct name_query *query, const char *symbol)
{
	const char *name = query->is_glob ? query->text : generic_name(query->arena, query->name);

	if (is_mangled(query->text))
		return false;
	for (size_t length; *name && *name != '[' && !after_prefix(name, "operator");
	     name += length ?: 1) {
		length = word_length(name);
		if (length && !may_be_added_by_demangler(name, length) &&
		    !memmem(symbol, strlen(symbol), name, length))
			return false;
	}
	/* A whole identifier follows its length. */
	return !*query->hint ||
	       strstr(symbol, text_format(query->arena, "%zu%s", strlen(query->hint), query->hint));
}

/*
 * For a symbol that does not demangle. template_name() may still give its name, but not its
 * template arguments, so a query that states those can be ruled out but never confirmed.
 */
static enum fit undemangled_fit(const struct name_query *query, const char *symbol,
				const char **function)
{
	const char *name = template_name(query->arena, symbol);
	struct name_query generic = *query;

	if (!name)
		return may_hold_name(query, symbol) ? FIT_UNKNOWN : FIT_NONE;
	if (!query->has_template_arguments || !ends_with(query->name, ">"))
		return spelt_name_fit(query, name, NULL, function);
	generic.name = generic_name(query->arena, query->name);
	generic.has_template_arguments = false;
	return fit_without_signature(&generic, name, function) ? FIT_UNKNOWN : FIT_NONE;
}

/* A glob is put to every symbol, and most differ from it within their first few letters. */
static bool differs_in_first_word(const struct name_query *query, const char *symbol)
{
	const char *glob = query->text;

	while (is_word_char(*glob) && *glob == *symbol) {
		glob++;
		symbol++;
	}
	return is_word_char(*glob) && is_word_char(*symbol);
}

enum fit name_fit(const struct name_query *query, const char *symbol, const char **function)
{
	struct arena *arena = query->arena;
	const char *name;

	if (!is_mangled(symbol)) {
		if (query->is_glob && differs_in_first_word(query, symbol))
			return FIT_NONE;
		name = source_name(arena, symbol, false);
		return spelt_name_fit(query, name, name, function);
	}
	if (is_asked_for_as_mangled(query, symbol)) {
		*function = generic_name(arena, source_name(arena, symbol, false));
		return FIT_EXACT;
	}
	if (!strstr(symbol, query->hint) ||
	    (symbol[1] == 'Z' && !strstr(symbol, query->scope_hint)))
		return FIT_NONE;
	name = demangled_name(arena, symbol, false);
	if (!name)
		return undemangled_fit(query, symbol, function);
	return spelt_name_fit(query, name,
			      query->signature ? demangled_name(arena, symbol, true) : NULL,
			      function);
}
