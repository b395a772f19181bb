// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/fetch.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "program/arch/arch.h"

#define refuse(...) fail(SDTPROBE_EREFUSED, __VA_ARGS__)

#define MOST_WAYS 16

/* What is best said of an expression that no chain can fetch depends on where it came from. */
struct wording {
	const char *formula, *address;
};

#define COMPUTED_ADDRESS "its address is computed, and probes can only add a constant to a pointer"
#define INDEXED "its address has an index, and probes can neither add two registers nor scale one"

static const struct wording for_operands = { INDEXED, INDEXED };
static const struct wording for_values = { "it is computed from other values here, and the "
					   "kernel's own types cannot be applied to that",
					   COMPUTED_ADDRESS };
static const struct wording for_formulas = {
	"the compiler describes it by a loop, or by an operation whose result would not be certain",
	COMPUTED_ADDRESS
};

static err_t check_register(const struct machine_register *reg)
{
	if (reg->kind == REGISTER_GENERAL)
		return NULL;
	if (reg->kind == REGISTER_VECTOR && reg->name)
		return refuse("it is in %s, and probes cannot read vector registers", reg->name);
	if (reg->name)
		return refuse(
			"it is in %s, and probes cannot read vector or floating-point registers",
			reg->name);
	return refuse("it is in a floating-point or %s register, which probes cannot read",
		      reg->kind == REGISTER_VECTOR ? "vector" : "special");
}

/* Refuses the first thing that the kernel cannot do, in the order in which it would be done. */
static err_t check_chain(const struct expr *expr, const struct wording *wording)
{
	const struct wording of_address = { wording->address, wording->address };

	if (expr->kind == EXPR_ENTRY_VALUE)
		return refuse(WHY_ONLY_AT_ENTRY);
	if (expr->kind == EXPR_CONCAT)
		return refuse("it is split between several places");
	if (expr->kind == EXPR_BYTE_SWAP)
		return refuse("%s", wording->formula);
	if (expr->kind == EXPR_LOAD)
		wording = &of_address;
	expr_each_operand(operand, expr)
		TRY(check_chain(*operand, wording));
	switch (expr->kind) {
	case EXPR_UNAVAILABLE:
		return refuse("%s", expr->text);
	case EXPR_REGISTER:
		return check_register(&expr->reg);
	case EXPR_THREAD_POINTER:
	case EXPR_THREAD_LOCAL:
		return refuse("it is thread-local, and probes cannot read the thread pointer");
	case EXPR_PER_CPU_OFFSET:
		return refuse("it is per-CPU, and its address is not that of any CPU's copy");
	case EXPR_PID:
	case EXPR_TID:
		return refuse("%s", wording->formula);
	case EXPR_DURATION:
	case EXPR_CARRIED:
		return refuse("a trace event at the end of a call cannot follow a pointer of its "
			      "start");
	case EXPR_OPAQUE:
	case EXPR_CHOICE:
		return expr->text ? refuse("%s, which probes cannot record", expr->text)
				  : refuse("%s", wording->formula);
	case EXPR_BINARY:
		return expr_as_sum(expr).base == expr ? refuse("%s", wording->formula) : NULL;
	case EXPR_LOAD:
		expr = expr_as_sum(expr->operands[0]).base;
		return expr && expr->kind == EXPR_BITS ? refuse("%s", wording->address) : NULL;
	default:
		return NULL;
	}
}

static err_t check_form(const struct expr *expr, const struct wording *wording)
{
	const struct expr *last = expr_without_bits(expr);

	TRY(check_chain(expr, wording));
	/* An offset or a run-time address can only be followed, and not recorded. */
	return last->kind == EXPR_BINARY || is_static_base(last) ? refuse("%s", wording->formula)
								 : NULL;
}

bool is_one_fetch(const struct expr *expr)
{
	return !failed(check_form(expr, &for_values));
}

struct exprs choices_spelt_out(struct arena *arena, const struct expr *expr)
{
	struct exprs ways = {};

	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a load always has its address
	if (expr->kind == EXPR_CHOICE) {
		struct exprs others = choices_spelt_out(arena, expr->operands[2]);

		ways = choices_spelt_out(arena, expr->operands[1]);
		vec_each(other, &others)
			vec_push(arena, &ways, *other);
	} else if ((expr->kind == EXPR_LOAD || expr_as_sum(expr).offset) &&
		   expr_contains(expr, EXPR_CHOICE)) {
		struct expr node = *expr;

		ways = choices_spelt_out(arena, expr->operands[0]);
		vec_each(way, &ways) {
			node.operands[0] = *way;
			*way = expr_fold(arena, &node);
		}
	} else {
		vec_push(arena, &ways, expr);
	}
	return ways;
}

static err_t check_formula(struct arena *arena, const struct expr *expr, bool is_address,
			   const struct wording *wording)
{
	struct exprs ways = {};

	if (expr_contains(expr, EXPR_ENTRY_VALUE))
		return refuse(WHY_ONLY_AT_ENTRY);
	/* A trace knows these of each hit. */
	if (expr->kind == EXPR_PID || expr->kind == EXPR_TID || needs_call_start(expr))
		return NULL;
	for (size_t i = 0; i < MOST_OPERANDS && expr->operands[i]; i++)
		TRY(check_formula(arena, expr->operands[i],
				  expr->kind == EXPR_LOAD ||
					  (is_address && (expr->kind == EXPR_CHOICE ? i > 0 : !i)),
				  wording));
	if (expr->kind == EXPR_OPAQUE)
		return refuse("%s", wording->formula);
	if (!is_address && (expr->kind == EXPR_SYMBOL || expr->kind == EXPR_FILE_START))
		return refuse(
			"probes can read what is at that address, but cannot record the address");
	if (expr->kind == EXPR_LOAD)
		ways = choices_spelt_out(arena, expr);
	if (ways.count > MOST_WAYS)
		return refuse("it may be at more than %d addresses", MOST_WAYS);
	vec_each(way, &ways)
		TRY(check_chain(*way, wording));
	return expr->operands[0] ? NULL : check_chain(expr, wording);
}

err_t check_computable(struct arena *arena, const struct expr *expr)
{
	return check_formula(arena, expr, false, &for_formulas);
}

/* s390x alone has user addresses that are also the kernel's. */
bool has_one_address_space(const struct site *site)
{
	return site->arch->elf_machine != EM_S390;
}

err_t check_fetchable(const struct abilities *abilities, const struct context *context,
		      const struct capture *capture)
{
	const struct expr *expr = capture->value->expr;

	if (expr->kind == EXPR_SAVED_ARGUMENT && !abilities->arguments_at_return)
		return with_hint(
			refuse("$argN is known only at a function's entry, unless the kernel "
			       "saves it for the return"),
			"%s shows that as return-arguments; it is not counted on with %s",
			option_name(context, "sdtprobe_features()"),
			option_name(context, "sdtprobe_opts.offline"));
	return check_formula(context->arena, expr, false,
			     capture->is_marker_operand ? &for_operands : &for_formulas);
}

/* The fewest bytes of a register that hold its low @bits bits. */
static unsigned int bytes_holding(unsigned int bits, unsigned int word_size)
{
	unsigned int size = word_size;

	while (size > 1 && 4 * size >= bits)
		size /= 2;
	return size;
}

/* The kernel has no operation for some bits of a number. The field's type has to pick them. */
static err_t store_bits(const struct site *site, const struct value *value, struct storage *storage)
{
	const struct expr *bits = value->expr, *whole = expr_without_bits(bits);
	bool is_loaded = whole->kind == EXPR_LOAD;
	/* A narrower load at the same address would read the high bytes there. */
	bool is_misaddressed = is_loaded && bits != whole && site->machine.big_endian;

	if ((bits == whole && !is_loaded) || is_string_storage(storage) || storage->count)
		return NULL;
	if (storage->kind == STORE_BITFIELD || is_named_by_kernel(storage))
		return bits->shift ? refuse("it shares its word with other values") : NULL;
	if (!bits->shift && bits->width == value->display.bits && bits->width % 8 == 0 &&
	    is_storable_size(bits->width / 8) && !is_misaddressed) {
		storage->size = bits->width / 8;
		return NULL;
	}
	/* All of a register is there, so it can have the value's size, as other sites will have. */
	*storage = (struct storage){
		.kind = STORE_BITFIELD,
		.size = is_loaded ? whole->width / 8U
				  : MAXIMUM(bytes_holding(bits->shift + bits->width,
							  site->machine.word_size),
					    storage->size),
		.bit_width = bits->width,
		.bit_offset = bits->shift,
	};
	return NULL;
}

static err_t check_storage(struct arena *arena, const struct abilities *abilities,
			   const struct site *site, struct storage *storage)
{
	const char *name;

	if (storage->kind == STORE_USER_STRING && !abilities->user_strings)
		storage->kind = STORE_STRING;
	if (!is_named_by_kernel(storage))
		return NULL;
	name = storage_name(arena, &(struct storage){ .kind = storage->kind });
	if (!site->is_kernel)
		return with_hint(refuse(":%s is for kernel probes only", name),
				 ":sym names an address in a program");
	if (storage->kind == STORE_SYMBOL ||
	    (storage->kind == STORE_SYMBOL_NAME ? abilities->symbol_strings
						: abilities->dentry_names))
		return NULL;
	return fail(SDTPROBE_EKERNEL, "this kernel has no type %s", name);
}

struct speller {
	const struct site *site;
	struct text text;
	unsigned int loads, nesting;
	bool uses_file_offset, has_large_offset;
};

static void spell(struct speller *speller, const struct expr *expr);

/* Writes "+OFFSET(". Never -uOFFSET, whose sign the kernel drops. */
static void open_load(struct speller *speller, int64_t offset, bool is_user)
{
	text_addf(&speller->text, is_user ? "+u%" PRId64 "(" : "%+" PRId64 "(", offset);
	speller->nesting++;
	/* The kernel keeps it in an int. */
	speller->has_large_offset |= offset != (int32_t)offset;
}

static void spell_load_at_counter(struct speller *speller, int64_t offset)
{
	const struct arch *arch = speller->site->arch;

	open_load(speller, offset, false);
	text_addf(&speller->text, "%%%s)", arch_register(arch, arch->program_counter).name);
}

static void spell_load_at_file_offset(struct speller *speller, int64_t offset)
{
	text_addf(&speller->text, offset < 0 ? "@+%" PRId64 : "@+0x%" PRIx64, offset);
	speller->uses_file_offset = true;
}

/*
 * Data in a file that can be loaded anywhere is read at its distance from the program counter. The
 * kernel's own form, @+OFFSET, reads the wrong memory on some kernels, such as Debian's 6.1.176. So
 * that is the last resort: for a return probe, whose program counter is the caller's.
 */
static void spell_load_in_file(struct speller *speller, vaddr_t address)
{
	const struct site *site = speller->site;

	if (site->is_at_fixed_address)
		text_addf(&speller->text, "@0x%" PRIx64, address);
	else if (site->arch->program_counter != NO_REGISTER && !site->is_return_probe)
		spell_load_at_counter(speller, (int64_t)(address - site->address));
	else
		spell_load_at_file_offset(speller,
					  (int64_t)(address - site->address + site->offset.bytes));
}

static void spell_load(struct speller *speller, const struct expr *load)
{
	struct sum address = expr_as_sum(load->operands[0]);

	speller->loads++;
	if (!address.base) {
		text_addf(&speller->text, "@0x%" PRIx64, (uint64_t)address.offset);
	} else if (address.base->kind == EXPR_LINK_ADDRESS) {
		spell_load_in_file(speller, address.offset);
	} else if (address.base->kind == EXPR_FILE_START) {
		spell_load_at_file_offset(speller, address.offset);
	} else if (address.base->kind == EXPR_SYMBOL) {
		text_addf(&speller->text, address.offset ? "@%s%+" PRId64 : "@%s",
			  address.base->text, address.offset);
	} else {
		open_load(speller, address.offset, load->is_user);
		spell(speller, address.base);
		text_add_char(&speller->text, ')');
	}
}

const char *fetch_of_constant(struct arena *arena, int64_t number)
{
	return text_format(arena, "\\%" PRId64, number);
}

/* @expr has passed check_form(), and has no bit extraction. */
static void spell(struct speller *speller, const struct expr *expr)
{
	struct text *text = &speller->text;

	switch (expr->kind) {
	case EXPR_REGISTER:
		text_add_char(text, '%');
		return text_add(text, expr->reg.name);
	case EXPR_CONSTANT:
		return text_add(text, fetch_of_constant(text->arena, expr->number));
	case EXPR_STRING:
		return text_addf(text, "\\\"%s\"", expr->text);
	case EXPR_COMM:
		return text_add(text, "$comm");
	case EXPR_RESULT:
		return text_add(text, "$retval");
	case EXPR_SAVED_ARGUMENT:
		return text_addf(text, "$arg%" PRId64, expr->number);
	case EXPR_STACK:
		return text_add(text, "$stack");
	case EXPR_STACK_WORD:
		return text_addf(text, "$stack%" PRId64, expr->number);
	default:
		return spell_load(speller, expr);
	}
}

static bool has_wider_kernel(const struct site *site)
{
	struct utsname host;

	return !site->is_kernel && site->arch->elf_machine == EM_386 && !uname(&host) &&
	       equal(host.machine, "x86_64");
}

static err_t check_loads(const struct speller *speller, struct fetch_limits limits)
{
	if (speller->loads > 1 && has_wider_kernel(speller->site))
		return refuse("it takes a pointer from a 32-bit process's memory, which a 64-bit "
			      "kernel reads as 8 bytes");
	if (speller->nesting > limits.nesting)
		return refuse("it takes more than %u dereferences, the kernel's limit",
			      limits.nesting);
	return speller->has_large_offset ? refuse("its offset does not fit in 32 bits") : NULL;
}

/* Whether the kernel takes this fetch with this type. */
static err_t check_with_type(struct arena *arena, const struct fetch *fetch,
			     const struct expr *expr, struct fetch_limits limits)
{
	bool is_text = expr->kind == EXPR_COMM || expr->kind == EXPR_STRING;
	const struct storage *storage = &fetch->storage;
	const char *type = storage_name(arena, storage);

	if (is_text && (storage->kind != STORE_STRING || storage->count))
		return refuse("%s can only be a string", fetch->text);
	if ((is_string_storage(storage) || storage->count) && expr->kind != EXPR_LOAD && !is_text)
		return with_hint(refuse("%s must be read from memory",
					is_string_storage(storage) ? "a string" : "an array"),
				 "write +0(%s):%s", fetch->text, type);
	if (storage->count && expr->is_user)
		return refuse("the kernel cannot read an array from user memory");
	if (strlen(fetch->text) + 1 + strlen(type) > limits.length)
		return refuse("%s:%s is longer than %u characters, the kernel's limit", fetch->text,
			      type, limits.length);
	return NULL;
}

err_t lower_value(struct arena *arena, const struct abilities *abilities, const struct site *site,
		  const struct value *value, struct fetch *fetch)
{
	const struct expr *whole = expr_without_bits(value->expr);
	struct speller speller = { .site = site, .text.arena = arena };

	*fetch = (struct fetch){ .storage = value->storage };
	if (whole->kind == EXPR_STRING && !site->is_kernel)
		return refuse("a uprobe records a string constant as (fault)");
	if (is_string_storage(&value->storage) && value->storage.count && whole->kind != EXPR_LOAD)
		return refuse("an array must be read from memory");
	TRY(check_form(value->expr, &for_values));
	TRY(store_bits(site, value, &fetch->storage));
	TRY(check_storage(arena, abilities, site, &fetch->storage));
	if (whole->kind == EXPR_CONSTANT && !abilities->constants)
		return fail(SDTPROBE_EKERNEL,
			    "it is a constant, and this kernel cannot record those");
	spell(&speller, whole);
	fetch->text = text_string(&speller.text);
	fetch->nesting = speller.nesting;
	fetch->uses_file_offset = speller.uses_file_offset;
	fetch->is_widenable = whole->kind == EXPR_REGISTER || whole->kind == EXPR_RESULT ||
			      whole->kind == EXPR_CONSTANT;
	TRY(check_loads(&speller, abilities->fetch));
	return check_with_type(arena, fetch, whole, abilities->fetch);
}
