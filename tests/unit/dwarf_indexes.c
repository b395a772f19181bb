// SPDX-License-Identifier: LGPL-2.1-or-later
/* The indexes of names, and the search for scopes, against libdw's plain walk. */
#include "program/dwarf/internal.h"
#include "program/dwarf/naming.h"
#include "program/elf/query.h"
#include "program/target.h"
#include "unit.h"

/* A large file is sampled. */
#define MOST_SAMPLES 150

/* In the last three, a function's name may be in another unit or another file. */
static char *fixtures[] = {
	"zoo",	"idioms.gcc-O2", "idioms.clang-O2", "idioms.names", "idioms.lines",
	"till", "till.v0",	 "shapes.lto",	    "values.dwz",   "values.gcc-split",
	NULL
};

static struct debuginfo *open_debuginfo(const char *path)
{
	struct debuginfo *debuginfo;
	struct binary *binary;

	ASSERT_OK(binary_open(&context, OUR_ROOT, path, &binary));
	debuginfo = target_debuginfo(user_target_new(binary, NULL));
	REQUIRE(debuginfo);
	return debuginfo;
}

static bool any_name(UNUSED const struct function_names *names, UNUSED void *data)
{
	return true;
}

static struct function_copies all_copies(struct debuginfo *plain)
{
	debuginfo_use_plain_walk(plain);
	return debuginfo_matching(plain, &(struct name_test){ .passes = any_name });
}

struct sought {
	struct debuginfo *debuginfo;
	struct name_query query;
};

/* This has no shortcut of its own: the hints are what is being tested. */
static bool fits(const struct function_names *names, void *data)
{
	const struct sought *sought = data;
	struct name_query query = sought->query;
	SCRATCH(scratch, arena);
	const char *function;

	query.arena = scratch;
	query.scope_hint = "";
	return name_fit(&query,
			names->linkage_name && is_mangled(names->linkage_name)
				? names->linkage_name
				: scoped_name(scratch, sought->debuginfo, names->origin,
					      names->name),
			&function) > FIT_NONE;
}

static const char *fitting_entries(struct debuginfo *debuginfo, const char *text, bool is_glob)
{
	struct sought sought = { debuginfo, name_query(arena, text, is_glob) };
	const char *scope = sought.query.scope_hint;
	struct function_copies copies =
		is_glob ? debuginfo_matching(debuginfo,
					     &(struct name_test){ fits, &sought, scope, 0 })
			: debuginfo_named_in(debuginfo, sought.query.identifier, scope);
	TEXT(entries, arena);

	text_add(&entries, text);
	vec_each(each, &copies)
		if (fits(&(struct function_names){ (*each)->name, (*each)->linkage_name,
						   (*each)->function },
			 &sought))
			text_addf(&entries, " %jx", (uintmax_t)(*each)->entry);
	return text_string(&entries);
}

static void the_stored_index_loses_no_copy(void)
{
	size_t scoped = 0;

	for (char **path = given_files ?: fixtures; *path; path++) {
		struct debuginfo *plain = open_debuginfo(*path), *fast = open_debuginfo(*path);
		struct function_copies all = all_copies(plain);
		size_t globs = 0;
		struct map asked = {};

		store_index(fast);
		for (size_t i = 0; i < all.count; i += 1 + all.count / MOST_SAMPLES) {
			const char *name =
				generic_name(arena, source_name_of_copy(arena, all.at[i], false));
			struct name_query query = name_query(arena, name, false);
			const char *glob =
				text_format(arena, "%.*s*",
					    (int)(strlen(name) - strlen(query.identifier)), name);

			scoped += !!*query.scope_hint;
			/* The table of all names would take the index's place. */
			fast->sifted = (struct map){};
			expect_text(fitting_entries(fast, name, false),
				    fitting_entries(plain, name, false));
			if (*query.scope_hint && set_add(arena, &asked, glob) && globs++ < 4)
				expect_text(fitting_entries(fast, glob, true),
					    fitting_entries(plain, glob, true));
		}
		CU_ASSERT(fast->stored_index.size && !fast->has_table);
	}
	CU_ASSERT(scoped > 50 || given_files);
}

static void scopes_equal_those_of_libdw(void)
{
	for (char **path = given_files ?: fixtures; *path; path++) {
		struct debuginfo *debuginfo = open_debuginfo(*path);
		struct function_copies all = all_copies(debuginfo);

		for (size_t i = 0; i < all.count; i += 1 + all.count / MOST_SAMPLES) {
			Dwarf_Die die, *scopes = NULL;
			struct dies around;
			int count;

			REQUIRE(die_at(debuginfo, all.at[i]->function, &die));
			around = dies_around(arena, debuginfo, &die);
			/* It gives the DIE itself first and its unit last, and enters no union. */
			count = dwarf_getscopes_die(&die, &scopes);
			CU_ASSERT(count > 0 ? around.count == (size_t)count - 2 : around.count > 0);
			for (int n = 0; n < count - 2 && (size_t)n < around.count; n++)
				CU_ASSERT_PTR_EQUAL(around.at[n].addr, scopes[count - 2 - n].addr);
			free(scopes);
		}
	}
}

/* That no copy is lost by it is for oracles.c to show. */
static void debug_names_rule_units_out(void)
{
	for (char **path = (char *[]){ "shapes.names", "shapes.names-lto", NULL }; *path; path++) {
		struct debuginfo *debuginfo = open_debuginfo(*path);
		bool *may_define = every_unit(arena, debuginfo);

		REQUIRE(debuginfo->units.count == 2);
		ask_debug_names(debuginfo, &(struct function_query){ "main", "", false },
				may_define);
		CU_ASSERT(may_define[0] && !may_define[1]);
	}
}

SUITE(dwarf_indexes, TEST(the_stored_index_loses_no_copy), TEST(scopes_equal_those_of_libdw),
      TEST(debug_names_rule_units_out));
