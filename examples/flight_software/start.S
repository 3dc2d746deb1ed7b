/* The trap table and the start of a bare-metal SPARC program with eight register windows. */

#define PSR_SUPERVISOR 0x080
#define PSR_TRAPS 0x020
#define FRAME 96

/* A write to a state register takes up to three instructions to have its effect. */
.macro settle
        nop; nop; nop
.endm

/* A table entry is four instructions. */
.macro vector handler, argument=0
        ba \handler
         mov \argument, %l3
        nop; nop
.endm

/* Traps are disabled in here, so this one halts the processor. */
.macro unexpected count
.rept \count
        ta 0
        nop; nop; nop
.endr
.endm

        .section .traps, "ax"
        .global trap_table
trap_table:
        vector reset
        unexpected 4
        vector window_overflow
        vector window_underflow
        unexpected 10
.irp level, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        vector interrupt, 4 * \level
.endr
        unexpected 224

        .text
reset:
        wr %g0, PSR_SUPERVISOR, %psr
        set trap_table, %g1
        wr %g1, %tbr
        wr %g0, 1 << 1, %wim
        settle
        set stack_top - FRAME, %sp
        clr %fp
        wr %g0, PSR_SUPERVISOR | PSR_TRAPS, %psr
        settle
        call board_start
         nop
        call main
         nop
        /* Exits as RTEMS does: system call 1, the source 5 for exit(), and the status. */
        mov 1, %g1
        mov 5, %g2
        mov %o0, %g3
        ta 0

/* Frees the next window by putting it on its own stack, and marks it as the invalid one. */
window_overflow:
        mov %g1, %l7
        rd %wim, %l3
        sll %l3, 7, %l4
        srl %l3, 1, %l3
        or %l3, %l4, %g1
        save
        wr %g1, %wim
.irp pair, 0, 2, 4, 6
        std %l\pair, [%sp + 4 * \pair]
        std %i\pair, [%sp + 32 + 4 * \pair]
.endr
        restore
        mov %l7, %g1
        jmp %l1
         rett %l2

/* Brings the invalid window back from its stack, and marks the one beyond it. */
window_underflow:
        rd %wim, %l3
        srl %l3, 7, %l4
        sll %l3, 1, %l3
        wr %l3, %l4, %wim
        settle
        restore
        restore
.irp pair, 0, 2, 4, 6
        ldd [%sp + 4 * \pair], %l\pair
        ldd [%sp + 32 + 4 * \pair], %i\pair
.endr
        save
        save
        jmp %l1
         rett %l2

/* Only counts, which needs no window and leaves the condition codes alone. */
interrupt:
        set interrupt_counts, %l4
        ld [%l4 + %l3], %l5
        add %l5, 1, %l5
        st %l5, [%l4 + %l3]
        jmp %l1
         rett %l2

/* void board_hold_interrupts(bool are_held): sets the processor's priority to 15, or to 0. */
        .global board_hold_interrupts
board_hold_interrupts:
        rd %psr, %o1
        andn %o1, 0xF00, %o1
        neg %o0
        and %o0, 0xF00, %o0
        wr %o1, %o0, %psr
        settle
        retl
         nop
