// SPDX-License-Identifier: LGPL-2.1-or-later
/* The ELF, DWARF, marker and Go readers, and all that resolves probes from them. */
#include "engine/tracefs/spelling.h"
#include "fuzz.h"
#include "program/elf/golang.h"
#include "resolve/browse/browse.h"

static void ignore_function(UNUSED const struct sdtprobe_function *function, UNUSED void *data)
{
}

static void ignore_scope(UNUSED const struct sdtprobe_scope *scope, UNUSED void *data)
{
}

/* Whatever the file says, a definition stays one line within the kernel's limit. */
static err_t resolve_one(struct resolver resolver, const char *text)
{
	struct probe_spec spec;
	struct events events;

	resolver.spec = &spec;
	TRY(parse_probe(resolver.arena, text, &spec));
	TRY(resolve_probe(&resolver, &events));
	vec_each(event, &events) {
		vec_each(site, &(*event)->sites) {
			const char *line = spell_definition(resolver.arena, *event, site);

			if (strpbrk(line, "\n#") || strlen(line) > 4094)
				abort();
		}
	}
	return NULL;
}

static err_t exercise(const struct context *context, struct bytes image)
{
	/* Names come first: after a wildcard every unit is indexed, and nothing is sieved. */
	static const char *const probes[] = { "visit:6 item->next->grid[1] total",
					      "values.c:31 sum",
					      "pick",
					      "calc@V1+3",
					      "shop::Cart::add(long) this->items",
					      "* $vars",
					      "*%return $retval",
					      "%*:*",
					      "*@plt" };
	struct target_set set = { .group = "g", .abilities = &USUAL_ABILITIES };
	struct resolver resolver = { .context = context, .arena = context->arena, .targets = &set };
	struct sdtprobe_list_opts opts = { .ranges = true, .externs = true };
	struct binary *binary;

	TRY(binary_of_bytes(context, "/fuzzed", image, &binary));
	vec_push(context->arena, &set.all, user_target_new(binary, NULL));
	symbols_read_go(&(struct symbols){ .arena = context->arena }, binary);
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		sdtprobe_error_free(resolve_one(resolver, probes[i]));
	TRY(browse_functions(&resolver, &opts, ignore_function, NULL));
	return browse_variables(&resolver, "visit", &opts, ignore_scope, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct context context = { .arena = arena_new() };

	sdtprobe_error_free(guarded(
		exercise(&context, (struct bytes){ arena_copy(context.arena, data, size), size })));
	arena_free(context.arena);
	return 0;
}
