// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Quoted names in a point. They are rewritten with backslashes before anything else is parsed, so
 * the parser has only one kind of escape to know: "a+b.c":8 becomes a\+b.c:8.
 */
#include "base/text.h"
#include "syntax/point.h"

/*
 * Appends @name with a backslash before each sign that would otherwise end it, and before no other.
 * "ns::f(int, char)" needs none.
 */
static void add_escaped(struct text *text, const char *name)
{
	static const char signs[] = BLANKS ":;+@%=";
	/*
	 * After a bracket that is never closed, find_sign() sees no sign at all, so then the
	 * brackets are escaped too. A sentinel at the end of the name shows whether that is so.
	 */
	bool is_balanced = *find_sign(text_format(text->arena, "%s\1", name), "\1");

	while (*name) {
		const char *sign = is_balanced ? find_sign(name, signs)
					       : name + strcspn(name, BLANKS ":;+@%=(<[{");

		text_add_bytes(text, name, sign - name);
		if (*sign)
			text_addf(text, "\\%c", *sign++);
		name = sign;
	}
}

/*
 * Whether the character at @quote begins a quoted part. An apostrophe within a name is part of the
 * name, as in bob's.c, and so is a double quote without a partner.
 */
static bool opens_quote(const char *probe, const char *quote)
{
	if (quote == probe || strchr("=@%:/", quote[-1]))
		return true;
	return *quote == '"' && quote[1 + strcspn(quote + 1, BLANKS "\"")] == '"';
}

/*
 * Tells a file such as "a@b.c":3 from a function with a version, such as "f@V_1.2":3. @after is the
 * text that follows the closing quote.
 */
static bool is_file_with_at_sign(const char *name, const char *after)
{
	const char *dot = strrchr(name, '.');

	return strchr(name, '@') && dot && !is_digit(dot[1]) && (*after == ':' || *after == ';');
}

err_t unquote_point(struct arena *arena, const char **probe)
{
	const char *rest = *probe, *quote;
	TEXT(text, arena);

	/*
	 * Stop at '=' as well as at quotes. find_sign() recognises "operator" only at the start of
	 * a name, so it has to begin again after the event's name.
	 */
	while (quote = find_sign(rest, BLANKS ";=\"'"), *quote && strchr("=\"'", *quote)) {
		bool is_literal = *quote == '=' || !opens_quote(*probe, quote);
		TEXT(name, arena);

		text_add_bytes(&text, rest, quote + is_literal - rest);
		rest = quote + 1;
		if (is_literal)
			continue;
		for (; *rest != *quote; rest++) {
			if (!*rest)
				return syntax_error("the quote in '%s' is not closed", *probe);
			if (*rest == '\\' && rest[1] == *quote)
				text_add_char(&name, *rest++);
			text_add_char(&name, *rest);
		}
		rest++;
		if ((quote == *probe || quote[-1] == '=') &&
		    is_file_with_at_sign(text_string(&name), rest))
			text_add_char(&text, '@');
		add_escaped(&text, text_string(&name));
	}
	text_add(&text, rest);
	*probe = text_string(&text);
	return NULL;
}
