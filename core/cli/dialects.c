// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Translates the places that users of bpftrace and gdb type into our own syntax:
 *
 *	uprobe:./app:f  u:libc:f  ./app:f	-x FILE f
 *	uretprobe:./app:f  ur:			-x FILE f%return
 *	usdt:./app:provider:name  U:		-x FILE %provider:name
 *	kprobe:f  k:module:f  kretprobe:  kr:	[-m MODULE] f, or f%return
 *	file.c:f				f@file.c
 *
 * In our grammar a colon after a function or a file is followed by a line number, so each of these
 * is a syntax error there. Only text that fails to parse is translated, and a valid probe never
 * changes its meaning.
 */
#include "cli/dialects.h"

#include <strings.h>

#define BLANKS " \t"

static const struct dialect {
	const char *name, *abbreviation;
	const char *before, *after; /* what our syntax puts around the function or marker */
	bool is_kernel;
} dialects[] = {
	{ "uprobe", "u", "", "", false },
	{ "uretprobe", "ur", "", "%return", false },
	{ "usdt", "U", "%", "", false },
	{ "kprobe", "k", "", "", true },
	{ "kretprobe", "kr", "", "%return", true },
	{ "fentry", "kfunc", "", "", true },
	{ "fexit", "kretfunc", "", "%return", true },
};

static const struct dialect *find_dialect(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(dialects); i++)
		if (equal(word, dialects[i].name) || equal(word, dialects[i].abbreviation))
			return &dialects[i];
	return NULL;
}

/*
 * Returns what comes before the first colon of the place, and moves *@text past that colon. Returns
 * NULL if there is no such part, or if the colon begins a C++ "::".
 */
static const char *take_until_colon(struct arena *arena, const char **text)
{
	const char *start = *text, *colon = start + strcspn(start, BLANKS ":(<");

	if (*colon != ':' || colon[1] == ':' || !colon[1] || colon == start)
		return NULL;
	*text = colon + 1;
	return text_slice(arena, start, colon - start);
}

static bool is_source_file(const char *name)
{
	static const char *const endings[] = { ".c",   ".h",  ".cc", ".cpp", ".cxx", ".hh",
					       ".hpp", ".go", ".rs", ".S",   NULL };

	return is_one_of(strrchr(name, '.'), endings);
}

/* Puts @suffix after the place that @text starts with, and before its values. */
static const char *with_suffix(struct arena *arena, const char *text, const char *suffix)
{
	const char *end = text;

	for (int depth = 0; *end && (depth > 0 || !strchr(BLANKS "%", *end)); end++)
		depth += !!strchr("(<", *end) - !!strchr(")>", *end);
	return text_format(arena, "%.*s%s%s", (int)(end - text), text, suffix, end);
}

static bool translate_bpftrace(struct arena *arena, const struct dialect *dialect, const char *rest,
			       struct asked_probe *probe)
{
	const char *target = take_until_colon(arena, &rest);

	if (!target && !dialect->is_kernel)
		return false;
	probe->target =
		dialect->is_kernel
			? (struct target_name){ .module = equal(target, "vmlinux") ? NULL : target,
						.is_kernel = true }
			: (struct target_name){ .file = target };
	probe->text = text_format(arena, "%s%s", dialect->before,
				  with_suffix(arena, rest, dialect->after));
	return true;
}

/*
 * Translates @text, a probe without its "EVENT=", into @probe. Returns false if it has none of the
 * known forms, and @probe must then be discarded.
 */
static bool translate_place(struct arena *arena, const char *text, struct asked_probe *probe)
{
	const char *first = take_until_colon(arena, &text);

	if (!first || (is_digit(*text) && strncasecmp(text, "0x", 2) != 0))
		return false;
	if (find_dialect(first))
		return translate_bpftrace(arena, find_dialect(first), text, probe);
	if (is_source_file(first)) {
		probe->text = with_suffix(arena, text, text_format(arena, "@%s", first));
		return true;
	}
	probe->target = (struct target_name){ .file = first };
	probe->text = text;
	return strchr(first, '/') || strstr(first, ".so");
}

/*
 * For text such as "a:b" that cannot be translated, adds a hint on how to write what it may mean.
 */
static err_t with_syntax_hint(struct arena *arena, const char *text, err_t error)
{
	const char *first = take_until_colon(arena, &text);

	if (equal(first, "tracepoint") || equal(first, "t"))
		return with_hint(error, "an event that exists is traced with: --trace -e %s", text);
	if (first && is_identifier(first) && !find_dialect(first) && is_word_char(*text) &&
	    !is_digit(*text))
		return with_hint(
			error,
			"a function in a file is written -x %s %s, a marker %%%s:%s, and an event "
			"that exists -e %s:%s",
			first, text, first, text, first, text);
	return error;
}

err_t translate_probe(struct arena *arena, struct sdtprobe *session, struct asked_probe *probe)
{
	const char *text = probe->text + strspn(probe->text, BLANKS);
	size_t name = strcspn(text, BLANKS "=/.(<");
	const char *place = text[name] == '=' ? text + name + 1 : text;
	err_t error = sdtprobe_check_syntax(session, text);
	struct asked_probe translated = *probe;

	if (!error || sdtprobe_error_code(error) != SDTPROBE_ESYNTAX)
		return error;
	if (!translate_place(arena, place, &translated))
		return sdtprobe_error_hint(error) ? error : with_syntax_hint(arena, place, error);
	sdtprobe_error_free(error);
	translated.text = text_format(arena, "%.*s%s", (int)(place - text), text, translated.text);
	*probe = translated;
	return sdtprobe_check_syntax(session, probe->text);
}
