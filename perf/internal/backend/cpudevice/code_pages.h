#ifndef KERNELGATE_CODE_PAGES_H
#define KERNELGATE_CODE_PAGES_H

// Gives this process its own copy of the program's code.
//
// Otherwise all processes of one file run from the same physical pages, and where those lie can
// change a large kernel's time by several percent. Two files would then differ in every pair of
// turns, even with the same contents.
void kg_move_code(void);

#endif
