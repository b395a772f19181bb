// SPDX-License-Identifier: LGPL-2.1-or-later
/* The ELF, DWARF, marker and Go readers, and all that resolves probes from them. */
#include "engine/tracefs/lowering.h"
#include "engine/tracefs/spelling.h"
#include "fuzz.h"
#include "program/elf/golang.h"
#include "resolve/browse/browse.h"
#include "resolve/resolve.h"

static const struct abilities abilities = USUAL_ABILITIES;

static void ignore_function(UNUSED const struct sdtprobe_function *function, UNUSED void *data)
{
}

static void ignore_scope(UNUSED const struct sdtprobe_scope *scope, UNUSED void *data)
{
}

/* Whatever the file says, a definition stays one line within the kernel's limit. */
static err_t resolve_one(const struct context *context, struct target_set *set, const char *text)
{
	struct lowering lowering = lowering_start(context, &abilities, true);
	struct resolver resolver = resolver_for(context, set, &lowering.engine, NULL);
	struct probe_spec spec;

	resolver.spec = &spec;
	TRY(parse_probe(resolver.arena, text, &spec));
	TRY(resolve_probe(&resolver));
	lowering_finish(&lowering);
	vec_each(lowered, &lowering.events) {
		vec_each(site, &lowered->event->sites) {
			const char *line = spell_definition(resolver.arena, lowered->event, site);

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
	struct lowering lowering = lowering_start(context, &abilities, true);
	struct target_set set = { .group = "g" };
	struct resolver resolver = resolver_for(context, &set, &lowering.engine, NULL);
	struct sdtprobe_list_opts opts = { .ranges = true, .externs = true };
	struct binary *binary;

	TRY(binary_of_bytes(context, "/fuzzed", image, &binary));
	vec_push(context->arena, &set.all, user_target_new(binary, NULL));
	symbols_read_go(&(struct symbols){ .arena = context->arena }, binary);
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		sdtprobe_error_free(resolve_one(context, &set, probes[i]));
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
