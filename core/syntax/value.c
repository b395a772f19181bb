// SPDX-License-Identifier: LGPL-2.1-or-later
/* One argument: [NAME=] (VARIABLE | the kernel's fetch text) [:TYPE] [@user] */
#include "base/text.h"
#include "syntax/probe.h"

#define DEEPEST_FETCH 32
#define MOST_STEPS 64
#define LONGEST_ARRAY 64

static const struct {
	const char *name;
	enum storage_kind storage;
	unsigned int size;
	enum display_kind display;
} named_casts[] = {
	{ "string", STORE_STRING, 0, SHOW_STRING },
	{ "ustring", STORE_USER_STRING, 0, SHOW_STRING },
	{ "u", STORE_UNSIGNED, 0, SHOW_UNSIGNED },
	{ "s", STORE_SIGNED, 0, SHOW_SIGNED },
	{ "x", STORE_HEX, 0, SHOW_HEX },
	{ "errno", STORE_SIGNED, 0, SHOW_ERRNO },
	{ "bool", STORE_UNSIGNED, 0, SHOW_BOOL },
	{ "char", STORE_UNSIGNED, 1, SHOW_CHAR },
	{ "f32", STORE_HEX, 4, SHOW_FLOAT },
	{ "f64", STORE_HEX, 8, SHOW_FLOAT },
	{ "sym", STORE_HEX, 0, SHOW_SYMBOL },
	{ "symbol", STORE_KERNEL_NAMED, 0, SHOW_SYMBOL },
	{ "symstr", STORE_KERNEL_NAMED, 0, SHOW_STRING },
	{ "%pd", STORE_KERNEL_NAMED, 0, SHOW_STRING },
	{ "%pD", STORE_KERNEL_NAMED, 0, SHOW_STRING },
};

/* A decimal number of up to three digits, or 1000 if there is none. */
static unsigned int take_small_number(const char **text)
{
	unsigned int number = 0, digits = 0;

	for (; is_digit(**text) && digits < 3; ++*text, digits++)
		number = 10 * number + (**text - '0');
	return digits ? number : 1000;
}

static bool take(const char **text, char c)
{
	bool is_there = **text == c;

	*text += is_there;
	return is_there;
}

static bool take_size(const char **text, struct storage *storage)
{
	unsigned int bits = take_small_number(text);

	storage->size = bits / 8;
	return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

static bool take_bitfield(const char **text, struct cast *cast)
{
	struct storage *storage = &cast->storage;

	*cast = (struct cast){ { .kind = STORE_BITFIELD }, SHOW_UNSIGNED };
	storage->bit_width = take_small_number(text);
	if (!take(text, '@'))
		return false;
	storage->bit_offset = take_small_number(text);
	return take(text, '/') && take_size(text, storage) && storage->bit_width &&
	       storage->bit_width + storage->bit_offset <= 8 * storage->size;
}

static bool take_element_type(const char **text, struct cast *cast)
{
	if (**text == 'b' && is_digit((*text)[1]))
		return take(text, 'b') && take_bitfield(text, cast);
	for (size_t i = 0; i < ARRAY_SIZE(named_casts); i++) {
		const char *name = named_casts[i].name, *rest = after_prefix(*text, name);
		bool has_size = rest && !name[1] && is_digit(*rest);

		if (!rest || (!has_size && is_word_char(*rest)))
			continue;
		*cast = (struct cast){ { .kind = named_casts[i].storage,
					 .size = named_casts[i].size,
					 .name = name },
				       named_casts[i].display };
		*text = rest;
		return !has_size || take_size(text, &cast->storage);
	}
	return false;
}

err_t parse_cast(const char *text, struct cast *cast)
{
	const char *rest = text;
	bool is_valid = take_element_type(&rest, cast);

	if (is_valid && take(&rest, '[')) {
		cast->storage.count = take_small_number(&rest);
		if (!take(&rest, ']') || !cast->storage.count ||
		    cast->storage.count > LONGEST_ARRAY)
			return syntax_error("the array in '%s' must have 1 to %d elements", text,
					    LONGEST_ARRAY);
	}
	if (is_valid && !*rest)
		return NULL;
	return with_hint(syntax_error("'%s' is not a type", text),
			 "types are u8..u64, s8..s64, x8..x64, u, s, x, string, ustring, "
			 "bWIDTH@OFFSET/SIZE, errno, bool, char, f32, f64, sym, and TYPE[N]");
}

static bool parse_signed(const char *text, int64_t *number)
{
	return parse_number(text, (uint64_t *)number);
}

static bool parse_dollar(const char *name, struct fetch *fetch)
{
	const char *digits = after_prefix(name, "$arg") ?: after_prefix(name, "$stack");

	*fetch = (struct fetch){ .kind = FETCH_VERBATIM, .name = name };
	if (equal(name, "$retval"))
		fetch->kind = FETCH_RETVAL;
	else if (equal(name, "$caller"))
		fetch->kind = FETCH_CALLER;
	else if (equal(name, "$comm") || equal(name, "$COMM"))
		fetch->name = "$comm";
	else if (equal(name, "$stack"))
		fetch->number = -1;
	else if (!digits || !is_digit(*digits))
		return false;
	else {
		fetch->number = take_small_number(&digits);
		if (name[1] == 'a')
			fetch->kind = FETCH_ARGUMENT;
		return !*digits && (fetch->number || fetch->kind != FETCH_ARGUMENT);
	}
	return true;
}

/* @ADDRESS, @+OFFSET or @SYMBOL[+-OFFSET] */
static bool parse_absolute(struct arena *arena, const char *text, struct fetch *fetch)
{
	size_t length = strcspn(text, "+-");
	struct fetch base = { .kind = FETCH_CONSTANT };
	const char *number = text;

	if (*text == '+') {
		base.kind = FETCH_FILE_OFFSET;
		number++;
	} else if (!is_digit(*text)) {
		base = (struct fetch){ .kind = FETCH_SYMBOL,
				       .name = text_slice(arena, text, length) };
		number = text[length] ? text + length : "0";
		for (size_t i = 0; i < length; i++)
			if (!is_word_char(text[i]) && text[i] != '.')
				return false;
	}
	*fetch = (struct fetch){ .kind = FETCH_MEMORY,
				 .base = arena_copy(arena, &base, sizeof(base)) };
	return *text != '-' && *text && parse_signed(number, &fetch->number);
}

static bool parse_string_constant(const char *text, struct fetch *fetch)
{
	size_t length = strlen(text);

	*fetch = (struct fetch){ .kind = FETCH_VERBATIM, .name = text };
	for (size_t i = 2; i + 1 < length; i++)
		if (text[i] <= ' ' || text[i] > '~' || strchr("#\";:", text[i]))
			return false;
	return length >= 3 && text[length - 1] == '"';
}

static const struct fetch *parse_fetch(struct arena *arena, const char *text, unsigned int depth);

/* +OFFSET(FETCH), -OFFSET(FETCH), +uOFFSET(FETCH) */
static bool parse_dereference(struct arena *arena, const char *text, unsigned int depth,
			      struct fetch *fetch)
{
	const char *open = strchr(text, '('), *digits = text + 1;

	*fetch = (struct fetch){ .kind = FETCH_MEMORY, .is_user = take(&digits, 'u') };
	if (!open || !ends_with(open, ")") ||
	    !parse_signed(text_format(arena, "%c%.*s", *text, (int)(open - digits), digits),
			  &fetch->number))
		return false;
	fetch->base = parse_fetch(arena, text_slice(arena, open + 1, strlen(open) - 2), depth + 1);
	return fetch->base && !equal(fetch->base->name, "$comm") && !after_prefix(open + 1, "\\\"");
}

static const struct fetch *parse_fetch(struct arena *arena, const char *text, unsigned int depth)
{
	struct fetch fetch = { .kind = FETCH_CONSTANT };
	bool is_valid = false;

	if (depth > DEEPEST_FETCH)
		return NULL;
	if (*text == '%')
		return is_identifier(text + 1) ? fetch_register(arena, text + 1) : NULL;
	if (*text == '$')
		is_valid = parse_dollar(text, &fetch);
	else if (*text == '@')
		is_valid = parse_absolute(arena, text + 1, &fetch);
	else if (after_prefix(text, "\\\""))
		is_valid = parse_string_constant(text, &fetch);
	else if (*text == '\\')
		is_valid = parse_signed(text + 1, &fetch.number);
	else if (*text == '+' || *text == '-')
		is_valid = parse_dereference(arena, text, depth, &fetch);
	return is_valid ? arena_copy(arena, &fetch, sizeof(fetch)) : NULL;
}

/* Identifiers in C and Go may hold UTF-8. */
static size_t name_length(const char *text)
{
	size_t length = 0;

	while (is_word_char(text[length]) || (unsigned char)text[length] >= 0x80)
		length++;
	return length;
}

static bool take_step(struct arena *arena, const char **text, struct step *step)
{
	size_t length;

	*step = (struct step){ .kind = STEP_INDEX };
	if (take(text, '[')) {
		length = strcspn(*text, "]");
		*text += length;
		return parse_signed(text_slice(arena, *text - length, length), &step->index) &&
		       take(text, ']');
	}
	if (take(text, '.'))
		step->kind = STEP_MEMBER;
	else if (take(text, '-') && take(text, '>'))
		step->kind = STEP_ARROW;
	else
		return false;
	length = name_length(*text);
	step->name = text_slice(arena, *text, length);
	*text += length;
	return length;
}

static err_t parse_path(struct arena *arena, const char *text, struct request *request)
{
	size_t length = (*text == '$') + name_length(text + (*text == '$'));

	while (length && after_prefix(text + length, "::"))
		length += 2 + name_length(text + length + 2);
	if (!length || is_digit(*text))
		return syntax_error("'%s' is neither a variable nor a fetch argument", text);
	request->variable = text_slice(arena, text, length);
	for (const char *rest = text + length; *rest;) {
		struct step step;

		if (request->steps.count == MOST_STEPS)
			return syntax_error("'%.40s...' has more than %d steps", text, MOST_STEPS);
		if (equal(request->variable, "str") && *rest == '(')
			return with_hint(
				syntax_error("'%s' calls a function", text),
				"a string is written VALUE:string, and bpftrace's arg0 is $arg1");
		if (!take_step(arena, &rest, &step))
			return syntax_error(
				"'%s' is not a variable followed by ->MEMBER, .MEMBER or [N]",
				text);
		vec_push(arena, &request->steps, step);
	}
	return NULL;
}

static err_t parse_value(struct arena *arena, const char *text, struct request *request)
{
	if (equal(text, "$params") || equal(text, "$vars") || equal(text, "$arg*")) {
		request->kind = equal(text, "$vars") ? REQUEST_VARS : REQUEST_PARAMS;
		if (request->name || request->cast_text)
			return syntax_error(
				"%s stands for several values, and takes no name or type", text);
		return NULL;
	}
	if (!*text || !strchr("%@\\+-", *text)) {
		TRY(parse_path(arena, text, request));
		if (*text != '$')
			return NULL;
		text = request->variable;
	}
	request->kind = REQUEST_RAW;
	request->raw = parse_fetch(arena, text, 0);
	if (!request->raw && equal(text, "$arg0"))
		return with_hint(syntax_error("there is no $arg0"), "arguments count from $arg1");
	if (!request->raw && *text == '$' && !after_prefix(text, "$arg") && strlen(text) <= 4)
		return with_hint(syntax_error("'%s' is not a fetch argument", text),
				 "a register is written %%%s", text + 1);
	if (!request->raw)
		return with_hint(
			syntax_error("'%.80s' is not a fetch argument", text),
			"the forms are %%REG, +OFF(FETCH), @ADDR, @SYMBOL, \\NUMBER, $argN, "
			"$retval, $caller, $stack, $stackN and $comm");
	if (request->steps.count && request->raw->kind != FETCH_ARGUMENT &&
	    request->raw->kind != FETCH_RETVAL)
		return syntax_error("%s has no members or elements", text);
	return NULL;
}

static char *find_type_colon(char *text)
{
	char *colon = strchr(text, ':');

	while (colon && colon[1] == ':')
		colon = strchr(colon + 2, ':');
	return colon;
}

err_t parse_request(struct arena *arena, const char *word, struct request *request)
{
	char *text = text_copy(arena, word), *mark = text + strcspn(text, "=\\");

	*request = (struct request){};
	if (*mark == '=') {
		*mark = '\0';
		request->name = text;
		text = mark + 1;
		if (!is_identifier(request->name))
			return syntax_error("the argument name '%s' is not a C identifier",
					    request->name);
	}
	if (*text && ends_with(text + 1, "@user")) {
		request->is_user = true;
		*strrchr(text, '@') = '\0';
	}
	mark = find_type_colon(text);
	if (mark) {
		*mark = '\0';
		request->cast_text = mark + 1;
		TRY(parse_cast(request->cast_text, &request->cast));
	}
	request->text = text;
	return parse_value(arena, text, request);
}
