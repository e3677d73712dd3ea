/* Predicts the strength of one mix of concrete, with a 90% interval. */
#include "board.h"
#include "concrete.h"

static void print_tenths(const char *before, double value) {
  unsigned tenths = (unsigned)((float)value * 10 + 0.5f);
  print(before);
  print_digits(tenths / 10, 1);
  print(".");
  print_digits(tenths % 10, 1);
}

int main(void) {
  const double mix[CONCRETE_COLUMNS] = {
    [CONCRETE_COLUMN_CEMENT] = 310,
    [CONCRETE_COLUMN_BLAST_FURNACE_SLAG] = 90,
    [CONCRETE_COLUMN_FLY_ASH] = 0,
    [CONCRETE_COLUMN_WATER] = 180,
    [CONCRETE_COLUMN_SUPERPLASTICIZER] = NAN, /* not measured */
    [CONCRETE_COLUMN_COARSE_AGGREGATE] = 970,
    [CONCRETE_COLUMN_FINE_AGGREGATE] = 780,
    [CONCRETE_COLUMN_AGE] = 28,
  };
  concrete_range range = concrete_interval(mix, 0.9);
  print_tenths("strength ", concrete_predict(mix));
  print_tenths(" MPa, 90% between ", range.low);
  print_tenths(" and ", range.high);
  print("\n");
  return 0;
}
