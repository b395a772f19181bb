// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Stands in for Capstone in our two programs, and loads the real one at the first call. Its 80,000
 * relocations take 2 ms and 5 MiB, and most runs decode nothing: see x86_sieves.c. The libraries
 * and the static build link Capstone as usual, and leave this file out.
 */
#include <capstone.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "base/exhaustion.h"

/* The Makefile leaves it undefined where there is no shared library to load. */
#ifdef CAPSTONE_SONAME

/* The program ends as it would have at its start, had the loader missed the library. */
static void *find_function(const char *name)
{
	void *library, *function;

	errno = 0;
	library = dlopen(CAPSTONE_SONAME, RTLD_NOW);
	function = library ? dlsym(library, name) : NULL;
	if (function)
		return function;
	bail_out_if_exhausted();
	fprintf(stderr, "sdtprobe: cannot load Capstone: %s\n", dlerror());
	exit(127);
}

#define FORWARD(function, ...)                                 \
	static typeof(function) *real;                         \
	real = real ?: (typeof(real))find_function(#function); \
	return real(__VA_ARGS__)

cs_err cs_open(cs_arch arch, cs_mode mode, csh *handle)
{
	FORWARD(cs_open, arch, mode, handle);
}

cs_err cs_close(csh *handle)
{
	FORWARD(cs_close, handle);
}

cs_err cs_option(csh handle, cs_opt_type type, size_t value)
{
	FORWARD(cs_option, handle, type, value);
}

cs_insn *cs_malloc(csh handle)
{
	FORWARD(cs_malloc, handle);
}

void cs_free(cs_insn *insn, size_t count)
{
	FORWARD(cs_free, insn, count);
}

const char *cs_reg_name(csh handle, unsigned int reg_id)
{
	FORWARD(cs_reg_name, handle, reg_id);
}

bool cs_disasm_iter(csh handle, const uint8_t **code, size_t *size, uint64_t *address,
		    cs_insn *insn)
{
	FORWARD(cs_disasm_iter, handle, code, size, address, insn);
}

bool cs_insn_group(csh handle, const cs_insn *insn, unsigned int group_id)
{
	FORWARD(cs_insn_group, handle, insn, group_id);
}

cs_err cs_regs_access(csh handle, const cs_insn *insn, cs_regs regs_read, uint8_t *regs_read_count,
		      cs_regs regs_write, uint8_t *regs_write_count)
{
	FORWARD(cs_regs_access, handle, insn, regs_read, regs_read_count, regs_write,
		regs_write_count);
}

#endif
