// What ELF, Mach-O and COFF each spell in their own way.

#ifdef __APPLE__
#define SYMBOL(name) _##name
#else
#define SYMBOL(name) name
#endif

// For the other objects of this program or library, and no further.
.macro share name
    .globl  \name
#if defined(__ELF__)
    .hidden \name
#elif defined(__APPLE__)
    .private_extern \name
#endif
.endm

.macro begin_function name
#ifdef __ELF__
    .type   \name, %function
#endif
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
#ifdef __ELF__
    .size   \name, . - \name
#endif
.endm

.macro read_only_data
#if defined(__ELF__)
    .section .rodata
#elif defined(__APPLE__)
    .const
#else
    .section .rdata, "dr"
#endif
.endm

// Declares that the stack need not be executable, and which of the processor's control-flow
// protections this object supports. The linker keeps a protection only if every object declares it,
// so the note is there whatever the compiler's flags.
.macro end_object property, features
#ifdef __ELF__
    .section .note.gnu.property, "a"
    .p2align 3
    .long   4, 16, 5  // the sizes of the owner's name and of the data; NT_GNU_PROPERTY_TYPE_0
    .asciz  "GNU"
    .long   \property, 4, \features, 0
    .section .note.GNU-stack, "", %progbits
#endif
.endm
