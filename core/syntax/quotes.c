// SPDX-License-Identifier: LGPL-2.1-or-later
/* Quoted names. They are rewritten with backslashes first, so the parser knows only those. */
#include "base/text.h"
#include "syntax/point.h"

/*
 * Escapes the marks that would otherwise end the name, and no others: "ns::f(int, char)" needs
 * none.
 */
static void add_quoted(struct text *text, const char *name)
{
	static const char marks[] = BLANKS ":;+@%=";
	/* After a bracket that is never closed, find_mark() would see no mark at all. */
	bool is_balanced = *find_mark(text_format(text->arena, "%s\1", name), "\1");

	while (*name) {
		const char *mark = is_balanced ? find_mark(name, marks)
					       : name + strcspn(name, BLANKS ":;+@%=(<[{");

		text_add_bytes(text, name, mark - name);
		if (*mark)
			text_addf(text, "\\%c", *mark++);
		name = mark;
	}
}

/*
 * An apostrophe within a name is part of it, as in bob's.c, and so is a double quote without a
 * partner.
 */
static bool opens_quote(const char *probe, const char *quote)
{
	if (quote == probe || strchr("=@%:/", quote[-1]))
		return true;
	return *quote == '"' && quote[1 + strcspn(quote + 1, BLANKS "\"")] == '"';
}

/* "a@b.c":3 is a file, and "f@V_1.2":3 a function's version. */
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
	 * The search starts afresh after the event's name, or it would not know an operator there.
	 */
	while (quote = find_mark(rest, BLANKS ";=\"'"), *quote && strchr("=\"'", *quote)) {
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
		add_quoted(&text, text_string(&name));
	}
	text_add(&text, rest);
	*probe = text_string(&text);
	return NULL;
}
