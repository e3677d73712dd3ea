/* Start-up and serial output for Arm's MPS2 AN386 board, a Cortex-M4F that QEMU emulates. */
#include "board.h"

#define REGISTER(address) (*(volatile unsigned *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)
#define RESET_CONTROL REGISTER(0xE000ED0C)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)

extern volatile char data_image[], data_start[], data_end[], bss_end[];
int main(void);

void print(const char *text) {
  for (; *text; text++) {
    while (UART_STATE & 1) {}
    UART_DATA = (unsigned char)*text;
  }
}

void print_digits(unsigned value, int at_least) {
  char digit[] = {(char)('0' + value % 10), 0};
  if (value >= 10 || at_least > 1) print_digits(value / 10, at_least - 1);
  print(digit);
}

void reset(void) {
  COPROCESSOR_ACCESS |= 0xFu << 20; /* turns the FPU on */
  __asm__ volatile("dsb; isb");
  for (volatile char *at = data_start; at < bss_end; at++) *at = at < data_end ? data_image[at - data_start] : 0;
  UART_DIVIDER = 16;
  UART_CONTROL = 1;
  main();
  RESET_CONTROL = 0x05FA0004; /* ends QEMU, given -no-reboot */
  for (;;) {}
}
