// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/elf/markers.h"

#define NT_STAPSDT 3

static bool read_marker(const struct binary *binary, struct bytes content, struct marker *marker)
{
	const struct section *base = binary_section(binary, ".stapsdt.base");
	struct reader reader = binary_reader(binary, content);
	size_t word = binary->machine.word_size;
	vaddr_t linked_base;

	marker->address = read_number(&reader, word);
	linked_base = read_number(&reader, word);
	marker->semaphore = read_number(&reader, word);
	marker->provider = read_string(&reader);
	marker->name = read_string(&reader);
	marker->operands = read_string(&reader);
	/*
	 * prelink and its like move the code without updating the ELF notes. Each records where
	 * .stapsdt.base was at link time, which shows how far everything has moved.
	 */
	if (base && linked_base && marker->address) {
		marker->address += base->header.sh_addr - linked_base;
		if (marker->semaphore)
			marker->semaphore += base->header.sh_addr - linked_base;
	}
	return !reader.overrun;
}

/*
 * If the linker discards a marker's code, the ELF note stays behind. Its address is then 0, -1, or
 * the offset within the lost section.
 */
static bool was_kept(const struct binary *binary, const struct marker *marker)
{
	return marker->address && binary_is_code(binary, marker->address);
}

err_t markers_read(struct arena *arena, const struct binary *binary, struct markers *markers)
{
	*markers = (struct markers){};
	vec_each(section, &binary->sections) {
		struct reader notes = binary_reader(binary, section_bytes(binary, section));

		while (notes.left && equal(section->name, ".note.stapsdt")) {
			struct elf_note note;
			struct marker marker;
			bool is_whole = read_elf_note(&notes, &note);

			if (is_whole && (note.type != NT_STAPSDT || !equal(note.owner, "stapsdt")))
				continue;
			if (!is_whole || !read_marker(binary, note.content, &marker))
				return fail(SDTPROBE_EFILE, "the marker notes of %s are damaged",
					    binary->path);
			if (was_kept(binary, &marker))
				vec_push(arena, markers, marker);
		}
	}
	return NULL;
}

const char *semaphore_problem(const struct binary *binary, vaddr_t semaphore)
{
	const struct segment *home = binary_segment_at(binary, semaphore);
	uint64_t page_mask = ~((uint64_t)binary->arch->largest_page - 1);
	struct file_offset offset;

	if (!binary_offset_of(binary, semaphore, &offset) || !home->is_writable)
		return "it is not in the file's writable data";
	if (offset.bytes & 1)
		return "it is at an odd offset";
	/*
	 * The kernel raises the counter in the first writable mapping of its page of the
	 * file. If an earlier segment shares that page, as lld's RELRO does, the program
	 * reads another mapping.
	 */
	for (const struct segment *other = binary->segments.at; other < home; other++)
		if (other->is_writable && other->file_size &&
		    (other->offset & page_mask) <= offset.bytes &&
		    ((other->offset + other->file_size - 1) & page_mask) >=
			    (offset.bytes & page_mask))
			return "its page is mapped twice, and in a newly started process the "
			       "kernel "
			       "raises the wrong copy (link with -z separate-loadable-segments)";
	return NULL;
}
