// SPDX-License-Identifier: LGPL-2.1-or-later
/* Probe, line and filter text, marker operands, and mangled names. */
#include <elf.h>

#include "fuzz.h"
#include "program/arch/marker_operands.h"
#include "program/elf/query.h"
#include "syntax/filter.h"
#include "syntax/probe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const unsigned int machines[] = { EM_X86_64, EM_AARCH64, EM_PPC64, EM_RISCV };
	SCOPED_ARENA(arena, arena_new());
	const char *text = text_slice(arena, (const char *)data, size), *function;
	struct name_query query = name_query(arena, text, false);
	const struct filter *filter;

	sdtprobe_error_free(parse_probe(arena, text, &(struct probe_spec){}));
	sdtprobe_error_free(parse_line_range(arena, text, &(struct line_range){}));
	if (!failed(parse_filter(arena, text, &filter)))
		filter_passes(filter, "probe:name");
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		parse_marker_operands(arena, arch_of_elf(machines[i], 8), text);
	name_fit(&query, "_ZN1a1fIiEEvT_", &function);
	query = name_query(arena, "a::f(int)", false);
	name_fit(&query, text, &function);
	return 0;
}
