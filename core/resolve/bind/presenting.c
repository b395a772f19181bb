// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Chooses between one field and a whole value, and applies the types after the colon that are ours.
 *
 * Whatever perf probe's grammar can store as one field is still stored so, since scripts depend on
 * it. That makes a number of a struct of up to 8 bytes, and of a reference. Their contents are
 * shown for :whole, for any expression that is beyond that grammar, and where the policy asks for
 * them.
 */
#include "resolve/bind/presenting.h"

#include "resolve/bind/expressions.h"
#include "resolve/bind/select.h"
#include "resolve/bind/storing.h"
#include "resolve/bind/type_lookup.h"
#include "resolve/bind/whole.h"

static err_t set_shape(const struct walk *walk, struct shape shape, struct value *value)
{
	if (shape.kind == SHAPE_SCALAR && shape.expr->kind == EXPR_UNAVAILABLE)
		return fail(SDTPROBE_EREFUSED, "%s", shape.expr->text);
	*value = (struct value){ .name = value->name,
				 .shape = arena_copy(walk->arena, &shape, sizeof(shape)) };
	return NULL;
}

/* As with :string, a load in the kernel's syntax means the bytes that are there. */
static err_t walk_to_bytes(struct walk *walk, const struct request *request)
{
	const struct type *type = walk->object.type;
	const struct expr *address;

	if (type->kind == TYPE_POINTER)
		return walk_dereference(walk);
	if (type->kind != TYPE_INTEGER || type->size != walk->machine.word_size ||
	    (is_fetch(request->term) && walk->object.location.kind == LOCATION_MEMORY))
		return NULL;
	TRY(select_pointer(walk, &address));
	*walk = walk_at(*walk, type_inner(type_plain(walk->arena, TYPE_POINTER, 0, false)),
			address);
	walk->object.is_unchecked = true;
	return NULL;
}

/* A string or a slice knows its own length, and a longer one that is asked for does not pass it. */
static err_t bytes_of_known(struct walk *walk, const struct known_type *known,
			    struct extent *extent)
{
	const struct expr *asked = extent->length;
	struct arena *arena = walk->arena;

	TRY(find_extent(walk, known, extent));
	walk->object.is_unchecked = false;
	if (extent->length && known->kind == KNOWN_SEQUENCE)
		extent->length = expr_binary(arena, OPERATOR_MULTIPLY, extent->length,
					     expr_constant(arena, (int64_t)known->element->size));
	if (asked && extent->length)
		asked = expr_choice(arena,
				    expr_binary(arena, OPERATOR_LESS_SIGNED, asked, extent->length),
				    asked, extent->length);
	extent->length = asked ?: extent->length;
	return NULL;
}

static bool is_known_sequence(const struct walk *walk, struct known_type *known)
{
	return walk->object.type->kind == TYPE_STRUCT &&
	       recognise(walk, walk->object.type, known) && known->kind <= KNOWN_SEQUENCE;
}

static err_t present_bytes(struct walk *walk, const struct request *request, struct value *value)
{
	struct extent extent = {};
	struct known_type known;

	if (request->length)
		TRY(bind_length(walk->scope, request->length, &extent.length));
	TRY(walk_past_references(walk));
	if (is_known_sequence(walk, &known)) {
		TRY(bytes_of_known(walk, &known, &extent));
		return set_shape(walk, text_shape(walk, &extent), value);
	}
	if (!extent.length && (type_is_scalar(walk->object.type) || !walk->object.type->size))
		return with_hint(fail(SDTPROBE_EREFUSED, "nothing says how many bytes it has"),
				 "write :bytes(LENGTH)");
	extent.length =
		extent.length ?: expr_constant(walk->arena, (int64_t)walk->object.type->size);
	TRY(walk_to_bytes(walk, request));
	walk->object.is_user |= request->is_user;
	TRY(select_address(walk, &extent.address));
	return set_shape(walk, text_shape(walk, &extent), value);
}

/* The object's first bytes, as a number whose highest byte is the first. */
static err_t select_in_network_order(struct walk walk, unsigned int skipped, unsigned int size,
				     const struct expr **expr)
{
	walk.object.bit_offset += 8 * skipped;
	TRY(select_bits(&walk, 8 * size, expr));
	if (!walk.machine.big_endian)
		*expr = expr_node(walk.arena, .kind = EXPR_BYTE_SWAP, .width = 8 * size,
				  .operands = { *expr });
	return NULL;
}

/* A word without a type has no size, so its low bytes are taken, or what it points to. */
static err_t walk_to_network_bytes(struct walk *walk, const struct request *request)
{
	unsigned int size = request->suffix.storage.size;
	const struct type *type = walk->object.type;
	struct known_type known;
	struct extent extent;

	if (is_known_sequence(walk, &known)) {
		TRY(find_extent(walk, &known, &extent));
		*walk = walk_at(
			*walk, type_plain(walk->arena, TYPE_INTEGER, size, false),
			expr_choice(walk->arena,
				    expr_binary(walk->arena, OPERATOR_EQUAL,
						extent.length ?: expr_constant(walk->arena, 0),
						expr_constant(walk->arena, size)),
				    extent.address, expr_constant(walk->arena, NO_ADDRESS)));
		return NULL;
	}
	if (type->kind == TYPE_POINTER || size > 8)
		TRY(walk_to_bytes(walk, request));
	if (walk->object.type != type ||
	    (is_fetch(request->term) && walk->object.location.kind == LOCATION_MEMORY))
		type = type_plain(walk->arena, TYPE_INTEGER, size, false);
	if (type->kind == TYPE_INTEGER && type->size > size && walk->machine.big_endian)
		walk->object.bit_offset += (int64_t)(8 * (type->size - size));
	if (type->size == size || (type->size > size && type->kind == TYPE_INTEGER))
		return NULL;
	return fail(SDTPROBE_EREFUSED, "it is %s, of %ju bytes, and :%s takes %u",
		    type_spelling(type), (uintmax_t)type->size, request->suffix_text, size);
}

static err_t present_from_network(struct walk *walk, const struct request *request,
				  struct value *value)
{
	unsigned int size = request->suffix.storage.size;
	struct shape shape = { .kind = SHAPE_SCALAR,
			       .display = { .kind = request->presentation == AS_IPV4 ? SHOW_IPV4
						    : request->presentation == AS_IPV6
							    ? SHOW_IPV6
							    : SHOW_UNSIGNED,
					    .bits = 8 * size } };

	TRY(walk_past_references(walk));
	TRY(walk_to_network_bytes(walk, request));
	walk->object.is_user |= request->is_user;
	if (size > 8)
		TRY(select_in_network_order(*walk, 0, 8, &shape.high));
	TRY(select_in_network_order(*walk, size > 8 ? 8 : 0, MINIMUM(size, 8), &shape.expr));
	return set_shape(walk, shape, value);
}

static err_t present_whole(struct walk *walk, const struct request *request, struct value *value)
{
	const struct type *type = walk->object.type;
	struct known_type known;

	if (request->presentation == AS_WHOLE && type->kind == TYPE_POINTER &&
	    type_inner(type)->kind != TYPE_CHAR && !recognise(walk, type, &known))
		TRY(walk_indirection(walk));
	if (request->presentation == AS_WHOLE && type->kind == TYPE_REFERENCE)
		TRY(walk_dereference(walk));
	type = walk->object.type = complete_type(walk->scope, walk->object.type);
	if (type->is_declaration)
		return lacks_definition(type);
	walk->object.is_user |= request->is_user && walk->object.location.kind == LOCATION_MEMORY;
	return set_shape(walk, contents_shape(walk), value);
}

/* :string on a language's own string or slice of bytes, or on characters that are not in memory. */
static bool present_other_string(struct walk walk, struct value *value)
{
	const struct pointee *pointee = select_pointee(&walk);
	const struct type *type = walk.object.type;
	struct extent extent = {};
	struct known_type known;

	if (pointee && pointee->location.kind == LOCATION_BYTES && !failed(walk_dereference(&walk)))
		return !failed(set_shape(&walk,
					 characters_shape(&walk, pointee->location.bytes.size -
									 (uint64_t)pointee->offset),
					 value));
	if (type->kind == TYPE_ARRAY && type_inner(type)->size == 1 && type->length)
		return !failed(set_shape(&walk, characters_shape(&walk, type->length), value));
	if ((type->go_kind == GO_RESULTS && failed(walk_index(&walk, 0))) ||
	    failed(walk_past_references(&walk)))
		return false;
	walk.object.type = complete_type(walk.scope, walk.object.type);
	return is_known_sequence(&walk, &known) &&
	       (known.kind == KNOWN_TEXT || known.element->size == 1) &&
	       !failed(bytes_of_known(&walk, &known, &extent)) &&
	       !failed(set_shape(&walk, text_shape(&walk, &extent), value));
}

/* "@user" is for the last dereference only: the pointer to a string is still in kernel memory. */
static void apply_user_mark(struct object *object, struct storage *storage)
{
	if (is_string_storage(storage) && object->type->kind == TYPE_POINTER) {
		object->is_user = false;
		storage->kind = STORE_USER_STRING;
	} else if (is_string_storage(storage) || object->location.kind == LOCATION_MEMORY) {
		object->is_user = true;
	}
}

/* Whether one number would be less than there is to show. */
static bool has_more_to_show(const struct walk *walk)
{
	const struct type *type = walk->object.type;
	struct known_type known;

	if (type->kind == TYPE_REFERENCE)
		return !type_is_scalar(type_inner(type)) || type_inner(type)->is_code_point;
	return type->kind == TYPE_STRUCT || type->is_code_point || type->is_complex ||
	       (type->kind == TYPE_POINTER && recognise(walk, type, &known));
}

/* A struct that no one register or load holds was never one field, and need not look like one. */
static bool is_split_struct(const struct walk *walk, const struct value *value)
{
	const struct type *type = walk->object.type;

	return !type_is_scalar(type) && type->kind != TYPE_ARRAY &&
	       expr_contains(value->expr, EXPR_CONCAT);
}

static const struct expr *as_checked(const struct expr *node, void *arena)
{
	struct expr checked = *node;

	checked.is_unchecked = false;
	return node->is_unchecked ? expr_copy(arena, &checked) : node;
}

static err_t present_plainly(struct walk walk, const struct request *request,
			     struct type_suffix suffix, struct value *value)
{
	if (request->is_user)
		apply_user_mark(&walk.object, &suffix.storage);
	TRY(store_plainly(&walk, &suffix, value));
	/* A zero that perf probe's grammar gives has always been shown as it is. */
	if (!request->is_beyond_perf)
		value->expr = expr_rewrite(walk.arena, value->expr, as_checked, walk.arena);
	return NULL;
}

/*
 * perf probe shows a char * as its address, but whoever asks a question wants to read it. In the
 * kernel a result may be an error in disguise, which matters more.
 */
static bool is_better_as_string(const struct walk *walk, const struct request *request)
{
	const struct resolver *resolver = walk->scope->resolver;
	const struct type *type = walk->object.type;

	return resolver->policy.is_question && !request->suffix_text &&
	       !walk->scope->prefers_numbers && type->kind == TYPE_POINTER &&
	       type_inner(type)->kind == TYPE_CHAR && resolver->engine &&
	       (walk->scope->spot->target->is_kernel ? request->term->kind != TERM_RETVAL
						     : !resolver->engine->string_risk);
}

err_t present(struct walk *walk, const struct request *request, struct type_suffix suffix,
	      struct value *value)
{
	bool wants_contents =
		request->is_beyond_perf ||
		(walk->scope->resolver->policy.shows_contents && !walk->scope->prefers_numbers);
	const struct type *type = walk->object.type;
	err_t error;

	/* Unlike a plain string, a whole one tells NULL from a fault. */
	if (is_better_as_string(walk, request))
		return present_whole(walk, request, value);
	if (request->presentation == AS_BYTES)
		return present_bytes(walk, request, value);
	if (request->presentation > AS_BYTES)
		return present_from_network(walk, request, value);
	if (request->presentation == AS_WHOLE ||
	    (!suffix.storage.kind && wants_contents && has_more_to_show(walk)))
		return present_whole(walk, request, value);
	error = present_plainly(*walk, request, suffix, value);
	if (error && is_string_storage(&suffix.storage) && !suffix.storage.count &&
	    present_other_string(*walk, value)) {
		sdtprobe_error_free(error);
		return NULL;
	}
	if (suffix.storage.kind || (!error && !is_split_struct(walk, value)) ||
	    type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION ||
	    (type_is_scalar(type) && is_storable_size(type->size) && !select_pointee(walk)))
		return error;
	sdtprobe_error_free(error);
	return present_whole(walk, request, value);
}
