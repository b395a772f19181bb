// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/code/program.h"

#include "program/elf/golang.h"
#include "program/loader/search_path.h"

struct program *program_new(struct binary *binary)
{
	struct arena *arena = binary->context->arena;

	return arena_make(arena, struct program, .arena = arena, .binary = binary,
			  .frames = frames_new(binary),
			  .decoder = decoder_new(arena, binary->arch, binary->machine.big_endian),
			  .go_version = go_version(binary),
			  .has_text_relocations = has_text_relocations(binary),
			  .symbols.arena = arena);
}

struct program *program_new_alone(struct binary *binary)
{
	struct program *program = program_new(binary);

	program->has_debug = true;
	return program;
}

struct debug_search *program_debug(struct program *program)
{
	if (!program->has_debug) {
		program->has_debug = true;
		debug_search_binary(&program->debug, program->binary);
		debug_search_debuginfod(&program->debug);
	}
	return &program->debug;
}

struct symbols *program_symbols(struct program *program)
{
	const struct binary *binary = program->binary, *other;
	err_t error;

	if (program->has_symbols)
		return &program->symbols;
	program->has_symbols = true;
	symbols_read(&program->symbols, binary, binary);
	if (section_bytes(binary, binary_section(binary, ".symtab")).size)
		return &program->symbols;
	other = program_debug(program)->with_symbols;
	if (other) {
		symbols_read(&program->symbols, binary, other);
	} else if (program->go_version) {
		symbols_read_go(&program->symbols, binary);
	} else {
		error = symbols_read_minidebug(&program->symbols, binary);
		if (error)
			say(binary->context, SDTPROBE_WARNING, "%s",
			    error_text(program->arena, error));
	}
	return &program->symbols;
}

const struct slots *program_slots(struct program *program)
{
	if (!program->has_slots)
		program->slots = slots_read(program->arena, program->binary);
	program->has_slots = true;
	return &program->slots;
}

bool program_mentions(struct program *program, const char *name)
{
	struct symbols *symbols = program_symbols(program);

	return strings_contain(&symbols->imports, name) || symbols_find(symbols, name);
}

bool program_is_c_library(const struct program *program)
{
	struct strings names = dynamic_strings(program->arena, program->binary, DT_SONAME);
	const char *name = names.count ? names.at[0] : base_name(program->binary->path);

	return library_is_called(name, "libc") || after_prefix(name, "ld-linux") ||
	       after_prefix(name, "ld64.so");
}

static void add_code(struct arena *arena, struct code_sections *code, vaddr_t address,
		     struct bytes bytes)
{
	if (bytes.size)
		vec_push(arena, code, (struct code_section){ address, bytes });
}

struct code_sections program_code(struct arena *arena, const struct program *program)
{
	const struct binary *binary = program->binary;
	struct code_sections code = {};

	if (binary->has_inferred_sections || !binary->sections.count) {
		vec_each(segment, &binary->segments)
			if (segment->is_code)
				add_code(arena, &code, segment->address,
					 binary_bytes_at(binary, segment->address));
		return code;
	}
	vec_each(section, &binary->sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			add_code(arena, &code, section->header.sh_addr,
				 section_bytes(binary, section));
	return code;
}

bool program_decode(struct program *program, vaddr_t address, struct instruction *instruction)
{
	if (!decode(program->decoder, binary_bytes_at(program->binary, address), address,
		    instruction))
		return false;
	for (vaddr_t at = address;
	     program->has_text_relocations && at < instruction_end(instruction); at++)
		if (slot_at(program_slots(program), at))
			instruction->hazard = HAZARD_RELOCATED;
	return true;
}

bool program_is_surely_harmless(const struct program *program, vaddr_t address)
{
	const struct arch *arch = program->binary->arch;

	return arch->is_surely_harmless && !program->has_text_relocations &&
	       arch->is_surely_harmless(binary_bytes_at(program->binary, address));
}

bool program_may_jump_to(const struct program *program, struct range range, vaddr_t target)
{
	struct bytes code = binary_bytes_at(program->binary, range.start);
	const struct arch *arch = program->binary->arch;

	code.size = MINIMUM(code.size, range.end - range.start);
	return !arch->may_jump_to || arch->may_jump_to(code, target - range.start);
}

bool program_extent(struct program *program, vaddr_t address, struct range *extent)
{
	const struct symbol *symbol = symbols_function_at(program_symbols(program), address);

	if (!symbol || !symbol->size)
		return frames_extent_at(program->frames, address, extent);
	*extent = (struct range){ symbol->address, symbol->address + symbol->size };
	return true;
}
