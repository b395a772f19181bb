// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/type_suffix.h"

#define LONGEST_ARRAY 64

static const struct {
	const char *name;
	enum storage_kind storage;
	unsigned int size;
	enum display_kind display;
} named_types[] = {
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
	{ "symbol", STORE_SYMBOL, 0, SHOW_SYMBOL },
	{ "symstr", STORE_SYMBOL_NAME, 0, SHOW_STRING },
	{ "%pd", STORE_DENTRY_NAME, 0, SHOW_STRING },
	{ "%pD", STORE_FILE_NAME, 0, SHOW_STRING },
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

static bool take_bitfield(const char **text, struct type_suffix *suffix)
{
	struct storage *storage = &suffix->storage;

	*suffix = (struct type_suffix){ { .kind = STORE_BITFIELD }, SHOW_UNSIGNED };
	storage->bit_width = take_small_number(text);
	if (!take(text, '@'))
		return false;
	storage->bit_offset = take_small_number(text);
	return take(text, '/') && take_size(text, storage) && storage->bit_width &&
	       storage->bit_width + storage->bit_offset <= 8 * storage->size;
}

static bool take_element_type(const char **text, struct type_suffix *suffix)
{
	if (**text == 'b' && is_digit((*text)[1]))
		return take(text, 'b') && take_bitfield(text, suffix);
	for (size_t i = 0; i < ARRAY_SIZE(named_types); i++) {
		const char *name = named_types[i].name, *rest = after_prefix(*text, name);
		bool has_size = rest && !name[1] && is_digit(*rest);

		if (!rest || (!has_size && is_word_char(*rest)))
			continue;
		*suffix = (struct type_suffix){ { .kind = named_types[i].storage,
						  .size = named_types[i].size },
						named_types[i].display };
		*text = rest;
		return !has_size || take_size(text, &suffix->storage);
	}
	return false;
}

err_t parse_type_suffix(const char *text, struct type_suffix *suffix)
{
	const char *rest = text;
	bool is_valid = take_element_type(&rest, suffix);

	if (is_valid && take(&rest, '[')) {
		suffix->storage.count = take_small_number(&rest);
		if (!take(&rest, ']') || !suffix->storage.count ||
		    suffix->storage.count > LONGEST_ARRAY)
			return syntax_error("the array in '%s' must have 1 to %d elements", text,
					    LONGEST_ARRAY);
	}
	if (is_valid && !*rest)
		return NULL;
	return with_hint(syntax_error("'%s' is not a type", text),
			 "types are u8..u64, s8..s64, x8..x64, u, s, x, string, ustring, "
			 "bWIDTH@OFFSET/SIZE, errno, bool, char, f32, f64, sym, TYPE[N], "
			 "whole, bytes(N), ipv4, ipv6 and be16..be64");
}
