// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the straight run around a line of C or C++: the neighbouring statements that run whenever
 * it does. stand_ins.c probes one of them for a line that has no code.
 *
 * Only the plainest case is taken: whole statements on lines of their own, with no brace, label,
 * directive or keyword of control flow between them. That needs no parser, and no knowledge of the
 * macros and options that the file was built with. Anything else ends the run. A branch that a
 * macro hides is left to may_not_finish(), which looks at the code.
 */
#include "resolve/place/straight_runs.h"

#define LONGEST_RUN 12

/* A line without its comments, its outer blanks and the contents of its literals. */
struct code_line {
	const char *text;
	bool is_in_brackets; /* it starts or ends within ( ) or [ ] */
};

struct code_lines VEC(struct code_line);

/* What carries over from one line to the next. */
struct lexer {
	bool in_comment, in_directive;
	int brackets;
};

/* A quote that is not closed on its line, as in the number 1'000, is passed over alone. */
static const char *past_literal(const char *quote)
{
	const char *c = quote + 1;

	for (; *c && *c != *quote; c++)
		c += *c == '\\' && c[1];
	return *c ? c + 1 : quote + 1;
}

/* Every line of a preprocessor directive becomes "#", which no run can cross. */
static struct code_line strip_line(struct arena *arena, struct lexer *lexer, const char *line)
{
	int brackets = lexer->brackets;
	TEXT(code, arena);

	for (const char *c = line; *c && (lexer->in_comment || !after_prefix(c, "//"));) {
		if (after_prefix(c, lexer->in_comment ? "*/" : "/*")) {
			lexer->in_comment = !lexer->in_comment;
			c += 2;
		} else if (lexer->in_comment || (is_blank(*c) && !code.count)) {
			c++;
		} else {
			lexer->in_directive |= *c == '#' && !code.count;
			lexer->brackets += (*c == '(' || *c == '[') - (*c == ')' || *c == ']');
			text_add_char(&code, *c);
			c = *c == '"' || *c == '\'' ? past_literal(c) : c + 1;
		}
	}
	while (code.count && is_blank(code.at[code.count - 1]))
		code.count--;
	if (lexer->in_directive) {
		*lexer = (struct lexer){ lexer->in_comment, ends_with(line, "\\"), brackets };
		return (struct code_line){ .text = "#" };
	}
	/*
	 * Both branches of an #if may open a bracket that is closed only once. A brace in the first
	 * column ends a function, so the count can safely start afresh there.
	 */
	if (*line == '}')
		lexer->brackets = 0;
	return (struct code_line){ text_string(&code), brackets || lexer->brackets };
}

static bool is_word_at(const char *text, const char *const *words)
{
	size_t length = word_length(text);

	for (; *words; words++)
		if (strlen(*words) == length && after_prefix(text, *words))
			return true;
	return false;
}

/*
 * Whether the text has a colon that is neither half of :: nor part of a ?: operator. What comes
 * before it is not examined, since a macro may make the label, as in "CASE(2):".
 */
static bool has_label(const char *text)
{
	size_t questions = 0;

	for (const char *c = text; *c; c++) {
		questions += *c == '?';
		if (after_prefix(c, "::"))
			c++;
		else if (*c == ':' && !questions--)
			return true;
	}
	return false;
}

/* The nearest line with code in that direction, or 0. */
static unsigned int next_code_line(const struct code_lines *lines, unsigned int line, int direction)
{
	for (line += direction; line && line <= lines->count; line += direction)
		if (*lines->at[line - 1].text)
			return line;
	return 0;
}

static bool ends_statement(const struct code_line *line)
{
	return !line->is_in_brackets && strchr(";{}", line->text[strlen(line->text) - 1]);
}

/*
 * Whether the code before the line ends a statement or is a brace. Lines that end in a label are
 * passed over. The middle line of a ?: looks like one, but what comes before it ends no statement.
 */
static bool follows_statement(const struct code_lines *lines, unsigned int line)
{
	do
		line = next_code_line(lines, line, -1);
	while (line && has_label(lines->at[line - 1].text) &&
	       ends_with(lines->at[line - 1].text, ":"));
	return line && ends_statement(&lines->at[line - 1]);
}

/*
 * Whether a statement begins the line and is reached only from the code before it. That rules out
 * one with a label, and the unbraced body of an if or a loop. A while may be the end of a do.
 */
static bool starts_statement(const struct code_lines *lines, unsigned int line)
{
	static const char *const continuations[] = { "else", "while", "catch", NULL };
	const char *text = lines->at[line - 1].text;

	return *text && !strchr("#{}", *text) && !is_word_at(text, continuations) &&
	       !has_label(text) && follows_statement(lines, line);
}

/* Whether the line is one or more whole statements, after which control goes on to the next. */
static bool is_plain_statement(const struct code_lines *lines, unsigned int line)
{
	static const char *const keywords[] = { "if",	   "else",	"for",	 "while",
						"do",	   "switch",	"break", "continue",
						"goto",	   "return",	"throw", "case",
						"default", "co_return", NULL };
	const struct code_line *code = &lines->at[line - 1];

	if (!starts_statement(lines, line) || code->is_in_brackets || !ends_with(code->text, ";") ||
	    strpbrk(code->text, "{}"))
		return false;
	for (const char *c = code->text; *c; c += word_length(c) ?: 1)
		if (is_word_at(c, keywords))
			return false;
	return true;
}

struct line_numbers straight_run_around(struct arena *arena, const struct strings *text,
					unsigned int line)
{
	static const char *const loops[] = { "for", "do", NULL };
	SCRATCH(scratch, arena);
	struct line_numbers run = {};
	struct code_lines lines = {};
	struct lexer lexer = {};
	unsigned int at = line;

	vec_each(each, text)
		vec_push(scratch, &lines, strip_line(scratch, &lexer, *each));
	if (!line || line > lines.count || !starts_statement(&lines, line))
		return run;
	/*
	 * The last line may be an if or a return, which begins once however it goes on. It may not
	 * be a loop, whose line can be hit on every turn.
	 */
	while (run.count < LONGEST_RUN && is_plain_statement(&lines, at) &&
	       (at = next_code_line(&lines, at, 1)) && starts_statement(&lines, at) &&
	       !is_word_at(lines.at[at - 1].text, loops))
		vec_push(arena, &run, at);
	at = line;
	for (int i = 0; i < LONGEST_RUN && (at = next_code_line(&lines, at, -1)) &&
			is_plain_statement(&lines, at);
	     i++)
		vec_push(arena, &run, at);
	return run;
}
