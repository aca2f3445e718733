// Declares which of the processor's control-flow protections this object supports. The linker keeps
// a protection only if every object declares it, so the note is there whatever the compiler's flags.
.macro gnu_property type, features
    .pushsection .note.gnu.property, "a"
    .p2align 3
    .long   4, 16, 5  // the sizes of the owner's name and of the data; NT_GNU_PROPERTY_TYPE_0
    .asciz  "GNU"
    .long   \type, 4, \features, 0
    .popsection
.endm
