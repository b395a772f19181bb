/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One table of symbols, merged from every source that a file has, and lookups by name and by
 * address. symtab.c and golang.c fill the table, and symbols.c searches it.
 */
#pragma once

#include "base/map.h"
#include "program/elf/binary.h"

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_IFUNC,
	SYMBOL_DATA,
	SYMBOL_THREAD_LOCAL,
	SYMBOL_LABEL, /* has no type: hand-written code, or a linker's mark */
};

struct symbol {
	const char *name;    /* without its version */
	const char *version; /* or NULL */
	const char *file;    /* the source file of a local symbol, or NULL */
	vaddr_t address;
	uint32_t size;
	uint8_t kind;		     /* an enum symbol_kind */
	uint8_t entry_offset;	     /* to the local entry point, on POWER */
	bool is_default_version : 1; /* name@@VERSION, which new programs link to */
	bool is_local : 1;
	bool is_weak : 1;
	bool is_exported : 1; /* in .dynsym, and not local */
	bool is_thumb : 1;    /* 32-bit Arm's flag, which has been taken out of the address */
	bool is_per_cpu : 1;  /* known only for the symbols of kallsyms */
};

struct symbol_refs VEC(const struct symbol *);

/* The same symbol may appear once for each source. */
struct symbols {
	struct arena *arena;
	struct VEC(struct symbol) all;
	struct strings imports; /* the names that .dynsym leaves undefined */
	/* Indexes are built once enough lookups have been made to pay for them. */
	uint32_t *first_of_stem, *next_of_stem; /* hash chains, of 1 + an index */
	struct symbol_refs by_address;		/* code only */
	unsigned int stem_lookups, address_lookups;
};

/* Adds .dynsym and .symtab of @source, which is @binary itself or its debug file. */
void symbols_read(struct symbols *symbols, const struct binary *binary,
		  const struct binary *source);
/* Adds the symbols of MiniDebugInfo, a compressed ELF file in .gnu_debugdata, if there is one. */
err_t symbols_read_minidebug(struct symbols *symbols, const struct binary *binary);

static inline bool symbol_is_code(const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_IFUNC;
}

/* The first address that every call runs. On POWER, local calls skip the function's start. */
static inline vaddr_t symbol_entry(const struct symbol *symbol)
{
	return symbol->address + symbol->entry_offset;
}

/*
 * The symbols with the same stem as @name. A stem is the text before the first dot, so "f" finds f,
 * f.cold and f.isra.0.
 */
struct symbol_refs symbols_with_stem(struct symbols *symbols, const char *name);
/* A symbol of exactly that name, global if there is one. */
const struct symbol *symbols_find(struct symbols *symbols, const char *name);
/*
 * The nearest symbol that starts at or before @address, and its aliases: of functions if @code,
 * else of data. They need not reach as far as @address.
 */
struct symbol_refs symbols_starting_before(struct symbols *symbols, vaddr_t address, bool code);
/* The best-named function that covers @address, or NULL. */
const struct symbol *symbols_function_at(struct symbols *symbols, vaddr_t address);
/* Whether @a is the better name of two aliases. */
bool symbol_is_preferred(const struct symbol *a, const struct symbol *b);
