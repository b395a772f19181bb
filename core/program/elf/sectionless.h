/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Support for ELF files without section headers, as sstrip leaves them. */
#pragma once

#include "program/elf/binary.h"

/*
 * Reconstructs the sections that a running program needs (dynamic symbols, their versions,
 * relocations and .eh_frame), so that other code can read them as usual. @dynamic is PT_DYNAMIC and
 * @frame_index is PT_GNU_EH_FRAME, each zeroed if the file lacks it.
 */
void infer_sections(struct binary *binary, const GElf_Phdr *dynamic, const GElf_Phdr *frame_index);
