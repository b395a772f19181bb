// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/storage.h"

bool is_same_storage(const struct storage *a, const struct storage *b)
{
	return a->kind == b->kind && a->size == b->size && a->count == b->count &&
	       a->bit_width == b->bit_width && a->bit_offset == b->bit_offset;
}

const char *storage_name(struct arena *arena, const struct storage *storage)
{
	static const char *const numbers[][4] = {
		[STORE_UNSIGNED] = { "u8", "u16", "u32", "u64" },
		[STORE_SIGNED] = { "s8", "s16", "s32", "s64" },
		[STORE_HEX] = { "x8", "x16", "x32", "x64" },
	};
	static const char *const words[] = {
		[STORE_STRING] = "string",   [STORE_USER_STRING] = "ustring",
		[STORE_SYMBOL] = "symbol",   [STORE_SYMBOL_NAME] = "symstr",
		[STORE_DENTRY_NAME] = "%pd", [STORE_FILE_NAME] = "%pD",
	};
	const char *element = words[storage->kind];

	if (storage->kind == STORE_BITFIELD)
		element = text_format(arena, "b%u@%u/%u", storage->bit_width, storage->bit_offset,
				      8 * storage->size);
	else if (!element)
		element = numbers[storage->kind ?: STORE_HEX][__builtin_ctz(storage->size | 8)];
	return storage->count ? text_format(arena, "%s[%u]", element, storage->count) : element;
}
