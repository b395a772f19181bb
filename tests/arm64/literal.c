/*
 * Each function starts with an instruction that the kernel mishandles, and is called once with 5.
 */
#define FUNCTION(name, code)                                                            \
	__asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ": " code \
		"\n ret\n.size " #name ", . - " #name "\n.balign 8\n1: .quad 37");      \
	long name(long value)

FUNCTION(integer, "ldr x1, 1f\n add x0, x0, x1");
FUNCTION(vector, "ldr d0, 1f\n fmov x1, d0\n add x0, x0, x1");
FUNCTION(hinted, "csdb\n add x0, x0, 37");

int main(void)
{
	return integer(5) != 42 || vector(5) != 42 || hinted(5) != 42;
}
