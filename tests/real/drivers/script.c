/* Runs a short script in Duktape, deterministically. */
#include <duktape.h>
#include <stdio.h>
#include <sys/mman.h>

/* Duktape seeds its string hashes with its heap's address, so that must be the same in every run.
 */
#define HEAP_ADDRESS ((void *)0x200000000)
enum {
	HEAP_SIZE = 64 << 20,
	ALIGNMENT = 16
};

/* It throws nothing, since longjmp misleads gcov, and sorts nothing, since pivots are random. */
static const char script[] =
	"function Fruit(name, price) { this.name = name; this.price = price; }\n"
	"Fruit.prototype.label = function () {\n"
	"  return this.name.toUpperCase() + ':' + this.price.toFixed(2); };\n"
	"var shelf = 'fig,plum,p\\u00eache'.split(',').map(function (name, i) {\n"
	"  return new Fruit(name, i * 1.25 + 3); });\n"
	"var seen = {}, total = 0;\n"
	"for (var i = 0; i < shelf.length; i++) {\n"
	"  switch (i % 3) { case 0: total += i << 4; break; default: total -= ~i; }\n"
	"  seen[shelf[i].label()] = parseInt('1f', 16) / (i + 1); }\n"
	"delete seen['FIG:3.00'];\n"
	"var copy = JSON.parse(JSON.stringify({ shelf: shelf, seen: seen }, null, 1));\n"
	"var bytes = new Uint8Array([1, 2, 250]);\n"
	"[Object.keys(copy.seen).join('|').replace(/([A-Z]+):(\\d)/g, '$2=$1'), total,\n"
	" encodeURIComponent(copy.shelf[2].name), Duktape.enc('base64', bytes),\n"
	" shelf.slice(1).reverse()[0] instanceof Fruit, Math.max(2, 1e21)].join(' ');\n";

static char *next_block;

/* Each block follows its size, and none is used again. */
static void *allocate(void *unused, size_t size)
{
	char *block = next_block + ALIGNMENT;

	memcpy(next_block, &size, sizeof(size));
	next_block = block + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	return block;
}

static void *reallocate(void *unused, void *old, size_t size)
{
	void *block = allocate(unused, size);
	size_t old_size;

	if (old) {
		memcpy(&old_size, (char *)old - ALIGNMENT, sizeof(old_size));
		memcpy(block, old, old_size < size ? old_size : size);
	}
	return block;
}

static void release(void *unused, void *block)
{
}

int main(void)
{
	duk_context *context;

	next_block = mmap(HEAP_ADDRESS, HEAP_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (next_block != HEAP_ADDRESS)
		return 1;
	context = duk_create_heap(allocate, reallocate, release, NULL, NULL);
	duk_eval_string(context, script);
	puts(duk_to_string(context, -1));
	duk_destroy_heap(context);
	return 0;
}
