// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Repairs words that were damaged on their way to the command line: by a web page or a word
 * processor, by a script with Windows line endings, or by a shell that did not expand a ~.
 */
#include "cli/pasted.h"

#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

char *without_carriage_return(struct arena *arena, char *word)
{
	return ends_with(word, "\r") ? text_slice(arena, word, strlen(word) - 1) : word;
}

/* Returns @text past a leading hyphen, typographic dash or minus sign, or NULL if it has none. */
static const char *after_dash(const char *text)
{
	static const char *const dashes[] = { "-",	"\u2010", "\u2011", "\u2012",
					      "\u2013", "\u2014", "\u2015", "\u2212" };

	for (size_t i = 0; i < ARRAY_SIZE(dashes); i++)
		if (after_prefix(text, dashes[i]))
			return after_prefix(text, dashes[i]);
	return NULL;
}

char *with_plain_dashes(struct arena *arena, char *word, const struct option *long_options)
{
	const char *first = after_dash(word), *second = first ? after_dash(first) : NULL;
	const char *rest = second ?: first;
	bool is_long;

	if (!rest || strspn(word, "-") >= (size_t)(rest - word))
		return word;
	/*
	 * A word processor turns both "-" and "--" into one dash, so the name that follows has to
	 * decide which it was.
	 */
	is_long = second || !*rest;
	for (; long_options->name; long_options++)
		is_long |= equal(long_options->name, text_slice(arena, rest, strcspn(rest, "=")));
	return (char *)text_format(arena, "%s%s", is_long ? "--" : "-", rest);
}

const char *with_plain_blanks(struct arena *arena, const char *text)
{
	static const char no_break_space[] = "\u00a0";
	TEXT(plain, arena);

	for (const char *found; (found = strstr(text, no_break_space));
	     text = found + strlen(no_break_space))
		text_addf(&plain, "%.*s ", (int)(found - text), text);
	text_add(&plain, text);
	return text_string(&plain);
}

static void close_file(void *file)
{
	if (file)
		fclose(file);
}

/*
 * Reads /etc/passwd itself, since getpwnam() needs the name service's shared libraries, which the
 * static build cannot load.
 */
static const char *home_of(struct arena *arena, const char *user)
{
	FILE *file = fopen("/etc/passwd", "re");
	ON_SCOPE_EXIT(file, close_file, file);

	for (const struct passwd *entry; file && (entry = fgetpwent(file));)
		if (equal(entry->pw_name, user))
			return text_copy(arena, entry->pw_dir);
	return NULL;
}

const char *with_home_expanded(struct arena *arena, const char *path)
{
	const char *rest = strchrnul(path, '/'), *home;

	if (*path != '~' || may_access(path, F_OK))
		return path;
	/*
	 * Under sudo, a bare ~ was typed in the shell of the user who ran sudo, and means their
	 * home.
	 */
	if (rest > path + 1)
		home = home_of(arena, text_slice(arena, path + 1, rest - path - 1));
	else if (getenv("SUDO_USER"))
		home = getenv("SUDO_HOME") ?: home_of(arena, getenv("SUDO_USER"));
	else
		home = getenv("HOME");
	return home ? text_format(arena, "%s%s", home, rest) : path;
}
