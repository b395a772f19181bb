// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/elf/section.h"

/* ELFCOMPRESS_ZSTD, which older versions of <elf.h> lack. */
#define COMPRESS_ZSTD 2
/* The best ratio that zlib can reach. No real debug section comes near it, even with zstd. */
#define LARGEST_RATIO 1032
#define ALWAYS_ALLOWED ((size_t)1 << 20)

err_t section_packing(const struct binary *binary, const struct section *section,
		      struct packed_section *packed)
{
	struct reader reader = binary_reader(binary, section_bytes(binary, section));
	size_t word = binary->machine.word_size;
	uint64_t type = ELFCOMPRESS_ZLIB, size;

	*packed = (struct packed_section){ COMPRESSION_NONE,
					   { reader.at, reader.left },
					   reader.left };
	if (section->header.sh_flags & SHF_COMPRESSED) {
		/* Elf32_Chdr or Elf64_Chdr: the type, padded to a word; the size; the alignment. */
		type = read_number(&reader, 4);
		read_skip(&reader, word - 4);
		size = read_number(&reader, word);
		read_skip(&reader, word);
	} else if (after_prefix(section->name, ".zdebug_")) {
		/* "ZLIB", and then the size, which is big-endian on every machine. */
		reader.big_endian = true;
		read_skip(&reader, 4);
		size = read_number(&reader, 8);
	} else {
		return NULL;
	}
	if (reader.overrun || (type != ELFCOMPRESS_ZLIB && type != COMPRESS_ZSTD))
		return fail(SDTPROBE_EFILE, "%s of %s is damaged, or compressed in an unknown way",
			    section->name, binary->path);
	if (size > LARGEST_EXPANSION ||
	    (size > ALWAYS_ALLOWED && size / LARGEST_RATIO > reader.left))
		return fail(SDTPROBE_EFILE,
			    "%s of %s would expand from %zu to %ju bytes, past the limit",
			    section->name, binary->path, reader.left, (uintmax_t)size);
	*packed = (struct packed_section){ type == COMPRESS_ZSTD ? COMPRESSION_ZSTD
								 : COMPRESSION_ZLIB,
					   { reader.at, reader.left },
					   size };
	return NULL;
}

bool section_expand(const struct packed_section *packed, uint8_t *out)
{
	if (packed->compression)
		return decompress_exactly(packed->compression, packed->bytes, out, packed->size);
	if (packed->size)
		memcpy(out, packed->bytes.at, packed->size);
	return true;
}

struct bytes section_expanded(struct arena *arena, const struct binary *binary,
			      const struct section *section)
{
	struct packed_section packed;
	uint8_t *out;

	if (!section || failed(section_packing(binary, section, &packed)))
		return (struct bytes){};
	if (!packed.compression)
		return packed.bytes;
	out = arena_alloc(arena, 1, packed.size);
	return section_expand(&packed, out) ? (struct bytes){ out, packed.size } : (struct bytes){};
}
