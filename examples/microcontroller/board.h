void print(const char *text);
/* With zeros in front, up to `at_least` digits. */
void print_digits(unsigned value, int at_least);
